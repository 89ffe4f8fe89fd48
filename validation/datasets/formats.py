"""Open a data file as what its bytes are, whatever its name: text, a workbook or Parquet."""

import bz2
import csv
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from io import DEFAULT_BUFFER_SIZE, BytesIO, TextIOWrapper
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import chardet
import pandas as pd

from validation.datasets import limits
from validation.errors import InputError

STANDARD_INPUT = "-"
SPACES = " "  # As a separator, it stands for any run of spaces and tabs.

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an old Excel (.xls) or password-protected",
    rb"PK.{28}mimetype": "an OpenDocument (.ods)",
    rb"\$FL[23]": "an SPSS",
    rb"<stata_dta>|[q-s][\x01\x02]\x01\x00": "a Stata",
    rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*": "a SAS",
    rb"RD[AX]\d\n|X\n\x00": "an R data (.rds, .RData)",
    rb"ARROW1": "a Feather",
    rb"MATLAB \d\.\d MAT": "a MATLAB",
    rb"\x89HDF": "an HDF5",
    rb"\x93NUMPY": "a NumPy",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"SQLite format": "an SQLite",
    rb"%PDF": "a PDF",
    rb'\s*(\[\s*)?\{\s*"': "a JSON",
    rb"(?i)\s*<(\?xml|!doctype|html|table)": "an HTML or XML",
}


class Text:
    """Separated values. Only `csv` tells a short row from one that ends in empty cells: pandas
    pads the first into the second."""

    layouts = ("\t", ";", "|", ",", SPACES)  # One column fits all; a tab leaves 1,5 whole.

    def __init__(self, name: str, data: bytes, encoding: str | None) -> None:
        self.name, self.data = name, data
        self.encoding = (
            encoding
            or chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
        )
        if self.encoding is None:
            raise _not_read(name, "a binary")

    def rows(self, layout: str, below: int = 0) -> Iterator[list[str]]:
        """Yield the rows below the header's. With no header yet, any quoting is let through."""
        lines = self._lines(layout)
        list(islice(csv.reader(lines, delimiter=layout, skipinitialspace=True), below))
        # Only a strict reader notices an unclosed quote, which would swallow the rows after it.
        return csv.reader(lines, delimiter=layout, skipinitialspace=True, strict=below > 0)

    def starts_with_quote(self, layout: str, below: int) -> bool:
        """Whether the first row below the header's does."""
        lines = islice(self._lines(layout), below, None)
        return next(filter(str.strip, lines), "").startswith('"')

    def has_quotes_across_lines(self) -> bool:
        return b'"' in self.data and any(line.count(b'"') % 2 for line in BytesIO(self.data))

    def _lines(self, layout: str) -> Iterator[str]:
        lines = chain.from_iterable(self._blocks_of_lines())
        if layout == SPACES:
            return (line.replace("\t", " ").strip() + "\n" for line in lines)
        return lines

    def _blocks_of_lines(self) -> Iterator[list[str]]:
        try:
            stream = TextIOWrapper(BytesIO(self.data), self.encoding, newline="")
            while block := stream.readlines(DEFAULT_BUFFER_SIZE):
                yield block
        except (UnicodeError, LookupError):
            raise InputError(
                f'Cannot read {self.name} as {self.encoding} text. Save it as "CSV UTF-8", or '
                "name its encoding, such as --encoding shift-jis."
            ) from None


