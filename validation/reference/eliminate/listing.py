"""Choose what a sum runs over: each discrete column's range, and the parts that do not interact."""

from collections.abc import Callable, Iterator

import numpy as np

from validation.errors import TooLarge
from validation.model.configurations import Configurations
from validation.model.parameters import Support
from validation.model.probes import NEGLIGIBLE
from validation.reference.eliminate.enumeration import MOST_CONFIGURATIONS, WITNESSES, Enumeration
from validation.reference.eliminate.independence import MOST_ATOMS, independent_parts
from validation.reference.eliminate.integrand import Integrand, evaluate

_SHORT = 512  # A range of no more values is listed whole, since valleys in it may be very deep.
_MARGIN = 12  # Values on each side of those that are known to have mass.
_LADDER = np.outer([1, -1], np.unique(np.geomspace(1, 1e5, 70).round())).ravel()
_FEW = 64  # Configurations, which are quicker to list than to split.
_MANY_WITNESSES = 160  # An interaction that shows in one configuration of ten escapes 5e-8 times.
_PAIRS = 16  # For each witness.
_MOST_WIDENINGS = 12
_ROUNDING = 1e-12
_SAME = 1e-6  # Nats. Any smaller misfit is counted in the sum's error.
_TOO_MANY = "the discrete parameters have too many values to sum over"


def enumeration(
    f: Integrand,
    probes: np.ndarray,
    columns: np.ndarray,
    support: Support,
    affords: Callable[[float], bool],
) -> Enumeration:
    """``affords`` says whether so many values of ``f`` may be taken."""
    low, high = _ranges(f, probes, columns, support, affords)
    whole = Configurations(columns, [np.arange(len(columns))], low, high, support)
    for listed in _splits(f, probes, whole, affords):
        stage = Enumeration(listed)
        if _fits(listed, affords) and _holds(listed, f, probes):
            return stage.covering(f, probes[:1], _MOST_WIDENINGS)[0] if listed.edge.any() else stage
    raise TooLarge(_TOO_MANY)


def _fits(listed: Configurations, affords: Callable[[float], bool]) -> bool:
    small = listed.count <= MOST_CONFIGURATIONS and listed.count * len(listed.columns) < 2**24
    return small and affords(listed.count)


def _ranges(
    f: Integrand,
    probes: np.ndarray,
    columns: np.ndarray,
    support: Support,
    affords: Callable[[float], bool],
) -> tuple[np.ndarray, np.ndarray]:
    """A long range starts from the probes, and from the peaks that a scan at all scales finds."""
    low, high = support.lower.copy(), support.upper.copy()
    long = np.flatnonzero(~(high - low < _SHORT))
    if len(long) and not affords(len(long) * len(_LADDER)):
        raise TooLarge(_TOO_MANY)
    for place in long:
        known = probes[:, columns[place]]
        values = np.unique(np.append(known, known[0] + _LADDER).clip(low[place], high[place]))
        heights = evaluate(f, probes[:1], columns[[place]], values[None, :, None]).value[0]
        heights = np.pad(np.fmax(heights, -np.inf), 1, constant_values=-np.inf)
        peaks = heights[1:-1] >= np.maximum(heights[2:], heights[:-2])
        values = np.append(known, values[peaks & (heights[1:-1] > heights.max() - NEGLIGIBLE)])
        low[place] = max(low[place], values.min() - _MARGIN)
        high[place] = min(high[place], values.max() + _MARGIN)
    return low, high


def _splits(
    f: Integrand, probes: np.ndarray, whole: Configurations, affords: Callable[[float], bool]
) -> Iterator[Configurations]:
    """Each column alone; then the groups that pairs of columns show; then all together."""
    columns = whole.columns
    if len(columns) > 1 and whole.count > _FEW:
        if affords(2 * _MANY_WITNESSES):
            yield whole.split(list(np.arange(len(columns))[:, None]))
        worthwhile = whole.count > 4 * len(columns) ** 2 + 2 * _MANY_WITNESSES
        if worthwhile and len(columns) <= MOST_ATOMS and affords(20 * len(columns) ** 2):
            ends = np.tile(probes[0], (2, 1))
            shifted = probes[0, columns] - whole.low + np.array([[1], [-1]])
            ends[:, columns] = whole.low + shifted % whole.widths
            pairs = [(one, other) for one in ends for other in ends]
            parts = independent_parts(f, probes[0], pairs, list(columns[:, None]))
            if 1 < len(parts) < len(columns):
                yield whole.split([np.flatnonzero(np.isin(columns, part)) for part in parts])
    yield whole


def _holds(listed: Configurations, f: Integrand, probes: np.ndarray) -> bool:
    """Whether the parts do not interact. A few witnesses are enough to reject most guesses."""
    trials = (probes[:1], WITNESSES), (probes[:1], _MANY_WITNESSES), (probes[1:2], _MANY_WITNESSES)
    return len(listed.parts) == 1 or all(_adds_up(listed, f, *trial) for trial in trials)


def _adds_up(listed: Configurations, f: Integrand, x: np.ndarray, count: int) -> bool:
    """Moving all the parts must have the effects of moving each. And a value that is impossible
    must stay so whatever another part does, which it does not under a fixed total or an order."""
    columns, rng = listed.columns, np.random.default_rng(count)
    base, alone = f(x), listed.around(x[:, columns])
    heights = evaluate(f, x, columns, alone).value[0]
    rows = listed.draw(np.where(np.isfinite(heights), rng.random((count, len(heights))), -1))
    expected = base.value + (heights[rows] - base.value).sum(axis=1)
    seen = evaluate(f, x, columns, listed.values(rows)[None])[0]
    slack = _SAME + _ROUNDING * np.abs(expected) + 10 * seen.error
    faint = np.isnan(seen.value) & (expected < base.value - NEGLIGIBLE)
    if not ((np.abs(seen.value - expected) < slack) | faint).all():
        return False
    if not len(impossible := np.flatnonzero(heights == -np.inf)):
        return True
    one, other = (rng.choice(each, _PAIRS * count) for each in (impossible, len(heights)))
    both = np.where(np.isnan(listed.table[one]), alone[0, other], listed.table[one])
    return not (evaluate(f, x, columns, np.unique(both, axis=0)[None]).value > -np.inf).any()
