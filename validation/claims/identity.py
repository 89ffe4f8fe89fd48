"""The exact route: Bayes' identity, against PyMC's log p(data, parameters).

That log density, minus a right log posterior or log conditional, is the same at every point. If
the claim is a SciPy distribution, which integrates to 1, the converse holds too, and for a whole
posterior the constant is the log evidence.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import permutations
from typing import Any

import numpy as np

from validation.claims.case import Case
from validation.claims.comparison import NEGLIGIBLE, Broken, Comparison, show, show_point
from validation.claims.distributions import Distribution
from validation.derivation.definition import Undefined
from validation.model.quadrature import integrate

_DRAWS = 3  # Probes from a claim's own distribution, which show mass where the model has none.


def proportional(
    part: str,
    label: Callable[[int, int], str],
    claimed: np.ndarray,
    joint: np.ndarray,
    settles: bool = True,
) -> Comparison | None:
    """Compare two log densities up to a constant, as differences from the model's best point."""
    usable = np.isfinite(claimed) & np.isfinite(joint)
    if not usable.any():
        best, claimed_there, joint_there = int(joint.argmax()), 0.0, joint.max()
    else:
        best = int(np.where(usable, joint, -np.inf).argmax())
        claimed_there, joint_there = claimed[best], joint[best]
    ours, theirs = claimed - claimed_there, joint - joint_there
    # A draw that was rounded onto a pole of the density says nothing.
    moot = (np.maximum(ours, theirs) < NEGLIGIBLE) | (claimed == np.inf) | (joint == np.inf)
    if not np.isfinite(joint_there) or (moot | (np.arange(len(joint)) == best)).all():
        return None
    return Comparison(
        part,
        lambda i: label(i, best),
        np.where(moot, 0, ours),
        np.where(moot, 0, theirs),
        magnitude=abs(joint_there),
        settles=settles,
    )


def slice_through(
    case: Case, part: str, claimed: Distribution, index: int, given: bool
) -> Comparison | None:
    """Vary one parameter, with the others held at a probe point."""
    name, base = claimed.name, case.point(index)
    values = _values(case, claimed, f"{part} {index} {given}")
    others = show_point({key: value for key, value in base.items() if key != name})
    where = f", given {others}" if given and others else ""
    return proportional(
        part,
        lambda i, j: (
            f"log density at {name} = {show(values[i])}, less that at {show(values[j])}{where}"
        ),
        claimed.logpdf(values).sum(axis=1),
        case.density.joint(_spread(base, len(values)) | {name: values}),
    )


def marginal(case: Case, part: str, claimed: Distribution) -> Comparison | None:
    """Check a marginal exactly: where it is the conditional too, or where the only other parameter
    can be taken out, by a conditional that checks out or, if it is a scalar, by quadrature."""
    if _is_independent(case, claimed):
        return slice_through(case, part, claimed, 0, given=False)
    others = [name for name in case.parameters if name != claimed.name]
    if len(others) != 1 or not claimed.whole:
        return None
    name, other, values = claimed.name, others[0], _values(case, claimed, part)
    rest = case.probes[other]
    points = {name: values, other: np.resize(rest, (len(values), *rest.shape[1:]))}

    def compare(joint: np.ndarray) -> Comparison | None:
        known = ~np.isnan(joint)
        return proportional(
            part,
            lambda i, j: (
                f"log density at {name} = {show(values[i])}, less that at {show(values[j])}"
            ),
            np.where(known, claimed.logpdf(values)[:, 0], -np.inf),
            np.where(known, joint, -np.inf),
        )

    joint, along = case.density.joint(points), case.at(points)
    if not _conditional(case, other, 0):
        total = integrate(case.density, points, other)
        if total is None or np.isfinite(total).sum() < 5:
            return None
        return compare(np.where(np.isnan(total) & (joint == -np.inf), -np.inf, total))
    for i in np.flatnonzero(np.isfinite(joint)).tolist():
        conditional = _conditional(along if i >= len(rest) else case, other, i)
        if conditional is None:
            return None
        given = conditional.logpdf(points[other][i : i + 1]).sum()
        joint[i] -= given if abs(given) < 1e5 else np.nan  # Far out, the digits would cancel.
    found = compare(joint)
    if found and not agrees(case, found):  # The conditional may be the one at fault.
        for i in range(len(values)):
            conditional = _conditional(along, other, i)
            if not conditional or not agrees(
                case, slice_through(along, part, conditional, i, True)
            ):
                return None
    return found


def log_evidence(case: Case) -> float | None:
    """The exact log evidence: `closedform`'s; or what the identity leaves, when the derivation's
    own distributions satisfy it; or the integral over a model's one scalar parameter."""
    if case.closed_form:
        return case.closed_form[1]

    def compute() -> float | None:
        found = _evidence_from_claims(case)
        if found is None and len(case.parameters) == 1:
            total = integrate(case.density, case.probes, *case.parameters)
            return None if total is None else _constant(case, total)
        return found

    return case.once("log evidence", compute)


