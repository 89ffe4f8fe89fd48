"""Which models a list of formulas, and --max-order, stand for."""

import numpy as np
import pytest

from validation.datasets.files import DataFile
from validation.datasets.formulas import build_design, read_regressions
from validation.errors import InputError


@pytest.fixture
def designs(write, columns):
    def build(*formulas, max_order=None):
        table, models = read_regressions(DataFile(write(columns)), formulas, max_order)
        return [build_design(model, table) for model in models]

    return build


def projection(X):
    assert np.linalg.matrix_rank(X) == X.shape[1]
    return X @ np.linalg.pinv(X)


@pytest.mark.parametrize(
    "pattern",
    ["{}", "0 + {}", "{} * group", "0 + {} * group", "0 + {} + group", "{} / group", "{} / z"],
)
@pytest.mark.parametrize("x", ["x", "exp(x)"])
def test_each_order_is_the_written_model_with_more_powers(designs, pattern, x):
    swept = designs("y ~ " + pattern.format(x), max_order=3)[-3:]
    for order, design in enumerate(swept, 1):
        written = [pattern.format(f"I({x}**{power})") for power in range(1, order + 1)]
        (expected,) = designs("y ~ " + " + ".join(written))
        assert projection(design.X) == pytest.approx(projection(expected.X), abs=1e-8)
        assert pytest.approx(design.X) == designs(design.formula)[0].X
        assert design.at(design.covariates[:2]) == pytest.approx(design.X[:2])


@pytest.mark.parametrize("first", ["C(x)", "bs(x, df=4)", "x:z + z", "1"])
def test_a_sweep_starts_from_one_number(designs, first):
    with pytest.raises(InputError, match="one numeric column"):
        designs(f"y ~ {first}", max_order=2)


def test_sweeps_that_meet_share_their_models(designs):
    swept = designs("y ~ x", "y ~ z", "y ~ x + z", "y ~ z + x", max_order=1)
    assert [len(design.names) for design in swept] == [1, 2, 2, 3]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x", "x"),
        ("x + z", "Z + X"),
        ("x * z", "z:x + z + x"),
        ("group", "C(group)"),
        (".", "x + z + group"),
    ],
)
def test_the_same_model_twice_is_refused(designs, one, other):
    with pytest.raises(InputError, match="the same model"):
        designs(f"y ~ {one}", f"y ~ {other}")


def test_coefficients_are_named_as_the_formula_spells_them(designs, columns):
    columns["a b"], columns["a.b"] = columns["x"], columns["z"]
    (design,) = designs("Y ~ `a b` + exp(`a b`) + exp(A.B) + `a b`:group")
    assert design.responses == ("Y",)
    assert design.names[1:5] == ("a b", "exp(`a b`)", "exp(A.B)", "a b:group[T.b]")
