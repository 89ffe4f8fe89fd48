"""The evidence surface, and the effective number of parameters."""

# mypy: allow-untyped-defs
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Empirical Bayes", width="medium")

with app.setup:
    import marimo as mo
    import numpy as np

    import closedform
    import validation
    from closedform import selection
    from validation import plots
    from validation.lessons import kit
    from validation.plots import style


@app.cell
def introduction():
    mo.md(r"""
    # Empirical Bayes

    Let the weights be $N(0, I/\alpha)$ and the noise $N(0, 1/\beta)$, and choose the $\alpha$ and
    $\beta$ of highest evidence. Along an eigenvector of $\beta X^\top X$ with eigenvalue
    $\lambda_i$, the data outweigh the prior if $\lambda_i > \alpha$. Counting those directions
    gives the **effective number of parameters**, $\gamma$. At the peak:

    $$\gamma = \sum_i \frac{\lambda_i}{\lambda_i + \alpha}$$

    $$\alpha = \frac{\gamma}{\|m^*\|^2}, \quad \beta = \frac{n - \gamma}{\|y - Xm^*\|^2}$$
    """)
    return


@app.cell
def data():
    _rng = np.random.default_rng(0)
    x = _rng.uniform(-1, 1, 25)
    y = np.sin(np.pi * x) + _rng.normal(0, 0.25, 25)
    knots = np.linspace(-1, 1, 13)
    X = closedform.bspline_basis(x, knots)

    surface = selection.EvidenceSurface(X, y)
    peak = surface.maximise()
    log_alphas, log_betas = np.linspace(-2.2, 2.7, 40), np.linspace(-0.7, 2.2, 40)
    heights = np.array(
        [[surface.log_evidence(10**a, 10**b) for a in log_alphas] for b in log_betas]
    )
    return X, heights, knots, log_alphas, log_betas, peak, surface, x, y


@app.cell
def sliders():
    alpha = kit.slider("prior precision α", [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300], 30)
    beta = kit.slider("noise precision β", [0.3, 1, 3, 10, 20, 30, 100], 10)
    kit.controls(alpha, beta)
    return alpha, beta


@app.cell
def evidence_surface(X, alpha, beta, heights, knots, log_alphas, log_betas, peak, surface, x, y):
    _at, _k = (alpha.value, beta.value), X.shape[1]
    _left, _right = kit.panels(2)
    _drops = [-64, -32, -16, -8, -4, -2, -1, 0]
    _blues = [(style.BLUE, a) for a in np.linspace(0.08, 0.8, 7)]
    _left.contourf(log_alphas, log_betas, heights - peak.log_evidence, _drops, colors=_blues)
    _left.plot(
        *np.log10([peak.alpha, peak.beta]), "*", color=style.INK, markersize=13, label="peak"
    )
    _left.plot(*np.log10(_at), "o", color=style.VERMILION, markersize=9, label="your choice")
    style.finish(_left, "log₁₀ α", "log₁₀ β")
    _grid = np.linspace(-1, 1, 100)
    for _name, (_a, _b), _look in [
        ("peak", (peak.alpha, peak.beta), style.EXACT),
        ("your choice", _at, style.CLAIMED | {"color": style.VERMILION}),
    ]:
        _prior = closedform.RegressionKnownNoise(m=np.zeros(_k), V=np.eye(_k) / _a, sigma2=1 / _b)
        _curve = closedform.bspline_basis(_grid, knots) @ _prior.update(X, y).m
        _right.plot(_grid, _curve, **_look, label=_name)
    _right.plot(x, y, "o", color=style.GREY, markersize=4, label="data")
    _right.set_ylim(-2, 2)
    style.finish(_right, "x", "y")
    kit.show(
        [_left, _right],
        "Contours of the log evidence over alpha and beta, and the fit at two points on them.",
        f"Your choice uses **γ = {surface.effective_parameters(*_at):.2f}** of the {_k} weights, "
        f"and is **{peak.log_evidence - surface.log_evidence(*_at):.1f}** nats below the peak, "
        f"where γ = {peak.effective_parameters:.2f}. The contours are 1, 2, 4, … nats down.",
    )
    return


@app.cell
def by_sampling():
    mo.md(r"""
    ## The peak by sampling

    A sampler measures one point of that surface in each run. The formula gave all 1,600.
    """)
    return


@app.cell
def sampled(X, peak, x, y):
    _k = X.shape[1]
    _fixed = {"m": np.zeros(_k), "V": np.eye(_k) / peak.alpha, "sigma2": 1 / peak.beta}
    _run = validation.sample("regression_known_noise", X=X, y=y, **_fixed)
    _both = plots.beside(_run, "regression_known_noise")
    _left, _right = kit.panels(2)
    plots.bridge_convergence(_both, _left)
    plots.predictive_band(_both, _right, x=x)
    kit.show(
        [_left, _right], "The sampled log evidence and predictive band, beside the exact ones."
    )
    return


@app.cell
def task():
    mo.md(r"""
    ## Exercise

    With the weights integrated out, $y$ is Gaussian. Write its covariance.
    """)
    return


@app.cell
def editor():
    answer = kit.exercise("""
    import numpy as np
    from scipy import stats
    from validation.strategies import datasets, positives, reals, vectors

    family = "regression_known_noise"
    inputs = datasets(
        {"y": reals(), "X": vectors(3)},
        m=vectors(3).map(np.zeros_like),
        V=positives().map(lambda v: v * np.eye(3)),
        sigma2=positives(),
    )

    def log_evidence(X, y, n, V, sigma2):
        alpha, beta = 1 / V[0, 0], 1 / sigma2
        covariance = ...
        return stats.multivariate_normal.logpdf(y, np.zeros(n), covariance)
    """)
    kit.editor(answer)
    return (answer,)


@app.cell
def marking(answer):
    kit.mark(answer, "empirical-bayes")
    return


if __name__ == "__main__":
    app.run()
