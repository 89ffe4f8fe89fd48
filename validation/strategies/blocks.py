"""Strategies for numbers, matrices and data sets, valid by construction."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

from validation.results import Inputs

type Strategy = st.SearchStrategy[Any]


def _roundest_first(values: np.ndarray, simplest: float) -> Strategy:
    """Hypothesis shrinks toward the head of a list, so order one by digits and then by size."""
    # A fifth are whole, and a fifth keep enough digits to show a formula that rounds.
    rounded = [round(float(v), (0, 1, 2, 2, 5)[i % 5]) + 0.0 for i, v in enumerate(values)]
    low, high = values.min(), values.max()

    def key(value: float) -> tuple[int, float, bool]:
        digits = len(f"{value:.5f}".rstrip("0").partition(".")[2])
        return digits, abs(value - simplest), value < simplest

    # The two ends come last, where a run looks for them.
    inside = sorted((v for v in rounded if low <= v <= high), key=key)
    return st.sampled_from([*inside, float(low), float(high)])


@cache
def reals(limit: float = 6.0) -> Strategy:
    """Numbers between ±limit. They shrink to 0, then 1."""
    return _roundest_first(np.linspace(-limit, limit, 702), simplest=0)


@cache
def positives(low: float = 0.2, high: float = 12.0) -> Strategy:
    """Hyperparameters such as shapes, scales and variances. They shrink to 1."""
    return _roundest_first(np.geomspace(low, high, 702), simplest=1)


@cache
def degrees_of_freedom(d: int) -> Strategy:
    """Values of nu above d - 1, mostly fractional."""
    return positives(0.5).map(lambda excess: round(d - 1 + excess, 5))


def counts(most: int = 20, least: int = 0) -> Strategy:
    return st.integers(least, most)


def sizes(most: int = 4, least: int = 1) -> Strategy:
    """A dimension, for ``flatmap``."""
    return st.integers(least, most)


@cache
def vectors(size: int, elements: Strategy | None = None) -> Strategy:
    return st.tuples(*[reals() if elements is None else elements] * size).map(np.array)


@cache
def matrices(rows: int, columns: int, elements: Strategy | None = None) -> Strategy:
    return vectors(rows * columns, elements).map(lambda flat: flat.reshape(rows, columns))


@cache
def positive_definite(size: int) -> Strategy:
    """Well-conditioned matrices with unequal, correlated entries. They shrink to the identity."""
    return st.builds(
        lambda diagonal, factor: (np.diag(diagonal) + factor @ factor.T).round(10),
        vectors(size, positives(high=6.0)),
        matrices(size, min(size, 2), reals(2.0)),
    )


def designs(n: int, k: int) -> Strategy:
    """Design matrices. Some have an intercept, uncentred features or a duplicate column."""
    return st.builds(shape_design, matrices(n, k, reals(3.0)), design_kinds)


design_kinds = st.sampled_from(["plain", "plain", "intercept", "uncentred", "duplicate"])


def shape_design(X: np.ndarray, kind: str) -> np.ndarray:
    X = (X + 3).round(5) if kind == "uncentred" else X.copy()
    if kind == "intercept":
        X[:, 0] = 1
    if kind == "duplicate":
        X[:, 0] = X[:, -1]
    return X


def datasets(row: Mapping[str, Strategy], /, **fixed: Strategy) -> Strategy:
    """Whole examples, of 1 to 40 rows and sometimes with a tie.

    ``row`` draws each column of one row: the observation first, then any covariates. Each
    covariate ``z`` also gets a ``z_new``, for predictives.

        datasets({"y": counts(), "exposure": positives()}, a=positives(), b=positives())
    """
    covariates = list(row)[1:]

    def assemble(values: Inputs, rows: list[Any], new: tuple[Any, ...], tie: int) -> Inputs:
        if tie == 5:
            rows = [*rows[:-1], rows[0]]
        columns = {name: np.array([r[i] for r in rows]) for i, name in enumerate(row)}
        extra = {f"{z}_new": np.array([value]) for z, value in zip(covariates, new, strict=True)}
        return columns | {name: values[name] for name in fixed} | extra

    return st.builds(
        assemble,
        st.fixed_dictionaries(fixed),
        st.lists(st.tuples(*row.values()), min_size=1, max_size=40),
        st.tuples(*(row[name] for name in covariates)),
        st.integers(0, 5),
    )
