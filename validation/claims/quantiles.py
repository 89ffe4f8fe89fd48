"""A claimed distribution against sampled points, through probabilities, which heavy tails spare."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from validation.claims.comparison import Comparison
from validation.claims.distributions import Distribution
from validation.estimators.averages import Draws
from validation.results import Measured, Row

if TYPE_CHECKING:
    from validation.model.inference import Inference, Sample

# Each statistic is P(x ≤ claimed quantile), averaged over a band of levels. The average is nearly
# smooth in x, and Sobol points integrate it far better than a single step.
_BANDS, _WIDTH = 4, 12
_LEVELS = ndtr(np.linspace(-2.4, 2.4, _BANDS * _WIDTH))
_AT_OR_BELOW = (
    (np.arange(len(_LEVELS) + 1) <= np.arange(len(_LEVELS))[:, None])
    .reshape(_BANDS, _WIDTH, -1)
    .mean(axis=1)
)
_TABLE_LEVELS = np.array([0.05, 0.5, 0.95])


def compare(
    part: str, claimed: Distribution, values: dict[str, np.ndarray], inference: "Inference"
) -> Iterator[Comparison]:
    """``values`` holds the quantity at each route's points."""
    for margin in claimed.margins(_LEVELS):
        expected = margin.levels.reshape(_BANDS, _WIDTH).mean(axis=1)
        spread = _AT_OR_BELOW**2 @ np.diff(margin.levels, prepend=0, append=1) - expected**2
        steps = np.diff(margin.quantiles)
        # Quantiles that floating point barely tells apart, as near p = 1, cannot rank the draws.
        crowded = ((steps > 0) & (steps < 1e-12 * np.abs(margin.quantiles[1:]))).any()
        for sample in (inference.mcmc, inference.weighted):
            ranks = np.searchsorted(margin.quantiles, margin.of(values[sample.route]))
            mean, error, _ = sample.estimator.average(np.take(_AT_OR_BELOW, ranks, axis=1))
            if isinstance(sample.estimator, Draws):  # A band that few draws reach has no spread.
                error = np.maximum(error, np.sqrt(spread.clip(0) / sample.estimator.ess))
            yield Comparison(
                part,
                lambda i, name=margin.label: (
                    f"P({name} ≤ claimed quantile), over levels "  # type: ignore[misc]
                    f"{_LEVELS[i * _WIDTH]:.2f} to {_LEVELS[(i + 1) * _WIDTH - 1]:.2f}"
                ),
                np.where(np.isnan(margin.quantiles).any(), np.nan, expected),
                mean,
                "probability",
                route=sample.route,
                error=error + (np.inf if crowded else 0),
            )


def table(
    claimed: Distribution, exact: Distribution | None, inference: "Inference | None"
) -> list[Row]:
    """Three quantiles of the element on which the claim is furthest out."""
    known = {m.label: m.quantiles for m in exact.margins(_TABLE_LEVELS)} if exact else {}
    tables = []
    for margin in claimed.margins(_TABLE_LEVELS):
        samples = (inference.mcmc, inference.weighted) if inference else ()
        sampled = [_quantiles(s, margin.of(s.points[claimed.name])) for s in samples]
        columns = known.get(margin.label, [None] * 3), *sampled
        rows = [
            Row(f"{level:.0%} quantile of {margin.label}", float(value), *others)
            for level, value, *others in zip(_TABLE_LEVELS, margin.quantiles, *columns, strict=True)
        ]
        if margin.label in known or (sampled and not known):
            reference = np.array([row.reference for row in rows])
            tables.append((np.abs(margin.quantiles - reference).max() / np.ptp(reference), rows))
    return max(tables, key=lambda pair: pair[0])[1] if tables else []


def _quantiles(sample: "Sample", values: np.ndarray) -> list[Measured]:
    def at(levels: np.ndarray) -> np.ndarray:
        weights = sample.estimator.weights.clip(0) * np.isfinite(values)
        return np.quantile(
            np.nan_to_num(values), levels.clip(0, 1), weights=weights, method="inverted_cdf"
        )

    found = at(_TABLE_LEVELS)
    error = sample.estimator.average((values <= found[:, None]).astype(float)).error
    spread = (at(_TABLE_LEVELS + 2 * error) - at(_TABLE_LEVELS - 2 * error)) / 4
    return [Measured(float(value), float(e)) for value, e in zip(found, spread, strict=True)]
