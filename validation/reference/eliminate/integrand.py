"""A log density on flat points, and the stages that each take some columns out of one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from math import prod
from typing import Protocol

import numpy as np

from validation.errors import TooLarge
from validation.model.example import Model
from validation.reference.estimate import Estimate

type Integrand = Callable[[np.ndarray], Estimate]  # From a batch of flat points.

EPSILON = float(np.finfo(float).eps)

TOO_LARGE = "the integral is too large"
COARSEST = 1e-4  # An integral with a larger error is not worth having.
MOST_NUMBERS = 2**22  # In one batch of points, which bounds the memory.

_BUDGET = 2e9  # Operations for one integral: a second or two.
_CALL = 3e5  # What a call costs before its first point.


class Joint:
    """log p(data, parameters). It refuses work beyond a budget, which `renew` restores."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._cost = model.density.cost + 4 * model.layout.size
        self.spent, self._limit = 0.0, _BUDGET

    def renew(self) -> None:
        self._limit = self.spent + _BUDGET

    def affords(self, points: float) -> bool:
        return self.spent + points * self._cost + _CALL <= self._limit

    def __call__(self, x: np.ndarray) -> Estimate:
        if not self.affords(len(x)):
            raise TooLarge(TOO_LARGE)
        self.spent += len(x) * self._cost + _CALL
        value = self._model.log_joint(self._model.layout.unflatten(x))
        value = np.where(value < np.inf, value, np.nan)  # A pole has no digits.
        return Estimate(value, np.where(np.isfinite(value), 2 * EPSILON * np.abs(value), 0))


def evaluate(f: Integrand, x: np.ndarray, columns: np.ndarray, values: np.ndarray) -> Estimate:
    """``f`` at each row of ``x``, with its ``columns`` set to each of that row's ``values``,
    which may lie along several axes."""
    shape, values = (
        values.shape[:-1],
        values.reshape(len(values), prod(values.shape[1:-1]), len(columns)),
    )
    found = Estimate(np.full(shape, np.nan), np.zeros(shape))
    usable = np.flatnonzero(np.isfinite(values).all(axis=2))
    step = max(1, MOST_NUMBERS // x.shape[1])
    for start in range(0, len(usable), step):
        chosen = usable[start : start + step]
        points = x[chosen // values.shape[1]]
        points[:, columns] = values.reshape(-1, len(columns))[chosen]
        part = f(points)
        found.value.flat[chosen], found.error.flat[chosen] = part.value, part.error
    return found


@dataclass(frozen=True)
class Rule:
    """Nodes that stand for a block's distribution, given each of a batch of points.

    ``weights`` has four rows, each summing to 1 over the nodes of one point: the rule itself, the
    same at twice and four times the step, and another that is exact for the same functions.
    """

    rows: np.ndarray  # Which point each node belongs to.
    values: np.ndarray
    weights: np.ndarray
    edge: np.ndarray  # The last nodes, beyond which the rule knows nothing.
    error: float  # Of the weights, as a share.


def rule_error(results: np.ndarray) -> np.ndarray:
    """The error of the first of a `Rule`'s four results.

    Halving the step squares the error on a smooth function, and quarters it at a kink. The ratio
    of two changes shows which, and a power between the two is cautious for both.
    """
    last, before = np.abs(results[0] - results[1]), np.abs(results[1] - results[2])
    ratio = np.where(last < before, last / before, 1)
    return 2 * last * ratio**1.5 + np.abs(results[0] - results[3])


class Stage(Protocol):
    @property
    def columns(self) -> np.ndarray: ...

    @property
    def evaluations(self) -> float:
        """About how many values of the integrand one integral takes."""

    def integrate(self, f: Integrand, x: np.ndarray) -> Estimate:
        """log ∫ exp f over the columns, at each row of ``x``. Their values there are a start."""

    def rule(self, f: Integrand, x: np.ndarray) -> Rule: ...


def through(stages: Sequence[Stage], f: Integrand) -> Integrand:
    """What is left of ``f`` after the stages, of which the first is the innermost."""
    return reduce(lambda inner, stage: partial(stage.integrate, inner), stages, f)
