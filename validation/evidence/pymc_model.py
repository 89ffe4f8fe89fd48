"""The evidence of a PyMC model, from the draws that ``pm.sample`` returns."""

from functools import lru_cache
from typing import Any

import numpy as np
import pymc as pm

from validation.errors import InputError
from validation.evidence.estimate import Estimate, Fingerprint, estimate
from validation.model.backend.graphs import Graphs
from validation.model.backend.interpreter import Program
from validation.model.backend.normalisation import doubts
from validation.model.density import Density


def bridge_sampling(
    model: pm.Model,
    idata: Any,
    *,
    seed: int | None = None,
    target_standard_error: float | None = None,
    normalised: bool = False,
) -> Estimate:
    """Estimate log p(data) for ``model``, on its present data, from the draws in ``idata``.

    ``normalised=True`` vouches that the model's log density keeps every constant, where that
    cannot be known: flat priors, potentials, custom densities and custom transforms.
    """
    if not isinstance(model, pm.Model):
        raise InputError(f"the first argument must be a pm.Model, not {type(model).__name__}")
    if not normalised and (found := doubts(model)):
        raise InputError(
            f"the model is not known to be normalised: {'; '.join(found)}. If it is, or if the "
            "missing constant cancels in your Bayes factor, pass normalised=True"
        )
    graphs, observations = _prepare(model, len(model.named_vars))
    density = Density(graphs, {})
    chains = _unconstrained_draws(density, idata)
    statistics = getattr(idata, "sample_stats", {})
    _check_log_density(density, chains, statistics)
    observed = observations.run({})
    # The work is bounded, and is the same on any machine so that a seed fixes the result.
    cost = 12 * chains.shape[2] + sum(np.size(values) for values in observed)
    return estimate(
        chains,
        density.logp,
        seed=seed,
        points=2 ** int(np.clip(np.log2(max(2e7 / cost, 384 * chains.shape[2])), 12, 17)),
        target=target_standard_error,
        divergences=int(statistics["diverging"].sum()) if "diverging" in statistics else 0,
        data=Fingerprint.of(observed),
    )


@lru_cache(maxsize=4)
def _prepare(model: pm.Model, variables: int) -> tuple[Graphs, Program]:
    """``variables`` is part of the key, because a model can grow after its first use."""
    return Graphs(model), Program([model.rvs_to_values[rv] for rv in model.observed_RVs])


def _unconstrained_draws(density: Density, idata: Any) -> np.ndarray:
    if not hasattr(idata, "posterior"):
        raise InputError("idata has no posterior group: pass what pm.sample returned")
    points = {}
    for name, example in density.constrain(density.centre[None]).items():
        if name not in idata.posterior:
            raise InputError(f"the draws lack the model's parameter {name!r}")
        draws = idata.posterior[name].transpose("chain", "draw", ...).to_numpy()
        if draws.shape[2:] != example.shape[1:]:
            raise InputError(
                f"{name!r} has shape {example.shape[1:]} in the model, "
                f"and {draws.shape[2:]} in the draws"
            )
        if not draws.size or np.isnan(draws).any():
            raise InputError(f"the draws of {name!r} are empty or contain NaN")
        points[name] = draws.reshape(-1, *draws.shape[2:])
    return density.unconstrain(points).reshape(*draws.shape[:2], -1)


def _check_log_density(density: Density, chains: np.ndarray, statistics: Any) -> None:
    """The log density that the sampler stored reveals a change of model or data since."""
    some = slice(None, None, max(1, chains.shape[1] // 16))
    x = chains[:, some].reshape(-1, chains.shape[2])
    inside = np.isfinite(x).all(axis=1)
    for name in {"lp", "logp"} & set(statistics) if inside.any() else ():
        stored = statistics[name].transpose("chain", "draw", ...).to_numpy()[:, some]
        if stored.size != len(x):  # One column for each of several step methods.
            continue
        stored, now = stored.ravel()[inside], density.logp(x[inside])
        gap = np.minimum(np.abs(now - stored), np.abs(now + stored))  # NumPyro stores -log p.
        if np.median(gap) > 1e-5 + 2e-7 * np.median(np.abs(stored)):
            raise InputError(
                "the draws do not belong to this model with its present data: the log density "
                f"that the sampler stored differs from the model's by {np.median(gap):.3g}"
            )
