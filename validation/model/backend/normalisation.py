"""Whether a model's log density is known to integrate to 1, as an evidence needs it to."""

from collections.abc import Iterator
from typing import Any

import pymc as pm
from pymc.distributions.transforms import _default_transform, log
from pymc.logprob.abstract import MeasurableOp, _logprob
from pytensor.graph.traversal import ancestors

_ANYWHERE = {
    "FlatRV": "is improper",
    "HalfFlatRV": "is improper",
    "CARRV": "has a density without its constant",
    "ICARRV": "is improper",
    "SimulatorRV": "has an approximate likelihood",
    "MinibatchRandomVariable": "sees a random part of the data",
}
_AS_PARAMETER = {
    "VonMisesRV": "repeats without end on the sampler's scale",
    "CensoredRV": "has point masses",
    "_HurdleRV": "has a point mass",
}


def doubts(model: pm.Model, *, likelihood_only: bool = False) -> list[str]:
    """Return a sentence for each variable whose normalisation is not known."""
    found = [f"the potential {p.name!r} adds a term of unknown mass" for p in model.potentials]
    for rv in model.observed_RVs if likelihood_only else model.basic_RVs:
        found += [f"{rv.name!r} {doubt}" for doubt in dict.fromkeys(_doubts(model, rv))]
    return found


def _doubts(model: pm.Model, rv: Any) -> Iterator[str]:
    free = rv in model.free_RVs
    known = _ANYWHERE | _AS_PARAMETER if free else _ANYWHERE
    others = [other for other in model.basic_RVs if other is not rv]
    for part in ancestors([rv], blockers=others):  # Mixtures and the like have parts.
        if part in others or part.owner is None or not isinstance(part.owner.op, MeasurableOp):
            continue
        kind = type(part.owner.op)
        names = [base.__name__ for base in kind.__mro__]
        yield from (known[name] for name in names if name in known)
        if _has_own_density(kind):
            yield "has a density of its author's making"
        if "_LKJCholeskyCovRV" in names:
            sd = part.owner.inputs[-1]
            if not _is_positive(sd):
                yield "takes its scales from a distribution that is not known to be positive"
    if free and has_own_transform(model, rv):
        name = model.rvs_to_transforms[rv].name
        yield f"has the transform {name!r}, which may cut off part of its prior"


def has_own_transform(model: pm.Model, rv: Any) -> bool:
    transform = model.rvs_to_transforms[rv]
    default = _default_transform(rv.owner.op, rv)
    return transform is not None and _identity(transform) != _identity(default)


def _has_own_density(kind: type) -> bool:
    if kind.__module__.startswith(("pymc.", "pytensor.")) or kind.__module__ == "abc":
        module = _logprob.dispatch(kind).__module__
        return not module.startswith("pymc.") or module == "pymc.distributions.custom"
    return True


def _is_positive(distribution: Any) -> bool:
    return distribution.owner is not None and (
        _default_transform(distribution.owner.op, distribution) is log
    )


def _identity(transform: Any) -> tuple[type, Any]:
    """Two interval transforms are alike only if they find their bounds by the same code."""
    return type(transform), getattr(getattr(transform, "args_fn", None), "__code__", None)
