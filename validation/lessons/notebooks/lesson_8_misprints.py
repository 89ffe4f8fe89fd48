"""Find the misprint, in formulas that circulate in course notes."""

# mypy: allow-untyped-defs
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Find the misprint", width="medium")

with app.setup:
    import marimo as mo
    import numpy as np
    from scipy import special, stats

    import closedform
    import validation
    from closedform import selection
    from validation.lessons import kit
    from validation.plots import style


@app.cell
def introduction():
    mo.md(r"""
    # Find the misprint

    Seven formulas on this page circulate in course notes, and **all are wrong as printed**. This is
    the evidence of a linear regression:

    $$p(y) = \frac{|V^*|^{1/2}\,b^a\,\Gamma(a^*)}{|V|^{1/2}\,(b^*)^{a^*}\,\Gamma(a)\,\pi^{n/2}}$$

    Move the prior. The gap ignores it, so it cancels in every Bayes factor, and nobody notices.
    """)
    return


@app.cell
def data():
    X, y = np.ones((8, 1)), np.array([1.0, 2.0, 1.4, 0.6, 1.9, 1.1, 2.3, 1.5])
    counts = np.arange(1, 9)

    def as_printed(prior, n):
        post = prior.update(X[:n], y[:n])
        gammas = special.gammaln(post.a) - special.gammaln(prior.a)
        scales = prior.a * np.log(prior.b) - post.a * np.log(post.b)
        return np.log(post.V.item() / prior.V.item()) / 2 + gammas + scales - n / 2 * np.log(np.pi)

    return X, as_printed, counts, y


@app.cell
def sliders():
    width = kit.slider("prior variance V", [0.01, 0.1, 1, 10, 100, 1000], 1)
    kit.controls(width)
    return (width,)


@app.cell
def gap(X, as_printed, counts, width, y):
    _prior = closedform.LinearRegression(m=[0], V=[[width.value]], a=2, b=1)
    _printed = np.array([as_printed(_prior, n) for n in counts])
    _exact = np.array([_prior.log_evidence(X[:n], y[:n]) for n in counts])
    _left, _right = kit.panels(2)
    _left.plot(counts, _exact, "o", **style.EXACT | {"linestyle": "-"}, label="exact")
    _left.plot(counts, _printed, "x", **style.CLAIMED, label="as printed")
    _left.set_ylim(-15, 0)
    style.finish(_left, "points n", "log evidence")
    _right.bar(counts, _printed - _exact, color=style.BLUE)
    style.finish(_right, "points n", "printed − exact")
    kit.show([_left, _right], "The printed log evidence exceeds the exact one, in proportion to n.")
    return


@app.cell
def sampled(X, as_printed, y):
    _fixed = {"m": [0], "V": [[1]], "a": 2, "b": 1}
    _prior = closedform.LinearRegression(**_fixed)
    _bridge = validation.sample("linear_regression", X=X[:2], y=y[:2], **_fixed).log_evidence
    mo.md(f"""
    Who says which is right? Bridge sampling uses neither formula. On the first two points it gives
    **{kit.with_error(_bridge)}**, against {kit.like(_bridge, _prior.log_evidence(X[:2], y[:2]))}
    exactly and {kit.like(_bridge, as_printed(_prior, 2))} as printed.
    """)
    return


