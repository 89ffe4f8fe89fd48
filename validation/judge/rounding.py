"""Judge comparisons with an exact reference, telling rounding from wrong algebra."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from validation.claims.comparison import Comparison, Examination
from validation.errors import Broken, Unavailable
from validation.judge.finding import Failure, Finding, Resolution
from validation.results import Row

REPEATS = 8

_FEWEST_REPEATS = 3  # That give a scatter at all.
_MARGIN = 20  # A gap within this many times the scatter of rounding is put down to rounding.
_STEADY = 1e3  # A gap of this many times its scatter needs no more repeats.
_REFERENCE_MARGIN = 4  # Times the error that the reference gives for itself.
_COARSEST = 1e4  # An entry that needs this many times the tolerance settles nothing.
_LARGE = 1e5  # Beyond this size, the tolerance is a share of the value.
_GROSS = 1e-3  # The tolerance far from the bulk, where rounding is large and little is at stake.

type Repeat = Callable[[int], Examination | None]  # With every float nudged; None if that broke it.


@dataclass(frozen=True)
class Standard:
    """``forgives_claim`` is whether rounding in the claim itself is excused. If it is not, only
    the reference's own scatter is, which is the problem's conditioning."""

    tolerance: float
    nudge: float  # The share by which a repeat moves each float.
    forgives_claim: bool

    def failure(self, error: Broken) -> Failure:
        """On inputs that are hard for floating point, to raise or to give NaN is to lose digits."""
        if self.forgives_claim or error.reason in ("wrong", "hung"):
            return Failure(error.reason, str(error))
        return Failure("precision", str(error), digits_lost=16)


ORDINARY = Standard(1e-8, nudge=1e-11, forgives_claim=True)
STRESS = Standard(1e-5, nudge=8 * float(np.finfo(float).eps), forgives_claim=False)


class _Scatter(NamedTuple):
    """How far the gap and the reference move when the inputs change in their last digits."""

    of_gap: np.ndarray
    of_reference: np.ndarray
    usual_gap: np.ndarray | float = np.inf


def by_rounding(
    found: Examination, repeat: Repeat, standard: Standard = ORDINARY, confirm: bool = True
) -> Finding:
    """Without ``confirm``, a gross gap in the bulk fails at once, though rounding can make one."""
    repeat, resolutions = cache(repeat), []
    doubt = next(iter(found.unavailable.values()), None)
    for part, comparisons in found.comparisons.items():
        sizes = []
        for index, each in enumerate(comparisons):
            allowed = _judged(each, _repeats(repeat, part, index), standard, confirm)
            if isinstance(allowed, Failure):
                return Finding(found.parts, failure=replace(allowed, part=part, route=found.route))
            if each.settles:
                sizes.append((_resolution(each, allowed, standard.tolerance), each.unit))
        if sizes and max(sizes)[0] < np.inf:
            resolutions.append(Resolution(found.route, part, *max(sizes)))
        else:
            doubt = Unavailable(
                "too few digits were left" if sizes else "its normaliser could not be checked"
            )
    return Finding(found.parts, tuple(resolutions), found.absent, doubt=doubt)


def _judged(
    found: Comparison, repeats: Iterator[Comparison | None], standard: Standard, confirm: bool
) -> np.ndarray | Failure:
    """The gap that each entry is allowed, unless one is beyond it."""
    allowed = _allowed(found, standard.tolerance)
    gap = np.where(found.known, np.abs(found.gap), 0)
    if (gap <= allowed).all():
        return allowed
    gross = (gap > _GROSS) & (gap > _STEADY * allowed) & (gap < np.inf)
    if gross.any() and standard.forgives_claim and not confirm:
        return _failure(found, _worst(found, np.where(gross, gap, 0)), steady=True)
    scatter = _scatter(found, repeats, standard, allowed)
    if standard.forgives_claim:  # One quadrature in a hundred is less sharp than it reckons.
        gap = np.where(scatter.usual_gap <= allowed, 0, gap)
    rounding = _MARGIN * (scatter.of_gap if standard.forgives_claim else scatter.of_reference)
    allowed = np.where(gap <= allowed, allowed, allowed + rounding)
    if (fine := (gap <= allowed) | (allowed == np.inf)).all():
        return allowed
    worst = _worst(found, np.where(fine, 0, gap / allowed))
    steady = np.isfinite(gap[worst]) and gap[worst] > _STEADY * scatter.of_gap[worst]
    return _failure(found, worst, standard.forgives_claim or steady)


def _allowed(found: Comparison, tolerance: float) -> np.ndarray:
    value, error = found.reference.value, found.reference.error
    size = np.where(np.isfinite(value), np.abs(value) / found.scale, 0)
    own = _REFERENCE_MARGIN * np.nan_to_num(error / found.scale)
    allowed = np.maximum(tolerance * np.maximum(1, size / _LARGE), own)
    return np.where(found.remote, np.maximum(allowed, _GROSS * (1 + _GROSS * size)), allowed)


def _resolution(found: Comparison, allowed: np.ndarray, tolerance: float) -> float:
    """What half of each quantity's probes resolve, since wrong algebra shows at nearly all."""
    near = ~np.broadcast_to(found.remote, allowed.shape)
    sizes = np.sort(np.where(near & np.isfinite(found.reference.value), allowed, np.inf), axis=0)
    middle = (near.sum(axis=0) - 1).clip(0) // 2
    size = float(sizes[middle, np.arange(len(middle))].max())
    return size if size <= _COARSEST * tolerance else np.inf


