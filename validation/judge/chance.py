"""Judge comparisons with a sampled reference, confirming each suspect before it fails."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from validation.claims.comparison import Comparison, Examination
from validation.errors import SeveralModes, Unavailable
from validation.estimators import thresholds
from validation.judge.finding import Failure, Finding, Resolution
from validation.results import Measured, Row

_GLARING = 3  # Times the limit. A gap this large that cannot be sampled again withholds a pass.

type Rerun = Callable[[int], Sequence[Examination]]  # On fresh draws, with so much more effort.


class Score(NamedTuple):
    """One entry's gap, in standard errors."""

    z: float
    route: str
    part: str
    comparison: Comparison
    at: tuple[int, int]

    @property
    def row(self) -> Row:
        reference = self.comparison.reference[self.at]
        measured = Measured(float(reference.value), float(reference.error))
        row = Row(self.comparison.label(*self.at), float(self.comparison.claimed[self.at]))
        return (
            replace(row, mcmc=measured) if self.route == "mcmc" else replace(row, bridge=measured)
        )


def by_chance(
    first: Sequence[Examination], rerun: Rerun, examples: int, efforts: Iterable[int]
) -> Finding:
    """``examples`` is the size of the run, which shares one false-alarm rate."""
    parts = frozenset[str]().union(*(each.parts for each in first))
    limit = critical_value(first, examples)
    suspects = _suspects(first, limit)
    try:
        for effort in efforts:
            if suspects:
                again = rerun(effort)
                if not {(s.route, s.part) for s in suspects.values()} & _measured(again):
                    raise Unavailable("a rerun gave no estimate that could be trusted")
                suspects = {k: s for k, s in _suspects(again, limit).items() if k in suspects}
    except Unavailable as doubt:
        # Chains that disagree have found a missed mode, which explains any gap. Nothing else does.
        glaring = max(abs(each.z) for each in suspects.values()) > _GLARING * limit
        disputed = glaring and not isinstance(doubt, SeveralModes)
        return Finding(parts, doubt=doubt.with_traceback(None), disputed=disputed)
    if suspects:
        worst = max(suspects.values(), key=lambda each: abs(each.z))
        failure = Failure("nan" if np.isnan(worst.row.claimed) else "wrong")
        return Finding(
            parts, failure=replace(failure, part=worst.part, route=worst.route, row=worst.row)
        )
    return Finding(
        parts,
        tuple(found for each in first for found in _resolutions(each, limit)),
        frozenset[str]().union(*(each.absent for each in first)),
        doubt=next((why for each in first[::-1] for why in each.unavailable.values()), None),
    )


def critical_value(found: Sequence[Examination], examples: int) -> float:
    """A run's false alarms are shared among its examples, ten claims and a hundred files."""
    statistics = sum(c.gap.size for each in found for cs in each.comparisons.values() for c in cs)
    return thresholds.critical_value(max(1, statistics) * examples * 10 * 100)


def errors(found: Comparison) -> np.ndarray:
    """Standard errors in units: NaN for an entry that has no estimate."""
    error = np.hypot(found.reference.error / found.scale, thresholds.SMALLEST_ERROR)
    return np.where(found.known & np.isfinite(error), error, np.nan)


def scores(found: Sequence[Examination], beyond: float = -1.0) -> Iterator[Score]:
    """Each entry that has an estimate, and is further out than ``beyond``."""
    for examination in found:
        for part, comparisons in examination.comparisons.items():
            for each in comparisons:
                z = np.where(np.isnan(each.claimed), np.inf, each.gap) / errors(each)
                for row, column in np.argwhere(np.abs(z) > beyond).tolist():
                    yield Score(float(z[row, column]), examination.route, part, each, (row, column))


def _suspects(found: Sequence[Examination], limit: float) -> dict[tuple[object, ...], Score]:
    """Keyed by what each is, and by the direction of its gap."""
    return {(s.route, s.comparison.label(*s.at), s.z > 0): s for s in scores(found, limit)}


def _measured(found: Sequence[Examination]) -> set[tuple[str, str]]:
    return {(each.route, part) for each in found for _, part, *_ in _resolutions(each, 1)}


def _resolutions(found: Examination, limit: float) -> Iterator[Resolution]:
    """A part is settled only if each of its quantities has an estimate, at some probe."""
    for part, comparisons in found.comparisons.items():
        widths = [limit * errors(each) for each in comparisons]
        if widths and all(np.isfinite(each).any(axis=0).all() for each in widths):
            size = max(float(np.nanmax(each)) for each in widths)
            yield Resolution(found.route, part, size, comparisons[0].unit)
