"""The least and the greatest value that a discrete parameter's prior can give it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Variable
from pytensor.graph.traversal import ancestors

# From each distribution's arguments. Any other kind is summed outward for as long as it has mass.
_ENDS: dict[str, Callable[..., tuple[Any, Any]]] = {
    "bernoulli": lambda p: (0, 1),
    "discrete_uniform": lambda lower, upper: (lower, upper),
    "binomial": lambda n, p: (0, n),
    "beta_binomial": lambda n, alpha, beta: (0, n),
    "hypergeometric": lambda good, bad, n: (0, n),
    "multinomial": lambda n, p: (0, n[..., None]),
    "poisson": lambda rate: (0, np.inf),
    "negative_binomial": lambda n, p: (0, np.inf),
    "geometric": lambda p: (1, np.inf),
}


def ends(rv: Variable, parameters: Sequence[Variable]) -> list[Variable]:
    """An end that moves with another of the ``parameters`` is left open."""
    op, unknown = rv.owner.op, (-np.inf, np.inf)
    if (name := getattr(op, "name", None)) == "categorical":
        found = [0, op.dist_params(rv.owner)[0].shape[-1] - 1]
    elif name in _ENDS:
        given = map(pt.as_tensor, _ENDS[name](*op.dist_params(rv.owner)))
        found = [
            end if set(parameters).isdisjoint(ancestors([end])) else open_end
            for end, open_end in zip(given, unknown, strict=True)
        ]
    else:
        found = list(unknown)
    return [pt.as_tensor(end).astype("float64") for end in found]
