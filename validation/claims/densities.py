"""A claimed distribution against a reference's density, at the points where either has mass."""

from collections.abc import Callable, Iterator

import numpy as np

from validation.claims.comparison import Comparison, show, show_given
from validation.distributions import Distribution, element
from validation.errors import Unavailable
from validation.model.density import Points
from validation.model.probes import NEGLIGIBLE
from validation.reference.base import Reference, Term
from validation.reference.estimate import Estimate

_MOST_REMOTE = 24
_MOST_SITES = 48  # Each costs a pass over the data, so a limit keeps the time linear in the rows.
_DRAWS = 8


def beside_term(
    claimed: Distribution,
    term: Term,
    given: Points,
    reference: Reference,
    rng: np.random.Generator,
) -> Comparison:
    """SciPy's own classes integrate to 1, so for them it is enough to be proportional: in the
    bulk, in their far tails, and wherever else the model has mass. That spares a conditional its
    integral. Any other class is settled only against a normalised density.

    If the parameter itself is ``given``, each of its pieces is moved with the others held there.
    """
    (name,) = term.of
    by_site = name in given and term.pieces > 1
    sites = some_sites(term.pieces, rng) if by_site else np.arange(term.pieces)
    given = {key: value for key, value in given.items() if by_site or key != name}
    own, typical = claimed.typical(rng), reference.typical(name)
    tails = remote = own[:0]
    # Two closed forms that agree in the bulk agree everywhere.
    if given or not (claimed.normalised and reference.marginal(name)):
        tails = claimed.extremes(jointly=term.pieces == 1)
        remote = np.concatenate([claimed.outside(), reference.remote(name)[:_MOST_REMOTE]])
    values = np.concatenate([own, typical, tails, remote])
    kinds = np.repeat(np.arange(4), [len(own), len(typical), len(tails), len(remote)])[:, None]
    near, from_claim = kinds < 2, kinds % 2 == 0

    def density(rows: slice, up_to_constant: bool) -> Estimate:
        if by_site:
            pieces = values.reshape(len(values), term.pieces, -1)
            return at_each_site(pieces[:, sites], sites, term, given, reference)
        points = {key: np.repeat(v, len(values[rows]), axis=0) for key, v in given.items()}
        asked = term._replace(up_to_constant=up_to_constant)
        found = reference.log_density(asked, points | {name: values[rows]})
        missing = [(0, len(values) - len(found.value)), (0, 0)]
        return Estimate(
            np.pad(found.value, missing, constant_values=np.nan), np.pad(found.error, missing)
        )

    every, bulk = slice(None), slice(int(near.sum()))
    attempts = [(every, False), (bulk, False), (every, True)]
    spared = by_site or (claimed.normalised and bool(given))
    proportional, theirs = _first(attempts[2 * spared :], density)
    ours = claimed.logpdf(values)
    ours = ours[:, sites] if term.pieces > 1 else ours.sum(axis=1, keepdims=True)
    # Where the model's own points have next to no mass, a right formula may underflow.
    level = np.where(near & np.isfinite(theirs.value), theirs.value, -np.inf).max(axis=0)
    size = values[0].size // term.pieces
    matters = from_claim | (theirs.value > level - NEGLIGIBLE - 2 * size)
    matters &= (ours != np.inf) & (near | ~np.isnan(ours))
    unseen_tail = (from_claim & ~near & np.isnan(theirs.value) & (ours > -np.inf)).any()

    def point(row: int, column: int) -> str:
        if term.pieces == 1:
            return f"{name} = {show(values[row])}"
        if size > 1:
            return f"{name}[{sites[column]}] = {show(values[row, sites[column]])}"
        value = values[row].flat[sites[column]]
        return f"{element(name, claimed.shape, sites[column])} = {show(value)}"

    return log_densities(
        point,
        ours,
        Estimate(np.where(matters, theirs.value, np.nan), theirs.error),
        remote=~near | ~(matters | np.isnan(theirs.value)),
        proportional=proportional,
        settles=not proportional or (claimed.normalised and not unseen_tail),
        where=show_given(given),
    )


