"""Turn what a caller passes into floats and arrays, or raise a ValueError that names it."""

from collections.abc import Sequence
from math import inf, isfinite
from operator import index
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[np.float64]
type Seed = int | np.random.Generator | np.random.SeedSequence | None

ASYMMETRY = 1e-8
"""The largest |Aᵢⱼ - Aⱼᵢ| / √(AᵢᵢAⱼⱼ) that is put down to rounding."""

LARGEST_COUNT = 2.0**53 - 1
"""Above this, a float no longer tells one whole number from the next."""

LARGEST_SHAPE = 1e20
"""Above this, rounding a beta or gamma belief's shape moves it by 1e-6 of its own spread."""


def finite(name: str, value: ArrayLike) -> Array:
    """Return ``value`` as an array of finite floats. It may be the caller's own array."""
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "fiubO":
            raise TypeError(f"got dtype {array.dtype}")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError, np.ma.MaskError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    flat = array.ravel("K")
    masked = np.ma.is_masked(value)
    if array.ndim > 1 and isinstance(value, Sequence):
        masked = _has_masked_row(name, value)
    # The dot product allocates nothing, and is finite only if every entry is.
    if not (isfinite(np.vdot(flat, flat)) or np.isfinite(flat).all()) or masked:
        raise ValueError(f"{name} must be finite, with no NaN or missing value")
    return array


def real(name: str, value: ArrayLike) -> float:
    """Return one finite number."""
    if isinstance(value, float) and isfinite(value):
        return float(value)
    array = finite(name, value)
    if array.size != 1:
        raise ValueError(f"{name} must be a single number, got shape {array.shape}")
    return array.item()


def positive(name: str, value: ArrayLike, *, above: float = 0) -> float:
    """Return one finite number that exceeds ``above``."""
    number = real(name, value)
    if not above < number < inf:
        raise ValueError(f"{name} must be greater than {above}, got {number!r}")
    return number


def natural(name: str, value: int) -> int:
    """Return a non-negative integer."""
    if not hasattr(value, "__index__") or value < 0:
        raise ValueError(f"{name} must be a non-negative integer, got {value!r}")
    return index(value)


def vector(name: str, value: ArrayLike, size: int | None = None) -> Array:
    """Return a one-dimensional array. A scalar counts as one entry."""
    array = finite(name, value)
    if array.ndim > 1 or size not in (None, array.size):
        raise _wrong_shape(name, array, size)
    return array.reshape(-1)


def matrix(
    name: str, value: ArrayLike, rows: int | None = None, columns: int | None = None
) -> Array:
    """Return a two-dimensional array.

    A flat array is one row if ``columns`` is above 1, and otherwise one column.
    """
    given = array = finite(name, value)
    if array.ndim < 2:
        width = columns or 1
        if width == 1 or array.size in (0, width):
            array = array.reshape(-1, width)
    if (
        array.ndim != 2
        or rows not in (None, len(array))
        or columns not in (None, array.shape[1])
        or array.shape[1] == 0
    ):
        raise _wrong_shape(name, given, rows, columns)
    return array


def symmetric(name: str, value: ArrayLike, size: int | None = None) -> Array:
    """Return a new symmetric matrix, with any asymmetry of rounding averaged away."""
    array = matrix(name, value, size, size)
    if len(array) != array.shape[1]:
        raise ValueError(f"{name} must be square, got shape {array.shape}")
    if array.tobytes() == array.T.tobytes():
        return array.copy()
    scale = np.sqrt(np.abs(array.diagonal()))
    if (np.abs(array - array.T) > ASYMMETRY * np.outer(scale, scale)).any():
        raise ValueError(f"{name} must be symmetric")
    return array / 2 + array.T / 2


def nonempty(name: str, array: Array) -> Array:
    """Return a copy of an array that has at least one entry."""
    if array.size == 0:
        raise ValueError(f"{name} must not be empty")
    return array.copy()


def parameter_vector(name: str, value: ArrayLike) -> Array:
    """Return a new one-dimensional array that has at least one entry."""
    return nonempty(name, vector(name, value))


def nonnegative(name: str, array: Array, *, strictly: bool = False) -> Array:
    """Return an array that has no negative entry, and no zero if ``strictly``."""
    if (array <= 0 if strictly else array < 0).any():
        wanted = "be positive" if strictly else "not be negative"
        raise ValueError(f"{name} must {wanted}, got {array.min()}")
    return array


def counts(name: str, array: Array) -> Array:
    """Return an array whose entries are non-negative whole numbers."""
    if (array != np.floor(array)).any():
        raise ValueError(f"{name} must hold whole numbers")
    at_most(name, array.max(initial=0), LARGEST_COUNT)
    return nonnegative(name, array)


def at_most(name: str, number: float, limit: float) -> None:
    """Refuse a count or a shape that is too large for floating point to do it justice."""
    if number > limit:
        raise ValueError(
            f"{name} must be at most {limit:.4g}, beyond which results lose their digits, "
            f"got {number:.4g}"
        )


def aligned(rows: int, **values: object) -> None:
    """Refuse pandas objects that label the same ``rows`` rows differently.

    pandas would pair them by label and NumPy by position, so either could be meant. An object of
    another length is a single row, whose index labels its columns.
    """
    first_name, first = "", None
    for name, value in values.items():
        labels = _labels(value)
        if labels is None or len(labels) != rows:
            continue
        if first is None:
            first_name, first = name, labels
        elif not labels.equals(first):
            raise ValueError(
                f"{name} must have the same index as {first_name}. Align them, or pass "
                f"{name}.to_numpy() to pair them by position"
            )


def per_row(name: str, value: ArrayLike, rows: int) -> Array:
    """Return one value for each row. A scalar serves them all."""
    array = finite(name, value)
    return np.full(rows, array) if array.ndim == 0 else vector(name, array, rows)


def scalar_if_single(array: NDArray[Any]) -> Array | float:
    """Return the only entry of an array that has one, and any other array as a copy."""
    return array.item() if array.size == 1 else array.copy()


def _labels(value: object) -> Any:
    """Return a pandas object's index, or None. A list's ``index`` is a method."""
    labels = getattr(value, "index", None)
    return labels if hasattr(labels, "equals") else None


def _has_masked_row(name: str, rows: Sequence[Any]) -> bool:
    """Look for what NumPy drops when it stacks rows: masks, and labels that disagree."""
    if set(map(type, rows)) <= {list, tuple, np.ndarray}:
        return False
    aligned(len(rows[0]), **{f"{name}[{i}]": row for i, row in enumerate(rows)})
    return any(map(np.ma.is_masked, rows))


def _wrong_shape(name: str, array: Array, *sizes: int | None) -> ValueError:
    wanted = ", ".join("any" if size is None else str(size) for size in sizes)
    comma = "," if len(sizes) == 1 else ""
    return ValueError(f"{name} must have shape ({wanted}{comma}), got {array.shape}")
