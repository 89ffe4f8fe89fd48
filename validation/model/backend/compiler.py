"""Compile a model's log density and gradient once, for all data sets and all sizes.

nutpie's own compiler fixes the number of parameters. Here the shapes travel with the data, in a
table of addresses and lengths that a small generated function turns back into arrays.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256
from itertools import count
from typing import Any

# This must come before any import that reaches PyTensor's cache.
import validation.model.backend.code_cache  # noqa: F401

# isort: split
import numba
import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad
from pytensor.graph import Constant, FunctionGraph, Variable, rewrite_graph
from pytensor.graph.replace import clone_replace, graph_replace
from pytensor.graph.traversal import ancestors, toposort
from pytensor.link.numba.cache import compile_numba_function_src
from pytensor.link.numba.dispatch.basic import numba_funcify_ensure_cache, numba_njit
from pytensor.tensor.linalg import SolveTriangular

from validation.model.backend.interpreter import Program, on_tensors
from validation.model.backend.sampler import CompiledPyMCModel, address_as_void_pointer
from validation.model.backend.substitution import Substitution
from validation.model.backend.summation import SOURCE, summation_table
from validation.model.density import Summation

_SOURCE = """
def evaluate(size, x, gradient, result, table):
    {arrays}
    value, {gradients} = density({arguments})
    {stores}
    result[0] = value[()]
    if value[()] == -np.inf:
        return {wall}
    for i in range(size):
        if not np.isfinite(gradient[i]):
            return 3
    return 0 if np.isfinite(value[()]) else 4
"""
_GUARD = """
def logp(size, x, gradient, result, table):
    try:
        return evaluate(size, x, gradient, result, table)
    except Exception:
        return 1
