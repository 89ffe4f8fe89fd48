"""The evidence of a PyMC model, from the draws that ``pm.sample`` returns."""

from functools import lru_cache
from typing import Any

import numpy as np
import pymc as pm

from validation.errors import InputError
from validation.estimators.adaptive import fixed_stream
from validation.estimators.bridge import LogDensity
from validation.evidence.budget import affordable
from validation.evidence.estimate import Estimate, Fingerprint, estimate, one_thread, usable
from validation.evidence.folding import Labels, Turn
from validation.evidence.layout import Layout
from validation.evidence.prior_mass import kept_mass, prior_draws, undefined_mass
from validation.evidence.progress import Progress
from validation.evidence.stored import as_pymc, statistic, unconstrained_draws
from validation.evidence.symmetries import Symmetries, find_symmetries
from validation.model.backend.graphs import Graphs
from validation.model.backend.interpreter import Program
from validation.model.backend.normalisation import doubts
from validation.model.backend.prior import Prior
from validation.model.density import Density

_PRIOR_DRAWS = 1024
_STARTS = 640


def bridge_sampling(
    model: Any,
    idata: Any,
    *,
    seed: int | None = None,
    target_standard_error: float | None = None,
    normalised: bool = False,
    progressbar: bool = True,
) -> Estimate:
    """Estimate log p(data) for a PyMC or Bambi ``model``, on its present data, from ``idata``.

    A transform such as ``ordered`` conditions the prior, and its constant is computed.
    ``normalised=True`` vouches instead that the model's log density, as it stands, keeps every
    constant. Flat priors, potentials and authors' own densities need that.
    """
    model, idata, advice = as_pymc(model, idata)
    if not normalised:
        _refuse_unknown_mass(model)
    graphs, prior, observations = _prepare(model, len(model.named_vars))
    density = Density(graphs, {})
    layout, observed, rng = Layout(density), observations.run({}), fixed_stream()
    with one_thread(), Progress(progressbar) as progress:
        logp = progress.counting(density.logp)
        chains = unconstrained_draws(model, density, idata, advice)
        sound, dimension = usable(chains)[0], chains.shape[2]
        draws = sound.reshape(-1, dimension)
        operations = graphs.logp.cost({}, *(values[0] for values in layout.split(draws[:1])))
        budget = affordable(logp, draws, operations)

        some = rng.choice(draws, min(_PRIOR_DRAWS, budget // 32))
        spread = prior_draws(prior, layout, some)
        corrections = []
        if not normalised:
            corrections.append(undefined_mass(prior, layout, spread))
            corrections.append(kept_mass(prior, layout, draws, spread, seed))

        symmetries = _symmetries(logp, layout, prior, sound, budget // 16)
        starts = _starts(layout, some, spread, symmetries)
        labels = Labels(layout, logp, symmetries.labellings)
        x = labels.fold(chains.reshape(-1, dimension), rng, len(chains))
        turn = Turn(layout.mask(prior.circular), x[np.isfinite(x).all(axis=1)])
        diverging = statistic(idata, "diverging")
        return estimate(
            turn.fold(x).reshape(chains.shape),
            turn.density(labels.logp),
            seed=seed,
            points=_points(dimension, observed),
            target=target_standard_error,
            divergences=0 if diverging is None else int(diverging.sum()),
            data=Fingerprint.of(observed),
            operations=operations * labels.evaluations,
            logits=layout.mask(prior.between_bounds),
            corrections=corrections,
            starts=turn.fold(labels.fold(starts, rng)),
        )


@lru_cache(maxsize=4)
def _prepare(model: pm.Model, variables: int) -> tuple[Graphs, Prior, Program]:
    """``variables`` is part of the key, because a model can grow after its first use."""
    graphs = Graphs(model)
    for name in graphs.discrete:
        raise InputError(
            f"the parameter {name!r} is discrete, which the bridge cannot sample. Sum it out of "
            "the model, for example with pm.Mixture"
        )
    return graphs, Prior(graphs), Program([model.rvs_to_values[rv] for rv in model.observed_RVs])


def _refuse_unknown_mass(model: pm.Model) -> None:
    if found := doubts(model, computed=True):
        cut = [doubt for doubt in doubts(model) if doubt not in found and "cut off" in doubt]
        also = f". That takes the density as it stands, although {'; '.join(cut)}" if cut else ""
        raise InputError(
            f"the model is not known to be normalised: {'; '.join(found)}. If it is, or if the "
            f"missing constant cancels in your Bayes factor, pass normalised=True{also}"
        )


def _points(dimension: int, observed: list[np.ndarray]) -> int:
    """What an easy posterior gets: tens of milliseconds of work, and more in many dimensions."""
    cost = 12 * dimension + sum(np.size(values) for values in observed)
    return 2 ** int(np.clip(np.log2(max(2e7 / cost, 768 * dimension)), 12, 16))


def _symmetries(
    logp: LogDensity, layout: Layout, prior: Prior, chains: np.ndarray, budget: int
) -> Symmetries:
    natural = layout.natural(chains.reshape(-1, chains.shape[2])).reshape(*chains.shape[:2], -1)
    kinds = {name: prior.kind(name) for name in layout.slots}
    return find_symmetries(layout, layout.at_natural(logp), natural, kinds, budget, fixed_stream())


def _starts(
    layout: Layout, draws: np.ndarray, spread: np.ndarray, symmetries: Symmetries
) -> np.ndarray:
    """Where to look for other modes. Most differ from the draws in one parameter or one element,
    and a draw of the whole prior would bury that among the rest."""
    rng, (count, dimension) = fixed_stream(), draws.shape
    parameters = np.array([layout.mask([name]) for name in layout.columns])
    kinds = [
        rng.choice(parameters, count),
        np.arange(dimension) == rng.integers(dimension, size=(count, 1)),
        np.ones(draws.shape, dtype=bool),
    ]
    changed = np.choose(rng.integers(len(kinds), size=(count, 1)), kinds)
    # A prior may be far wider than any mode's basin, or have no draws at all.
    wider = draws + (draws - draws.mean(axis=0)) * 10 ** rng.uniform(0.5, 2.5, (count, 1))
    starts = np.where(changed, np.where(rng.random((count, 1)) < 0.2, wider, spread), draws)
    misses = symmetries.near_misses
    return np.vstack([layout.unconstrained(misses), starts])[:_STARTS] if len(misses) else starts
