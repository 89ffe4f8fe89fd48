"""Look for infinite mass in a posterior whose prior is not known to be proper.

Whatever has a closed form is integrated out first, since a hierarchy's mass escapes only in the
margin. Then a direction along which the density never falls, from each of several points, bounds
a tube of infinite mass. To find none does not prove that the posterior is proper.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import numpy as np
from scipy.optimize import minimize

from validation.distributions import element
from validation.errors import Unavailable
from validation.model.example import Model
from validation.reference.eliminate.integrand import Integrand, evaluate, through
from validation.reference.eliminate.plans import Planner
from validation.reference.estimate import Estimate
from validation.reference.slopes import SHARE, STEPS, slope

# Logs of distances. The first three must be level or rising. The others have few digits, and can
# only show that the density ends after all.
_FAR = np.array([12.0, 16, 20, 24, 28])
_ALONG_A_RIDGE = np.array([4.0, 6, 8, 13, 17])  # Its direction is known to about 1e-11.
_LEVEL = np.array([1e-2, 1e-4])  # The falls that the approach to a plateau and rounding may leave.
_MOST_COLUMNS = 32
_MOST_TOGETHER = 3  # Scales that are tried in every combination.


def infinite_mass(planner: Planner) -> str | None:
    """Where the posterior's mass escapes to, in words, if it is seen to."""
    model, support = planner.model, planner.model.layout.support
    scalars = [p for p in model.layout.parameters.values() if p.kind in ("elements", "integers")]
    suspects = model.layout.columns(
        p.name for p in scalars if p.name in model.unnormalised_parameters
    )
    whole = np.isin(suspects, model.layout.discrete)
    suspects = suspects[~whole | np.isinf(support.upper[suspects])]
    scales = suspects[support.bounded[suspects]]
    if found := _toward_faces(model, planner.joint, planner.probes[:2]):
        return found
    if not len(suspects):
        return None
    others = np.setdiff1d(np.arange(model.layout.size), [*scales, *model.layout.discrete])
    planner.joint.renew()
    with suppress(Unavailable):
        for x in _bases(model, planner.probes):
            if found := _along_axes(model, planner.joint, x, suspects[:_MOST_COLUMNS]):
                return found
        unbounded = np.setdiff1d(suspects, scales)[:_MOST_COLUMNS]
        if found := _along_ridges(model, planner.joint, planner.probes, unbounded):
            return found
        stages, rest = planner.closed_stages(others)
        f, x = through(stages, planner.joint), planner.probes[:2]
        lines = np.setdiff1d(np.intersect1d(suspects, rest), scales)[:_MOST_COLUMNS]
        left = np.append(scales, lines)[:_MOST_COLUMNS]
        if stages and (
            found := _along_axes(model, f, x, left) or _along_ridges(model, f, x, lines)
        ):
            return found
        return _along_diagonals(model, f, x, scales)
    return None


def _bases(model: Model, probes: np.ndarray) -> Iterator[np.ndarray]:
    """A mixture's component is free to wander only while it is empty."""
    yield probes[:2]
    discrete, support = model.layout.discrete, model.layout.support
    for end in (support.lower[discrete], support.upper[discrete]) if len(discrete) else ():
        x = probes[:2].copy()
        x[:, discrete] = np.where(np.isfinite(end), end, x[:, discrete])
        yield x


def _never_falls(heights: Estimate, stretch: np.ndarray | float = 0.0) -> np.ndarray:
    """Along the last axis, from every point along the first. ``stretch`` is a log Jacobian."""
    value, error = heights.value + stretch, heights.error
    falls = value[..., :2] - value[..., 1:3] + error[..., :2] + error[..., 1:3]
    ends = value[..., 3:] < value[..., 2:3] - 1 - 10 * error[..., 3:]
    return ((falls < _LEVEL).all(axis=-1) & ~ends.any(axis=-1)).all(axis=0)


