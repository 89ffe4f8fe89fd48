"""The kinds of data that the built-in families take."""

from collections.abc import Callable
from functools import cache

import numpy as np
from hypothesis import strategies as st

from validation.results import Inputs
from validation.strategies.blocks import (
    Strategy,
    counts,
    datasets,
    design_kinds,
    positives,
    reals,
    shape_design,
    sizes,
    vectors,
)

type Fixed = Callable[..., dict[str, Strategy]]  # From the sizes to the fixed values' strategies.


def _conflict(strategy: Strategy, name: str) -> Strategy:
    """Move some data sets well away from where the prior expects them."""
    shifts = st.sampled_from([0, 0, 0, 0, 5, -10])
    return st.builds(lambda e, shift: e | {name: (e[name] + shift).round(5)}, strategy, shifts)


def scalars(**fixed: Strategy) -> Strategy:
    return _conflict(datasets({"y": reals()}, **fixed), "y")


def rows(fixed: Fixed) -> Strategy:
    of_size = cache(lambda d: datasets({"Y": vectors(d)}, **fixed(d)))
    return _conflict(sizes(3).flatmap(of_size), "Y")


def regressions(fixed: Fixed, response: str = "y") -> Strategy:
    """A response named ``Y`` has d columns, and ``fixed`` then takes both k and d."""

    @cache
    def of_size(size: tuple[int, ...]) -> Strategy:
        row = {
            response: vectors(size[1]) if size[1:] else reals(),
            "X": vectors(size[0], reals(3.0)),
        }
        return datasets(row, **fixed(*size))

    shapes = st.tuples(sizes(4)) if response == "y" else st.tuples(sizes(3), sizes(3))
    examples = _conflict(shapes.flatmap(of_size), response)
    return st.builds(lambda e, kind: e | {"X": shape_design(e["X"], kind)}, examples, design_kinds)


def successes(**fixed: Strategy) -> Strategy:
    def within(e: Inputs) -> Inputs:
        return e | {"y": e["y"] % (e["trials"] + 1)}

    return datasets({"y": counts(12), "trials": counts(12, least=1)}, **fixed).map(within)


def categories() -> Strategy:
    def with_totals(e: Inputs) -> Inputs:
        Y = e["Y"].copy()
        Y[Y.sum(axis=1) == 0, 0] = 1
        return e | {"Y": Y, "trials": np.sum(Y, axis=1)}

    @cache
    def of_size(d: int) -> Strategy:
        row = {"Y": vectors(d, counts(5)), "trials": counts(8, least=1)}
        return datasets(row, alpha=vectors(d, positives(0.5)))

    return sizes(4, least=2).flatmap(of_size).map(with_totals)
