"""Find the table in a data file, and read its cells as text."""

import csv
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import batched, islice
from operator import itemgetter
from pathlib import Path
from typing import Literal

import pandas as pd

from validation.datasets import limits
from validation.datasets.alignment import Grid, Row, is_blank, usual_length
from validation.datasets.cells import MISSING, as_written, fold, looks_numeric, tidy
from validation.datasets.formats import (
    SPACES,
    STANDARD_INPUT,
    Parquet,
    Source,
    Text,
    Workbook,
    open_source,
)
from validation.errors import InputError

_HEADER_ROWS = 50
_SAMPLE_ROWS = 50  # As many again, so that the lowest header too has rows to be judged by.
_NAMES_SHOWN = 30
_SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1|rownames")


@dataclass(frozen=True, slots=True)
class DataFile:
    """A file and how to read it. The fields are the commands' options of the same names."""

    path: str | Path
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    drop_missing: bool = False
    missing: Sequence[str] = ()
    as_is: bool = False

    @property
    def name(self) -> str:
        return "standard input" if str(self.path) == STANDARD_INPUT else Path(self.path).name


@dataclass(frozen=True)
class Header:
    """Where a table starts. `layout` is the separator, or the name of the sheet."""

    file: DataFile
    source: Source
    layout: str
    row: int
    names: tuple[str, ...]
    sample: Sequence[Row] = ()
    """The first rows below it that are not blank."""

    @property
    def separator(self) -> str | None:
        return self.layout if isinstance(self.source, Text) else None

    @property
    def variables(self) -> list[int]:
        """The named columns' positions, less those in which pandas and R save row numbers."""
        return [i for i, name in enumerate(self.names) if name and not _SAVED_INDEX.fullmatch(name)]

    def matches(self, name: str) -> list[int]:
        """Return the positions of a name; letter case only tells two columns apart."""
        alike = self._positions.get(fold(tidy(name)), [])
        return [i for i in alike if self.names[i] == tidy(name)] or alike

    def position(self, name: str) -> int:
        positions = self.matches(name)
        if len(positions) == 1:
            return positions[0]
        if positions:
            raise InputError(f"{self.file.name} has {len(positions)} columns named {name!r}.")
        names = [own for own in self.names if own]
        shown = ", ".join(map(repr, names[:_NAMES_SHOWN])) + ", ..." * (len(names) > _NAMES_SHOWN)
        message = f"{self.file.name} has no column {name!r}. "
        message += f"Its columns, in row {self.row}, are: {shown}."
        if all(map(looks_numeric, names)):
            message += " The table needs a row of column names."
        elif close := get_close_matches(name, names, 1, 0.5):
            message += f" Did you mean {as_written(close[0])}?"
        elif isinstance(self.source, Text) and not (name + shown).isascii():
            message += " If those are garbled, name the file's --encoding."
        raise InputError(message)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self.names):
            positions[fold(name)].append(position)
        return positions


def find_header(file: DataFile, wanted: Collection[str]) -> Header:
    """Return the row that names most of the wanted columns, under any separator or sheet."""
    source = open_source(file.path, file.name, file.encoding, file.sheet)
    if isinstance(source, Parquet):
        return Header(file, source, "", 1, tuple(map(tidy, source.names)))
    folded = {fold(tidy(name)) for name in wanted}
    headers = [each for layout in source.layouts for each in _headers(file, source, layout, folded)]
    if not headers:
        raise InputError(f"{file.name} is empty.")
    named = [len(folded.intersection(map(fold, header.names))) for header in headers]
    best = [header for header, count in zip(headers, named, strict=True) if count == max(named)]
    sheets = dict.fromkeys(header.layout for header in best)
    if isinstance(source, Workbook) and len(sheets) > 1 and max(named) == len(folded):
        raise InputError(
            f"{file.name} has these columns in several sheets: {', '.join(map(repr, sheets))}. "
            "Choose one with --sheet."
        )
    return max(best, key=_likeness_to_a_header)