@app.cell
def four_more():
    _mixed = stats.gamma(2).expect(lambda tau: (2 * np.pi * tau) ** -0.5)
    _t = closedform.StudentT.from_gamma_mixture(mu=0, a=2, b=1).distribution().pdf(0)
    _p, _q = np.array([0.5, 0.5]), np.array([0.25, 0.75])
    _divergence = stats.entropy(_p) + _p @ np.log(_q)
    _surface = selection.EvidenceSurface([[1], [2]], [1, 3])
    _slope, _gamma = _surface.gradient(2, 3)[1], _surface.effective_parameters(2, 3)
    _misprinted_slope = _slope + _gamma / (2 * 3) - _gamma / 2
    _trained = np.mean(np.arange(100) % 5 != 0)
    mo.md(rf"""
    ## Four more

    One small example exposes each. Which could you reject at a glance?

    ### The Student-t as a mixture

    Printed: $t(y) = \int N(y; \mu, \tau)\, p(\tau)\, d\tau$

    Right: $t(y) = \int N(y; \mu, 1/\tau)\, p(\tau)\, d\tau$

    The Gamma variable $\tau$ is a precision, not a variance. With $\tau \sim \text{{Gamma}}(2, 1)$
    and $y = \mu$, the printed formula gives **{_mixed:.3f}**, and the right one **{_t:.3f}**.

    ### The divergence from two entropies

    Printed: $\text{{KL}}(p \Vert q) = H(p) - H(p, q)$

    Right: $\text{{KL}}(p \Vert q) = H(p, q) - H(p)$

    A divergence is never negative. With $p = (1/2, 1/2)$ and $q = (1/4, 3/4)$, the printed formula
    gives **{_divergence:.3f}**, and the right one **{stats.entropy(_p, _q):.3f}**.

    ### The slope of the log evidence in the noise precision

    Printed: $\frac{{n}}{{2\beta}} - \frac12 \|y - Xm^*\|^2 - \frac{{\gamma}}{{2}}$

    Right: $\frac{{n}}{{2\beta}} - \frac12 \|y - Xm^*\|^2 - \frac{{\gamma}}{{2\beta}}$

    Each term must have the units of $1/\beta$. In lesson 6's model, with one column $X = (1, 2)$,
    $y = (1, 3)$, $\alpha = 2$ and $\beta = 3$, the printed formula gives
    **{_misprinted_slope:.3f}**, and the right one **{_slope:.3f}**.

    ### The share of the data on which $K$-fold trains

    Printed: $K/(K-1)$

    Right: $(K-1)/K$

    A share cannot exceed 1. With 100 points and $K = 5$, the printed formula gives
    **{5 / (5 - 1):.2f}**, and counting the points gives **{_trained:.2f}**.
    """)
    return


@app.cell
def task():
    mo.md(r"""
    ## Exercises

    Mark each formula as it stands, read the example on which it fails, and mend it.

    ### The evidence of a regression
    """)
    return


@app.cell
def evidence_editor():
    evidence = kit.exercise("""
    import numpy as np
    from closedform import LinearRegression
    from numpy.linalg import det
    from scipy.special import gammaln

    family = "linear_regression"

    def log_evidence(X, y, n, m, V, a, b):
        post = LinearRegression(m=m, V=V, a=a, b=b).update(X, y)
        gammas = gammaln(post.a) - gammaln(a)
        scales = a * np.log(b) - post.a * np.log(post.b)
        constant = -n / 2 * np.log(np.pi)
        return np.log(det(post.V) / det(V)) / 2 + gammas + scales + constant
    """)
    kit.editor(evidence)
    return (evidence,)


@app.cell
def evidence_marking(evidence):
    kit.mark(evidence, "misprint-evidence")
    return


@app.cell
def predictive_task():
    mo.md(r"""
    ### The predictive of a regression
    """)
    return


@app.cell
def predictive_editor():
    predictive = kit.exercise("""
    from closedform import LinearRegression, StudentT

    family = "linear_regression"

    def predictive(X_new, X, y, m, V, a, b):
        post, x = LinearRegression(m=m, V=V, a=a, b=b).update(X, y), X_new[0]
        # Denison's St(mu, v, c) has c degrees of freedom and squared scale v / c.
        v = post.b * (1 + x @ post.V @ x)
        c = post.a
        return StudentT.from_denison(mu=x @ post.m, v=v, c=c).distribution()
    """)
    kit.editor(predictive)
    return (predictive,)


@app.cell
def predictive_marking(predictive):
    kit.mark(predictive, "misprint-predictive")
    return


@app.cell
def likelihood_task():
    mo.md(r"""
    ### The likelihood of Gaussian vectors
    """)
    return


@app.cell
def likelihood_editor():
    likelihood = kit.exercise("""
    import numpy as np
    from closedform import MvnKnownCovariance
    from numpy.linalg import det, inv

    family = "mvn_known_covariance"

    def log_evidence(Y, n, d, m, V, Sigma):
        prior = MvnKnownCovariance(m=m, V=V, Sigma=Sigma)
        constant = -n / 2 * np.log(det(Sigma))
        log_likelihood = constant - np.sum((Y - m) @ inv(Sigma) * (Y - m)) / 2
        return log_likelihood + prior.logpdf(mu=m) - prior.update(Y).logpdf(mu=m)
    """)
    kit.editor(likelihood)
    return (likelihood,)


@app.cell
def likelihood_marking(likelihood):
    kit.mark(likelihood, "misprint-likelihood")
    return


if __name__ == "__main__":
    app.run()