def _repeats(repeat: Repeat, part: str, index: int) -> Iterator[Comparison | None]:
    """The same comparison in each repeat that ran, or None where the repeat did not make it."""
    for again in filter(None, map(repeat, range(REPEATS))):
        comparisons = again.comparisons.get(part, [])
        yield comparisons[index] if index < len(comparisons) else None


def _scatter(
    found: Comparison, repeats: Iterator[Comparison | None], standard: Standard, allowed: np.ndarray
) -> _Scatter:
    """Wrong algebra leaves a gap that stays put, and rounding leaves one that jumps about."""
    versions, lost = [found], False
    for again in repeats:
        if again is None or again.gap.shape != found.gap.shape:
            lost = True
            continue
        versions.append(again)
        spread = np.ptp([each.gap for each in versions], axis=0)
        steady = (np.abs(found.gap) > allowed + _STEADY * spread).any()
        if len(versions) > _FEWEST_REPEATS and steady:
            break
    unknown, none = np.full(found.gap.shape, np.inf), np.zeros(found.gap.shape)
    if len(versions) <= _FEWEST_REPEATS:  # An input had to stay whole, or the reference is fragile.
        of_gap = unknown if lost or not standard.forgives_claim else none
        return _Scatter(of_gap, unknown if lost else none)
    gaps = np.array([each.gap for each in versions])
    references = np.array([each.reference.value / each.scale for each in versions])
    # A reference that comes and goes, as at a nearly singular matrix, is worth nothing.
    flickers = np.ptp(np.isfinite(references).astype(int), axis=0) > 0
    wild = 0 if standard.forgives_claim else np.inf
    return _Scatter(
        np.where(flickers, np.inf, np.nan_to_num(gaps.std(axis=0), nan=wild, posinf=np.inf)),
        np.where(flickers, np.inf, np.nan_to_num(references.std(axis=0), posinf=np.inf)),
        np.quantile(np.nan_to_num(np.abs(gaps), nan=np.inf), 0.7, axis=0),
    )


def _worst(found: Comparison, excess: np.ndarray) -> tuple[int, ...]:
    """A failure in the bulk is easier to read than one far out, however large."""
    excess = np.nan_to_num(excess, nan=np.inf, posinf=1e300)
    near = np.where(found.remote, 0, excess)
    return tuple(
        map(int, np.unravel_index((near if near.any() else excess).argmax(), excess.shape))
    )


def _failure(found: Comparison, at: tuple[int, ...], steady: bool) -> Failure:
    claimed, reference = float(found.claimed[at]), float(found.reference.value[at])
    row = Row(found.label(*at), claimed, exact=reference)
    if steady:
        return Failure("nan" if np.isnan(claimed) else "wrong", row=row)
    scale = np.broadcast_to(found.scale, found.gap.shape)[at]
    error = abs(claimed - reference) / max(scale, abs(reference) if found.unit == "nats" else 0)
    lost = int(np.clip(round(16 + np.log10(error)), 1, 16)) if np.isfinite(error) else 16
    return Failure("precision", row=row, digits_lost=lost)
