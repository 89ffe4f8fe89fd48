"""Occam's razor: evidence, cross-validation, BIC and description length."""

# mypy: allow-untyped-defs
import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Occam's razor", width="medium")

with app.setup:
    import marimo as mo
    import numpy as np

    import closedform
    import validation
    from closedform import selection
    from validation.lessons import kit
    from validation.plots import style


@app.cell
def introduction():
    mo.md(r"""
    # Occam's razor

    A higher order always fits better. But it spreads its prior over more curves, and pays for those
    that the data rule out. The evidence counts both:

    $$\underbrace{p(y)}_\text{evidence} = \underbrace{p(y \mid \hat\theta)}_\text{best fit}
    \times \underbrace{\frac{p(\hat\theta)}{p(\hat\theta \mid y)}}_\text{Occam factor}$$

    The data come from a cubic. Widen the prior: the evidence minds, and BIC does not notice. Change
    the data set: chance misleads each score at times.
    """)
    return


@app.cell
def data():
    def cubic(n, sd, seed):
        rng = np.random.default_rng(seed)
        x = rng.uniform(-1, 1, n)
        return x, 4 * x**3 - 3 * x + sd * rng.normal(size=n)

    def hyperparameters(order, sd):
        return {"m": np.zeros(order + 1), "V": sd**2 * np.eye(order + 1), "a": 1, "b": 0.1}

    return cubic, hyperparameters


@app.cell
def sliders():
    count = kit.slider("points", [12, 20, 30, 60, 120], 30)
    noise = kit.slider("noise", [0.1, 0.2, 0.3, 0.5, 1, 2], 0.3)
    width = kit.slider("prior sd / σ", [1, 3, 10, 30, 100, 1000], 30)
    which = kit.slider("data set", range(1, 11), 1)
    kit.controls(count, noise, width, which)
    return count, noise, which, width


@app.cell
def scores(count, cubic, hyperparameters, noise, which, width):
    _x, _y = cubic(count.value, noise.value, which.value)
    _rows = []
    for _order in range(8):
        _prior = closedform.LinearRegression(**hyperparameters(_order, width.value))
        _X = closedform.polynomial_basis(_x, _order)
        _criteria = selection.information_criteria(_X, _y)
        _held_out = selection.k_fold(_prior, _X, _y, folds=5).sum()
        _rows.append([_prior.log_evidence(_X, _y), _held_out, -_criteria.bic / 2])
    _evidence, _folds, _bic = np.transpose(_rows)
    _best = _evidence.argmax()

    _left, _right = kit.panels(2)
    _grid = np.linspace(-1, 1, 100)
    _rival = 7 if _best < 7 else 3  # The most flexible, or else the true one.
    for _order, _look in [(_rival, style.CLAIMED), (_best, style.EXACT)]:
        _prior = closedform.LinearRegression(**hyperparameters(_order, width.value))
        _fit = _prior.update(closedform.polynomial_basis(_x, _order), _y).m
        _label = f"order {_order}" + " (winner)" * int(_order == _best)
        _left.plot(_grid, np.polyval(_fit[::-1], _grid), **_look, label=_label)
    _left.plot(_x, _y, "o", color=style.GREY, markersize=4, label="data")
    style.finish(_left, "x", "y")
    _right.plot(_evidence - _evidence.max(), "D-", color=style.BLUE, label="evidence")
    _right.plot(_folds - _folds.max(), "s--", color=style.GREEN, label="5-fold")
    _right.plot(_bic - _bic.max(), "o:", color=style.VERMILION, label="−BIC/2")
    _right.plot(_best, 0, "*", color=style.INK, markersize=17, label="winner by evidence")
    _right.set_xticks(range(8))
    _right.margins(y=0.1)
    style.finish(_right, "order", "log score, less its best")
    _bits = [selection.description_length(e, n=len(_y), resolution=0.01) for e in _evidence]
    kit.show(
        [_left, _right],
        "Two polynomial fits, and three scores for each order.",
        f"The evidence picks order **{_best}**, cross-validation **{_folds.argmax()}** and BIC "
        f"**{_bic.argmax()}**. The winner is also the shortest message: to two decimals, the "
        f"data take **{_bits[_best]:.1f} bits** with order {_best}, and {_bits[_rival]:.1f} with "
        f"order {_rival}.",
    )
    return


