"""Turn a file's cells into numbers and categories, or name the cell that prevents it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from validation.datasets.cells import (
    MISSING,
    PERHAPS_MISSING,
    STARTS_AS_NUMBER,
    as_written,
    fold,
    looks_numeric,
    parse_numbers,
    tidy,
)
from validation.datasets.codes import find_codes
from validation.datasets.files import Header, read_cells
from validation.datasets.formats import Parquet, Workbook
from validation.datasets.totals import find_summary
from validation.errors import InputError

# Unused columns help to tell a summary row and the decimal mark. In a large file the used ones
# suffice, with the first for its labels.
_LEADING_COLUMNS = 30
_SMALL_FILE_BYTES = 1_000_000

_GLANCE = 100  # Rows that settle most columns, and save a pass over the rest.
_TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True, slots=True)
class Table:
    """Complete columns of floats or categories, indexed by their rows in the file."""

    source: str
    frame: pd.DataFrame
    dropped_rows: tuple[int, ...]


def read_table(
    header: Header,
    names: Sequence[str],
    *,
    numbers: Collection[str] = (),
    labels: Collection[str] = (),
    undeclared: Collection[str] = (),
) -> Table:
    """Read the named columns.

    Those in `numbers` must be numeric, and those in `labels` may hold anything. Any other is
    categorical only if no cell starts as a number, so that a typo cannot change a model. For those
    in `undeclared`, nothing but their cells says which they are.
    """
    cells, values = _read_values(header, names, labels)
    missing = pd.DataFrame({name: _is_missing(header, cells[name], values[name]) for name in names})
    _require_unmerged(header, cells)
    dropped = missing.any(axis=1) & header.file.drop_missing
    if dropped.all():
        raise InputError(f"Every row of {header.file.name} has a missing value.")
    frame = {}
    for name in names:
        kept = ~dropped & ~missing[name]
        text, column = cells[name][kept], values[name][kept]
        declared = (
            isinstance(header.source, Parquet)
            and header.position(name) in header.source.categorical
        )
        if name in numbers:
            frame[name] = _as_numbers(header, text, column)
        elif name in labels or declared:
            frame[name] = _as_labels(header, text, column if name in labels else column * np.nan)
        else:
            frame[name] = _as_either(header, text, column, name in undeclared)
    for name in names:
        advice = "Fill it in, or pass --drop-missing to leave such rows out of every model."
        _reject(header, cells[name], missing[name] & ~dropped, "is a missing value", advice)
    return Table(header.file.name, pd.DataFrame(frame), tuple(dropped.index[dropped].tolist()))


def _read_values(
    header: Header, names: Sequence[str], labels: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the named columns as text and as numbers, unless a row is a summary."""
    positions = [header.position(name) for name in names]
    used = list(dict.fromkeys(positions))
    width = max(i for i, name in enumerate(header.names, 1) if name)
    leading = _LEADING_COLUMNS if len(header.source.data) <= _SMALL_FILE_BYTES else 1
    cells = read_cells(header, used, [i for i in range(min(width, leading)) if i not in used])
    measured = [header.position(name) for name in names if name not in labels]
    values = _read_numbers(header, cells, measured)
    quantities = values.drop(columns=[i for i in used if i not in measured])
    if not header.file.as_is and (summary := find_summary(cells, quantities, measured)):
        raise InputError(
            f"{header.file.name} has {summary.content} in row {summary.row}, which looks like a "
            "summary. Delete that row, or pass --as-is if it is an observation."
        )
    return cells[positions].set_axis(names, axis=1), values[positions].set_axis(names, axis=1)


def _require_unmerged(header: Header, cells: pd.DataFrame) -> None:
    """All but the first of merged cells read as empty, though they show a value."""
    if isinstance(header.source, Workbook) and (empty := cells == "").any(axis=None):
        for left, top, right, bottom in header.source.merged(header.layout):
            for name in cells:
                if left <= header.position(name) + 1 <= right:
                    advice = "Unmerge the cells, and write the value in each."
                    merged = empty[name].loc[top:bottom]
                    _reject(header, cells[name], merged, "is merged with another", advice)


def _read_numbers(header: Header, cells: pd.DataFrame, measured: list[int]) -> pd.DataFrame:
    """Read every column with one decimal mark: the one under which more cells are numbers."""
    if header.file.decimal or isinstance(header.source, Parquet):
        return cells.apply(parse_numbers, mark="," if header.file.decimal == "comma" else ".")
    point = cells.apply(parse_numbers, mark=".")
    doubtful = [i for i in measured if _may_group_thousands(header, cells[i], point[i])]
    if not doubtful and not any(cells[i].str.contains(",", regex=False).any() for i in measured):
        return point
    comma = cells.apply(parse_numbers, mark=",")
    leads = comma.count() - point.count()
    # An unused column may hold dates or versions. It has a say only if it is all numbers.
    numeric = np.maximum(comma.count(), point.count()) == (~cells.isin(MISSING)).sum()
    lead = leads[measured].sum() or leads[numeric].sum()
    for i in doubtful if lead == 0 else ():
        differs = (point[i] - comma[i]).abs() > 0
        fault, advice = (
            "could hold a decimal or thousands mark",
            "Pass --decimal point or --decimal comma.",
        )
        _reject(header, cells[i].rename(header.names[i]), differs, fault, advice)
    return comma if lead > 0 else point


