import re

import numpy as np
import pytest
from arviz_stats.base import array_stats
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp

from closedform import LinearRegression, selection
from validation.catalogue import FAMILIES, Family
from validation.datasets import limits, sampling
from validation.datasets.comparison import compare
from validation.datasets.selection import select
from validation.errors import InputError
from validation.estimators.thresholds import critical_value


@pytest.fixture
def awkward(write, columns):
    """Columns as real data have them: offset, and of very different sizes."""
    rng = np.random.default_rng(1)
    scaled = {"y": 3e6 + 2e3 * columns["y"], "x": 2000 + columns["x"], "z": 1e-5 * columns["z"]}
    counts = {"count": rng.poisson(3, 40), "trials": rng.integers(12, 20, 40)}
    return write(columns | scaled | counts)


CASES = {
    "normal_known_variance": ("y", "sigma2 = 4e6"),
    "normal_known_mean": ("z", "mu = 2e-6"),
    "normal_inverse_gamma": ("y", None),
    "normal_semi_conjugate": ("y", "m = 2.99e6; v = 1e8; a = 2; b = 1e6"),
    "mvn_known_covariance": ("y z", "Sigma = [4e6, 1e-10]"),
    "mvn_known_mean": ("y x", "mu = [3e6, 2000]"),
    "normal_inverse_wishart": ("y x", None),
    "regression_known_noise": ("y ~ x + z", "sigma2 = 1e6"),
    "linear_regression": ("y ~ x * group + z", None),
    "multivariate_regression": ("y + x ~ z", "M = 0; V = 1e12; nu = 3; Lambda = [1e6, 1]"),
    "beta_binomial": ("count trials", "a = 1; b = 2"),
    "beta_negative_binomial": ("count", "a = 1; b = 2; r = 3"),
    "dirichlet_multinomial": ("count trials", "alpha = 1"),
    "gamma_poisson": ("count x", "a = 1; b = 2"),
    "gamma_gamma": ("y", "a = 1; b = 2; shape = 3"),
    "pareto_uniform": ("y", "a = 1; m = 2"),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_agrees_with_its_sampler_in_the_units_of_the_data(awkward, write, family):
    model, prior = CASES[family]
    result = compare(
        awkward,
        **({"formula": model} if "~" in model else {"columns": model.split()}),
        family=family,
        prior=prior and write(prior.replace("; ", "\n"), "prior.toml"),
    )
    limit = critical_value(100)
    assert result.verdict == "pass"
    assert abs(result.bridge.value - result.log_evidence) < limit * result.bridge.standard_error
    for each in result.parameters + result.predictive:
        error = each.closed_form.sd / np.sqrt(array_stats.ess(each.draws, method="mean"))
        assert abs(each.mcmc.mean - each.closed_form.mean) < limit * error, each.name


def test_the_default_prior_gives_least_squares_with_its_standard_errors(write, columns):
    x = 2000 + columns["x"]
    y = 5 + 3 * x + 1e-3 * columns["z"]
    result = compare(write({"y": y, "x": x}), "y ~ x")
    line, (intercept, slope, _) = stats.linregress(x, y), result.parameters
    assert slope.closed_form.mean == pytest.approx(line.slope, abs=line.stderr / 100)
    assert slope.closed_form.sd == pytest.approx(line.stderr, rel=0.02)
    assert intercept.closed_form.sd == pytest.approx(line.intercept_stderr, rel=0.02)


def test_the_default_prior_does_not_mistake_many_coefficients_for_little_noise(write):
    rng, group = np.random.default_rng(0), np.repeat(np.arange(12), 3)
    y = rng.normal(0, 2, 12)[group] + rng.normal(size=36)
    noise = y.reshape(12, 3).var(axis=1, ddof=1).mean()
    _, contrast, *_, sigma2 = compare(write({"y": y, "g": group}), "y ~ C(g)").parameters
    assert sigma2.closed_form.mean == pytest.approx(noise, rel=1 / 35)
    assert contrast.closed_form.sd == pytest.approx(np.sqrt(2 / 3 * noise), rel=1 / 35)


def test_the_band_is_the_predictive_along_the_first_covariate(write, columns):
    prior = write("m = 0\nV = 9\na = 2\nb = 1\n", "prior.toml")
    result = compare(write(columns), "y ~ group + center(x)", prior=prior)
    band, x, group = result.band, columns["x"], columns["group"]
    X = np.c_[np.ones(40), group == "b", group == "c", x - x.mean()]
    posterior = LinearRegression(m=np.zeros(4), V=9 * np.eye(4), a=2, b=1).update(X, columns["y"])
    level = result.predictive_at["group"]
    exact = posterior.predictive([[1, level == "b", level == "c", v - x.mean()] for v in band.grid])
    assert band.covariate == "x"
    assert_allclose(band.closed_form[0], exact.ppf(0.025))
    assert_allclose(exact.cdf(band.mcmc[1]), 0.5, atol=critical_value(101) * 0.5 / np.sqrt(400))


def test_a_term_that_depends_on_other_rows_predicts_rightly_and_has_no_band(write, columns):
    skewed = write(columns | {"x": np.exp(columns["x"])})
    by_hand, built_in = compare(skewed, "y ~ I(x - x.mean())"), compare(skewed, "y ~ center(x)")
    assert by_hand.predictive[0].closed_form == pytest.approx(built_in.predictive[0].closed_form)
    assert (by_hand.band, built_in.band.covariate) == (None, "x")


def test_json_has_the_contracts_keys_and_follows_the_seed(awkward, command):
    first, again, other = (
        command("compare", awkward, "--formula", "y ~ x", "--json", "--seed", seed)
        for seed in (1, 1, 2)
    )
    assert (first.exit_code, first.document["verdict"]) == (0, "pass")
    assert first.stdout == again.stdout
    evidence = first.document["log_evidence"]
    assert set(evidence) == {"closed_form", "bridge", "standard_error"}
    assert evidence["bridge"] != other.document["log_evidence"]["bridge"]


def test_empirical_bayes(write, columns, command):
    result = command("compare", write(columns), "--formula", "y ~ x", "--empirical-bayes")
    optimum = selection.empirical_bayes(np.c_[np.ones(40), columns["x"]], columns["y"])
    assert result.exit_code == 0
    assert f"α = {optimum.alpha:.6g}" in result.stdout
    exact, bridge, error = re.search(
        r"closed form (\S+), bridge (\S+) ± (\S+)", result.stdout
    ).groups()
    assert re.fullmatch(r"0\.0*[1-9]", error)
    assert (exact, len(bridge)) == (f"{optimum.log_evidence:.{len(error) - 2}f}", len(exact))


@pytest.mark.parametrize("arguments", [["compare"], ["select", "--bridge"]])
@pytest.mark.parametrize("prior", [None, "m = 0\nV = 9\na = 2\nb = 1\n"], ids=["default", "file"])
def test_a_wrong_evidence_fails(write, columns, command, monkeypatch, arguments, prior):
    update, evidence = Family.update, selection.ZellnerSiow.log_evidence.fget
    monkeypatch.setattr(
        selection.ZellnerSiow, "log_evidence", property(lambda fit: evidence(fit) + 0.02)
    )
    options = ["--prior", write(prior, "prior.toml")] if prior else []
    monkeypatch.setattr(Family, "update", lambda *a: (update(*a)[0], update(*a)[1] + 0.02))
    unseen = write({name: values[:23] for name, values in columns.items()})
    result = command(*arguments, unseen, "--formula", "y ~ z", *options)
    assert result.exit_code == 1
    assert "Verdict: fail" in result.stdout


@pytest.mark.parametrize("arguments", [["compare"], ["select", "--bridge"]])
def test_draws_that_cannot_be_trusted_are_inconclusive(awkward, command, monkeypatch, arguments):
    monkeypatch.setattr("validation.estimators.bridge.SMALLEST_WEIGHT_ESS", np.inf)
    result = command(*arguments, awkward, "--formula", "y ~ x")
    assert result.exit_code == 3
    assert "the proposal fits the posterior badly" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give either"),
        ({"columns": ["y"], "family": "normal_inverse_gama"}, "mean 'normal_inverse_gamma'"),
        ({"formula": "y ~ x", "family": "normal_known_mean"}, "--column, not --formula"),
        ({"columns": ["y"], "family": "normal_known_variance"}, "which sets sigma2"),
        ({"columns": ["y", "x"], "family": "normal_inverse_gamma"}, "one --column for y"),
        ({"columns": ["y", "Y"]}, "combination of the others"),
        ({"columns": ["group"]}, "'a' is not a number"),
        ({"formula": "y + z ~ x"}, "must be one column"),
        ({"formula": "center(y) ~ 1", "empirical_bayes": True}, "α = ∞"),
        ({"columns": ["x"], "family": "gamma_poisson", "prior": "a=1\nb=1"}, "does not suit"),
        ({"columns": ["x"], "family": "normal_known_mean", "prior": "mu=[1,2]"}, "single number"),
    ],
)
def test_refuses_with_the_cause(awkward, write, options, message):
    prior = {"prior": write(options["prior"], "prior.toml")} if "prior" in options else {}
    with pytest.raises(InputError, match=message):
        compare(awkward, **options | prior)