@app.cell
def tree():
    mo.md(r"""
    ## One box or two?

    Ends of the same height and colour show on either side of a tree. Two boxes fit that picture as
    well as one does, but only by a coincidence (MacKay, chapter 28).
    """)
    return


@app.cell
def box_sliders():
    colours = kit.slider("colours that a box may have", [1, 2, 4, 8, 16, 32], 16)
    kit.controls(colours)
    return (colours,)


@app.cell
def boxes(colours):
    _one, _two = selection.boxes_behind_tree(colours=colours.value)
    _axes = [style.panel(height=1.7), style.panel(height=1.7)]
    _chances = np.exp(selection.log_model_probabilities([_one, _two]))
    _scenes = {"one box": [(1, 8)], "two boxes": [(1, 3.6), (5.4, 3.6)]}
    for _ax, (_title, _boxes), _chance in zip(_axes, _scenes.items(), _chances, strict=True):
        _ax.broken_barh(_boxes, (0, 1), color=style.BLUE)
        _ax.broken_barh([(4, 2)], (0, 2), color=style.GREY, alpha=0.7)
        _crown = closedform.Gaussian(mean=[5, 2.5], covariance=np.diag([0.8, 0.08])).ellipse()
        _ax.fill(*_crown.outline().T, color=style.GREEN)
        _ax.set(xlim=(0, 10), title=f"{_title}: {_chance:.2%}")
        _ax.set_axis_off()
    kit.show(
        _axes,
        "One long box behind a tree, and two short ones.",
        f"The odds on one box are **{np.exp(_one - _two):,.0f} to 1**.",
    )
    return


@app.cell
def by_sampling():
    mo.md(r"""
    ## The same evidences by sampling

    Bridge sampling needs only draws and the model's density. These are for the starting data.
    """)
    return


@app.cell
def sampled(cubic, hyperparameters):
    _x, _y = cubic(30, 0.3, 1)
    _rows = []
    for _order in range(2, 6):
        _X, _fixed = closedform.polynomial_basis(_x, _order), hyperparameters(_order, 30)
        _exact = closedform.LinearRegression(**_fixed).log_evidence(_X, _y)
        _rows.append(
            (
                _order,
                _exact,
                validation.sample("linear_regression", X=_X, y=_y, **_fixed).log_evidence,
            )
        )
    _table = "| order | exact log evidence | bridge sampling |\n| :-- | --: | --: |\n"
    for _order, _exact, _bridge in _rows:
        _name = f"**{_order} (winner)**" if _exact == max(row[1] for row in _rows) else _order
        _table += f"| {_name} | {kit.like(_bridge, _exact)} | {kit.with_error(_bridge)} |\n"
    mo.md(_table)
    return


@app.cell
def task():
    mo.md(r"""
    ## Exercise

    For one mean, write the Occam factor: the prior's density over the posterior's, at `post.m`.
    """)
    return


@app.cell
def editor():
    answer = kit.exercise("""
    import numpy as np
    from closedform import NormalKnownVariance
    from scipy import stats

    family = "normal_known_variance"

    def log_evidence(y, m, v, sigma2):
        post = NormalKnownVariance(m=m, v=v, sigma2=sigma2).update(y)
        log_best_fit = stats.norm.logpdf(y, post.m, sigma2**0.5).sum()
        log_occam_factor = ...
        return log_best_fit + log_occam_factor
    """)
    kit.editor(answer)
    return (answer,)


@app.cell
def marking(answer):
    kit.mark(answer, "occam")
    return


if __name__ == "__main__":
    app.run()
