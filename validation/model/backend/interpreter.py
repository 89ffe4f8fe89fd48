"""Evaluate a PyTensor graph at many points at once, on NumPy, with no compilation."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.rewriting import inline_ofg_node
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.conditional.op import IfElse
from pytensor.graph import Apply, Constant, Variable, node_rewriter, rewrite_graph, vectorize_graph
from pytensor.graph.replace import clone_replace
from pytensor.graph.rewriting.basic import dfs_rewriter
from pytensor.graph.traversal import toposort
from pytensor.graph.utils import MethodNotDefined
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.math import Dot
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.random.type import RandomType
from pytensor.tensor.shape import Shape_i
from pytensor.xtensor.type import XTensorType, as_xtensor

from validation.model.backend.kernels import branch, kernel
from validation.model.backend.pointwise import Pointwise

_CHUNK = 2**16  # Elements in the widest intermediate array: small enough to stay in cache.
_BLAS_GAIN = 8  # One fixed matrix meets a whole batch so much faster than NumPy's loops run.
_PYTHON_CALL = 2000  # Operations on a batch that take as long as one call from Python.

type Values = dict[Variable, Any]
type Step = tuple[Callable[..., Sequence[Any]], Apply, list[Variable]]


class Program:
    """Outputs as a function of data and of ``points``, which gain a leading batch axis.

    A graph that turns out not to run on batches is left to PyTensor, point by point.
    """

    def __init__(self, outputs: Sequence[Variable], points: Sequence[Variable] = ()) -> None:
        self._graph = outputs, points = on_tensors(outputs, points)
        try:
            self._vectorise(outputs, points)
            self._batched = True
        except (NotImplementedError, TypeError, ValueError):
            self._batched = False

    def _vectorise(self, outputs: Sequence[Variable], points: Sequence[Variable]) -> None:
        self._ranks = [output.ndim for output in outputs]
        self._points = [p.type.clone(shape=(None, *p.type.shape))() for p in points]
        self._shapes = [pt.lvector() for _ in points]
        if points:
            shape_of = dict(zip(points, self._shapes, strict=True))
            lengths = {
                node.outputs[0]: shape_of[node.inputs[0]][node.op.i]
                for node in toposort(outputs)
                if isinstance(node.op, Shape_i) and node.inputs[0] in shape_of
            }
            batches = dict(zip(points, self._points, strict=True))
            outputs = vectorize_graph(clone_replace(outputs, lengths), batches)
        self._outputs = outputs
        nodes = list(toposort(outputs))
        varying = set(self._points)
        for node in nodes:
            if not varying.isdisjoint(node.inputs):
                varying.update(node.outputs)
        last_use = {v: node for node in nodes for v in node.inputs if v not in outputs}
        self._once: list[Step] = []
        self._each: list[Step] = []
        for node in nodes:
            spent = [v for v in set(node.inputs) & varying if last_use.get(v) is node]
            steps = self._each if node.outputs[0] in varying else self._once
            steps.append((_step(node), node, spent))
        self._leaves = {v for v in (*outputs, *last_use) if v.owner is None}

    def run(self, data: Mapping[str, Any], seed: int = 0) -> list[np.ndarray]:
        """Evaluate a program that has no points."""

        def at_once() -> list[np.ndarray]:
            known = self._prepare(data, (), seed)
            return [known[output] for output in self._outputs]

        return self._either(
            at_once, lambda: self._pointwise.one(data, np.random.default_rng(seed), ())
        )

    def cost(self, data: Mapping[str, Any], *point: np.ndarray) -> int:
        """About how many floating-point operations one more point takes. Unlike a time, it is the
        same on any machine, so a limit on it leaves results reproducible."""

        def batched() -> int:
            values = self._prepare(data, [p.shape for p in point], seed=0)
            values |= {v: p[None] for v, p in zip(self._points, point, strict=True)}
            _run([(function, node, []) for function, node, _ in self._each], values)
            return sum(_operations(node, values) for _, node, _ in self._each)

        def pointwise() -> int:
            self._pointwise.one(data, np.random.default_rng(0), point)
            return _PYTHON_CALL * len(list(toposort(self._graph[0])))

        return self._either(batched, pointwise)

    def bind(self, data: Mapping[str, Any], seed: int = 0) -> Callable[..., list[np.ndarray]]:
        """Return a function of the points, which works through them in bounded memory.

        ``data`` replaces shared variables by name. What depends on it alone is evaluated once.
        ``seed`` drives any random draws.
        """
        known: Values = {}
        chunk = 0

        def evaluate(*points: np.ndarray) -> list[np.ndarray]:
            nonlocal chunk
            if not chunk:
                known.update(self._prepare(data, [p.shape[1:] for p in points], seed))
                largest = max((getattr(v, "size", 1) for v in known.values()), default=1)
                chunk = max(1, min(512, _CHUNK // (largest + 1)))  # Until the width is known.
            parts, start = [], 0
            while start < len(points[0]):
                batch = [np.asfortranarray(p[start : start + chunk]) for p in points]
                size = len(batch[0])
                values = known | dict(zip(self._points, batch, strict=True))
                width = _run(self._each, values) // size + 1
                chunk = max(_CHUNK // width, min(32, 16 * _CHUNK // width), 1)
                parts.append([self._output(values, i, size) for i in range(len(self._ranks))])
                start += size
            return [np.concatenate(column) for column in zip(*parts, strict=True)]

        rng = np.random.default_rng(seed)
        return lambda *points: self._either(
            lambda: evaluate(*points), lambda: self._pointwise.many(data, rng, points)
        )

    @cached_property
    def _pointwise(self) -> Pointwise:
        return Pointwise(*self._graph)

    def _either[T](self, batched: Callable[[], T], pointwise: Callable[[], T]) -> T:
        """An error that PyTensor raises too is the model's, and is passed on as we met it."""
        if not self._batched:
            return pointwise()
        try:
            return batched()
        except Exception as error:
            if not _may_be_ours(error, [node for _, node, _ in self._once + self._each]):
                raise
            try:
                return pointwise()
            except Exception:
                raise error from None

    def _prepare(self, data: Mapping[str, Any], shapes: Sequence[Any], seed: int) -> Values:
        known = {v: np.array(s, dtype=np.int64) for v, s in zip(self._shapes, shapes, strict=True)}
        rng = np.random.default_rng(seed)
        for leaf in self._leaves:
            if isinstance(leaf.type, RandomType):
                known[leaf] = rng  # type: ignore[assignment]
            elif isinstance(leaf, SharedVariable):
                known[leaf] = np.asarray(data.get(leaf.name, leaf.get_value(borrow=True)))
            elif isinstance(leaf, Constant):
                known[leaf] = leaf.data
        _run(self._once, known)
        return known

    def _output(self, values: Values, index: int, size: int) -> np.ndarray:
        value = values[self._outputs[index]]
        if value.ndim == self._ranks[index]:  # It does not depend on the points.
            return np.broadcast_to(value, (size, *value.shape))
        return value


