"""A triangular solve as plain loops. On a sampler's small matrices, calling LAPACK costs more."""

from typing import Any

import numpy as np
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key


class Substitution(Op):
    """It enters a graph after the gradient is taken, and exists only as compiled code."""

    __props__ = ("lower",)

    def __init__(self, lower: bool) -> None:
        self.lower = lower

    def make_node(self, a: Any, b: Any) -> Apply:
        return Apply(self, [a, b], [b.type.clone(dtype="float64")()])

    def perform(self, *_: Any) -> None:
        raise NotImplementedError


@register_funcify_default_op_cache_key(Substitution)
def _compile(op: Substitution, *_: Any, **__: Any) -> Any:
    lower = op.lower

    @numba_njit(error_model="numpy")
    def solve(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        size, x = len(a), np.empty(b.shape)
        for step in range(size):
            i = step if lower else size - 1 - step
            for column in range(b.shape[1]):
                rest = b[i, column]
                for j in range(i) if lower else range(i + 1, size):
                    rest -= a[i, j] * x[j, column]
                x[i, column] = rest / a[i, i]
        return x

    return solve
