"""From log evidences to Bayes factors, model probabilities and averaged predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_root
from scipy.special import log_softmax, logsumexp

from closedform import checks
from closedform.checks import Array
from closedform.distributions import Distribution


def log_bayes_factors(log_evidences: ArrayLike) -> Array:
    """Return the matrix whose entry (i, j) is log p(y | Mᵢ) - log p(y | Mⱼ)."""
    values = checks.vector("log_evidences", log_evidences)
    return np.subtract.outer(values, values)


def log_model_probabilities(log_evidences: ArrayLike, weights: ArrayLike | None = None) -> Array:
    """Return log p(Mᵢ | y), for prior probabilities in proportion to ``weights``, or equal.

    >>> np.exp(log_model_probabilities([-1000.0, -1000.0], weights=[3, 1])).round(9)
    array([0.75, 0.25])
    """
    values = checks.nonempty("log_evidences", checks.vector("log_evidences", log_evidences))
    if weights is None:
        return log_softmax(values)
    prior = checks.nonnegative("weights", checks.vector("weights", weights, len(values)))
    checks.aligned(len(values), log_evidences=log_evidences, weights=weights)
    if not prior.any():
        raise ValueError("weights must not all be zero")
    with np.errstate(divide="ignore"):
        return log_softmax(values + np.log(prior))


def description_length(log_evidence: float, *, n: int = 0, resolution: float = 1.0) -> float:
    """Return the bits that an ideal code spends on the data, -log₂ p(y).

    A density has units. For ``n`` real values sent to the nearest ``resolution``, the length is
    -log₂ p(y) - n log₂ resolution. Differences between models depend on neither.

    >>> description_length(log(1 / 8))
    3.0
    """
    return -(log_evidence + n * log(checks.positive("resolution", resolution))) / log(2)


@dataclass(frozen=True, eq=False)
class ModelAverage:
    """The prediction with the choice of model integrated out: Σ p(Mᵢ | y) p(y_new | y, Mᵢ)."""

    predictives: tuple[Distribution, ...]
    log_probabilities: Array

    def logpdf(self, y: ArrayLike) -> Array:
        weighted = zip(self.log_probabilities, self.predictives, strict=True)
        return logsumexp([weight + part.logpdf(y) for weight, part in weighted], axis=0)

    def pdf(self, y: ArrayLike) -> Array:
        return np.exp(self.logpdf(y))

    def cdf(self, y: ArrayLike) -> Array:
        return self._average([part.cdf(y) for part in self.predictives])

    def ppf(self, q: float) -> Array:
        """Return each row's quantile, which lies between the models' own."""
        own = np.array([part.ppf(q) for part in self.predictives])
        low, high = np.array(own.min(axis=0)), own.max(axis=0)

        def excess(y: Array, rows: np.ndarray) -> Array:
            every_row = low.copy()
            every_row.flat[rows] = y
            return np.ravel(self.cdf(every_row))[rows] - q

        found = find_root(excess, (low, high), args=(np.arange(low.size).reshape(low.shape),))
        # Rounding can empty a bracket, when the quantile is at one of its ends.
        ends = np.where(abs(self.cdf(low) - q) <= abs(self.cdf(high) - q), low, high)
        return np.where(found.success, found.x, ends)[()]

    def mean(self) -> Array:
        return self._average([part.mean() for part in self.predictives])

    def var(self) -> Array:
        """Return the variance within the models plus that between them."""
        mean = self.mean()
        return self._average([part.var() + (part.mean() - mean) ** 2 for part in self.predictives])

    def _average(self, values: list[Array]) -> Array:
        return np.average(values, axis=0, weights=np.exp(self.log_probabilities))


def model_average(
    predictives: Sequence[Distribution], log_evidences: ArrayLike, weights: ArrayLike | None = None
) -> ModelAverage:
    """Weigh each model's predictive, for the same new rows, by its posterior probability."""
    checks.vector("log_evidences", log_evidences, len(predictives))
    log_probabilities = log_model_probabilities(log_evidences, weights)
    possible = np.flatnonzero(np.isfinite(log_probabilities)).tolist()
    return ModelAverage(tuple(predictives[i] for i in possible), log_probabilities[possible])
