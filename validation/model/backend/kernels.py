"""NumPy code for the PyTensor operations whose own Python code is slow on a batch of points.

The batch is the first axis and the fastest in memory, so that each NumPy loop runs along it.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import scipy.special
from pytensor.compile.ops import ViewOp
from pytensor.graph import Apply
from pytensor.tensor.basic import Join
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import CAReduce, DimShuffle, Elemwise
from pytensor.tensor.linalg import Cholesky, MatrixInverse, SolveTriangular
from pytensor.tensor.math import Dot
from pytensor.tensor.subtensor import AdvancedIncSubtensor, IncSubtensor, unflatten_index_variables
from pytensor.xtensor.basic import TensorFromXTensor
from scipy.linalg import blas, lapack, solve_triangular

from validation.model.backend.indexing import gather

type Kernel = Callable[..., Any]

_SMALL = 8  # Up to this size, a loop over a matrix's entries beats one over the batch.
_LARGE = 24  # Beyond this size, a call to LAPACK for each matrix is worth its overhead.


def kernel(node: Apply) -> Kernel | None:
    """Return a function from the node's inputs to its one output, if there is a fast one."""
    op, dtype = node.op, getattr(node.outputs[0].type, "dtype", None)
    core = op.core_op if isinstance(op, Blockwise) else op
    if isinstance(op, Elemwise) and len(node.outputs) == 1:
        return _elementwise(op.scalar_op, dtype)
    if isinstance(core, ViewOp | TensorFromXTensor):
        return lambda x: x
    if isinstance(op, DimShuffle):
        order = [*op.shuffle, *op.drop]
        index = (*(None if i == "x" else slice(None) for i in op.new_order), *[0] * len(op.drop))
        return lambda x: x.transpose(order)[index]
    if isinstance(op, CAReduce) and isinstance(ufunc := _function(op.scalar_op), np.ufunc):
        empty = getattr(op, "initial", None)  # What a maximum over nothing is, if it is allowed.
        start = {} if empty is None else {"initial": empty}
        return partial(ufunc.reduce, axis=op.axis, dtype=dtype, **start)
    if isinstance(op, Blockwise) and isinstance(core, Dot):
        return _matmul
    if isinstance(op, Blockwise) and isinstance(core, Join):
        return partial(_join, op.batch_ndim(node), core.axis)
    if isinstance(op, Blockwise) and isinstance(core, IncSubtensor | AdvancedIncSubtensor):
        axes = op.batch_ndim(node)
        if all(all(index.type.broadcastable[:axes]) for index in node.inputs[2:]):
            return partial(_assign, core, axes)
    if isinstance(op, Blockwise) and isinstance(core, MatrixInverse):
        return _inverse
    if isinstance(core, Cholesky):
        return _cholesky if core.lower else lambda a: _cholesky(a.mT).mT
    if isinstance(core, SolveTriangular) and not core.unit_diagonal:
        solve = _solve_lower if core.lower else _solve_upper
        return solve if core.b_ndim == 2 else lambda a, b: solve(a, b[..., None])[..., 0]
    return gather(node)


def branch(condition: Any, *values: Any) -> list[Any]:
    """`ifelse`, whose values are those for a true condition and then those for a false one."""
    axes, half = np.ndim(condition), len(values) // 2
    if not axes:
        return list(values[:half] if condition else values[half:])
    pairs = list(zip(values[:half], values[half:], strict=True))
    if any(yes.shape[axes:] != no.shape[axes:] for yes, no in pairs):
        raise ValueError("the branches differ in shape, so they cannot share a batch")
    return [
        np.where(np.expand_dims(condition, tuple(range(axes, yes.ndim))), yes, no)
        for yes, no in pairs
    ]


def _function(scalar_op: Any) -> Any:
    name = (getattr(scalar_op, "nfunc_spec", None) or ("",))[0]
    return getattr(scipy.special if "." in name else np, name.rpartition(".")[2], None)


def _elementwise(scalar_op: Any, dtype: Any) -> Kernel | None:
    match type(scalar_op).__name__:
        case "Softplus":
            return lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
        case "Log1mexp":
            return lambda x: np.where(x < -np.log(2), np.log1p(-np.exp(x)), np.log(-np.expm1(x)))
        case "Cast" | "Identity":
            return lambda x: x.astype(dtype)
        case "Second":
            return lambda x, y: np.broadcast_arrays(x, y)[1]
        case "Clip":
            return np.clip
        case "Switch":
            return _switch
    if not isinstance(ufunc := _function(scalar_op), np.ufunc):
        return None
    call = partial(ufunc, order="F", **({"dtype": dtype} if dtype == "float64" else {}))
    # A sum or a product takes any number of terms.
    return (lambda *xs: reduce(call, xs)) if ufunc.nin == 2 else call


