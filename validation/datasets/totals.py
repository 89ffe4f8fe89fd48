"""Find a row that holds the sums or the means of other rows, whatever it is called.

An observation can equal a sum or a mean by chance, as the last of 1, 2, 3 does. So each match is
weighed by that chance, which is small for a precise number, and smaller for several in one row.
"""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd

from closedform.checks import Array
from validation.datasets.digits import last_digits
from validation.datasets.footers import find_footer

_LABEL = r"(?i)((grand|sub)[ -]?)?totals?:?|(sum|mean|average):?"
_FOOTER_ROWS = 5  # Room for a count, a mean, a deviation and the extremes.

_CHANCE = 1e-3
"""About this share of sound files is refused, where every used column matches."""
_CHANCE_IN_PART = 1e-6
"""Where only some match, as beside an overall rate. It allows for related columns."""
_RARE_LABEL = 0.25  # One odd label among four rows.
_FEWEST_SUMMED = 2
_NEARLY_ALL = 0.8  # Above the 3 in 4 that would make a total of the 3 in 0, 1, 2, 3, 4.
_NO_SURPRISE = 0.999  # A match that says nothing is still told from no match.
_EXAMINED = 1000
"""Rows at each end, and as many with the largest values: a sum in between is one of those."""


@dataclass(frozen=True, slots=True)
class SummaryRow:
    row: int
    content: str


@dataclass(frozen=True, slots=True)
class _Block:
    """For each examined row, the values of one column that it might summarise."""

    count: Array
    total: Array
    spread: Array
    largest: Array


def find_summary(
    cells: pd.DataFrame, numbers: pd.DataFrame, used: Collection[Hashable]
) -> SummaryRow | None:
    """`numbers` has the values of `cells`, with NaN for text. Unused columns add evidence."""
    summary = _by_arithmetic(cells, numbers, used) or _by_label(cells)
    if summary is not None:
        return summary
    last = np.arange(len(cells))[-_EXAMINED:]
    if footer := find_footer(cells, numbers, used, _label_rarity(cells, numbers, last)):
        row, statistics = footer
        return SummaryRow(row, f"the {statistics} of the rows above")
    return None


def _by_label(cells: pd.DataFrame) -> SummaryRow | None:
    """The total of rows that have since been filtered is still no observation."""
    for _, column in cells.items():
        footer = column.tail(_FOOTER_ROWS)
        for row, label in footer[footer.str.fullmatch(_LABEL)].items():
            # Beside "above average", or more of its own kind, it is a category.
            if column.str.contains(label, case=False, regex=False).sum() == 1:
                return SummaryRow(row, repr(label))
    return None


def _by_arithmetic(
    cells: pd.DataFrame, numbers: pd.DataFrame, used: Collection[Hashable]
) -> SummaryRow | None:
    numbers = numbers.loc[:, 2 * numbers.count() > len(numbers)]
    if numbers.columns.empty:
        return None
    n, columns = len(numbers), [column.to_numpy() for _, column in numbers.items()]
    rows = _examined(columns[0], n)
    present = numbers.iloc[rows].notna().to_numpy().T
    is_used = numbers.columns.isin(list(used))[:, None]
    with np.errstate(all="ignore"):
        # Axes: column; the rows above, below or all others; sum or mean; examined row.
        chances = np.array([_chances(column, rows) for column in columns])
    # Summaries gather at the ends. The squares keep the chances of all the rows to a small sum.
    places = np.minimum(n - rows, rows + 2.0) ** 2
    rarity = _label_rarity(cells, numbers, rows) if (chances < 1).any() else np.ones(len(rows))
    at_the_end_of = {
        "rows above": rows >= n - _FOOTER_ROWS,
        "rows below": rows < _FOOTER_ROWS,
        "other rows": np.zeros(len(rows), bool),
    }
    suspects = []
    for side, (where, at_the_end) in enumerate(at_the_end_of.items()):
        sums = chances[:, side, 0]
        # A smooth series crosses its own mean, so a mean in the middle needs an odd label too.
        means = np.where(at_the_end | (rarity <= _RARE_LABEL), chances[:, side, 1], 1)
        either = np.minimum(sums, means)
        whole = ((either < 1) | ~present | ~is_used).all(axis=0) & (is_used & (either < 1)).any(
            axis=0
        )
        # The centre of a designed experiment is a mean too, but its response is not.
        evidence = np.where(whole, either, sums)
        ways = np.array(list(map(comb, present.sum(axis=0), (evidence < 1).sum(axis=0))), float)
        chance = evidence.prod(axis=0) * ways * places * rarity
        for i in np.flatnonzero(chance < np.where(whole, _CHANCE, _CHANCE_IN_PART)):
            kind = "sums" if (sums[:, i] < 1).any() else "means"
            content = f"the {kind} of the {where}"
            suspects.append((chance[i], SummaryRow(int(cells.index[rows[i]]), content)))
    return min(suspects, key=lambda suspect: suspect[0])[1] if suspects else None


