"""Bayes factors and model probabilities from estimated evidences, on the log scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from validation.errors import InputError
from validation.evidence.estimate import Estimate


@dataclass(frozen=True)
class LogValue:
    """The logarithm of a Bayes factor or a probability, with the standard error of that."""

    log_value: float
    standard_error: float
    problems: tuple[str, ...]

    @property
    def value(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_value))

    @property
    def reliable(self) -> bool:
        return not self.problems


def bayes_factor(first: Estimate, second: Estimate, *, same_data: bool = False) -> LogValue:
    """p(data | first) / p(data | second).

    ``same_data`` vouches for data that were not recorded, or whose rows are in another order.
    """
    problems = _problems([first, second], same_data)
    error = float(np.hypot(first.standard_error, second.standard_error))
    return LogValue(first.log_evidence - second.log_evidence, error, problems)


def model_probabilities(
    estimates: Sequence[Estimate], prior: ArrayLike | None = None, *, same_data: bool = False
) -> list[LogValue]:
    """The posterior probability of each model. The ``prior`` weights need not sum to 1."""
    weights = np.ones(len(estimates)) if prior is None else np.asarray(prior, dtype=float)
    if not estimates or weights.shape != (len(estimates),):
        raise InputError("give at least one estimate, and one prior weight for each")
    if not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError("prior weights must be positive and finite")
    problems = _problems(estimates, same_data)
    logs = log_softmax(np.log(weights) + [estimate.log_evidence for estimate in estimates])
    errors = np.array([estimate.standard_error for estimate in estimates])
    slopes = np.eye(len(logs)) - np.exp(logs)  # Of each log probability in each log evidence.
    spread = np.sqrt(slopes**2 @ errors**2) if np.isfinite(errors).all() else logs * 0 + np.inf
    return [LogValue(float(v), float(e), problems) for v, e in zip(logs, spread, strict=True)]


def _problems(estimates: Sequence[Estimate], same_data: bool) -> tuple[str, ...]:
    for (i, a), (j, b) in combinations(enumerate(estimates, 1), 2):
        if a.data is None or b.data is None:
            if not same_data:
                raise InputError(
                    f"the data behind model {j if a.data else i} were not recorded. Give `data` "
                    "with its draws, or pass same_data=True if all the models share their data"
                )
        elif a.data.unordered != b.data.unordered:
            raise InputError(f"models {i} and {j} describe different data, and cannot be compared")
        elif not (same_data or a.data.matches(b.data)):
            raise InputError(
                f"models {i} and {j} describe different data, or the same in another order. "
                "Pass same_data=True if only the order of the rows differs"
            )
    return tuple(f"model {i}: {p}" for i, e in enumerate(estimates, 1) for p in e.problems)