def on_tensors(
    outputs: Sequence[Variable], points: Sequence[Variable]
) -> tuple[list[Variable], list[Variable]]:
    """Inline a graph, with plain tensors in place of the points that have named dimensions."""
    named = [point for point in points if isinstance(point.type, XTensorType)]
    plain = {p: pt.tensor(p.name, dtype=p.type.dtype, shape=p.type.shape) for p in named}
    if named:
        labelled = {p: as_xtensor(plain[p], dims=p.type.dims) for p in named}
        outputs = clone_replace(list(outputs), labelled)
    return inline(outputs), [plain.get(point, point) for point in points]


def inline(outputs: Sequence[Variable]) -> list[Variable]:
    """Copy a graph, with composite operations spelt out and shapes traced to the inputs."""
    tensors = [pt.as_tensor(output, allow_xtensor_conversion=True) for output in outputs]
    expand = dfs_rewriter(node_rewriter([OpFromGraph])(lambda _, node: inline_ofg_node(node)))
    copy = rewrite_graph(clone_replace(tensors), ["lower_xtensor"], custom_rewrite=expand)
    shapes = ["ShapeOpt", "local_shape_to_shape_i", "local_track_shape_i", "merge"]
    return list(rewrite_graph(copy, shapes))


def _may_be_ours(error: Exception, nodes: list[Apply]) -> bool:
    """Whether PyTensor might succeed where the interpreter met an error. Asking it is slow."""
    if isinstance(error, NotImplementedError | MethodNotDefined):
        return not any(isinstance(node.op, RandomVariable) for node in nodes)  # A flat prior's.
    return any(isinstance(node.op, IfElse | Blockwise) and not kernel(node) for node in nodes)


