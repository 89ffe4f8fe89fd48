"""Ellipses, marginals and conditionals, and entropy."""

# mypy: allow-untyped-defs
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Gaussians", width="medium")

with app.setup:
    import marimo as mo
    import numpy as np

    import closedform
    import validation
    from validation import plots
    from validation.lessons import kit
    from validation.plots import style


@app.cell
def introduction():
    mo.md(r"""
    # Gaussians

    A Gaussian's density depends on $x$ only through $\Delta^2 = (x-\mu)^\top\Sigma^{-1}(x-\mu)$, so
    its contours are ellipses along the eigenvectors of $\Sigma$. Ignoring $x_2$ leaves the
    **marginal** of $x_1$. Observing it gives the **conditional**, which is never wider:

    $$x_1 \mid x_2 \sim N\!\left(\rho\,\frac{\sigma_1}{\sigma_2}\,x_2,\;
    \sigma_1^2(1-\rho^2)\right)$$
    """)
    return


@app.cell
def sliders():
    rho = kit.slider("correlation ρ", [-0.95, -0.8, -0.5, -0.2, 0, 0.2, 0.5, 0.8, 0.95], 0.8)
    sd = kit.slider("σ₁", [0.5, 0.75, 1, 1.25, 1.5], 1)
    seen = kit.slider("observed x₂", [-2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2], 1.5)
    kit.controls(rho, sd, seen)
    return rho, sd, seen


@app.cell
def ellipses(rho, sd, seen):
    _cross = rho.value * sd.value
    _joint = closedform.Gaussian(mean=[0, 0], covariance=[[sd.value**2, _cross], [_cross, 1]])
    _marginal, _conditional = _joint.marginal([0]), _joint.condition([1], [seen.value])

    _left, _right = kit.panels(2)
    _left.plot(*_joint.ellipse(0.95).outline().T, **style.EXACT, label="95%")
    _left.fill(*_joint.ellipse(0.5).outline().T, color=style.SKY, alpha=0.4, label="50%")
    _, _radii, _directions = _joint.ellipse(0.95)
    for _end in (_directions * _radii).T:
        _left.plot([0, _end[0]], [0, _end[1]], color=style.GREY)
    _left.axhline(seen.value, **style.CLAIMED, label="observed x₂")
    _left.set(xlim=(-5, 5), ylim=(-3, 3), aspect="equal")
    style.finish(_left, "x₁", "x₂")
    _x = np.linspace(-5, 5, 300)
    _right.plot(_x, _marginal.distribution().pdf(_x), **style.EXACT, label="marginal")
    _right.plot(_x, _conditional.distribution().pdf(_x), **style.CLAIMED, label="conditional")
    style.finish(_right, "x₁", "density")
    _before, _after = _marginal.entropy(), _conditional.entropy()
    if rho.value:
        _change = f"falls from **{_before:.2f}** to **{_after:.2f}** nats"
    else:
        _change = f"stays at **{_before:.2f}** nats, since the two are independent"
    kit.show(
        [_left, _right],
        "The Gaussian's ellipses, and the marginal and conditional densities of x1.",
        rf"""The entropy $\tfrac12\log|2\pi e\Sigma|$ of $x_1$ {_change}, whichever value
        of $x_2$ is seen.""",
    )
    return


@app.cell
def learning():
    mo.md(r"""
    ## Learning is conditioning

    Let $\mu \sim N(0, V)$, and observe $y = \mu + \text{noise}$. Then $(\mu, y)$ is one Gaussian in
    four dimensions, and the posterior is its conditional. MCMC knows none of this algebra.
    """)
    return


@app.cell
def sampled():
    _V, _Sigma, _y = np.array([[2, 1.4], [1.4, 2]]), np.diag([0.3, 2.0]), [2.0, -1.0]
    _both = closedform.Gaussian(
        mean=np.zeros(4), covariance=np.block([[_V, _V], [_V, _V + _Sigma]])
    )
    _posterior = _both.condition([2, 3], _y)
    _run = validation.sample("mvn_known_covariance", Y=[_y], m=[0, 0], V=_V, Sigma=_Sigma)

    _left, _right = kit.panels(2)
    _left.plot(*_run.draws["mu"][0].T, ".", color=style.ORANGE, markersize=4, label="MCMC draws")
    _left.plot(*_both.marginal([0, 1]).ellipse().outline().T, ":", color=style.GREY, label="prior")
    _left.plot(*_posterior.ellipse().outline().T, **style.EXACT, label="conditional")
    style.finish(_left, "μ[0]", "μ[1]")
    plots.density(plots.beside(_run, "mvn_known_covariance"), "mu[1]", _right)
    kit.show([_left, _right], "MCMC draws fill the 95% ellipse of the conditional Gaussian.")
    return


@app.cell
def task():
    mo.md(r"""
    ## Exercise

    Write the posterior of $\mu$ after $n$ rows. Precisions add.
    """)
    return


@app.cell
def editor():
    answer = kit.exercise("""
    from numpy.linalg import inv
    from scipy import stats

    family = "mvn_known_covariance"

    def posterior(Y, n, m, V, Sigma):
        covariance = ...
        mean = ...
        return {"mu": stats.multivariate_normal(mean, covariance)}
    """)
    kit.editor(answer)
    return (answer,)


@app.cell
def marking(answer):
    kit.mark(answer, "gaussians")
    return


if __name__ == "__main__":
    app.run()
