import subprocess
import sys
from math import log
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from validation.catalogue import FAMILIES
from validation.datasets.files import DataFile
from validation.datasets.formulas import build_design, read_regressions
from validation.datasets.problems import from_formula
from validation.datasets.selection import select
from validation.errors import InputError
from validation.report.numbers import format_factor

STACKLOSS = Path(__file__).parents[3] / "examples/data/stackloss.csv"
PRIOR = "m = 0.5\nV = 4\na = 2\nb = 1.5\n"


def marginal_likelihood(X, y, m, V, a, b):
    return stats.multivariate_t.logpdf(y, X @ m, b / a * (np.eye(len(y)) + X @ V @ X.T), 2 * a)


def test_evidences_and_probabilities_with_a_prior_file(write, columns, command):
    options = ["--formula", "y ~ 1", "--formula", "y ~ x", "--weight", 3, "--weight", 1]
    prior = write(PRIOR, "prior.toml")
    result = command("select", write(columns), *options, "--prior", prior, "--json")
    X = np.c_[np.ones(40), columns["x"]]
    flat, line = (
        marginal_likelihood(X[:, :k], columns["y"], np.full(k, 0.5), 4 * np.eye(k), 2, 1.5)
        for k in (1, 2)
    )
    best, other = result.document["models"]
    assert (result.exit_code, best["formula"]) == (0, "y ~ x")
    assert [best["log_evidence"], other["log_evidence"]] == pytest.approx([line, flat])
    assert other["probability"] / best["probability"] == pytest.approx(3 * np.exp(flat - line))


@pytest.mark.parametrize("formula", ["y ~ x * group", "y ~ 0 + x"])
def test_the_conjugate_default_is_the_one_that_is_printed(write, columns, formula):
    file = DataFile(write(columns))
    table, (model,) = read_regressions(file, [formula])
    design = build_design(model, table)
    X, y = design.X, design.y
    noise = np.linalg.lstsq(X, y)[1][0] / (40 - X.shape[1])
    stated = {
        "m": np.linalg.lstsq(X, np.full(40, y.mean()))[0],
        "V": 40 * y.var(ddof=1) / noise * np.linalg.inv(X.T @ X),
        "a": 0.5,
        "b": max(X.shape[1] - 1, 1) * noise / 2,
    }
    problem = from_formula(FAMILIES["linear_regression"], file, formula, None, empirical=False)
    for name, value in problem.hyperparameters.items():
        assert value == pytest.approx(stated[name], abs=1e-9)
    evidence = problem.family.update(problem.inputs)[1]
    assert evidence == pytest.approx(marginal_likelihood(X, y, **stated))


def test_the_default_gives_the_bayes_factor_of_rs_bayesfactor():
    result = select(STACKLOSS, ["loss ~ 1", "loss ~ air + temperature"])
    assert result.models[0].log_bayes_factor == pytest.approx(17.551656, abs=1e-6)


def test_the_default_finds_an_effect_that_is_spread_over_many_groups(write):
    rng, group = np.random.default_rng(0), np.repeat(np.arange(25), 3)
    y = np.linspace(-2.5, 2.5, 25)[group] + rng.normal(size=75)
    assert stats.f_oneway(*y.reshape(25, 3)).pvalue < 1e-7
    flat, groups = select(write({"y": y, "g": group}), ["y ~ 1", "y ~ C(g)"]).models
    assert groups.probability > 0.99
    assert groups.leave_one_out > flat.leave_one_out


@pytest.mark.parametrize(("intercept", "best"), [(0, "y ~ 0 + x"), (3, "y ~ x")])
def test_models_with_and_without_an_intercept_are_ranked_in_any_units(
    write, columns, intercept, best
):
    y, formulas = intercept + 2 * columns["x"] + columns["z"], ["y ~ 1", "y ~ x", "y ~ 0 + x"]
    small, large = (select(write(columns | {"y": y * unit}), formulas) for unit in (1e-9, 1e9))
    assert small.ranked[0].formula == best
    factors = [model.log_bayes_factor for model in large.models]
    assert factors == pytest.approx([model.log_bayes_factor for model in small.models])
    alone = select(write(columns | {"y": y}), formulas[:2]).models[0]
    assert factors[0] - factors[1] == pytest.approx(alone.log_bayes_factor)


@pytest.mark.parametrize("name", ["y", "x", "z"])
@pytest.mark.parametrize(("scale", "shift"), [(1e9, 0), (-1e-9, 0), (1.8, 2000)])
def test_default_probabilities_do_not_depend_on_units(write, columns, name, scale, shift):
    formulas = ["y ~ 1", "y ~ x + I(x**2)", "y ~ poly(x, 3) + z", "y ~ x * z", "y ~ x * group"]
    formulas += ["y ~ 0 + group + x", "y ~ bs(x, df=4)"]
    before = select(write(columns), formulas).models
    after = select(write(columns | {name: columns[name] * scale + shift}), formulas).models
    assert [m.probability for m in after] == pytest.approx([m.probability for m in before], 1e-6)


