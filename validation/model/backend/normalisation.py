"""Whether a model's log density is known to integrate to 1, as an evidence needs it to."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import _default_transform, log
from pymc.logprob.abstract import MeasurableOp, _logprob
from pytensor.graph import Apply, Op, rewrite_graph
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import toposort
from pytensor.tensor.random.type import RandomType
from pytensor.tensor.shape import Shape, Shape_i

from validation.model.backend.interpreter import Program

_ANYWHERE = {
    "FlatRV": "is improper",
    "HalfFlatRV": "is improper",
    "CARRV": "has a density without its constant",
    "ICARRV": "is improper",
    "SimulatorRV": "has an approximate likelihood",
    "MinibatchRandomVariable": "sees a random part of the data",
}
_POINT_MASSES = {"CensoredRV", "DimCensoredRV", "_HurdleRV", "DiracDeltaRV"}
# Each is constant over a stretch of its argument, which piles a density up on one value.
_FLATTENING = {
    *("Clip", "Maximum", "Minimum", "ScalarMaximum", "ScalarMinimum", "Sign"),
    *("Floor", "Ceil", "Trunc", "RoundHalfToEven", "RoundHalfAwayFromZero"),
}
_NEGATIVES = -np.logspace(-12, 12, 500)


def doubts(model: pm.Model, *, computed: bool = False) -> list[str]:
    """Return a sentence for each variable whose normalisation is not known.

    A caller that has ``computed`` what PyMC's transforms cut off or repeat hears nothing of them.
    """
    return [doubt for each in doubts_by_term(model, computed).values() for doubt in each]


def doubts_by_term(model: pm.Model, computed: bool = False) -> dict[str, list[str]]:
    """The same sentences, under the name of the variable or the potential that each is about."""
    found = {
        p.name: [f"the potential {p.name!r} adds a term of unknown mass"] for p in model.potentials
    }
    for rv in model.basic_RVs:
        if sentences := dict.fromkeys(
            [*_doubts(model, rv), *_transform_doubts(model, rv, computed)]
        ):
            found[rv.name] = [f"{rv.name!r} {doubt}" for doubt in sentences]
    return found


def has_flat_prior(model: pm.Model) -> bool:
    return any(type(rv.owner.op).__name__ in ("FlatRV", "HalfFlatRV") for rv in model.free_RVs)


def has_own_transform(model: pm.Model, rv: Any) -> bool:
    transform = model.rvs_to_transforms[rv]
    if transform is None:
        return False
    if type(transform).__module__.startswith("pymc.dims."):
        return not _is_usual_with_dims(rv, transform)
    return identity(transform) != identity(default_transform(rv))


def default_transform(rv: Any) -> Any:
    return _default_transform(rv.owner.op, rv)


def transform_steps(model: pm.Model, rv: Any) -> list[Any]:
    """The transforms that lead from a parameter to the sampler's coordinates, in turn."""
    transform = model.rvs_to_transforms.get(rv)
    return [] if transform is None else list(getattr(transform, "transform_list", [transform]))


def _transform_doubts(model: pm.Model, rv: Any, computed: bool) -> Iterator[str]:
    steps = transform_steps(model, rv)
    by_pymc = all(type(step).__module__.startswith("pymc.") for step in steps)
    if any(step.name == "circular" for step in (steps[:-1] if computed else steps)):
        yield "repeats without end on the sampler's scale"
    elif steps and not (computed and by_pymc) and has_own_transform(model, rv):
        name = model.rvs_to_transforms[rv].name
        yield f"has the transform {name!r}, which may cut off part of its prior"


def _is_usual_with_dims(rv: Any, transform: Any) -> bool:
    """`pymc.dims` keeps its default transforms apart from the operation, so ask the plain one."""
    (lowered,) = rewrite_graph(clone_replace([rv.values]), ["lower_xtensor"])
    while lowered.owner and not isinstance(lowered.owner.op, MeasurableOp):
        lowered = lowered.owner.inputs[0]
    usual = default_transform(lowered) if lowered.owner else None
    if usual is None or usual.name != transform.name:
        return False
    if transform.name != "interval":
        return True
    ends = pt.full(lowered.shape, np.inf)
    theirs = [usual.backward(end, *lowered.owner.inputs) for end in (-ends, ends)]
    try:
        found = Program(theirs).run({})
    except (NotImplementedError, ValueError):
        return False
    ours = transform.lower.data, transform.upper.data
    return all(np.all(a == b) for a, b in zip(found, ours, strict=True))


