"""Read a model's draws from what a sampler returned, and check that they are its own."""

from typing import Any

import numpy as np
import pymc as pm

from validation.errors import InputError
from validation.model.density import Density

_FROM_BAMBI = ". Bambi changes its draws after sampling, so pass the Bambi model itself"


def as_pymc(model: Any, idata: Any) -> tuple[pm.Model, Any, str]:
    """Return the PyMC model, its draws, and what to add if they turn out not to match."""
    if not hasattr(idata, "posterior"):
        raise InputError("idata has no posterior group: pass what pm.sample returned")
    if isinstance(model, pm.Model):
        by_bambi = getattr(idata.posterior, "attrs", {}).get("modeling_interface") == "bambi"
        return model, idata, _FROM_BAMBI * by_bambi
    if not any(kind.__module__ == "bambi.models" for kind in type(model).__mro__):
        raise InputError(
            f"the first argument must be a pm.Model or a Bambi model, not {type(model).__name__}"
        )
    if model.backend is None:
        model.build()
    advice = ". If they are its own, pass model.backend.model, and pm.sample(model=that)"
    try:  # Bambi drops the offsets and shifts the intercept, and has only a private way back.
        return model.backend.model, model._re_center_intercept(idata), advice
    except (AttributeError, KeyError, ValueError):
        raise InputError(f"the draws could not be matched to this Bambi model{advice}") from None


def unconstrained_draws(model: pm.Model, density: Density, idata: Any, advice: str) -> np.ndarray:
    """Return the draws by chain, draw and coordinate."""
    points = {}
    for name, example in density.constrain(density.centre[None]).items():
        if name not in idata.posterior:
            raise InputError(f"the draws lack the model's parameter {name!r}{advice}")
        draws = _aligned(idata.posterior[name], model, example.ndim - 1)
        if draws.shape[2:] != example.shape[1:]:
            raise InputError(
                f"{name!r} has shape {example.shape[1:]} in the model, "
                f"and {draws.shape[2:]} in the draws"
            )
        if not draws.size or np.isnan(draws).any():
            raise InputError(f"the draws of {name!r} are empty or contain NaN")
        points[name] = draws.reshape(-1, *draws.shape[2:])
    chains = density.unconstrain(points).reshape(*draws.shape[:2], -1)
    _check_log_density(density, chains, idata, advice)
    return chains


def statistic(idata: Any, name: str) -> np.ndarray | None:
    """What the sampler recorded beside each of the draws, if it did."""
    statistics = getattr(idata, "sample_stats", {})
    if name not in statistics:
        return None
    values = statistics[name]
    for axis in ("chain", "draw"):
        labels, theirs = idata.posterior.indexes.get(axis), values.indexes.get(axis)
        if labels is not None and theirs is not None and not labels.equals(theirs):
            if not (theirs.is_unique and labels.isin(theirs).all()):
                return None
            values = values.sel({axis: labels})
    return values.transpose("chain", "draw", ...).to_numpy()


def _aligned(draws: Any, model: pm.Model, rank: int) -> np.ndarray:
    """Match axes by name and elements by label, wherever the draws have the model's."""
    name = draws.name
    if not {"chain", "draw"} <= set(draws.dims):
        raise InputError(f"the draws of {name!r} need the dimensions 'chain' and 'draw'")
    declared = model.named_vars_to_dims.get(name) or [None] * rank
    axes = [axis or f"{name}_dim_{i}" for i, axis in enumerate(declared)]
    named = set(draws.dims) == {"chain", "draw", *axes}
    draws = draws.transpose("chain", "draw", *(axes if named else [...]))
    for axis in (axis for axis in axes if axis in draws.indexes):
        stored, labels = draws.indexes[axis], model.coords.get(axis)
        positions = list(range(len(stored)))
        wanted: list[Any] = positions if labels is None else list(labels)
        if list(stored) == wanted or len(stored) != len(wanted):
            continue
        if stored.is_unique and (found := stored.get_indexer(wanted)).min() >= 0:
            draws = draws.isel({axis: found})
        elif labels is not None and list(stored) != positions:
            # A store may turn labels into text.
            text, wanted = [str(label) for label in stored], [str(label) for label in wanted]
            if sorted(text) != sorted(wanted):
                raise InputError(f"the draws of {name!r} have other {axis!r} labels than the model")
            if len(set(text)) == len(text):
                draws = draws.isel({axis: [text.index(label) for label in wanted]})
    return draws.to_numpy()


def _check_log_density(density: Density, chains: np.ndarray, idata: Any, advice: str) -> None:
    """The log density that the sampler stored reveals a change of model or data since."""
    some = slice(None, None, max(1, chains.shape[1] // 16))
    x = chains[:, some].reshape(-1, chains.shape[2])
    inside = np.isfinite(x).all(axis=1)
    for name in ("lp", "logp") if inside.any() else ():
        stored = statistic(idata, name)
        if stored is None or stored[:, some].size != len(x):  # Or one for each step method.
            continue
        stored, now = stored[:, some].ravel()[inside], density.logp(x[inside])
        gap = np.minimum(np.abs(now - stored), np.abs(now + stored))  # NumPyro stores -log p.
        if np.median(gap) > 1e-5 + 2e-7 * np.median(np.abs(stored)):
            raise InputError(
                "the draws do not belong to this model with its present data: the log density "
                f"that the sampler stored differs from the model's by {np.median(gap):.3g}{advice}"
            )