def _outward(
    model: Model, f: Integrand, x: np.ndarray, columns: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    """For each row of ``signs``, whether the mass in each e-fold of distance stays up."""
    support, start = model.layout.support[columns], x[:, None, None, columns]
    steps, whole = signs[:, None] * _FAR[:, None], np.isin(columns, model.layout.discrete)
    u = support.to_line(start) + steps
    on_log_scale = support.bounded & ~whole
    distant = start + np.sign(steps) * np.exp(np.abs(steps)).round()
    values = np.where(on_log_scale, support.from_line(u), distant)
    stretch = np.where(on_log_scale, support.log_slope(u), np.abs(steps)).sum(axis=-1)
    return _never_falls(evaluate(f, x, columns, values), stretch)


def _along_axes(model: Model, f: Integrand, x: np.ndarray, columns: np.ndarray) -> str | None:
    axes = np.eye(len(columns))
    return _first(model, f, x, columns, np.vstack([axes, -axes]))


def _along_diagonals(model: Model, f: Integrand, x: np.ndarray, scales: np.ndarray) -> str | None:
    """As when both shapes of a Beta grow."""
    if not 1 < len(scales := np.setdiff1d(scales, model.layout.discrete)) <= _MOST_TOGETHER:
        return None
    signs = np.array(list(product((1, 0, -1), repeat=len(scales))))
    return _first(model, f, x, scales, signs[np.count_nonzero(signs, axis=1) > 1])


def _first(
    model: Model, f: Integrand, x: np.ndarray, columns: np.ndarray, signs: np.ndarray
) -> str | None:
    if not len(columns) or not (level := _outward(model, f, x, columns, signs)).any():
        return None
    way, support = signs[level.argmax()], model.layout.support[columns]
    ends = np.where(way > 0, support.upper, support.lower)
    moves = (
        f"{_name(model, c)} goes to {end:g}"
        for c, end in zip(columns[way != 0], ends[way != 0], strict=True)
    )
    return f"as {' and '.join(moves)}".replace("to inf", "to infinity").replace("-inf", "-infinity")


def _toward_faces(model: Model, f: Integrand, x: np.ndarray) -> str | None:
    """Each share of a probability vector in turn goes to 0."""
    doubtful = map(model.layout.parameters.__getitem__, sorted(model.unnormalised_parameters))
    rows = [row for p in doubtful if p.kind == "simplex" for row in p.atoms]
    for row in rows[:_MOST_COLUMNS]:
        shares = x[:, None, None, row] * np.exp(-_FAR[:, None] * np.eye(len(row))[:, None])
        shares /= shares.sum(axis=-1, keepdims=True)
        if (level := _never_falls(evaluate(f, x, row, shares), np.log(shares).sum(axis=-1))).any():
            return f"as {_name(model, row[level.argmax()])} goes to 0"
    return None


def _along_ridges(model: Model, f: Integrand, x: np.ndarray, columns: np.ndarray) -> str | None:
    """Coefficients that the data do not tell apart, or that separate a logistic regression."""
    if not len(columns):
        return None
    axes, rng = np.eye(len(columns)), model.rng("ridges")

    def gradients(values: np.ndarray) -> np.ndarray:
        points = values[:, None, None] + SHARE * STEPS[:, None] * axes[:, None]
        return slope(evaluate(f, x[:1], columns, points[None])[0], SHARE).value

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        height = evaluate(f, x[:1], columns, values[None, None]).value.item()
        return -height, -gradients(values[None])[0]

    top = minimize(loss, x[0, columns], jac=True, tol=1e-9, options={"maxiter": 60}).x
    around = top + 0.1 * rng.normal(size=(len(columns) + 2, len(columns)))
    if not np.isfinite(seen := gradients(around)).all():
        return None
    flattest = np.linalg.svd(seen).Vh[-1]
    ways = np.array([flattest, -flattest, top / (np.linalg.norm(top) or np.nan)])
    points = around[:2, None, None] + np.exp(_ALONG_A_RIDGE)[:, None] * ways[:, None]
    if not (level := _never_falls(evaluate(f, x[[0, 0]], columns, points))).any():
        return None
    moving = columns[np.abs(ways[level.argmax()]) > 1e-6]
    names = " and ".join(_name(model, column) for column in moving)
    return f"as {names} {'move out together' if len(moving) > 1 else 'moves out'}"


def _name(model: Model, column: int) -> str:
    parameter = next(p for p in model.layout.parameters.values() if column in p.columns)
    return element(parameter.name, parameter.shape, column - parameter.columns[0])
