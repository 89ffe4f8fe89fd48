"""Find closing rows that hold statistics of the rows above them, such as counts and medians.

Each run of last rows is tried against all the rows before it, so one summary cannot hide another.
As with sums, a match is weighed by the chance that an observation would make it.
"""

import re
from collections.abc import Collection, Hashable
from math import comb, isqrt

import numpy as np
import pandas as pd

from closedform.checks import Array
from validation.datasets.digits import last_digits

_ROWS = 8  # As many as pandas' describe() writes.
_FEWEST_ABOVE = 4  # Fewer have no quartiles of their own.
_RECENT = 1000  # Values that show how precisely a column is written.
_CHANCE = 1e-4
"""A tenth of what sums and means are allowed, so that few more sound files are refused."""

_DEVIATION = r"s\.?d\.?|st(an)?d(ard)?\.? ?(dev(iation)?\.?)?"
_STATISTICS = (
    ("counts", "n|count"),
    ("sums", "sum|total"),
    ("means", "mean|average|avg"),
    ("standard deviations", _DEVIATION),
    ("standard deviations", _DEVIATION),  # Over n, not n - 1.
    ("variances", "var(iance)?"),
    ("standard errors", r"s\.?e\.?m?|st(an)?d(ard)?\.? ?err(or)?"),
    ("minima", "min(imum)?"),
    ("lower quartiles", "q1|25%"),
    ("medians", "median|50%"),
    ("upper quartiles", "q3|75%"),
    ("maxima", "max(imum)?"),
)
"""What each is called in a message, and in a table."""
_COUNT, _SUM, _QUANTILES = 0, 1, slice(7, None)


def find_footer(
    cells: pd.DataFrame, numbers: pd.DataFrame, used: Collection[Hashable], rarity: Array
) -> tuple[int, str] | None:
    """Return the first row of a footer, and what it holds.

    `rarity` has, for each of the last rows, the share of rows with a label as rare.
    """
    numbers = numbers.loc[:, 2 * numbers.count() > len(numbers)]
    is_used = numbers.columns.isin(list(used))
    if not is_used.any():
        return None
    values, suspects = numbers.to_numpy(), []
    for rows in range(1, min(_ROWS, len(values) - _FEWEST_ABOVE) + 1):
        above, chance, found = values[:-rows], float(rows**2), []
        for position in range(-rows, 0):
            with np.errstate(all="ignore"):
                chances = _row_chances(above, values[position], is_used)
            for statistic in np.flatnonzero(np.isfinite(chances)):
                if _is_labelled(cells, position, _STATISTICS[statistic][1]):
                    chances[statistic] = 0
            if (least := len(_STATISTICS) * chances.min()) < 1:
                chance *= least
                found.append((int(cells.index[position]), _STATISTICS[chances.argmin()][0]))
        if found and chance * rarity[-rows:].max() < _CHANCE:
            suspects.append((chance, *found[0]))
    return min(suspects)[1:] if suspects else None


def _row_chances(above: Array, row: Array, is_used: np.ndarray) -> Array:
    """For each statistic, the chance of such a match; infinite unless every used cell matches."""
    present = ~np.isnan(row)
    chances = np.full(len(_STATISTICS), 1.0 if (present & is_used).any() else np.inf)
    matched = np.zeros((len(_STATISTICS), len(row)), bool)
    for column in np.flatnonzero(present & is_used):
        chances *= _cell_chances(above[:, column], row[column])
        matched[:, column] = True
        if np.isinf(chances).all():
            return chances
    unused = np.flatnonzero(present & ~is_used)
    for column in unused:
        cell = _cell_chances(above[:, column], row[column])
        matched[:, column] = np.isfinite(cell)
        chances *= np.where(matched[:, column], cell, 1)
    chances *= [float(comb(len(unused), count)) for count in matched[:, unused].sum(axis=1)]
    for statistic in np.flatnonzero(np.isfinite(chances)):
        # Sorted data often end on a repeat of their largest row, so a repeat is no evidence.
        if (above == row)[:, matched[statistic]].all(axis=1).any():
            chances[statistic] = 1
    return chances


def _cell_chances(column: Array, value: float) -> Array:
    column = column[~np.isnan(column)]
    if (n := len(column)) < _FEWEST_ABOVE:
        return np.full(len(_STATISTICS), np.inf)
    sd, units = column.std(ddof=1), last_digits(np.r_[column[-_RECENT:], value])
    moments = [n, column.sum(), column.mean(), sd, column.std(), sd**2, sd / np.sqrt(n)]
    gaps = np.abs(value - np.r_[moments, np.quantile(column, np.linspace(0, 1, 5))])
    # A summary may be of the values before rounding: allow 3.5 standard deviations of that.
    drift = np.full(len(gaps), units[:-1].min() / np.sqrt(n))
    drift[_SUM] *= n
    drift[_QUANTILES] = units[:-1].min() / 2
    matches = gaps <= units[-1] / 2 + drift
    # 0, 1, 2, 3 always ends on its count, and 1, 2, 4, 8 near its sum.
    matches[_COUNT] = value == n and column[-1] != n - 1
    matches[_SUM] &= abs(value) > 2 * np.abs(column).max() + drift[_SUM]
    if not matches.any():
        return np.full(len(gaps), np.inf)
    # Skewed or discrete values crowd more than a normal density's peak: ask the nearest too.
    distances, near = np.abs(column - value), isqrt(n) + 1
    crowding = near / (n * max(2 * np.partition(distances, near - 1)[near - 1], units[-1]))
    density = max(crowding, 1 / (np.sqrt(2 * np.pi) * sd))
    repeats = (np.count_nonzero(distances == 0) - 1) / n
    chances = np.maximum(np.maximum(2 * gaps, units[-1]) * density, repeats)
    return np.where(matches, np.fmin(chances, 1), np.inf)


def _is_labelled(cells: pd.DataFrame, position: int, label: str) -> bool:
    """Alone, "Max" or "SD" may be a person or a state. Beside that very statistic, it is not."""
    return any(
        re.fullmatch(f"(?i)({label})[.:]?", cell) and (cells[name] == cell).sum() == 1
        for name, cell in cells.iloc[position].items()
    )
