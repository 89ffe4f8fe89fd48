"""How precisely numbers are written."""

import numpy as np

from closedform.checks import Array


def last_digits(values: Array) -> Array:
    """The unit of each value's last decimal, and no finer than a long sum's own rounding."""
    size = np.nanmedian(np.abs(values[values != 0])) if np.nan_to_num(values).any() else 1.0
    finest = int(np.clip(9 - np.log10(size), 0, 300))
    unit = np.full(len(values), 10.0**-finest)
    for decimals in range(finest - 1, max(finest - 12, 0) - 1, -1):
        unit[np.round(values, decimals) == values] = 10.0**-decimals
    return np.maximum(unit, 1e-13 * np.abs(values))
