"""Error against draws, and why the harmonic mean fails."""

# mypy: allow-untyped-defs
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="What sampling costs", width="medium")

with app.setup:
    from time import perf_counter

    import marimo as mo
    import numpy as np
    from scipy import special, stats

    import closedform
    import validation
    from validation import plots
    from validation.lessons import kit
    from validation.plots import style


@app.cell
def introduction():
    mo.md(r"""
    # What sampling costs

    An average of $N$ draws is off by about $\text{sd}/\sqrt{N}$, so each further digit takes a
    hundred times the work. A Markov chain's draws are correlated, and count for less than
    independent ones. The model is a Gaussian mean with known variance, so the true error can be
    measured.
    """)
    return


@app.cell
def long_run():
    y = np.random.default_rng(0).normal(1, 1, 10)
    _fixed = {"m": 0, "v": 1, "sigma2": 1}
    validation.sample("normal_known_variance", y=y, **_fixed)  # Compiles, which is not timed.
    _start = perf_counter()
    run = validation.sample("normal_known_variance", draws=16_000, y=y, **_fixed)
    _middle = perf_counter()
    exact = closedform.NormalKnownVariance(**_fixed).update(y)
    mo.md(
        f"Here the formula took **{1000 * (perf_counter() - _middle):.2f} ms**, and "
        f"{run.draws['mu'].size:,} draws took **{1000 * (_middle - _start):,.0f} ms**."
    )
    return exact, run, y


@app.cell
def draws_slider():
    used = kit.slider("draws N", [10, 20, 50, 100, 200, 500, 1000, 2000, 4000], 100)
    kit.controls(used)
    return (used,)


@app.cell
def error_against_draws(exact, run, used):
    _draws, _sd = run.draws["mu"].ravel(), exact.v**0.5
    _sizes = np.array(used.steps, dtype=int)
    _errors = {n: (_draws.reshape(-1, n).mean(axis=1) - exact.m) / _sd for n in _sizes}
    _typical = {n: np.sqrt(np.mean(e**2)) for n, e in _errors.items()}

    _left, _right = kit.panels(2)
    _x = exact.m + _sd * np.linspace(-4, 4, 100)
    _bars = np.histogram(_draws[: used.value], _x[::4], density=True)
    _left.stairs(*_bars, fill=True, color=style.ORANGE, alpha=0.55, label="N draws")
    _left.plot(_x, exact.marginals()["mu"].pdf(_x), **style.EXACT, label="exact")
    style.finish(_left, "μ", "posterior density")
    _decades = np.log10(_sizes)
    _right.plot(_decades, np.log10(list(_typical.values())), "o-", **style.SAMPLED, label="MCMC")
    _right.plot(_decades, -_decades / 2, **style.CLAIMED, label="1/√N")
    _right.axvline(np.log10(used.value), color=style.GREY, linewidth=0.8)
    _right.set_xticks([1, 2, 3], ["10", "100", "1,000"])
    _right.set_yticks([-2, -1, 0], ["0.01", "0.1", "1"])
    style.finish(_right, "draws N", "error of the mean, in sd")
    kit.show(
        [_left, _right],
        "A histogram of N draws, and the error of their mean falling as one over root N.",
        f"The mean of {used.value:,} draws is typically off by **{_typical[used.value]:.3f}** sd.",
    )
    return


@app.cell
def harmonic_mean():
    mo.md(r"""
    ## The harmonic mean, and the bridge

    $1/p(y)$ is the posterior mean of $1/p(y \mid \mu)$. But that mean is set by values of $\mu$
    that fit badly, which the posterior almost never visits. Widening the prior lowers the evidence
    and hardly moves the draws, so their **harmonic mean** cannot follow. The **bridge** compares
    the draws with a normalised density that overlaps them, and so averages only bounded terms.
    """)
    return


@app.cell
def sampling_slider():
    draws = kit.slider("draws in each chain", [250, 1000, 4000, 16_000], 1000, samples=True)
    kit.controls(draws)
    return (draws,)


@app.cell
def sampled(draws, y):
    _widths, _rows = np.array([0.3, 1, 3, 10, 30, 100, 1000]), []
    for _seed, _width in enumerate(_widths):
        _fixed = {"m": 0, "v": _width**2, "sigma2": 1}
        _run = validation.sample(
            "normal_known_variance", draws=draws.value, seed=_seed, y=y, **_fixed
        )
        _fits = stats.norm.logpdf(y, _run.draws["mu"].reshape(-1, 1)).sum(axis=1)
        _harmonic = np.log(len(_fits)) - special.logsumexp(-_fits)
        _true = closedform.NormalKnownVariance(**_fixed).log_evidence(y)
        _rows.append([_true, _run.log_evidence.value, _harmonic])
    _exact, _bridge, _harmonics = np.transpose(_rows)

    _left, _right = kit.panels(2)
    _left.plot(np.log10(_widths), _exact, **style.EXACT, label="exact")
    _left.plot(np.log10(_widths), _bridge, "D", color=style.VERMILION, label="bridge")
    _left.plot(np.log10(_widths), _harmonics, "o", **style.CLAIMED, label="harmonic mean")
    _left.set_xticks([0, 1, 2, 3], ["1", "10", "100", "1,000"])
    style.finish(_left, "prior sd", "log evidence")
    plots.bridge_convergence(plots.beside(_run, "normal_known_variance"), _right)
    kit.show(
        [_left, _right],
        "As the prior widens, the bridge follows the evidence and the harmonic mean does not.",
        f"Under the widest prior the harmonic mean is off by **{_harmonics[-1] - _exact[-1]:.1f}** "
        f"nats. The bridge gives **{kit.with_error(_run.log_evidence)}**, and the exact value is "
        f"{kit.like(_run.log_evidence, _exact[-1])}.\n\n"
        "More draws hardly lower the bridge's error. They mostly shape the density that overlaps "
        "them, and a few hundred do that well. The estimate rests on "
        f"**{_run.log_ratios.size:,}** points that the bridge takes from that density, and it is "
        "their number that sets the error, as the bridge's panel shows.",
    )
    return


@app.cell
def task():
    mo.md(r"""
    ## Exercise

    If the posterior is known, one point is enough. Solve Bayes' rule for $\log p(y)$.
    """)
    return


@app.cell
def editor():
    answer = kit.exercise("""
    from closedform import NormalKnownVariance
    from scipy import stats

    family = "normal_known_variance"

    def log_evidence(y, m, v, sigma2):
        prior, mu = NormalKnownVariance(m=m, v=v, sigma2=sigma2), 0.0
        log_prior, log_posterior = prior.logpdf(mu=mu), prior.update(y).logpdf(mu=mu)
        log_likelihood = stats.norm.logpdf(y, mu, sigma2**0.5).sum()
        log_p = ...
        return log_p
    """)
    kit.editor(answer)
    return (answer,)


@app.cell
def marking(answer):
    kit.mark(answer, "sampling-cost")
    return


if __name__ == "__main__":
    app.run()