def _run(steps: list[Step], values: Values) -> int:
    """Add each step's results to ``values``, and return the size of the largest."""
    widest = 0
    with np.errstate(all="ignore"):
        for function, node, spent in steps:
            results = function(*[values[i] for i in node.inputs])
            values.update(zip(node.outputs, results, strict=True))
            widest = max(widest, getattr(results[0], "size", 0))
            for variable in spent:
                del values[variable]
    return widest


def _operations(node: Apply, values: Values) -> int:
    result = values[node.outputs[0]]
    size = int(getattr(result, "size", 1))
    if not isinstance(node.op, Blockwise | Dot):
        return size
    if np.ndim(result) >= 3:  # Matrix algebra, point by point.
        size *= max(1, min(np.shape(result)[-2:]))
    return max(size, *(np.size(values[v]) // _BLAS_GAIN for v in node.inputs))


def _step(node: Apply) -> Callable[..., Sequence[Any]]:
    if fast := kernel(node):
        dtype = node.outputs[0].type.dtype
        return lambda *inputs: (np.asarray(fast(*inputs), dtype=dtype),)
    if isinstance(getattr(node.op, "core_op", node.op), IfElse):
        return branch
    if isinstance(op := node.op, RandomVariable):  # Advance the generator, rather than a copy.
        return lambda rng, size, *values: (
            rng,
            np.asarray(op.rng_fn(rng, *values, None if size is None else tuple(size))),
        )
    if hasattr(node.op, "inner_inputs"):  # A scan, which is left to PyTensor.
        inputs = [v if isinstance(v, Constant) else v.type() for v in node.inputs]
        free = [i for i, v in enumerate(inputs) if not isinstance(v, Constant)]
        outputs = node.op.make_node(*inputs).outputs
        function = pytensor.function([inputs[i] for i in free], outputs, on_unused_input="ignore")
        return lambda *values: function(*(values[i] for i in free))
    node.op.prepare_node(node, None, None, "py")

    def perform(*inputs: Any) -> list[Any]:
        cells = [[None] for _ in node.outputs]
        node.op.perform(node, inputs, cells)
        return [cell[0] for cell in cells]

    return _nan_where_singular(node, perform) if isinstance(node.op, Blockwise) else perform


def _nan_where_singular(node: Apply, perform: Callable[..., list[Any]]) -> Callable[..., list[Any]]:
    """LAPACK refuses a whole batch for one bad matrix, where only that point is undefined."""

    def guarded(*inputs: Any) -> list[Any]:
        try:
            return perform(*inputs)
        except (np.linalg.LinAlgError, ValueError):
            size = max(len(each) for each in inputs)
            if size > 1:
                cuts = slice(size // 2), slice(size // 2, None)
                halves = [guarded(*(v[cut] if len(v) > 1 else v for v in inputs)) for cut in cuts]
                return [np.concatenate(pair) for pair in zip(*halves, strict=True)]
            harmless = [_identity_if_square(each) for each in inputs]
            return [np.full(np.shape(result), np.nan) for result in perform(*harmless)]

    return guarded


def _identity_if_square(array: Any) -> Any:
    if array.ndim < 3 or array.shape[-1] != array.shape[-2]:
        return np.nan_to_num(array)
    return np.broadcast_to(np.eye(array.shape[-1]), array.shape).copy()