def _headers(
    file: DataFile, source: Text | Workbook, layout: str, wanted: Collection[str]
) -> Iterator[Header]:
    rows: list[tuple[int, Row]] = []
    with suppress(csv.Error):  # Under the wrong separator, a long row is too large for one cell.
        for number, row in enumerate(islice(source.rows(layout), _HEADER_ROWS + _SAMPLE_ROWS), 1):
            rows += [] if is_blank(row) else [(number, row)]
    for index, (number, row) in enumerate(rows):
        if number > _HEADER_ROWS:
            return
        names = [tidy(cell) for cell in row]
        if names[0] == "#" and layout == SPACES:  # NumPy and gnuplot write a header as a comment.
            del names[0]
        elif fold(uncommented := names[0].removeprefix("# ")) in wanted:
            names[0] = uncommented
        sample = [below for _, below in rows[index + 1 :]]
        header = Header(file, source, layout, number, tuple(names), sample)
        # Spaces also part the words of a title, but no table of that width follows it.
        if header.separator != SPACES or (names and _fits(header)):
            yield header


def _fits(header: Header) -> bool:
    """Whether the rows below have a cell for each name, and perhaps a row name."""
    return usual_length(header.sample, len(header.names)) - len(header.names) in (0, 1)


def _likeness_to_a_header(header: Header) -> tuple[bool, bool, int, int]:
    """Of rows that stand directly above numbers, the first wins, so that no table is skipped."""
    words = sum(bool(name) and not looks_numeric(name) for name in header.names)
    above_numbers = any(looks_numeric(cell) for row in header.sample[:1] for cell in row)
    starts_table = above_numbers and 2 * words > sum(map(bool, header.names)) and _fits(header)
    return starts_table, header.separator != SPACES, -header.row * starts_table, words


def read_cells(header: Header, used: Sequence[int], others: Sequence[int]) -> pd.DataFrame:
    """Return the columns at these positions as text, with the row numbers of a spreadsheet."""
    source, positions = header.source, [*used, *others]
    if isinstance(source, Parquet):
        _require_rows(header, source.length, len(used))
        cells = pd.DataFrame({position: source.column(position) for position in used})
        cells.index += header.row + 1
    else:
        cells = _read_rows(header, source, positions, used)
    if cells.empty:
        raise InputError(f"{header.file.name} has no data below its header in row {header.row}.")
    return cells.apply(lambda column: column.str.strip())


def _read_rows(
    header: Header, source: Text | Workbook, positions: Sequence[int], used: Sequence[int]
) -> pd.DataFrame:
    grid = Grid(
        source=header.file.name,
        header_row=header.row,
        names=header.names,
        sample=header.sample,
        separator=header.separator,
        quoted=isinstance(source, Text) and source.starts_with_quote(header.layout, header.row),
    )
    rows = source.rows(header.layout, header.row)
    if isinstance(source, Text) and source.has_quotes_across_lines():
        rows = grid.without_swallowed_rows(rows)
    pick = itemgetter(-1, *(position + grid.row_names for position in positions))
    aligned = grid.aligned(rows, max(used) + grid.row_names)
    if isinstance(source, Text) and b"#" in source.data and not header.file.as_is:
        aligned = _without_comments(header, aligned)
    records = map(pick, aligned)
    chunks, length = [], 0
    for batch in batched(records, 1 + 100_000 // len(positions)):
        numbers, *columns = zip(*batch, strict=True)
        cells = dict(zip(positions, columns, strict=True))
        chunks.append(pd.DataFrame(cells, index=list(numbers), dtype="str"))
        _require_rows(header, length := length + len(batch), len(used))
    return pd.concat(chunks) if chunks else pd.DataFrame()


def _without_comments(header: Header, rows: Iterator[list]) -> Iterator[list]:
    """Some programs skip a row that starts with #. If all rows do, as colours may, it is data."""
    marked, unmarked = None, False
    for row in rows:
        if (first := row[0].strip()) not in MISSING:
            if first.startswith("#"):
                marked = marked or row[-1]
            else:
                unmarked = True
        if marked and unmarked:
            raise InputError(
                f"{header.file.name}, row {marked}, starts with #, so it may be a comment. "
                "Delete that row, or pass --as-is if it is an observation."
            )
        yield row


def _require_rows(header: Header, rows: int, columns: int) -> None:
    if rows > (most := min(limits.ROWS, limits.CELLS // columns)):
        raise InputError(
            f"{header.file.name} has more than {most:,} rows, the limit for {columns} columns. "
            "Use a random sample of the rows."
        )
