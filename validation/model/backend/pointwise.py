"""The interpreter's last resort: PyTensor's own machine, one point at a time.

It is far slower, but it takes whatever PyMC can evaluate: a branch that must not be computed, a
shape that depends on the point, or an operation that has no Python code.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pytensor
from pytensor.compile.mode import Mode
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import Variable
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import graph_inputs
from pytensor.graph.utils import MethodNotDefined
from pytensor.tensor.random.type import RandomType


class Pointwise:
    def __init__(self, outputs: Sequence[Variable], points: Sequence[Variable]) -> None:
        self._shared = [v for v in graph_inputs(outputs) if isinstance(v, SharedVariable)]
        free = [variable.type() for variable in self._shared]
        self._inputs = [*points, *free]
        self._outputs = clone_replace(list(outputs), dict(zip(self._shared, free, strict=True)))
        self._function = self._link(Mode(linker="vm", optimizer="fast_compile"))

    def one(
        self, data: Mapping[str, Any], rng: np.random.Generator, point: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        shared = [
            rng.spawn(1)[0]
            if isinstance(v.type, RandomType)
            else data.get(v.name, v.get_value(borrow=True))
            for v in self._shared
        ]
        with np.errstate(all="ignore"):
            try:
                return self._function(*point, *shared)
            except (NotImplementedError, MethodNotDefined):  # It exists only as compiled code.
                self._function = self._link(None)
                return self._function(*point, *shared)

    def many(
        self, data: Mapping[str, Any], rng: np.random.Generator, points: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        rows = [self.one(data, rng, point) for point in zip(*points, strict=True)]
        return [np.array(column) for column in zip(*rows, strict=True)]

    def _link(self, mode: Mode | None) -> Any:
        return pytensor.function(
            self._inputs,
            self._outputs,
            mode=mode,
            on_unused_input="ignore",
            allow_input_downcast=True,
        )