"""
_SIGNATURE = "int64(uint64, int64, CPointer(float64), CPointer(float64), CPointer(int64))"
_TOOLS = {"np": np, "carray": numba.carray, "pointer": address_as_void_pointer}
WALL = 77  # The code that tells nutpie of a point with zero density.


class CompiledDensity:
    """Machine code for a log density and its gradient with respect to ``points``."""

    def __init__(self, logp: Variable, points: Sequence[Variable]) -> None:
        (logp,), points = on_tensors([logp], points)
        whole = {p: p.type.clone(dtype="float64")() for p in points if "float" not in p.dtype}
        if whole:  # They travel as floats, in the one flat point.
            cast = {p: disconnected_grad(value).astype(p.dtype) for p, value in whole.items()}
            logp, points = graph_replace(logp, cast), [whole.get(p, p) for p in points]
        logp = _invert_fixed_matrices(logp, points)
        gradients = pt.grad(logp, points, disconnected_inputs="ignore")
        outputs = clone_replace([logp, *(gradient.ravel() for gradient in gradients)])
        outputs = rewrite_graph(outputs, ["ShapeOpt", "canonicalize", "stabilize"])
        # Whatever depends on the data alone is computed once for each data set, in NumPy.
        fixed = _frontier(outputs, points)
        self._fixed = Program(fixed)
        self._dtypes = [variable.dtype for variable in fixed]
        inputs = [variable.type() for variable in fixed]
        outputs = clone_replace(outputs, dict(zip(fixed, inputs, strict=True)))
        self._function = _compile(
            outputs, points, inputs, SOURCE.format(wall=WALL) if whole else _GUARD
        )

    def for_nutpie(
        self,
        data: Mapping[str, Any],
        shapes: Sequence[tuple[int, ...]],
        start: Callable[[int], np.ndarray],
        summed: Summation | None = None,
    ) -> CompiledPyMCModel:
        """Return a model on these data whose one variable, ``x``, is the flat point."""
        values = zip(self._fixed.run(data), self._dtypes, strict=True)
        arrays = [np.array(value, dtype=dtype, order="C") for value, dtype in values]
        table, size = [], 0
        for shape in summed.shapes if summed else shapes:
            table += [size, *shape]
            size += int(np.prod(shape))
        for array in arrays:
            table += [array.ctypes.data, *array.shape]
        if summed:
            table, held = summation_table(summed, table)
            arrays, size = arrays + held, len(summed.continuous)
        return CompiledPyMCModel(
            dims={},
            compiled_logp_func=self._function,
            compiled_expand_func=_copy_point(),
            initial_point_func=start,
            shared_data={str(i): array for i, array in enumerate(arrays)},  # Keeps them alive.
            shared_var_keys={},
            user_data=np.array(table, dtype=np.int64),
            n_expanded=size,
            shape_info=(["x"], [slice(size)], [(size,)]),
            logp_func=None,
            expand_func=None,
            _n_dim=size,
            _shapes={"x": (size,)},
            _coords={},
        )


def _invert_fixed_matrices(logp: Variable, points: Sequence[Variable]) -> Variable:
    """Replace solves against a fixed matrix by products, which keeps LAPACK out of the code."""
    while True:
        for node in toposort([logp]):
            op = getattr(node.op, "core_op", node.op)
            if isinstance(op, SolveTriangular) and not op.unit_diagonal:
                a, b = node.inputs
                if _varies(b, points) and not _varies(a, points):
                    break
        else:
            return logp
        inverse = pt.linalg.solve_triangular(a, pt.eye(a.shape[-1]), lower=op.lower, b_ndim=2)
        product = inverse @ b if op.b_ndim == 2 else (inverse * b[..., None, :]).sum(axis=-1)
        product = pt.specify_shape(product, node.outputs[0].type.shape)
        logp = graph_replace(logp, {node.outputs[0]: product})


def _varies(variable: Variable, points: Sequence[Variable]) -> bool:
    return not set(points).isdisjoint(ancestors([variable]))


def _frontier(outputs: Sequence[Variable], points: Sequence[Variable]) -> list[Variable]:
    """The last arrays in the graph that do not depend on the points."""
    varying, used = set(points), []
    for node in toposort(outputs):
        arrays = all(isinstance(v.type, pt.TensorType) for v in node.outputs)
        if not arrays or not varying.isdisjoint(node.inputs):
            varying.update(node.outputs)
            used += node.inputs
    fixed = (v for v in [*used, *outputs] if v not in varying and not isinstance(v, Constant))
    return list(dict.fromkeys(fixed))


def _compile(
    outputs: list[Variable], points: Sequence[Variable], fixed: list[Variable], outer: str
) -> Any:
    function = pytensor.function([*points, *fixed], outputs, mode="NUMBA", on_unused_input="ignore")
    graph: FunctionGraph = function.maker.fgraph
    for node in graph.toposort():
        if isinstance(op := node.op, SolveTriangular) and not op.unit_diagonal and op.b_ndim == 2:
            plain = Substitution(op.lower)(*node.inputs)
            graph.replace(node.outputs[0], node.outputs[0].type.filter_variable(plain))
    density, key = numba_funcify_ensure_cache(graph)
    cells, arguments, stores = count(), [], []
    for i, variable in enumerate([*points, *fixed]):
        address = cell = f"table[{next(cells)}]"
        if i < len(points):
            address = f"x + 8 * {cell}"
            stores.append(f"for i in range(g{i}.size): gradient[{cell} + i] = g{i}[i]")
        shape = "".join(_lengths(cells, variable.ndim))
        arguments.append(
            f"carray(pointer({address}), ({shape}), np.{np.dtype(variable.dtype).type.__name__})"
        )
    source = _SOURCE.format(
        gradients=", ".join(f"g{i}" for i in range(len(points))),
        arrays="\n    ".join(f"a{i} = {array}" for i, array in enumerate(arguments)),
        arguments=", ".join(f"a{i}" for i in range(len(arguments))),
        stores="\n    ".join(stores),
        wall=WALL,
    )
    names = _TOOLS | {"density": density}
    evaluate = numba_njit(compile_numba_function_src(source, "evaluate", names), fastmath=False)
    return _cfunc(outer, "logp", _SIGNATURE, key and key + source, evaluate=evaluate, **_TOOLS)


def _lengths(cells: Iterator[int], ndim: int) -> list[str]:
    return [f"table[{next(cells)}], " for _ in range(ndim)]


@cache
def _copy_point() -> Any:
    source = "def copy(n, _, x, out, table):\n    for i in range(n): out[i] = x[i]\n    return 0"
    signature = "int64(uint64, uint64, CPointer(float64), CPointer(float64), voidptr)"
    return _cfunc(source, "copy", signature, key="")


def _cfunc(source: str, name: str, signature: str, key: str | None, **names: Any) -> Any:
    """Compile generated source. It is kept in PyTensor's cache, unless the graph has no key."""
    names["__name__"] = __name__
    if key is not None:
        identity = f"{__name__}{key}{source}{pytensor.config.numba__fastmath}"
        key = sha256(identity.encode()).hexdigest()
    function = compile_numba_function_src(source, name, names, cache_key=key)
    return numba.cfunc(signature, cache=key is not None and pytensor.config.numba__cache)(function)
