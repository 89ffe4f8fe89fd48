"""Strategies for numbers, matrices and data sets, valid by construction."""

from collections.abc import Mapping
from functools import cache, partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from hypothesis import strategies as st

from validation.errors import InputError
from validation.results import Inputs

type Strategy = st.SearchStrategy[Any]

_USUAL_ROWS = (1, 40)
_MOST_ROWS = 200  # A run lets a list grow this far, so it would not reach the end of a wider range.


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


def labels(k: int) -> Strategy:
    """One of k groups or categories, counting from 0. A column of them fills the groups unevenly,
    and often leaves one empty. They shrink to 0."""
    _require_size("labels", "k", k)
    return st.integers(0, int(k) - 1)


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


def probabilities(size: int, least: float = 0.01) -> Strategy:
    """Unequal probabilities that sum to 1. None is below ``least``, and some are at it, so
    ``least=0`` gives exact zeros. They shrink to equal ones."""
    _require_size("probabilities", "size", size)
    if not (isinstance(least, Real) and 0 <= least < 1 / size):
        raise InputError(
            f"{size} probabilities need `least` to be 0 or more, and below 1/{size}, got {least!r}"
        )
    return vectors(size, _weights()).map(partial(_shares, least=least))


def transition_matrices(size: int, least: float = 0.01) -> Strategy:
    """Square matrices whose rows are `probabilities`, and whose columns seldom are."""
    _require_size("transition_matrices", "size", size)
    return vectors(size, probabilities(size, least))


@cache
def _weights() -> Strategy:
    return _roundest_first(np.linspace(0, 10, 702), simplest=1)


def _shares(weights: np.ndarray, least: float) -> np.ndarray:
    """Shares below ``least`` are raised to it, at the others' expense."""
    weights = weights if weights.any() else weights + 1
    shares = weights / weights.sum()
    if shares.min() >= least:
        return shares
    spare = np.maximum(shares - least, 0)
    return least + (1 - len(shares) * least) * spare / spare.sum()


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


def datasets(
    row: Mapping[str, Strategy],
    /,
    *,
    rows: int | tuple[int, int] | Strategy = _USUAL_ROWS,
    **fixed: Strategy,
) -> Strategy:
    """Whole examples, sometimes with a tie. They shrink to the fewest rows.

    ``row`` draws each column of one row: the observation first, then any covariates. Each
    covariate ``z`` also gets a ``z_new``, for predictives.

        datasets({"y": counts(), "exposure": positives()}, a=positives(), b=positives())

    ``rows`` is their number, or its least and greatest. A strategy there draws a fixed value
    named ``rows``, as under any other keyword.
    """
    if isinstance(rows, st.SearchStrategy):
        fixed, rows = fixed | {"rows": rows}, _USUAL_ROWS
    least, most = _range_of_rows(rows)
    if not isinstance(row, Mapping) or not row:
        raise InputError(f'datasets first needs a dict such as {{"y": reals()}}, got {row!r:.60}')
    for name, strategy in (*row.items(), *fixed.items()):
        if not isinstance(strategy, st.SearchStrategy):
            raise InputError(
                f"datasets needs a strategy for {name}, such as reals() or st.just(1.0), "
                f"got {strategy!r:.60}"
            )
    covariates = list(row)[1:]

    def assemble(values: Inputs, drawn: list[Any], new: tuple[Any, ...], tie: int) -> Inputs:
        if tie == 5:
            drawn = [*drawn[:-1], drawn[0]]
        columns = {name: np.array([r[i] for r in drawn]) for i, name in enumerate(row)}
        extra = {f"{z}_new": np.array([value]) for z, value in zip(covariates, new, strict=True)}
        return columns | {name: values[name] for name in fixed} | extra

    return st.builds(
        assemble,
        st.fixed_dictionaries(fixed),
        st.lists(st.tuples(*row.values()), min_size=least, max_size=most),
        st.tuples(*(row[name] for name in covariates)),
        st.integers(0, 5),
    )


def _range_of_rows(rows: object) -> tuple[int, int]:
    match rows if isinstance(rows, tuple | list) else (rows, rows):
        case (Integral() as least, Integral() as most) if 1 <= int(least) <= int(most):
            if int(most) > _MOST_ROWS:
                raise InputError(
                    f"datasets draws at most {_MOST_ROWS} rows, and `rows` asks for {most}. "
                    "`--profile stress` tries longer data"
                )
            return int(least), int(most)
    raise InputError(
        "`rows` must be a whole number from 1, or the least and the greatest, such as (2, 7), "
        f"got {rows!r:.60}"
    )


def _require_size(block: str, name: str, value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        advice = ". To draw it, use `sizes().flatmap`" * isinstance(value, st.SearchStrategy)
        raise InputError(
            f"{block} needs `{name}` to be a whole number from 1, got {value!r:.60}{advice}"
        )