def _examined(values: Array, n: int) -> np.ndarray:
    if n <= 3 * _EXAMINED:
        return np.arange(n)
    largest = np.argpartition(-np.abs(values), _EXAMINED)[:_EXAMINED]
    return np.union1d(largest, np.r_[:_EXAMINED, n - _EXAMINED : n])


def _chances(column: Array, rows: np.ndarray) -> Array:
    """How likely an observation is to lie as near to each block's sum and mean. 1 is no match."""
    values, last_digit = column[rows], last_digits(column[rows])
    finest = np.nanmin(last_digit, initial=np.inf)
    # A design's levels, such as 150, 175 and 200, hit their mean more often than digits suggest.
    steps = np.round((values - np.nanmin(values, initial=np.inf)) / finest)
    resolution = np.maximum(last_digit, finest * np.gcd.reduce(steps[steps < 2**53].astype(int)))
    as_precise = pd.Series(last_digit).rank(method="max", pct=True).to_numpy()

    def chance(target: Array, drift: Array, scale: Array, eligible: np.ndarray) -> Array:
        gap = np.abs(values - target)
        matches = eligible & (gap <= last_digit / 2 + drift)
        return np.where(matches, np.fmin(np.maximum(2 * gap, resolution) / scale, _NO_SURPRISE), 1)

    chances = []
    for block in _blocks(column, rows):
        mean, enough = block.total / block.count, block.count >= _FEWEST_SUMMED
        # A summary may be of the values before rounding: allow 3.5 standard deviations of that.
        drift = finest * np.sqrt(block.count)
        peak = np.sqrt(2 * np.pi) * block.spread  # One over a normal density's highest value.
        # Beyond the largest value, the density is taken to have the heavy tail of Student's t₃.
        beyond = np.abs(block.total) / block.largest
        tail = peak * np.maximum(1, beyond) ** 4
        # The series 1, 2, 3 and 1, 2, 4, 8 come near their own sums, but stay below this. A sum
        # that does too must be exact, and be of nearly every row.
        stands_out = np.abs(block.total) > 2 * block.largest + drift
        nearly_all = block.count > _NEARLY_ALL * (np.isfinite(column).sum() - 1)
        sums = chance(block.total, drift * stands_out, tail, enough & (stands_out | nearly_all))
        # A mean often has more decimals than the values.
        chances.append([sums, chance(mean, drift / block.count, peak / as_precise, enough)])
    return np.array(chances)


def _blocks(column: Array, rows: np.ndarray) -> Iterator[_Block]:
    """Yield the values above each row, those below it, and both."""
    present = ~np.isnan(column)
    centre = column[present.argmax()]  # Sums of squares about it lose no digits to an offset.
    deviations = np.where(present, column - centre, 0)

    def above_and_below(values: Array, operation: np.ufunc = np.add) -> list[Array]:
        above = operation.accumulate(np.r_[0, values])[rows]
        below = operation.accumulate(np.r_[0, values[::-1]])[len(values) - 1 - rows]
        return [above, below, operation(above, below)]

    for count, total, squares, largest in zip(
        above_and_below(present),
        above_and_below(deviations),
        above_and_below(deviations**2),
        above_and_below(np.abs(column), np.fmax),
        strict=True,
    ):
        variance = np.maximum(squares / count - (total / count) ** 2, 0)
        yield _Block(count, total + centre * count, np.sqrt(variance), largest)


def _label_rarity(cells: pd.DataFrame, numbers: pd.DataFrame, rows: np.ndarray) -> Array:
    """The share of rows with a label as rare as this row's, in the column where that is least."""
    rarity = np.ones(len(rows))
    for name, column in cells.iloc[rows].items():
        if name in numbers:
            column = column.mask(numbers[name].iloc[rows].notna(), "0")
        repeats = column.map(column.value_counts())
        rarity = np.minimum(rarity, repeats.rank(method="max", pct=True).to_numpy())
    return rarity
