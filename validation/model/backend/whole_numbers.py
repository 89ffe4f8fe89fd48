"""What is read from a discrete prior's kind: its least and greatest value, and quick draws."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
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
    "dirichlet_multinomial": lambda n, a: (0, n[..., None]),
    "poisson": lambda rate: (0, np.inf),
    "negative_binomial": lambda n, p: (0, np.inf),
    "geometric": lambda p: (1, np.inf),
}
WITH_TOTAL = ("multinomial", "dirichlet_multinomial")  # Their elements have a fixed sum.
# Each term is the log of one chance, which may be 1 - p. A binomial's is small without that.
WITH_CHANCES = ("bernoulli", "categorical")


def kind_of(rv: Variable) -> str:
    return getattr(rv.owner.op, "name", None) or ""


def ends(rv: Variable, parameters: Sequence[Variable]) -> list[Variable]:
    """An end that moves with another of the ``parameters`` is left open."""
    op, unknown = rv.owner.op, (-np.inf, np.inf)
    if (name := kind_of(rv)) == "categorical":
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


def drawn_quickly(rv: Variable) -> Variable:
    """PyTensor draws labels one at a time, in Python."""
    if kind_of(rv) != "categorical":
        return rv
    (shares,) = rv.owner.op.dist_params(rv.owner)
    levels = pm.Uniform.dist(size=tuple(rv.shape))
    return (levels[..., None] > shares.cumsum(axis=-1)[..., :-1]).sum(axis=-1)
