"""Model functions made from an author's. Each is made once, so that its graphs are built once."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import pymc as pm

type Declaration = Callable[..., Any]


@cache
def with_a_parameter(function: Declaration) -> Declaration:
    """A point null has none. One that nothing depends on leaves its evidence as it is."""

    @wraps(function)
    def declare(**inputs: Any) -> None:
        function(**inputs)
        if not pm.modelcontext(None).free_RVs:
            pm.Normal("an unused parameter")

    return declare


@cache
def with_last_row_free(function: Declaration, name: str) -> Declaration:
    """The last row of the one observed variable becomes the parameter ``name``."""

    @wraps(function)
    def declare(**inputs: Any) -> None:
        function(**inputs)
        model = pm.modelcontext(None)
        (variable,) = model.observed_RVs
        seen = model.rvs_to_values[variable]
        row = pm.Flat(name, shape=tuple(seen.shape)[1:])
        change = pm.logp(variable, seen[-1].set(row)).sum() - pm.logp(variable, seen).sum()
        pm.Potential(f"{name} in place of the last", change)

    return declare