@pytest.mark.parametrize("limit", ["SAMPLED_ROWS", "SAMPLED_PARAMETERS", "SAMPLED_CELLS"])
def test_refuses_what_is_too_large_before_sampling(awkward, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    monkeypatch.delattr(sampling, "run_on")
    with pytest.raises(InputError, match="to sample"):
        compare(awkward, "y ~ x")
    with pytest.raises(InputError, match="to sample"):
        select(awkward, ["y ~ 1", "y ~ x"], bridge=True)


def test_bayes_factors_agree_with_the_bridge(awkward):
    result = select(awkward, ["y ~ x"], max_order=3, bridge=True)
    exact = selection.log_bayes_factors([model.log_evidence for model in result.models])
    sampled, errors = np.transpose([model.bridge for model in result.models])
    thresholds = critical_value(6) * np.hypot.outer(errors, errors)
    assert result.verdict == "pass"
    assert (np.abs(exact - selection.log_bayes_factors(sampled)) < thresholds).all()
    assert thresholds.max() < 0.01


def test_the_bridge_confirms_precise_fits_with_and_without_an_intercept(write, columns):
    precise = write(columns | {"y": 50 * columns["x"] + 1e-4 * columns["z"]})
    result = select(precise, ["y ~ 0 + x", "y ~ x", "y ~ 0 + group + x"], bridge=True)
    assert result.verdict == "pass"
    for model in result.models:
        assert model.bridge.value == pytest.approx(model.log_evidence, abs=0.01)


def test_leave_one_out_agrees_with_psis_on_sampled_draws(columns):
    X, y = np.c_[np.ones(40), columns["x"], columns["z"]], columns["y"]
    fixed = {"m": np.array([0.5, -0.2, 0.1]), "V": 4 * np.eye(3) + 1, "a": 2.5, "b": 0.8}
    estimates, shapes = [], []
    for seed in range(12):
        inputs = {"X": X, "y": y} | fixed
        found = sampling.check(FAMILIES["linear_regression"], inputs, seed, str, ("log_evidence",))
        beta, sigma2 = found.draws["beta"].reshape(-1, 3), found.draws["sigma2"].ravel()
        log_likelihood = stats.norm.logpdf(y[:, None], X @ beta.T, np.sqrt(sigma2))
        weights, shape = array_stats.psislw(log_likelihood)
        shapes.append(shape)
        estimates.append(logsumexp(weights + log_likelihood, axis=1).sum())
    assert np.mean(shapes, axis=0).max() < 0.7  # One run's estimate of a shape is ±0.15.
    exact = selection.leave_one_out(LinearRegression(**fixed), X, y).sum()
    threshold = stats.t.isf(1e-4, 11) * stats.sem(estimates)
    assert abs(np.mean(estimates) - exact) < threshold < 0.25