class Workbook:
    """An xlsx file. Its layouts are its sheets."""

    def __init__(self, name: str, data: bytes, sheet: str | None) -> None:
        from openpyxl import load_workbook

        _require_size(name, len(data), limits.WORKBOOK_BYTES)
        self.data = data
        try:
            self._book = load_workbook(BytesIO(data), read_only=True, data_only=True)
        except (BadZipFile, KeyError, OSError):
            raise _not_read(name, "a zip (or damaged xlsx)") from None
        sheets = [each.title for each in self._book.worksheets]
        if sheet is not None and sheet not in sheets:
            names = ", ".join(map(repr, sheets))
            raise InputError(f"{name} has no sheet {sheet!r}. Its sheets are: {names}.")
        self.layouts = tuple(each for each in sheets if sheet in (None, each))

    def rows(self, layout: str, below: int = 0) -> Iterator[list[str]]:
        self._book[layout].reset_dimensions()  # Some programs record too small a size.
        for row in self._book[layout].iter_rows(min_row=below + 1, values_only=True):
            yield list(map(_as_text, row))

    def merged(self, layout: str) -> list[tuple[Any, ...]]:
        """Return the first column and row, then the last, of each range of merged cells."""
        from openpyxl.utils import range_boundaries

        # A sheet that is opened for reading alone does not list them.
        with self._book[layout]._get_source() as sheet:
            ranges = re.findall(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', sheet.read())
        return [range_boundaries(each.decode()) for each in ranges]


class Parquet:
    """Named columns of equal length, so there is no header to find and no row to align."""

    def __init__(self, name: str, data: bytes) -> None:
        import pyarrow as pa
        from pyarrow.parquet import ParquetFile

        self.name, self.data = name, data
        try:
            self._file = ParquetFile(pa.BufferReader(data))
        except (pa.ArrowException, OSError):
            raise InputError(f"{name} is a Parquet file that is damaged or cut short.") from None
        schema = self._file.schema_arrow
        self.names: list[str] = schema.names
        self.length: int = self._file.metadata.num_rows
        # Categories that are numbers are stored as plain numbers, with a note from pandas.
        notes = (schema.pandas_metadata or {}).get("columns", [])
        noted = {note["field_name"] for note in notes if note["pandas_type"] == "categorical"}
        self.categorical = {
            position
            for position, field in enumerate(schema)
            if pa.types.is_dictionary(field.type) or field.name in noted
        }

    def column(self, position: int) -> pd.Series:
        """Return a column as text, from which each number reads back exactly."""
        import pyarrow as pa

        name = self.names[position]
        try:
            cells = self._file.read([name]).column(name).cast(pa.string())
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"Cannot read column {name!r} of {self.name}: {error}") from None
        return cells.fill_null("").to_pandas()


type Source = Text | Workbook | Parquet


def open_source(path: str | Path, name: str, encoding: str | None, sheet: str | None) -> Source:
    data = _read_bytes(path, name)
    for signature, kind in _NOT_READ.items():
        if re.match(signature, data, re.DOTALL):
            raise _not_read(name, kind)
    if data.startswith(b"PK\x03\x04"):
        return Workbook(name, data, sheet)
    if data.startswith(b"PAR1\x15"):
        return Parquet(name, data)
    if not data:
        raise InputError(f"{name} is empty.")
    return Text(name, data, encoding)


def _read_bytes(path: str | Path, name: str) -> bytes:
    """Read once, since a pipe allows no more, and never past the limit, even when unpacking."""
    try:
        piped = str(path) == STANDARD_INPUT
        if not piped:
            _require_size(name, Path(path).stat().st_size, limits.TEXT_BYTES)
        with nullcontext(sys.stdin.buffer) if piped else open(path, "rb") as stream:
            data = stream.read(limits.TEXT_BYTES + 1)
        for signature, unpack in _COMPRESSED.items():
            if data.startswith(signature) and len(data) <= limits.TEXT_BYTES:
                with unpack(BytesIO(data)) as stream:
                    data = stream.read(limits.TEXT_BYTES + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None
    _require_size(name, len(data), limits.TEXT_BYTES)
    return data


def _require_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"Too many bytes in {name}: the limit is {limit:,}. Save a CSV file with only the "
            "columns you use, or a random sample of the rows."
        )


def _not_read(name: str, kind: str) -> InputError:
    return InputError(
        f"{name} is {kind} file, a format that crosscheck does not read. "
        "Save the table as CSV, xlsx or Parquet."
    )


def _as_text(cell: object) -> str:
    """Write 2.5 as 25e-1, which reads the same whatever decimal mark the text cells use."""
    if isinstance(cell, float):
        digits, _, exponent = repr(cell).partition("e")
        whole, _, fraction = digits.partition(".")
        return f"{whole}{fraction}e{int(exponent or 0) - len(fraction)}"
    return "" if cell is None else str(cell)
