"""Arithmetic in a formula gives the numbers that it seems to, or is refused."""

import re

import numpy as np
import pytest

from validation.datasets.files import DataFile
from validation.datasets.formulas import build_design, read_regressions
from validation.errors import InputError

X, Z = np.array([1.0, 2, 3, 6]), np.array([5.0, 1, 7, 2])


@pytest.fixture
def design(write):
    def build(formula):
        path = write({"y": [3, 1, 4, 9], "x": X, "z": Z})
        table, (model,) = read_regressions(DataFile(path), [formula])
        return build_design(model, table)

    return build


@pytest.mark.parametrize(
    ("term", "values"),
    [
        ("I((x > 1) + (z > 4))", [1, 1, 2, 1]),
        ("I((x > 1) - (z > 4))", [-1, 1, 0, 1]),
        ("I(-(x > 1))", [0, -1, -1, -1]),
        ("I((x > 1) * (z > 4) + (x == 3))", [0, 0, 2, 0]),
        ("I(~(x > 1) + ((x > 2) | (z > 4)))", [2, 0, 1, 1]),
        ("I(x.isin([1, 2]) + z.between(0, 2))", [1, 2, 0, 1]),
        ("np.add(x > 1, z > 4)", [1, 1, 2, 1]),
        ("exp(x > 2)", [1, 1, np.e, np.e]),
        ("center((x > 1) + (z > 4))", [-0.25, -0.25, 0.75, -0.25]),
    ],
)
def test_conditions_count_as_one_and_zero(design, term, values):
    built = design(f"y ~ {term}")
    assert built.names == ("Intercept", term)
    assert built.X[:, 1] == pytest.approx(values, abs=1e-12)
    assert built.at(built.covariates[2:])[:, 1] == pytest.approx(values[2:], abs=1e-12)


@pytest.mark.parametrize(
    ("terms", "spelling", "values"),
    [
        ("z + (x-100)^2", "I((x - 100)**2)", (X - 100) ** 2),
        ("(x-1)**2", "I((x - 1)**2)", (X - 1) ** 2),
        ("(x+1)^2", "I((x + 1)**2)", (X + 1) ** 2),
        ("(x-mean(x))^2", "I((x - mean(x))**2)", (X - 3) ** 2),
        ("z + 1/x", "I(1 / x)", 1 / X),
        ("x/2.5", "I(x / 2.5)", X / 2.5),
        ("2:x", "I(2 * x)", 2 * X),
        ("x - 3", "I(x - 3)", X - 3),
        ("(x*z)^2", "I((x * z)**2)", (X * Z) ** 2),
        ("x - z", "I(x - z)", X - Z),
        ("(x:z)^2", "I((x * z)**2)", (X * Z) ** 2),
    ],
)
def test_arithmetic_outside_a_call_is_refused_with_its_spelling(design, terms, spelling, values):
    with pytest.raises(InputError, match="[Ww]rite " + re.escape(spelling)):
        design(f"y ~ {terms}")
    built = design(f"y ~ {spelling}")
    assert built.X[:, 1] == pytest.approx(values)
    assert built.at(built.covariates[:2])[:, 1] == pytest.approx(values[:2])


@pytest.mark.parametrize(
    ("terms", "width"),
    [
        ("x - 1", 1),
        ("-1 + x", 1),
        ("1 + x", 2),
        ("x + 0", 1),
        ("x*z - Z:x", 3),
        (". - y - z", 2),
        ("(x + z)^2 - x", 3),
        ("(. - z):z", 2),
    ],
)
def test_signs_still_act_on_terms(design, terms, width):
    assert len(design(f"y ~ {terms}").names) == width


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("1/y ~ x", "I(1 / y)"),
        ("y ~ factor(x)", "Write C(x)"),
        ("y ~ as.factor(x)", "Write C(x)"),
        ("y ~ poly(x, 2, raw = TRUE)", "Write poly(x, 2, raw=True)"),
        ("y ~ x | z", "response ~ terms"),
    ],
)
def test_habits_from_r_get_advice(design, formula, advice):
    with pytest.raises(InputError, match=re.escape(advice)):
        design(formula)