@pytest.mark.parametrize("noise", [0.5, 1e-6])
def test_the_evidence_picks_the_cubic_while_the_training_error_keeps_falling(write, noise):
    rng, orders = np.random.default_rng(0), []
    for _ in range(10):  # Noise alone makes a higher term look real in an occasional data set.
        x = rng.uniform(-2, 2, 60)
        y = 1 - x + 0.5 * x**2 + 0.8 * x**3 + noise * rng.normal(size=60)
        result = select(write({"y": y, "x": x}), ["y ~ x"], max_order=9)
        orders.append(len(result.ranked[0].coefficients) - 1)
        assert (np.diff([model.training_error for model in result.models]) < 0).all()
    assert min(orders) == np.median(orders) == 3


def test_a_sweep_keeps_the_other_terms(write, columns):
    columns["yield"], columns["a b"] = columns["x"], columns["z"]
    result = select(write(columns), ["y ~ yield + `a b`:group"], max_order=2)
    assert [len(model.coefficients) for model in result.models] == [4, 5, 6]


@pytest.mark.parametrize(
    ("formulas", "options", "message"),
    [
        ([], {}, "--formula"),
        (["y ~ x", "exp(y) ~ x"], {}, "different responses"),
        (["y ~ x + I(2 * x)"], {}, r"I\(2 \* x\) is a combination"),
        (["y ~ C(x)"], {}, "40 coefficients for 40 rows"),
        (["I(3 * x + 1) ~ x"], {}, "fits the data exactly"),
        (["y ~ group"], {"max_order": 2}, "one numeric column"),
        (["y ~ x"], {"weights": [1, 2]}, "one --weight for each"),
    ],
)
def test_refuses_models_that_cannot_be_ranked(write, columns, formulas, options, message):
    with pytest.raises(InputError, match=message):
        select(write(columns), formulas, **options)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("V = 4", "V = [[1, 2], [2, 1]]", "V must be positive definite"),
        ("V = 4", "V = [[1, 0], [1]]", "rows of equal length"),
        ("m = 0.5", "m = [1, 2, 3]", "needs (2,), for Intercept, x"),
        ("V", "v", "V is missing; v is not one of them"),
        ("a = 2", "a = -2", "a must be greater than 0"),
        ("a = 2", 'a = "2"', "no quotes"),
        ("1.5", "1,5", "line 4"),
    ],
)
def test_a_bad_prior_is_one_message(write, columns, command, old, new, message):
    prior = write(PRIOR.replace(old, new), "prior.toml")
    result = command("select", write(columns), "--formula", "y ~ x", "--prior", prior)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr.splitlines()[-1]


def test_a_missing_file_is_one_message(tmp_path, command):
    result = command("select", tmp_path / "absent.csv", "--formula", "y ~ x", "--json")
    assert (result.exit_code, result.document["verdict"]) == (2, "error")
    assert "absent.csv: No such file" in result.document["error"]


def test_an_exact_fit_gives_strict_json(write, command):
    data, prior = write("y,x\n1,2\n3,5\n"), write(PRIOR, "prior.toml")
    result = command("select", data, "--formula", "y ~ x", "--prior", prior, "--json")
    assert result.document["models"][0]["bic"] is None


def test_the_table_shows_the_factor_the_prior_and_names_as_written(write, columns, command):
    path, formulas = write(columns | {"[bold]z": columns["z"]}), ["y ~ x", "y ~ x + `[bold]z`"]
    output = command("select", path, "--formula", formulas[0], "--formula", formulas[1]).stdout
    first, second = select(path, formulas).ranked
    assert f"{np.exp(first.log_evidence - second.log_evidence):.6g} over {second.formula}" in output
    assert output.count(formulas[1]) == 4  # In three tables, and beside the winner.
    assert f"{first.prior['g']:.6g}" in output


@pytest.mark.parametrize(
    ("value", "text"),
    [(log(4553.6455), "4553.65"), (log(9.9999e8), "1.00e9"), (5000 * log(10) + 1, "2.72e5000")],
)
def test_bayes_factors_are_readable_at_any_size(value, text):
    assert format_factor(value) == text


def test_select_does_not_load_the_sampler(write, columns):
    script = (
        "import sys; from validation.cli import app; app(sys.argv[1:], standalone_mode=False); "
        "print({'pymc', 'pytensor', 'nutpie', 'numba', 'arviz'} & set(sys.modules))"
    )
    call = [sys.executable, "-c", script, "select", write(columns), "--formula", "y ~ x"]
    output = subprocess.run(call, capture_output=True, text=True, check=True).stdout
    assert "Most probable" in output
    assert output.endswith("set()\n")
