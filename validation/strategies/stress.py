"""Ordinary examples made hard for floating point, in the ways that real data are."""

from collections.abc import Sequence

import numpy as np
from hypothesis import strategies as st

from validation.results import Inputs
from validation.strategies.blocks import Strategy

LONG = (1_000, 10_000)  # Rows, at which products of likelihoods have long since left the floats.

OFFSETS = (1e9, 1e8, 1e6, 1e4)
# Far from an own model's prior, elimination itself may have no digits, so it gets milder ones too.
MILD_OFFSETS = (*OFFSETS, 1e4, 1e3)

_REPEATS = 25


def stressed(
    inputs: Strategy, data: Sequence[str], locations: Sequence[str], offsets: Sequence[float]
) -> Strategy:
    """Offset the observations or a feature, or repeat the rows. ``data`` starts with the former.

    The prior's ``locations`` follow the data. Someone's own prior has none, and stays as it is.
    """

    def harden(example: Inputs, kind: str, offset: float) -> Inputs:
        e = {name: np.array(value) for name, value in example.items()}
        y = e[data[0]]
        if kind == "rows" or y.dtype.kind != "f":
            return _with_rows(e, data, _REPEATS * len(y) if y.ndim else 0)
        if kind == "feature" and "X" in e:  # Such as a column of Unix times.
            return e | {
                name: _last_column_plus(e[name], offset) for name in ("X", "X_new") if name in e
            }
        y += offset
        for name in {"X", "X_new"} & set(e):
            e[name][:, 0] = 1  # An intercept, to take up the offset.
        for name in locations:
            e[name][0 if "X" in e else ...] += offset
        return e

    kinds = st.sampled_from(["offset", "feature", "offset", "rows"])
    return st.builds(harden, inputs, kinds, st.sampled_from(offsets))


def lengthened(inputs: Strategy, data: Sequence[str], rows: int) -> Strategy:
    """Repeat each row, until there are so many."""
    return inputs.map(lambda example: _with_rows(example, data, rows))


def _with_rows(example: Inputs, data: Sequence[str], rows: int) -> Inputs:
    if not np.ndim(example[data[0]]):
        return example
    before = len(example[data[0]])
    index = np.arange(rows) * before // rows
    longer = {name: np.asarray(example[name])[index] for name in data if np.ndim(example[name])}
    return example | longer | ({"n": rows} if np.array_equal(example.get("n", -1), before) else {})


def _last_column_plus(X: np.ndarray, offset: float) -> np.ndarray:
    return X + offset * (np.arange(X.shape[1]) == X.shape[1] - 1)