def _doubts(model: pm.Model, rv: Any) -> Iterator[str]:
    others = [other for other in model.basic_RVs if other is not rv]
    continuous_parameter = rv in model.free_RVs and rv.dtype.startswith("float")
    for node, random in _parts([rv], others):
        for op in _operations(node.op):
            names = {base.__name__ for base in type(op).__mro__}
            yield from (_ANYWHERE[name] for name in sorted(names & _ANYWHERE.keys()))
            if isinstance(op, MeasurableOp) and _has_own_density(type(op)):
                yield "has a density of its author's making"
            if continuous_parameter and (names & _POINT_MASSES or _piles_up(node, random)):
                yield "has point masses"
            if "_LKJCholeskyCovRV" in names and not _is_positive(node.inputs[-1]):
                yield "takes its scales from a distribution that is not known to be positive"


def _parts(
    outputs: list[Any], given: list[Any], random_inputs: frozenset[Any] = frozenset()
) -> Iterator[tuple[Apply, set[Any]]]:
    """Each node behind the outputs, and the variables beside it that are random given the rest.

    A distribution whose density PyMC derives from its author's graph is opened up. PyMC's own
    have a density written for them, so how they draw does not matter.
    """
    random = set(random_inputs)
    for node in toposort(outputs, blockers=given):
        draws = any(isinstance(v.type, RandomType) for v in node.inputs)
        if draws or not (random.isdisjoint(node.inputs) or isinstance(node.op, Shape | Shape_i)):
            random.update(v for v in node.outputs if not isinstance(v.type, RandomType))
        yield node, random
        for op in _operations(node.op):
            derived = getattr(op, "inline_logprob", True) or not isinstance(op, MeasurableOp)
            if derived and hasattr(op, "inner_outputs"):
                pairs = zip(op.inner_inputs, node.inputs, strict=False)
                yield from _parts(
                    op.inner_outputs, [], frozenset(i for i, o in pairs if o in random)
                )


def _operations(op: Op) -> Iterator[Op]:
    """An operation, and those that it wraps: what is truncated, or has gained named dimensions."""
    yield op
    for attribute in ("base_rv_op", "core_op"):
        if (inner := getattr(op, attribute, None)) is not None:
            yield from _operations(inner)


def _piles_up(node: Apply, random: set[Any]) -> bool:
    """Whether the node can turn a density into a point mass, as a clip or a fixed branch does."""
    if random.isdisjoint(node.inputs):
        return False
    name = type(getattr(node.op, "scalar_op", node.op)).__name__
    if name == "MixtureRV":
        return any(not component.dtype.startswith("float") for component in node.inputs[2:])
    if name in ("Switch", "IfElse"):
        return any(v not in random or not v.dtype.startswith("float") for v in node.inputs[1:])
    discrete = any(v in random and not v.dtype.startswith("float") for v in node.inputs)
    return name in _FLATTENING or (discrete and name in ("Mul", "Cast", "Join", "MakeVector"))


def _has_own_density(kind: type) -> bool:
    if kind.__module__.startswith(("pymc.", "pytensor.")) or kind.__module__ == "abc":
        module = _logprob.dispatch(kind).__module__
        return not module.startswith("pymc.") or module.endswith("distributions.custom")
    return True


def _is_positive(distribution: Any) -> bool:
    """Whether it has no density below 0. Its parameters may be random, so it is asked often."""
    if distribution.owner is None or distribution.owner.op.ndim_supp:
        return False
    if default_transform(distribution) is log:
        return True
    below = pt.as_tensor(_NEGATIVES.reshape(-1, *[1] * distribution.ndim))
    try:
        density = Program([pm.logp(distribution, below, warn_rvs=False)])
        return not any((density.run({}, seed)[0] > -np.inf).any() for seed in range(16))
    except (NotImplementedError, TypeError, ValueError):
        return False


def identity(transform: Any) -> tuple[type, Any]:
    """Two interval transforms are alike only if they find their bounds by the same code."""
    return type(transform), getattr(getattr(transform, "args_fn", None), "__code__", None)