def _may_group_thousands(header: Header, text: pd.Series, point: pd.Series) -> bool:
    """Whether a column has marks, and all of them stand where thousands marks would."""
    for part in (text.head(_GLANCE), text):
        marked = part.str.match(r"[-+−]?\d*[.,]\d")
        if not part[marked].str.fullmatch(r"[-+−]?[1-9]\d{0,2}([.,]\d{3})+").all():
            return False
    if not marked.any():
        return False
    from_a_spreadsheet = header.separator in (";", "\t", None) and len(header.names) > 1
    if from_a_spreadsheet or text[marked].str.contains(",", regex=False).any():
        return True
    # Whatever writes 950 with no decimals does not write 1.2 with three.
    plain = point[~marked].dropna().abs()
    return len(plain) > 0 and (plain.median() >= 100 or text[marked].str.endswith("0").any())


def _is_missing(header: Header, text: pd.Series, values: pd.Series) -> pd.Series:
    given = pd.Series(header.file.missing, dtype="str")
    if given.empty and values.notna().all():
        return values.isna()
    missing = text.isin(MISSING | set(given)) | values.isin(parse_numbers(given, ".").dropna())
    perhaps = text.isin(PERHAPS_MISSING)
    among_numbers = (values.notna() | missing | perhaps).all()
    return missing | (perhaps & among_numbers)


def _as_numbers(header: Header, text: pd.Series, values: pd.Series) -> pd.Series:
    if values.isna().all() and (truth := text.str.lower().map(_TRUTH)).notna().all():
        return truth
    advice = "Correct it." if values.notna().any() else f"Column {text.name!r} holds text."
    _reject(header, text, values.isna(), "is not a number", advice)
    if not header.file.as_is:
        coded = find_codes(values, others_declared=any(map(looks_numeric, header.file.missing)))
        fault = "is far from the other values, and looks like a code for a missing one"
        advice = "If it is, give it to --missing. If not, pass --as-is."
        _reject(header, text, coded, fault, advice)
    return values


def _as_labels(header: Header, text: pd.Series, values: pd.Series) -> pd.Series:
    """Numbers keep their order, unless they would merge labels such as 1.1 and 1.10."""
    if values.notna().all():
        if values.nunique() == text.nunique():
            return values
        whole = text.str.replace(r"[.,]0+$", "", regex=True)
        advice = "Write each category in one way."
        _reject(header, text, ~text.duplicated() & whole.duplicated(), "has two spellings", advice)
    return _categories(text)


def _as_either(header: Header, text: pd.Series, values: pd.Series, undeclared: bool) -> pd.Series:
    categories = f"write C({as_written(text.name)}) if the column holds categories."
    if values.notna().all():
        advice = f"Write I({as_written(text.name)}) for a number, or {categories}"
        padded = text.str.fullmatch(r"0\d+") & undeclared
        _reject(header, text, padded, "starts with a zero, as a code does", advice)
        return _as_numbers(header, text, values)
    advice = f"Correct it, or {categories}"
    if text.str.match(STARTS_AS_NUMBER).any():
        _reject(header, text, values.isna(), "is not a number", advice)
    label = _categories(text)
    folded = label.map(fold)
    if set(folded.unique()) <= set(_TRUTH):
        return _categories(text.groupby(folded, observed=True).transform("first"))
    respelt = ~label.duplicated() & folded.duplicated()
    _reject(header, text, respelt, "differs from an earlier label only in case", advice)
    advice = f"If it is, give it to --missing. If not, write C({as_written(text.name)})."
    _reject(header, text, text.isin(PERHAPS_MISSING), "may be a missing value", advice)
    return label


def _categories(text: pd.Series) -> pd.Series:
    return text.astype("category").map(tidy).astype("str").astype("category")


def _reject(header: Header, text: pd.Series, bad: pd.Series, fault: str, advice: str) -> None:
    if bad.any():
        row, others = bad.idxmax(), bad.sum() - 1
        cell = repr(text[row][:40]) if text[row] else "the empty cell"
        more = f" ({others:,} more in this column)" if others else ""
        raise InputError(
            f"{header.file.name}, row {row}, column {text.name!r}: {cell} {fault}{more}. {advice}"
        )
