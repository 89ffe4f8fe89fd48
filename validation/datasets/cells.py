"""What a cell's text means: a number under a decimal mark, a missing value, or a label."""

import re
import unicodedata

import numpy as np
import pandas as pd

MISSING = frozenset(
    ["", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NAN", "-nan", "NULL", "null"]
    + ["<NA>", "NaT", "<missing>", "<undefined>"]  # pandas, R's printed tables, and MATLAB.
    + ["\\N", "(null)", "<null>", "[NULL]"]  # Databases.
    + ["#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"]  # Spreadsheets, SPSS.
    + ["#NV", "#N/D", "#N/B", "#WERT!", "#VALEUR!", "#¡VALOR!"]  # The same, translated.
    + [".", "._", *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")]  # Stata and SAS.
    + [f".{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
)
PERHAPS_MISSING = frozenset(["None", "missing", "Missing", "?", "-", "--", "–", "—", "..", "..."])
"""Among numbers these are missing values. Among labels they may be one more label."""

STARTS_AS_NUMBER = r"[-+−<>~≈($€£¥ ]*[.,]?\d"

_NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?\s*")


def looks_numeric(cell: str) -> bool:
    """Whether a cell is written with digits and marks alone, before the marks are known."""
    return _NUMBER.fullmatch(cell) is not None


def parse_numbers(text: pd.Series, mark: str) -> pd.Series:
    """Return finite numbers, with NaN for every other cell. `mark` is the decimal mark."""
    plain = rf"[-+]?([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)([eE][-+]?[0-9]+)?"
    if not text.str.fullmatch(plain).all():
        if not text.str.contains("[0-9]").any():
            return pd.Series(np.nan, text.index, name=text.name)
        thousands = "[" + ".,".replace(mark, "") + " \u00a0\u2009\u202f'’]"
        text = text.str.replace("−", "-")
        grouped = text.str.fullmatch(
            rf"[-+]?[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+([{mark}][0-9]*)?"
        )
        text = text.mask(grouped, text.str.replace(thousands, "", regex=True))
        text = text.where(text.str.fullmatch(plain))
    text = text.str.replace(",", ".") if mark == "," else text
    values = text.astype("float64[pyarrow]").astype(float)
    return values.where(np.isfinite(values))


def tidy(text: str) -> str:
    """Make texts equal that look the same on a screen. m² and m2 do not."""
    visible = re.sub("[\u200b\u2060\ufeff]", "", unicodedata.normalize("NFC", text))
    return re.sub(r"[\s\x00-\x20]+", " ", visible).strip()


def fold(name: str) -> str:
    """Make names equal that differ in letter case, or as the micro sign does from Greek mu."""
    return name.casefold()


def as_written(name: str) -> str:
    """Return a column's name as a formula needs it."""
    return name if name.replace(".", "_").isidentifier() else f"`{name}`"
