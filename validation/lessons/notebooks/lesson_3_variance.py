"""Conjugate and semi-conjugate priors; the Student-t, and outliers."""

# mypy: allow-untyped-defs
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Unknown variance", width="medium")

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
    # Unknown variance

    Give the variance the prior $\sigma^2 \sim \mathrm{IG}(a, b)$. The **conjugate** prior on the
    mean, $\mu \mid \sigma^2 \sim N(m, \sigma^2/\kappa)$, widens with the noise. The
    **semi-conjugate** one, $\mu \sim N(m, v)$, does not. Move $m$ away from the data: the conjugate
    posterior blames the noise for the conflict, while the semi-conjugate one holds out, and then
    gives way.
    """)
    return


@app.cell
def data():
    y = np.random.default_rng(0).normal(0, 1, 8)
    return (y,)


@app.cell
def prior_slider():
    centre = kit.slider("prior mean m", range(11), 8)
    kit.controls(centre)
    return (centre,)


@app.cell
def two_priors(centre, y):
    _conjugate = closedform.NormalInverseGamma(m=centre.value, kappa=1, a=2, b=1).update(y)
    _semi = closedform.NormalSemiConjugate(m=centre.value, v=1, a=2, b=1).update(y)

    _left, _right = kit.panels(2)
    _mu, _log_sigma2 = np.linspace(-2, 12, 250), np.linspace(-1.2, 2.6, 150)
    for _name, _found, _look in [
        ("conjugate", _conjugate.marginals(), style.EXACT),
        ("semi-conjugate", _semi.marginals(), style.CLAIMED),
    ]:
        _left.plot(_mu, _found["mu"].pdf(_mu), **_look, label=_name)
        _per_decade = _found["sigma2"].pdf(10**_log_sigma2) * 10**_log_sigma2 * np.log(10)
        _right.plot(_log_sigma2, _per_decade, **_look, label=_name)
    _left.plot(y, 0 * y, "|", color=style.INK, markersize=14)
    _left.plot(centre.value, 0, "^", color=style.VERMILION, markersize=9, label="m")
    _right.set_xticks([-1, 0, 1, 2], ["0.1", "1", "10", "100"])
    style.finish(_left, "μ", "posterior density")
    style.finish(_right, "σ²", "density of log σ²")
    kit.show([_left, _right], "The posteriors of the mean and the variance under each prior.")
    return


@app.cell
def mixture():
    mo.md(r"""
    ## The Student-t is a mixture

    Averaging a Gaussian over an uncertain precision gives heavy tails. As a model of the noise, the
    result explains an outlier by a small $\tau$, and leaves $\mu$ where it was.

    $$\tau \sim \text{Gamma}(\nu/2, \nu/2)$$

    $$t_\nu(y) = \int N(y;\, 0, 1/\tau)\; p(\tau)\, d\tau$$
    """)
    return


@app.cell
def tail_sliders():
    df = kit.slider("degrees of freedom ν", [1, 2, 3, 5, 10, 30, 100], 3)
    outlier = kit.slider("a ninth point", range(0, 21, 2), 12)
    kit.controls(df, outlier)
    return df, outlier


@app.cell
def outliers(df, outlier, y):
    _half = df.value / 2
    _t = closedform.StudentT.from_gamma_mixture(mu=0, a=_half, b=_half).distribution()
    _taus = stats.gamma.ppf(np.linspace(0.05, 0.95, 10), _half, scale=1 / _half)

    _left, _right = kit.panels(2)
    _x = np.linspace(-5, 5, 150)
    _parts = stats.norm.pdf(_x[:, None], 0, _taus**-0.5)
    _left.plot(_x, _parts, color=style.GREY, linewidth=0.6)[0].set_label("ten of the Gaussians")
    _left.plot(_x, _t.pdf(_x), **style.EXACT, label="Student-t")
    style.finish(_left, "y", "density")
    _mu, _points = np.linspace(-2, 4, 200), np.append(y, outlier.value)
    for _name, _noise, _look in [
        ("Student-t noise", _t, style.EXACT),
        ("Gaussian noise", stats.norm, style.CLAIMED),
    ]:
        _likelihood = _noise.pdf(_points[:, None] - _mu).prod(axis=0)
        _right.plot(_mu, _likelihood / np.trapezoid(_likelihood, _mu), **_look, label=_name)
    style.finish(_right, "μ, under a flat prior", "posterior density")
    kit.show(
        [_left, _right], "A Student-t among its Gaussians, and the mean under each kind of noise."
    )
    return


@app.cell
def by_sampling():
    mo.md(r"""
    ## The semi-conjugate posterior by sampling

    It has no closed form. The curves come from quadrature, for $m = 4$, and MCMC agrees with them.
    """)
    return


@app.cell
def sampled(y):
    _run = validation.sample("normal_semi_conjugate", draws=1000, y=y, m=4, v=1, a=2, b=1)
    _both = plots.beside(_run, "normal_semi_conjugate")
    _left, _right = kit.panels(2)
    plots.density(_both, "mu", _left)
    plots.density(_both, "sigma2", _right)
    kit.show([_left, _right], "The densities of the mean and the variance, over MCMC draws.")
    return


@app.cell
def task():
    mo.md(r"""
    ## Exercise

    Its conditionals are closed, and make a Gibbs sampler. Write the one for $\sigma^2$.
    """)
    return


@app.cell
def editor():
    answer = kit.exercise("""
    import numpy as np
    from scipy import stats

    family = "normal_semi_conjugate"

    def conditionals(mu, y, n, a, b):
        shape = ...
        scale = ...
        return {"sigma2": stats.invgamma(shape, scale=scale)}
    """)
    kit.editor(answer)
    return (answer,)


@app.cell
def marking(answer):
    kit.mark(answer, "variance")
    return


if __name__ == "__main__":
    app.run()
