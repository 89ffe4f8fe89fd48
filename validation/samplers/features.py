"""The test functions of the statistical route. Each lies between 0 and 1."""

from itertools import combinations

import numpy as np

from validation.samplers.starts import States
from validation.samplers.target import Target

_MOST_PAIRED = 10  # Coordinates whose products are tested, since there are so many pairs.
_LEVELS = np.linspace(0, 1, 41)


class Features:
    """Ranks among ``pilot`` draws, which heavy tails do not disturb. The first ``shared`` of them
    mean the same on every example."""

    def __init__(self, target: Target, pilot: States) -> None:
        self._target, chart = target, target.chart
        self._quantiles = [_knots(column) for column in self._raw(pilot).T]
        labels = [chart.label([i]) for i in range(chart.size)]
        labels = [
            f"coordinate {labels[:i].count(each)} of {each}" if labels.count(each) > 1 else each
            for i, each in enumerate(labels)
        ]
        self._pairs = list(combinations(range(chart.size)[:: 1 + chart.size // _MOST_PAIRED], 2))
        whole = ["the log density", "the log likelihood", *chart.names]
        self.shared = 2 * len(whole)
        self.labels = [
            *(f"the {kind} of {of}" for kind in ("rank", "extremeness") for of in whole),
            *(f"the {kind} of {of}" for kind in ("rank", "extremeness") for of in labels),
            *(f"the concordance of {labels[i]} and {labels[j]}" for i, j in self._pairs),
        ]

    def __call__(self, found: States) -> np.ndarray:
        raw = np.nan_to_num(self._raw(found)).T
        ranks = np.transpose([np.interp(x, *k) for x, k in zip(raw, self._quantiles, strict=True)])
        signed = 2 * ranks[:, 2:] - 1
        columns = []
        for each in (ranks, (2 * ranks - 1) ** 2):
            spans = self._target.chart.spans.values()
            columns += [
                *each.T[:2],
                *(each[:, 2:][:, s].sum(axis=1) / max(1, s.stop - s.start) for s in spans),
            ]
        columns += [*ranks.T[2:], *signed.T**2]
        columns += [(1 + signed[:, i] * signed[:, j]) / 2 for i, j in self._pairs]
        return np.transpose(columns)

    def _raw(self, found: States) -> np.ndarray:
        likelihood = self._target.log_likelihood(found.states)
        return np.column_stack([found.heights, likelihood, found.states])


def _knots(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distinct quantiles with their levels. Tied ones share their mean level."""
    quantiles = np.quantile(np.nan_to_num(values), _LEVELS, method="nearest")
    knots, index = np.unique(quantiles, return_inverse=True)
    if len(knots) == 1:  # A value that is all but certain, from which any other must differ.
        return knots + np.array([-1, 0, 1]), np.array([0, 0.5, 1])
    return knots, np.bincount(index, _LEVELS) / np.bincount(index)