def _switch(condition: Any, yes: Any, no: Any) -> Any:
    """Most switches guard a support, and go the same way at every point."""
    chosen = yes if condition.all() else None if condition.any() else no
    if chosen is None or yes.dtype != no.dtype:
        return np.asarray(np.where(condition, yes, no), order="F")
    return np.broadcast_to(chosen, np.broadcast_shapes(condition.shape, yes.shape, no.shape))


def _join(batch_ndim: int, axis: int, *parts: Any) -> Any:
    batch = np.broadcast_shapes(*(part.shape[:batch_ndim] for part in parts))
    whole = [np.broadcast_to(part, (*batch, *part.shape[batch_ndim:])) for part in parts]
    return np.asfortranarray(np.concatenate(whole, axis=batch_ndim + axis))


def _assign(op: Any, axes: int, x: Any, y: Any, *indices: Any) -> Any:
    """Set or add to part of each array. With the batch moved last, the indices still apply."""
    batch = np.broadcast_shapes(x.shape[:axes], y.shape[:axes])
    front, back = range(axes), range(-axes, 0)
    result = np.moveaxis(np.broadcast_to(x, (*batch, *x.shape[axes:])), front, back).copy()
    where = unflatten_index_variables([index[(0,) * axes] for index in indices], op.idx_list)
    if op.set_instead_of_inc:
        result[where] = np.moveaxis(y, front, back)
    elif getattr(op, "ignore_duplicates", True):
        result[where] += np.moveaxis(y, front, back)
    else:
        np.add.at(result, where, np.moveaxis(y, front, back))
    return np.moveaxis(result, back, front)


def _columns(function: Kernel, a: Any, b: Any) -> Any:
    """Apply one matrix to a whole batch of right-hand sides in a single call."""
    stacked = np.moveaxis(b.T, 1, 0)
    result = function(a.reshape(a.shape[-2:]), stacked.reshape(len(stacked), -1))
    return np.moveaxis(result.reshape(-1, *stacked.shape[1:]), 0, 1).T


def _single(a: Any) -> bool:
    return all(length == 1 for length in a.shape[:-2])


def _one_by_one(a: Any) -> bool:
    """Whether to hand each matrix to LAPACK, rather than loop over their entries together."""
    return a.shape[-1] > (_SMALL if _single(a) else _LARGE)


def _matmul(a: Any, b: Any) -> Any:
    if a.size and b.size:
        if _single(a):
            return _columns(np.matmul, a, b)
        if _single(b):
            return _columns(np.matmul, b.mT, a.mT).mT
        if a.shape[-1] <= _SMALL:
            return np.multiply(a[..., None], b[..., None, :, :], order="F").sum(axis=-2)
    return a @ b


def _inverse(a: Any) -> Any:
    """NaN where a matrix is singular."""
    regular = (np.linalg.slogdet(a).sign ** 2 == 1)[..., None, None]
    return np.where(regular, np.linalg.inv(np.where(regular, a, np.eye(a.shape[-1]))), np.nan)


def _cholesky(a: Any) -> Any:
    """The lower factor, with NaN where a matrix is not positive definite."""
    if _one_by_one(a):
        root = np.full(a.shape, np.nan)
        for index in np.ndindex(a.shape[:-2]):
            factor, failed = lapack.dpotrf(a[index], lower=True)
            if not failed:
                root[index] = factor
        return root
    root = np.zeros(a.shape, order="F")
    for j in range(a.shape[-1]):
        column = a[..., j:, j] - (root[..., j:, :j] * root[..., j : j + 1, :j]).sum(axis=-1)
        root[..., j:, j] = column / np.sqrt(column[..., :1])
    return root


def _solve_lower(a: Any, b: Any) -> Any:
    if _single(a) and a.shape[-1] > _SMALL and np.diagonal(a, 0, -2, -1).all():
        return _columns(partial(solve_triangular, lower=True, check_finite=False), a, b)
    x = np.empty((*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *b.shape[-2:]), order="F")
    if _one_by_one(a) and x.size:
        a, b = np.broadcast_to(a, (*x.shape[:-2], *a.shape[-2:])), np.broadcast_to(b, x.shape)
        for index in np.ndindex(x.shape[:-2]):
            x[index] = blas.dtrsm(1.0, a[index], b[index], lower=True)
        return x
    for i in range(a.shape[-1]):
        known = (a[..., i, :i, None] * x[..., :i, :]).sum(axis=-2) if i else 0
        x[..., i, :] = (b[..., i, :] - known) / a[..., i, i, None]
    return x


def _solve_upper(a: Any, b: Any) -> Any:
    return _solve_lower(a[..., ::-1, ::-1], b[..., ::-1, :])[..., ::-1, :]
