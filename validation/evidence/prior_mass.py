"""What the prior says of an evidence: the mass that a transform keeps, and that has no meaning."""

from math import lgamma

import numpy as np

from validation.estimators.adaptive import adaptive_bridge, fixed_stream
from validation.estimators.bridge import LogDensity
from validation.evidence.estimate import SMALL_SHARE, Correction
from validation.evidence.folding import Turn
from validation.evidence.layout import Layout
from validation.model.backend.prior import Prior

_WITNESSES = 96  # Points of each kind at which elements must be exchangeable.
_WALKERS = 2048
_SWEEPS, _SWEEPS_A_COORDINATE = 150, 30  # A random walk forgets its start in about 3 of the latter.
_MOST_SWEEPS = 1000  # If the walkers have not settled by then, the bridge will say so.
_POINTS, _BUDGET = 2**16, 2**20


@np.errstate(all="ignore")
def prior_draws(prior: Prior, layout: Layout, stand_ins: np.ndarray) -> np.ndarray:
    """Points spread like the prior, in the sampler's coordinates, to be looked at but not counted.

    A draw that a transform has no place for is sorted, and failing that gives way to a stand-in.
    """
    density = layout.density
    points = prior.draw(density.constrain(stand_ins), fixed_stream())
    x = density.unconstrain(points)
    for order in (1, -1) if prior.cut else ():
        ordered = {n: np.sort(points[n])[..., ::order] for n in prior.cut if points[n].ndim > 1}
        x = _mended(x, density.unconstrain(points | ordered), layout)
    return _mended(x, stand_ins, layout)


def undefined_mass(prior: Prior, layout: Layout, x: np.ndarray) -> Correction:
    """Whether the prior's draws ``x`` reach parameters for which the model has no distribution."""
    names, program = prior.undefined
    if not names:
        return Correction()
    flags = np.array(program.bind({})(*layout.density.constrain(x).values()), dtype=bool)
    if (share := float(flags.any(axis=0).mean())) <= SMALL_SHARE:
        return Correction(standard_error=share)
    return Correction(
        problems=(
            f"{names[flags.sum(axis=1).argmax()]!r} has no distribution on about {share:.0%} of "
            "the prior, which counts as a likelihood of 0. Confine the prior, with an ordered "
            "transform or a positive distribution, say; or pass normalised=True if that is meant",
        )
    )


def kept_mass(
    prior: Prior, layout: Layout, draws: np.ndarray, spread: np.ndarray, seed: int | None
) -> Correction:
    """Minus the log of the prior mass that the transforms keep, so that the prior is conditioned.

    ``draws`` are of the posterior, and ``spread`` comes from `prior_draws`.
    """
    unknown = [name for name in prior.cut if not _exchangeable(name, prior, layout, draws, spread)]
    names = prior.with_ancestors(unknown)
    shapes = [layout.columns[name].shape for name in prior.cut if name not in names]
    orders = sum(np.prod(shape[:-1]) * lgamma(shape[-1] + 1) for shape in shapes)
    if not unknown:
        return Correction(float(orders))
    mask, terms = layout.mask(names), prior.logp(names).bind({})

    def logp(part: np.ndarray) -> np.ndarray:
        x = np.tile(draws[0], (len(part), 1))
        x[:, mask] = part
        heights = terms(*layout.split(x))[0]
        return np.where(heights < np.inf, heights, -np.inf)

    turn = Turn(layout.mask(prior.circular)[mask], draws[:, mask])
    folded, shape = turn.density(logp), (_WALKERS, mask.sum())
    starts, safe = (np.resize(turn.fold(x[:, mask]), shape) for x in (spread, draws))
    walkers = _walk(folded, np.where(np.isfinite(folded(starts))[:, None], starts, safe))
    found, _ = adaptive_bridge(
        walkers[None],
        folded,
        np.random.default_rng(seed).spawn(1)[0],
        ess=_WALKERS,
        points=_POINTS,
        budget=_BUDGET,
    )
    failure = f"the prior mass that the transform of {unknown[0]!r} keeps could not be computed"
    problems = (failure,) if found.problems else ()
    return Correction(float(orders) - found.log_evidence, found.standard_error, problems)


def _mended(x: np.ndarray, others: np.ndarray, layout: Layout) -> np.ndarray:
    x = x.copy()
    for columns in (each.ravel() for each in layout.columns.values()):
        broken = np.ix_(~np.isfinite(x[:, columns]).all(axis=1), columns)
        x[broken] = others[broken]
    return x


def _exchangeable(
    name: str, prior: Prior, layout: Layout, draws: np.ndarray, spread: np.ndarray
) -> bool:
    """Whether the parameter is ordered, and its prior is the same in every order."""
    if not prior.is_only_ordered(name):
        return False
    rng, density = fixed_stream(), layout.density
    some = [np.resize(x, (_WITNESSES, x.shape[1])) for x in (draws, spread)]
    # Uniform priors differ only at their edges, which only far points reach.
    far = some[0] + 10 * layout.mask([name]) * rng.normal(size=some[0].shape)
    points = density.constrain(np.vstack([*some, far]))
    shuffled, size = points[name].copy(), layout.columns[name].shape[-1]
    shuffled[..., :size] = rng.permuted(shuffled[..., :size], axis=-1)
    before, after = (
        density.terms(each)[name].reshape(len(shuffled), -1).sum(axis=1)
        for each in (points, points | {name: shuffled})
    )
    return bool(np.allclose(before, after, rtol=1e-9, atol=1e-9, equal_nan=True))


@np.errstate(invalid="ignore")
def _walk(logp: LogDensity, x: np.ndarray) -> np.ndarray:
    """Metropolis steps for each half of the walkers, along differences in the other (ter Braak)."""
    rng, heights, half = fixed_stream(), logp(x), len(x) // 2
    halves = np.arange(half), np.arange(half, len(x))
    for _ in range(min(_SWEEPS + _SWEEPS_A_COORDINATE * x.shape[1], _MOST_SWEEPS)):
        for ours, theirs in (halves, halves[::-1]):
            length = rng.lognormal(size=(half, 1)) / np.sqrt(x.shape[1])
            tried = x[ours] + length * (x[rng.choice(theirs, half)] - x[rng.choice(theirs, half)])
            there = logp(tried)
            taken = there - heights[ours] > -rng.exponential(size=half)
            x[ours[taken]], heights[ours[taken]] = tried[taken], there[taken]
    return x
