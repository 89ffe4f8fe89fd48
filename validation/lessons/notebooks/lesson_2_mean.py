"""Learning a mean one point at a time: shrinkage and surprise."""

# mypy: allow-untyped-defs
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Learning a mean", width="medium")

with app.setup:
    import marimo as mo
    import numpy as np
    from scipy import stats

    import closedform
    import validation
    from validation import plots
    from validation.lessons import kit
    from validation.plots import style


@app.cell
def introduction():
    mo.md(r"""
    # Learning a mean, one point at a time

    With $\mu \sim N(m, v)$ and $y \sim N(\mu, \sigma^2)$, each point pulls the belief part of the
    way towards itself, and the posterior is the next point's prior:

    $$m^* = m + \frac{v}{v + \sigma^2}\,(y - m)$$

    $$\frac1{v^*} = \frac1v + \frac1{\sigma^2}$$

    A point's **surprise** is how far it moves the belief,
    $\mathrm{KL}(\text{after}\,\|\,\text{before})$. Here $\sigma^2 = 1$, and the twelfth point is an
    outlier.
    """)
    return


@app.cell
def data():
    y = np.random.default_rng(0).normal(2, 1, 20)
    y[11] = 7
    return (y,)


@app.cell
def sliders():
    count = kit.slider("points seen", range(1, 21), 3)
    centre = kit.slider("prior mean", [-3, -2, -1, 0, 1, 2, 3], 0)
    width = kit.slider("prior sd", [0.25, 0.5, 1, 2, 4], 1)
    kit.controls(count, centre, width)
    return centre, count, width


@app.cell
def updates(centre, count, width, y):
    _seen = y[: count.value]
    _prior = _belief = closedform.NormalKnownVariance(m=centre.value, v=width.value**2, sigma2=1)
    _surprises = []
    for _point in _seen:
        _surprises.append(_belief.surprise([_point]))
        _belief = _belief.update([_point])

    _left, _right = kit.panels(2)
    _x = np.linspace(-4, 7.5, 400)
    _alone = stats.norm(_seen.mean(), count.value**-0.5)
    _left.plot(_x, _prior.marginals()["mu"].pdf(_x), ":", color=style.GREY, label="prior")
    _left.plot(_x, _alone.pdf(_x), **style.CLAIMED, label="likelihood")
    _left.plot(_x, _belief.marginals()["mu"].pdf(_x), **style.EXACT, label="posterior")
    _left.plot(_seen, 0 * _seen, "|", color=style.INK, markersize=14)
    style.finish(_left, "μ", "density")
    _right.vlines(range(1, count.value + 1), 0, _surprises, color=style.BLUE, linewidth=9)
    _right.set(xlim=(0, 21), ylim=(0, None), xticks=[1, 5, 10, 15, 20])
    style.finish(_right, "point", "surprise, in nats")
    kit.show(
        [_left, _right],
        "The posterior lies between the prior and the likelihood. Bars give each point's surprise.",
        f"The data's mean is **{_seen.mean():.3f}**. The posterior mean, **{_belief.m:.3f}**, is "
        f"shrunk **{_belief.v / _prior.v:.1%}** of the way back to the prior's.",
    )
    return


@app.cell
def by_sampling():
    mo.md(r"""
    ## The same answer by sampling

    MCMC sees all the points at once, under the prior $N(0, 1)$. In the second panel, the draws'
    distribution function stays as close to the exact one as chance allows.
    """)
    return


@app.cell
def sampling_slider():
    draws = kit.slider("draws in each chain", [250, 500, 1000, 4000], 500, samples=True)
    kit.controls(draws)
    return (draws,)


@app.cell
def sampled(draws, y):
    _run = validation.sample("normal_known_variance", draws=draws.value, y=y, m=0, v=1, sigma2=1)
    _both = plots.beside(_run, "normal_known_variance")
    _left, _right = kit.panels(2)
    plots.density(_both, "mu", _left)
    plots.ecdf_difference(_both, "mu", _right)
    kit.show([_left, _right], "The exact density over the draws, and their ECDF difference.")
    return


@app.cell
def task():
    mo.md(r"""
    ## Exercise

    Finish the update. The gain is the share of the way that the mean moves.
    """)
    return


@app.cell
def editor():
    answer = kit.exercise("""
    from scipy import stats

    family = "normal_known_variance"

    def posterior(y, m, v, sigma2):
        for point in y:
            gain = ...
            m = m + gain * (point - m)
            v = ...
        return {"mu": stats.norm(m, v**0.5)}
    """)
    kit.editor(answer)
    return (answer,)


@app.cell
def marking(answer):
    kit.mark(answer, "mean")
    return


if __name__ == "__main__":
    app.run()
