"""Regression with basis functions, and its predictive band."""

# mypy: allow-untyped-defs
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Regression", width="medium")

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
    # Regression with basis functions

    A curve $\sum_j \beta_j \phi_j(x)$ is linear in $\beta$, whatever the shapes $\phi_j$. With
    $\beta \sim N(0, \sigma^2 V)$ and $\sigma^2 \sim \mathrm{IG}(a, b)$, a new observation is
    Student-t. Its spread is the noise, plus what is still unknown about the curve:

    $$y_\text{new} \sim t_{2a^*}(\phi^\top m^*,\; s^2)$$

    $$s^2 = \frac{b^*}{a^*}\,(1 + \phi^\top V^* \phi)$$
    """)
    return


@app.cell
def data():
    _rng = np.random.default_rng(0)
    x = _rng.uniform(-1, 1, 60)
    y = np.sin(np.pi * x) + _rng.normal(0, 0.25, 60)

    def design(at, k, kind):
        if kind == "polynomials":
            return closedform.polynomial_basis(at, k - 1)
        return closedform.bspline_basis(at, np.linspace(-1, 1, k - 2))

    return design, x, y


@app.cell
def sliders():
    basis = kit.choice("basis", ["splines", "polynomials"])
    size = kit.slider("functions", range(4, 13), 7)
    count = kit.slider("points", [1, 2, 4, 8, 15, 30, 60], 8)
    width = kit.slider("prior sd / σ", [0.3, 1, 3, 10, 30], 3)
    kit.controls(basis, size, count, width)
    return basis, count, size, width


@app.cell
def band(basis, count, design, size, width, x, y):
    _k, _x, _y = size.value, x[: count.value], y[: count.value]
    _prior = closedform.LinearRegression(m=np.zeros(_k), V=width.value**2 * np.eye(_k), a=2, b=0.1)
    _posterior = _prior.update(design(_x, _k, basis.value), _y)
    _grid = np.linspace(-1, 1, 100)
    _phi = design(_grid, _k, basis.value)
    _lower, _median, _upper = _posterior.predictive(_phi).ppf([[0.025], [0.5], [0.975]])

    _left, _right = kit.panels(2)
    _left.plot(_grid, _phi, color=style.BLUE, linewidth=1.2)
    style.finish(_left, "x", "basis functions")
    _right.fill_between(_grid, _lower, _upper, color=style.SKY, alpha=0.3, label="95% predictive")
    _curves = _phi @ _posterior.sample(6, seed=0)["beta"].T
    _right.plot(_grid, _curves, color=style.GREY, linewidth=0.6)[0].set_label("likely curves")
    _right.plot(_grid, _median, **style.EXACT)
    _right.plot(_x, _y, "o", color=style.INK, markersize=4, label="data")
    _right.set_ylim(-3, 3)
    style.finish(_right, "x", "y")
    kit.show(
        [_left, _right],
        "The basis functions, and the predictive band over the data.",
        "The band swells where there are no data. More points shrink it only as far as the noise.",
    )
    return


@app.cell
def by_sampling():
    mo.md(r"""
    ## The same band by sampling

    Draw $(\beta, \sigma^2)$ by MCMC, simulate a new observation from each draw, and take quantiles.
    This is for seven splines and all sixty points.
    """)
    return


@app.cell
def sampled(design, x, y):
    _X = design(x, 7, "splines")
    _run = validation.sample(
        "linear_regression", X=_X, y=y, m=np.zeros(7), V=9 * np.eye(7), a=2, b=0.1
    )
    _both = plots.beside(_run, "linear_regression")
    _left, _right = kit.panels(2)
    plots.predictive_band(_both, _left, x=x)
    plots.density(_both, "sigma2", _right)
    kit.show([_left, _right], "The exact and the sampled predictive bands, and the noise variance.")
    return


@app.cell
def task():
    mo.md(r"""
    ## Exercise

    Write the predictive. The arguments `m`, `V`, `a` and `b` are the prior's. The posterior's,
    starred above, are `post.m`, `post.V`, `post.a` and `post.b`.
    """)
    return


@app.cell
def editor():
    answer = kit.exercise("""
    from closedform import LinearRegression
    from scipy import stats

    family = "linear_regression"

    def predictive(X_new, X, y, m, V, a, b):
        post, x = LinearRegression(m=m, V=V, a=a, b=b).update(X, y), X_new[0]
        df = ...
        squared_scale = ...
        return stats.t(df, x @ post.m, squared_scale**0.5)
    """)
    kit.editor(answer)
    return (answer,)


@app.cell
def marking(answer):
    kit.mark(answer, "regression")
    return


if __name__ == "__main__":
    app.run()
