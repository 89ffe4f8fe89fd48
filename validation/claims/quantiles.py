"""A claimed distribution against sampled points, through probabilities, which heavy tails spare."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np
from scipy.special import ndtr

from validation.claims.comparison import Comparison
from validation.distributions import Distribution, Margin
from validation.errors import Unavailable
from validation.model.density import Points
from validation.reference.base import Reference
from validation.reference.estimate import Estimate
from validation.reference.sample import Sample
from validation.results import Marginal, Measured, Row

SCORES = np.linspace(-3.3, 3.3, 133)  # Plots draw a distribution from its quantiles at these.
PLOT_LEVELS = ndtr(SCORES)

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


def beside_sample(
    claimed: Distribution, values_at: Callable[[Points], np.ndarray], reference: Reference
) -> Iterator[Comparison]:
    """``values_at`` gives what the claim is about, at a batch of the posterior's points."""
    margins, values = list(claimed.margins(_LEVELS)), values_at(reference.sample.points)
    if claimed.pieces == 1 and values[0].size > 1:
        with suppress(Unavailable, np.linalg.LinAlgError):
            points, weights = reference.rehearsal()
            margins += claimed.worst_margins(values_at(points), weights, _LEVELS)
    for margin in margins:
        yield _bands(margin, values, reference)


def _bands(margin: Margin, values: np.ndarray, reference: Reference) -> Comparison:
    expected = margin.levels.reshape(_BANDS, _WIDTH).mean(axis=1)
    spread = _AT_OR_BELOW**2 @ np.diff(margin.levels, prepend=0, append=1) - expected**2
    ranks = np.searchsorted(margin.quantiles, margin.of(values))
    found = Estimate(
        *reference.sample.average(np.take(_AT_OR_BELOW, ranks, axis=1), spread.clip(0))
    )
    steps = np.diff(margin.quantiles)
    # Quantiles that floating point barely tells apart, as near p = 1, cannot rank the draws.
    crowded = ((steps > 0) & (steps < 1e-12 * np.abs(margin.quantiles[1:]))).any()
    return Comparison.of_numbers(
        lambda i: (
            f"P({margin.label} ≤ claimed quantile), over levels "
            f"{_LEVELS[i * _WIDTH]:.2f} to {_LEVELS[(i + 1) * _WIDTH - 1]:.2f}"
        ),
        np.where(np.isnan(margin.quantiles).any(), np.nan, expected),
        Estimate(np.where(crowded, np.nan, found.value), found.error),
        unit="probability",
    )


def quantiles(
    found: Distribution | None, levels: np.ndarray = PLOT_LEVELS
) -> dict[str, np.ndarray]:
    """The finite quantiles of each number that a distribution describes, by its label."""
    margins = found.margins(levels) if found else ()
    return {m.label: m.quantiles for m in margins if np.isfinite(m.quantiles).all()}


def table(
    claimed: Distribution, exact: Distribution | None, sampled: Sequence[Reference]
) -> list[Row]:
    """Three quantiles of the element on which the claim is furthest out."""
    known, tables = quantiles(exact, _TABLE_LEVELS), []
    for margin in claimed.margins(_TABLE_LEVELS):
        measured = [_measured(r.sample, margin.of(r.sample.points[claimed.name])) for r in sampled]
        columns = known.get(margin.label, [None] * 3), *measured
        rows = [
            Row(f"{level:.0%} quantile of {margin.label}", float(value), *others)
            for level, value, *others in zip(_TABLE_LEVELS, margin.quantiles, *columns, strict=True)
        ]
        if margin.label in known or (measured and not known):
            reference = np.array([row.reference for row in rows])
            tables.append((np.abs(margin.quantiles - reference).max() / np.ptp(reference), rows))
    return max(tables, key=lambda pair: pair[0])[1] if tables else []


def furthest(
    claimed: Distribution, exact: Distribution | None, sampled: Sequence[Reference]
) -> tuple[float, Marginal] | None:
    """The element, or the combination that shows a correlation, on which the claim is worst, and
    the largest probability by which it is out."""
    found, known = [], quantiles(exact)
    for margin in claimed.margins(PLOT_LEVELS):
        draws = margin.of(sampled[0].sample.points[claimed.name]) if sampled else None
        each = Marginal(margin.label, draws, known.get(margin.label), margin.quantiles)
        reference = each.exact
        if reference is None and draws is not None:
            reference = np.quantile(draws, PLOT_LEVELS)
        if reference is not None and np.isfinite(margin.quantiles).all():
            gap = np.abs(np.interp(margin.quantiles, reference, PLOT_LEVELS) - PLOT_LEVELS).max()
            # Draws alone are noisy, so they must show more to be chosen over an exact curve.
            found.append((gap if each.exact is not None else gap / 2 - 0.02, each))
    return max(found, key=lambda pair: pair[0], default=None)


def _measured(sample: Sample, values: np.ndarray) -> list[Measured]:
    def at(levels: np.ndarray) -> np.ndarray:
        weights = sample.estimator.weights.clip(0) * np.isfinite(values)
        return np.quantile(
            np.nan_to_num(values), levels.clip(0, 1), weights=weights, method="inverted_cdf"
        )

    found = at(_TABLE_LEVELS)
    error = sample.estimator.average((values <= found[:, None]).astype(float)).error
    spread = (at(_TABLE_LEVELS + 2 * error) - at(_TABLE_LEVELS - 2 * error)) / 4
    return [Measured(float(value), float(e)) for value, e in zip(found, spread, strict=True)]