def _constant(case: Case, gaps: np.ndarray) -> float | None:
    steady = np.ptp(gaps) <= case.tolerance / 4 + 1e-14 * np.abs(gaps).max() < np.inf
    return float(np.median(gaps)) if steady else None


def _evidence_from_claims(case: Case) -> float | None:
    if "posterior" not in case.derivation.claims:
        return None
    try:
        free = (case.on_free_scale(each) for each in reversed(case.posterior().values()))
    except (Broken, Undefined):
        return None
    claimed = {each.name: each for each in free if each and _shares_support(case, each)}

    def pick(rng: np.random.Generator) -> dict[str, np.ndarray]:
        drawn = {name: each.draw(2, rng) for name, each in claimed.items()}
        return {
            name: np.concatenate(
                [values[:2], drawn[name] if len(drawn.get(name, ())) else values[2:]]
            )
            for name, values in case.probes.items()
        }

    points = case.choose("points for the evidence", pick)
    logpdfs = {name: each.logpdf(points[name]).sum(axis=1) for name, each in claimed.items()}
    joint, along = case.density.joint(points), case.at(points)

    def gaps() -> Iterator[np.ndarray]:
        if len(claimed) == len(case.parameters):
            yield joint - sum(logpdfs.values())
        for name, other in permutations(case.parameters) if len(case.parameters) == 2 else ():
            if name not in claimed:
                continue
            given = [_conditional(along if i > 1 else case, other, i) for i in range(len(joint))]
            if all(given):
                rest = [c.logpdf(points[other][[i]]).sum() for i, c in enumerate(given) if c]
                yield joint - logpdfs[name] - rest
            elif (total := integrate(case.density, points, other)) is not None:
                yield total - logpdfs[name]

    return next((found for g in gaps() if (found := _constant(case, g)) is not None), None)


def _shares_support(case: Case, claimed: Distribution) -> bool:
    """A claim that is cut off in the wrong place is proportional to the posterior all the same."""
    if not len(edges := claimed.edges()):
        return True
    joint = case.density.joint(_spread(case.point(0), len(edges)) | {claimed.name: edges})
    ours, theirs = claimed.logpdf(edges).sum(axis=1), joint - case.density.joint(case.probes)[0]
    return bool(
        (((ours == -np.inf) == (theirs == -np.inf)) | (np.maximum(ours, theirs) < NEGLIGIBLE)).all()
    )


def agrees(case: Case, found: Comparison | None) -> bool:
    return found is not None and bool((np.abs(found.gap) <= case.tolerance).all())


def _conditional(case: Case, name: str, index: int) -> Distribution | None:
    if "conditionals" not in case.derivation.claims:
        return None
    with suppress(Broken, Undefined):
        for claimed in case.conditionals(index).values():
            if (free := case.on_free_scale(claimed)) and free.name == name:
                return free
    return None


def _values(case: Case, claimed: Distribution, purpose: str) -> np.ndarray:
    def pick(rng: np.random.Generator) -> np.ndarray:
        return np.concatenate([claimed.draw(_DRAWS, rng), claimed.edges()])

    return np.concatenate([case.probes[claimed.name], case.choose(f"draws of {purpose}", pick)])


def _spread(point: dict[str, Any], count: int) -> dict[str, np.ndarray]:
    return {name: np.broadcast_to(v, (count, *np.shape(v))) for name, v in point.items()}


def _is_independent(case: Case, claimed: Distribution) -> bool:
    """Whether the model factorises as the claim does. If so, swapping one factor's values between
    two points leaves the sum of their log densities as it was."""
    if claimed.whole and len(case.parameters) == 1:
        return True
    name, values = claimed.name, case.probes[claimed.name]
    size, partner = values[0].size, np.roll(np.arange(len(values)), 1)
    # All the elements together; then sets of them, such that any two are parted by some set.
    masks = [np.ones(size, dtype=bool)]
    if not claimed.whole:
        masks += [np.arange(size) >> bit & 1 == 1 for bit in range((size - 1).bit_length())]
    joint = case.density.joint(case.probes)
    # Probes that coincide, or whose log density has few digits left, could not show dependence.
    if not np.abs(joint).max() < 1e6 or any(
        (np.ptp(v, axis=0) == 0).all() for v in case.probes.values()
    ):
        return False
    moved = {key: each[partner] for key, each in case.probes.items()}
    for mask in (mask.reshape(claimed.shape) for mask in masks):
        one = case.density.joint(case.probes | {name: np.where(mask, values[partner], values)})
        other = case.density.joint(moved | {name: np.where(mask, values, values[partner])})
        change = one + other - joint - joint[partner]
        if not (np.abs(change) <= 1e-11 + 1e-15 * np.abs(joint).max()).all():
            return False
    return True