def beside_draws(
    claimed: Distribution, term: Term, given: Points, reference: Reference, rng: np.random.Generator
) -> Comparison:
    """The whole of a discrete value, at the claim's own draws. Elsewhere a right probability may
    have been rounded to 0."""
    values = claimed.draw(_DRAWS, rng)
    points = {key: np.repeat(value, len(values), axis=0) for key, value in given.items()}
    theirs = reference.log_density(
        term._replace(up_to_constant=True), points | {claimed.name: values}
    )
    return log_densities(
        lambda row, _: f"{claimed.name} = {show(values[row])}",
        claimed.logpdf(values).sum(axis=1, keepdims=True),
        theirs,
        remote=np.array(False),
        proportional=bool(np.isfinite(theirs.value).any()),
        settles=True,
        where=show_given(given),
    )


def some_sites(count: int, rng: np.random.Generator) -> np.ndarray:
    """All the pieces of a parameter, or else both ends and some others."""
    return np.unique([0, count - 1, *rng.permutation(count)[:_MOST_SITES]])


def at_each_site(
    values: np.ndarray,
    sites: np.ndarray,
    term: Term,
    given: Points,
    reference: Reference,
    wanted: np.ndarray | None = None,
) -> Estimate:
    """The conditional density, up to a constant, with one piece at a time changed from its
    ``given`` value. ``values`` is indexed by row, site and place in the piece."""
    (name,) = term.of
    rows, columns = np.nonzero(np.ones(values.shape[:2]) if wanted is None else wanted)
    moved = np.tile(given[name].reshape(-1, values.shape[2]), (len(rows), 1, 1)).astype(float)
    moved[np.arange(len(rows)), sites[columns]] = values[rows, columns]
    points = {key: np.repeat(given[key], len(rows), axis=0) for key in term.given}
    points[name] = moved.reshape(len(rows), *given[name].shape[1:])
    each = reference.log_density(Term(term.of, term.given, up_to_constant=True), points)
    found = Estimate(np.full(values.shape[:2], np.nan), np.zeros(values.shape[:2]))
    found.value[rows, columns], found.error[rows, columns] = each.value[:, 0], each.error[:, 0]
    return found


def _first(
    attempts: list[tuple[slice, bool]], density: Callable[[slice, bool], Estimate]
) -> tuple[bool, Estimate]:
    for rows, proportional in attempts[:-1]:
        try:
            return proportional, density(rows, proportional)
        except Unavailable:
            continue
    return attempts[-1][1], density(*attempts[-1])


def log_densities(
    point: Callable[[int, int], str],
    ours: np.ndarray,
    theirs: Estimate,
    *,
    remote: np.ndarray,
    proportional: bool,
    settles: bool,
    where: str = "",
    quantity: str = "log density",
) -> Comparison:
    """If only ``proportional``, compare the differences from the reference's best point."""
    remote = np.broadcast_to(remote, ours.shape)
    if not proportional:
        return Comparison(
            lambda row, column: f"{quantity} at {point(row, column)}{where}",
            ours,
            theirs,
            remote=remote,
            settles=settles,
        )
    usable = np.isfinite(theirs.value) & ~remote
    if not usable.any(axis=0).all():
        raise Unavailable("the model has no density at any point that was tried")
    preferred = np.where(
        (usable & np.isfinite(ours)).any(axis=0), usable & np.isfinite(ours), usable
    )
    best = np.where(preferred, theirs.value, -np.inf).argmax(axis=0)
    anchor = best, np.arange(len(best))
    return Comparison(
        lambda row, column: (
            f"{quantity} at {point(row, column)}, less that at {point(best[column], column)}{where}"
        ),
        ours - np.where(np.isfinite(ours[anchor]), ours[anchor], 0),
        theirs.less(theirs[anchor]),
        remote=remote | (np.arange(len(ours))[:, None] == best),
        settles=settles,
    )


def symmetries(claimed: Distribution) -> Iterator[Comparison]:
    """SciPy reads one triangle of a matrix, and would hide a mistake in the other."""
    for field, matrix in claimed.matrices().items():
        yield Comparison.of_numbers(
            lambda i, field=field, shape=matrix.shape: (  # type: ignore[misc]
                f"{claimed.name}: {element(field, shape, i)}, beside its mirror image"
            ),
            matrix.ravel(),
            Estimate.exactly(matrix.T.ravel()),
            unit="relative",
            scale=np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal())).ravel(),
            settles=False,
        )
