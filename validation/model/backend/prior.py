"""A model's prior on its own: draws from it, its density, and where the model means nothing."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import CheckParameterValue, replace_rvs_by_values
from pytensor.graph import Apply, Variable
from pytensor.graph.replace import clone_replace, graph_replace
from pytensor.graph.traversal import ancestors, toposort
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor.linalg import Cholesky
from pytensor.tensor.random.op import RandomVariable

from validation.model.backend.graphs import Graphs, double_precision
from validation.model.backend.interpreter import Program, inline, on_tensors
from validation.model.backend.normalisation import (
    default_transform,
    has_own_transform,
    identity,
    transform_steps,
)

type Points = dict[str, np.ndarray]

_ROUNDING = 1e-8  # A condition that fails by less than this, relatively, may hold in truth.
_CONJUNCTIONS = {"All", "AND", "MakeVector", "DimShuffle", "Cast", "ScalarFromTensor"}


class Prior:
    """Its programs take every parameter, in the order of ``graphs.parameters``."""

    def __init__(self, graphs: Graphs) -> None:
        self._graphs, self._model = graphs, graphs.model
        self._rvs = {name: self._model[name] for name in graphs.parameters}
        self._natural = {rv: rv.type(name) for name, rv in self._rvs.items()}
        self._steps = {name: transform_steps(self._model, rv) for name, rv in self._rvs.items()}
        self._densities: dict[tuple[str, ...], Program] = {}

    @cached_property
    def circular(self) -> list[str]:
        """The parameters whose coordinates are angles."""
        return [
            name for name, steps in self._steps.items() if steps and steps[-1].name == "circular"
        ]

    @cached_property
    def between_bounds(self) -> list[str]:
        """The parameters whose coordinates are the logits of their place between two bounds."""

        def is_logit(step: Any, rv: Variable) -> bool:
            if step.name == "interval" and hasattr(step, "args_fn"):
                return all(bound is not None for bound in step.args_fn(*rv.owner.inputs))
            return step.name == "logodds"

        return [n for n, s in self._steps.items() if len(s) == 1 and is_logit(s[0], self._rvs[n])]

    @cached_property
    def cut(self) -> list[str]:
        """The parameters whose transform may leave out part of their prior."""
        return [name for name, rv in self._rvs.items() if has_own_transform(self._model, rv)]

    def is_only_ordered(self, name: str) -> bool:
        """Whether all that the parameter's transform leaves out is the other orders."""
        *first, last = self._steps[name]
        usual = identity(default_transform(self._rvs[name]))
        plain = [identity(step) for step in first] in ([], [usual])
        return last.name == "ordered" and not last.positive and plain

    def kind(self, name: str) -> str:
        """The name of the parameter's distribution."""
        op = self._rvs[name].owner.op
        return type(getattr(op, "core_op", op)).__name__

    def with_ancestors(self, names: Sequence[str]) -> list[str]:
        behind = set(ancestors([self._rvs[name] for name in names]))
        return [name for name, rv in self._rvs.items() if rv in behind]

    def logp(self, names: Sequence[str]) -> Program:
        """These parameters' log prior with its Jacobian, at an unconstrained point."""
        if (key := tuple(names)) not in self._densities:
            with double_precision:
                total = self._model.logp([self._rvs[name] for name in names])
            self._densities[key] = Program(_unchecked([total]), self._graphs.unconstrained)
        return self._densities[key]

    def draw(self, stand_ins: Points, rng: np.random.Generator) -> Points:
        """One draw for each stand-in, whose values serve where the prior has no draws."""
        points = dict(stand_ins)
        for name, program in self._samplers.items():
            try:
                sampler = program.bind({}, int(rng.integers(2**63)))
                values = _where_possible(sampler, list(points.values()), points[name])
                points[name] = values.reshape(points[name].shape)
            except Exception:  # A flat prior has no draws, and an author's sampler may raise.
                continue
        return points

    @cached_property
    def _samplers(self) -> dict[str, Program]:
        programs = {}
        for name, rv in self._rvs.items():
            others = {v: given for v, given in self._natural.items() if v is not rv}
            with double_precision:
                (draw,), points = on_tensors([clone_replace(rv, others)], [*self._natural.values()])
            if not any(hasattr(node.op, "inner_inputs") for node in toposort([draw])):
                programs[name] = Program([_afresh_at_each(draw, points[0])], points)
        return programs  # A scan would wait for a compiler.

    @cached_property
    def undefined(self) -> tuple[list[str], Program]:
        """Some variables, and at a natural point, whether each has no distribution there.

        That is when a parameter is out of range, as with a negative scale or cutpoints out of
        order. Data that are merely impossible do not count, and nor does a number that overflowed.
        """
        model, values = self._model, self._model.rvs_to_values | self._natural
        with double_precision:
            terms = transformed_conditional_logp(
                model.basic_RVs, rvs_to_values=values, rvs_to_transforms={}
            )
            flags = {}
            for rv, term in zip(model.basic_RVs, terms, strict=True):
                arguments = [v for v in rv.owner.inputs if getattr(v, "dtype", "") == "float64"]
                given = replace_rvs_by_values(arguments, rvs_to_values=values)
                if faults := list(_faults(*inline([term, *given]))):
                    flags[rv.name] = pt.any(pt.stack(faults))
        return list(flags), Program(list(flags.values()), [*self._natural.values()])


