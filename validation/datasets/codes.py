"""Find numbers such as -999 that stand for missing values."""

import pandas as pd

_DIGITS = range(2, 10)
_NINES = [10**digits - 1 for digits in _DIGITS] + [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
# Surveys tell "refused" from "not asked" by 998 and 997, or by 888 and 777.
_OTHERS = [10**digits - less for digits in _DIGITS for less in range(2, 6)]
_OTHERS += [int(digit * digits) for digits in _DIGITS for digit in "5678"]
_SMALL = range(-9, 0)  # These are codes too, but nothing tells them from measurements.

_FAR = 3  # Ranges of the other values: ten or more standard deviations, from 15 rows up.
_FEWEST_FOR_A_RANGE = 5
_APART = 0.1  # Of a code's size, so that 97, 98 and 99 are not far from a column of 96s.


def find_codes(values: pd.Series, *, others_declared: bool) -> pd.Series:
    """Mark the codes. `others_declared` says that the file is known to use some."""
    nines = values.abs().isin(_NINES)
    found = _far(values, nines) | _negative(values, nines)
    # One code would widen the range by which another is judged, so all are set aside at once.
    coded = nines | values.abs().isin(_OTHERS)
    rest = values[~coded]
    margin = _APART * values.abs()
    apart = ~values.between(rest.min() - margin, rest.max() + margin)
    far = _far(values, coded) & apart
    suspects = far | _negative(values, coded)
    # A long tail may end on one 88, so that needs a second sign: company, or a minus.
    if others_declared or suspects.sum() > 1 or (suspects & nines).any():
        found |= suspects
    found |= far & (values < 0)
    beside_small = _negative(values, coded | values.isin(_SMALL))
    return found | (beside_small & nines)


def _far(values: pd.Series, coded: pd.Series) -> pd.Series:
    rest = values[~coded]
    reach = _FAR * (rest.max() - rest.min())
    outside = ~values.between(rest.min() - reach, rest.max() + reach)
    return coded & outside & (len(rest) >= _FEWEST_FOR_A_RANGE)


def _negative(values: pd.Series, coded: pd.Series) -> pd.Series:
    rest = values[~coded]
    return coded & (values < 0) & (len(rest) >= _FEWEST_FOR_A_RANGE and rest.min() >= 0)
