from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import signal, stats

import validation
from validation import plots
from validation.datasets.comparison import compare
from validation.datasets.selection import select
from validation.plots import style

Y = [0.5, 1.5, 4.0]
POSTERIOR = stats.norm(1.5, 0.5)  # Of mu, under N(0, 1) with sigma2 = 1.
LOG_EVIDENCE = stats.multivariate_normal.logpdf(Y, cov=np.eye(3) + 1)


@pytest.fixture(scope="module")
def run():
    return validation.sample("normal_known_variance", y=Y, m=0, v=1, sigma2=1)


@pytest.fixture
def both(run):
    return plots.beside(run, "normal_known_variance")


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 60))
    rows = np.column_stack([1000 + 500 * x + 20 * rng.normal(size=60), x, z])
    np.savetxt(tmp_path / "data.csv", rows, delimiter=",", header="y,x,$z^$", comments="")
    return tmp_path / "data.csv"


def with_draws(run, draws):
    return plots.beside(replace(run, draws={"mu": draws}), "normal_known_variance")


def leaves_band(ax, curve):
    levels, difference = curve(ax, "draws − exact")
    edge = ax.collections[0].get_paths()[0].vertices
    limits = np.array([np.sort(edge[edge[:, 0] == level, 1])[[0, -1]] for level in levels])
    return bool(((difference < limits[:, 0] - 1e-12) | (difference > limits[:, 1] + 1e-12)).any())


def test_density_is_the_posterior_over_the_draws(both, run, ax, curve):
    assert plots.density(both, "mu", ax) is ax
    x, height = curve(ax, "exact")
    np.testing.assert_allclose(height, POSTERIOR.pdf(x), atol=1e-3)
    bars, edges, _ = ax.patches[0].get_data()
    inside = (run.draws["mu"] >= edges[0]) & (run.draws["mu"] <= edges[-1])
    assert bars @ np.diff(edges) == pytest.approx(inside.mean())


def test_heavy_tails_do_not_squash_the_density(run, ax):
    draws = np.random.default_rng(0).standard_cauchy((4, 500))
    plots.density(replace(run, draws={"mu": draws}), ax=ax)
    assert np.ptp(draws) > 500
    assert np.ptp(ax.get_xlim()) < 20


def test_a_plot_makes_its_own_axes(both):
    ax = plots.density(both)
    assert ax.figure is pyplot.gcf()
    assert ax.get_xlabel() == "μ"
    pyplot.close(ax.figure)


def test_ecdf_band_allows_for_correlated_draws(run, curve):
    rng, left = np.random.default_rng(0), 0
    for _ in range(30):
        chains = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(4, 600)))[:, 100:]
        ax = plots.ecdf_difference(with_draws(run, 1.5 + 0.5 * chains), ax=style.panels()[1][0])
        left += leaves_band(ax, curve)
    assert left <= stats.binom.isf(1e-4, 30, 0.05)


def test_ecdf_leaves_the_band_for_shifted_draws(run, ax, curve):
    plots.ecdf_difference(with_draws(run, run.draws["mu"] + 0.15), ax=ax)
    assert leaves_band(ax, curve)


def test_trace_has_each_chain(run, ax):
    plots.trace(run, "mu", ax)
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines], run.draws["mu"])


def test_predictive_band_by_both_routes(both, ax):
    plots.predictive_band(both, ax)
    predictive, levels = stats.norm(1.5, 1.25**0.5), np.array([0.025, 0.5, 0.975])
    edge = ax.collections[0].get_paths()[0].vertices[:, 1]
    np.testing.assert_allclose([edge.min(), edge.max()], predictive.ppf([0.025, 0.975]))
    sampled = [line.get_ydata()[0] for line in ax.lines if line.get_color() == style.ORANGE]
    errors = np.sqrt(levels * (1 - levels) / 500)
    assert (np.abs(predictive.cdf(sampled) - levels) < 5 * errors).all()
    np.testing.assert_array_equal(ax.lines[-1].get_ydata(), Y)


def test_bridge_converges_on_the_exact_evidence(both, ax, curve):
    plots.bridge_convergence(both, ax)
    assert curve(ax, "exact")[1] == pytest.approx(LOG_EVIDENCE)
    assert curve(ax, "running estimate")[1, -1] == pytest.approx(LOG_EVIDENCE, abs=0.005)


def test_a_comparison_is_drawn_in_the_units_of_the_data(table, ax, curve):
    result = compare(table, "y ~ x")
    plots.bridge_convergence(result, ax)
    assert curve(ax, "running estimate")[1, -1] == pytest.approx(result.log_evidence, abs=0.005)
    x, height = curve(plots.density(result, "beta[x]", style.panels()[1][0]), "exact")
    assert x[height.argmax()] == pytest.approx(500, abs=15)


@pytest.mark.parametrize(
    ("formula", "rows", "axis"),
    [
        ("y ~ x + z", 60, "row, in order of prediction"),
        ("y ~ x + z", 1000, "200 of 1,000 rows, in order of prediction"),
        ("y ~ x + g", 60, "row, in order of prediction"),
        ("y ~ g", 60, "row, in order of prediction"),
        ("y ~ x", 60, "x"),
        ("y ~ 1", 60, "row"),
    ],
)
def test_a_comparisons_band_holds_its_points(formula, rows, axis, tmp_path, ax, curve):
    (x, z, noise), g = np.random.default_rng(0).normal(size=(3, rows)), np.arange(rows) % 2
    columns = {"y": 3 * x + 5 * z + 9 * g + noise, "x": x, "z": z, "g": np.array(["a", "b"])[g]}
    pd.DataFrame(columns).to_csv(tmp_path / "data.csv", index=False)
    plots.predictive_band(compare(tmp_path / "data.csv", formula), ax)
    assert ax.get_xlabel().replace("\n", " ") == axis
    along, y = curve(ax, "data")
    edge = ax.collections[0].get_paths()[0].vertices
    grid = np.unique(edge[:, 0])
    exact = np.array([np.sort(edge[edge[:, 0] == each, 1])[[0, -1]] for each in grid]).T
    lower, _, upper = (line.get_ydata() for line in ax.lines if line.get_color() == style.ORANGE)
    for limits in (exact, (lower, upper)):
        low, high = (np.interp(along, grid, each) for each in limits)
        outside = np.sum((y < low) | (y > high))
        assert outside <= stats.binom.isf(1e-4, len(y), 0.05)
        assert np.mean(high - low) < 5 * np.std(y - (high + low) / 2)


def test_occam_splits_each_evidence_and_sets_a_hopeless_model_aside(table, ax, curve):
    result = select(table, ["y ~ 1", "y ~ x", "y ~ x + `$z^$`"])
    plots.occam(result, ax).figure.draw_without_rendering()  # As mathematics, $z^$ would raise.
    hopeless, *others = result.models
    fits, evidences = curve(ax, "log best fit")[0], curve(ax, "log evidence")[0]
    assert evidences == pytest.approx([model.log_evidence for model in others])
    assert evidences - fits == pytest.approx([model.log_occam_factor for model in others])
    assert f"{-hopeless.log_evidence:.1f}" in ax.texts[0].get_text()


def test_what_is_missing_is_named(run, both, check, ax):
    with pytest.raises(plots.NothingToPlot, match="'sigma' is not one of mu"):
        plots.density(both, "sigma", ax)
    with pytest.raises(plots.NothingToPlot, match="analytic"):
        plots.ecdf_difference(run, ax=ax)
    with pytest.raises(plots.NothingToPlot, match="sampled"):
        plots.density(check(sampled=0, log_evidence=lambda: 0.0), ax=ax)