def _unchecked(outputs: Sequence[Variable], instead: float = -np.inf) -> list[Variable]:
    """Copy a graph, so that a bad parameter gives a value in place of an exception."""
    outputs = inline(outputs)
    while checks := [n for n in toposort(outputs) if isinstance(n.op, CheckParameterValue)]:
        value, *conditions = checks[0].inputs
        guarded = pt.switch(pt.all([pt.as_tensor(c) for c in conditions]), value, instead)
        outputs = graph_replace(outputs, {checks[0].outputs[0]: guarded.astype(value.dtype)})
    return list(outputs)


def _faults(term: Variable, *arguments: Variable) -> Iterator[Variable]:
    """Conditions, any of which shows that the distribution behind a term does not exist."""
    nodes = list(toposort([term]))
    conditions = [c for n in nodes if isinstance(n.op, CheckAndRaise) for c in n.inputs[1:]]
    faults = [fault for condition in conditions for fault in _clearly_false(condition)]
    faults += [_indefinite(n.inputs[0]) for n in nodes if _name(n) == Cholesky.__name__]
    for argument in arguments:  # A function outside its domain matters only if its NaN gets out.
        outside = [f for node in toposort([argument]) for f in _outside_domain(node)]
        faults += [pt.isnan(argument).any() & fault.any() for fault in outside]
    return iter(_unchecked([fault.any() for fault in faults], np.nan) if faults else [])


def _name(node: Apply) -> str:
    if type(node.op).__name__ == "All":
        return "All"
    op = getattr(node.op, "core_op", node.op)
    return type(getattr(op, "scalar_op", op)).__name__


def _clearly_false(condition: Variable) -> Iterator[Variable]:
    if (node := condition.owner) is None:
        return
    if (name := _name(node)) in _CONJUNCTIONS:
        for part in node.inputs:
            yield from _clearly_false(part)
    elif name in ("GT", "GE", "LT", "LE"):
        high, low = node.inputs if name[0] == "G" else node.inputs[::-1]
        yield low - high > _ROUNDING * (1 + pt.abs(low))


def _indefinite(matrix: Variable) -> Variable:
    size = pt.abs(matrix).max(axis=(-2, -1), keepdims=True)
    root = pt.linalg.cholesky(matrix / size + _ROUNDING * pt.eye(matrix.shape[-1]))
    return pt.isnan(root).any() & ~pt.isnan(matrix / size).any()


def _outside_domain(node: Apply) -> Iterator[Variable]:
    match _name(node):
        case "Log" | "Log2" | "Log10" | "Sqrt":
            yield node.inputs[0] < -_ROUNDING
        case "Log1p":
            yield node.inputs[0] < -1 - _ROUNDING
        case "ArcCos" | "ArcSin" | "ArcTanh" | "Erfinv":
            yield pt.abs(node.inputs[0]) > 1 + _ROUNDING
        case "Pow":
            yield (node.inputs[0] < -_ROUNDING) & pt.neq(node.inputs[1] % 1, 0)


def _afresh_at_each(draw: Variable, point: Variable) -> Variable:
    """Make every random number depend on the point, or a batch would share it."""
    zero = pt.sum(pt.neq(point, point) & pt.eq(point, point))
    copies: dict[Variable, Variable] = {}
    for node in toposort([draw]):
        inputs = [copies.get(v, v) for v in node.inputs]
        if isinstance(node.op, RandomVariable) and len(inputs) > 2:
            inputs[2] = inputs[2] + zero.astype(inputs[2].dtype)
        copies.update(zip(node.outputs, node.clone_with_new_inputs(inputs).outputs, strict=True))
    return copies.get(draw, draw)


def _where_possible(
    sampler: Callable[..., Any], points: list[np.ndarray], stand_ins: np.ndarray
) -> np.ndarray:
    """NumPy refuses a whole batch for one bad parameter, so halve it until that is found."""
    try:
        return sampler(*points)[0]
    except (ValueError, np.linalg.LinAlgError):
        if len(stand_ins) <= 16:
            return stand_ins
        cuts = slice(len(stand_ins) // 2), slice(len(stand_ins) // 2, None)
        halves = [_where_possible(sampler, [p[c] for p in points], stand_ins[c]) for c in cuts]
        return np.concatenate(halves)
