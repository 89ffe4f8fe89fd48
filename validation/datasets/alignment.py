"""Make sure that each cell of a row lies under its own column's name."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from validation.datasets.cells import MISSING, PERHAPS_MISSING, looks_numeric
from validation.datasets.formats import SPACES
from validation.errors import InputError

type Row = list[str]

_NO_VALUE = MISSING | PERHAPS_MISSING
_NAMES_A_REMARK = re.compile("(?i)note|comment|remark")
_NAMES_A_ROW = re.compile(r"(?i)(.*[ _.])?(id|name|no|nr|index|obs|row|case|subject|sample)\.?")


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def usual_length(rows: Sequence[Row], names: int) -> int:
    """The commonest number of cells. A tie goes to the nearest to the number of names."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda length: (counts[length], -abs(length - names)), default=names)


@dataclass(frozen=True)
class Grid:
    """A header and the first rows below it, which show what a sound row looks like."""

    source: str
    header_row: int
    names: Sequence[str]
    sample: Sequence[Row]
    separator: str | None
    """None in a workbook, where every cell has its own address."""
    quoted: bool
    """Whether the rows start with a quote."""

    @cached_property
    def row_names(self) -> int:
        """1 if each row starts with a name that the header leaves out, as R writes; or else 0."""
        if self.separator is None or self._usual != len(self.names) + 1:
            return 0
        rows = [row for row in self.sample if len(row) == self._usual]
        first = [row[0].strip() for row in rows]
        labels = all(cell.isdigit() or not looks_numeric(cell) for cell in first)
        if not labels or len(set(first)) < len(first) or not all(first):
            return 0
        if not any(row[-1].strip() for row in rows):
            raise InputError(
                f"The rows of {self.source} have one cell more than the header in row "
                f"{self.header_row}, and the last is empty. Either they start with row names, or "
                f"they end in a spare {self.separator!r}. Add a name to the start of the header "
                "in the first case, and to its end in the second."
            )
        if self.quoted:
            return 1
        # A decimal comma, or a header that lacks its last name, also makes one cell too many.
        if self.separator == "," or _NAMES_A_ROW.fullmatch(self.names[0]):
            return 0
        counting = (list(map(str, range(start, start + len(first)))) for start in (0, 1))
        return int(first in counting or not any(map(str.isdigit, first)))

    def aligned(self, rows: Iterator[Row], last_used: int) -> Iterator[list]:
        """Yield each observation's cells, then its number. `last_used` is a position in a row."""
        width, number, after_gap = self._width, self.header_row, False
        sound = width if self._usual <= width else None  # The length that needs no closer look.
        notes: dict[int, Row] = {}
        try:
            for number, row in enumerate(rows, self.header_row + 1):
                irregular = len(row) != sound or not row[-1].strip()
                if irregular and is_blank(row):
                    after_gap = True
                elif irregular and width > 1 and self._is_note(row, after_gap):
                    notes[number] = row
                else:
                    if notes:  # The table goes on, so these are rows of it after all.
                        for earlier, note in notes.items():
                            yield [*self._mended(earlier, note, last_used), earlier]
                        notes.clear()
                    row = self._mended(number, row, last_used) if irregular else row
                    after_gap = False
                    yield [*row, number]
        except csv.Error as error:
            fault = f"has a misplaced or unclosed quote ({error})"
            raise self._fault(number + 1, fault, "Close or remove it.") from None

    def without_swallowed_rows(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Two stray quotes, such as ditto marks, make one cell of all the rows between them."""
        mark = re.escape(self.separator or "")
        numbers = re.compile(rf"(?m)(^|{mark})-?\d[\d.,]*({mark}|\r?$)")
        for number, row in enumerate(rows, self.header_row + 1):
            for cell in row if "\n" in "".join(row) else ():
                later = cell.partition("\n")[2]
                if cell.count(self.separator or "") >= len(row) - 1 and numbers.search(later):
                    advice = "Close or remove the quote."
                    raise self._fault(number, "has a quote that runs over the next rows", advice)
            yield row

    def _is_note(self, row: Row, after_gap: bool) -> bool:
        """One cell of words, such as a source, which is passed over below the last observation."""
        first, *others = [cell.strip() for cell in row if cell.strip()]
        if others or first in _NO_VALUE or looks_numeric(first):
            return False
        typed_alone = len(row) == 1 and self.separator is not None
        return typed_alone or after_gap or ": " in first or first.startswith(("#", "*"))

    def _mended(self, number: int, row: Row, last_used: int) -> Row:
        """Pad an irregular row, unless its cells may have slipped sideways."""
        fill = "Write NA where a value is missing."
        if self.separator is not None and self._has_a_cell_too_many(row):
            inside = "a space" if self.separator == SPACES else repr(self.separator)
            advice = f"Name every column, and quote any cell that contains {inside}."
            if len(row) == self._usual == len(self.names) + 1:
                advice += " If the rows start with row names, name that column too."
            raise self._fault(number, self._miscount(row), advice)
        if self.separator is not None and self._lacks_a_cell(row, last_used):
            raise self._fault(number, self._miscount(row), fill)
        row = row + [""] * (self._width - len(row))
        # A spreadsheet pads a short row, but a label then stands where the numbers should end.
        if row[self._last_number].strip() in self._labels_after_numbers:
            raise self._fault(number, "has a label one column too far to the left", fill)
        return row

    def _has_a_cell_too_many(self, row: Row) -> bool:
        if not is_blank(row[len(self.names) + self.row_names :]):
            return True
        # A spare separator is harmless, unless the cell before it is one that rows leave empty.
        return len(row) > self._usual and self._ends_empty and bool(row[self._usual - 1].strip())

    def _lacks_a_cell(self, row: Row, last_used: int) -> bool:
        if len(row) >= self._width:
            return len(row) < self._usual and not row[-1].strip()
        # Closing remarks may be left off. Had a number been, they would stand in the last's place.
        numbers_in_place = (
            self._labels_after_numbers
            and self._last_number < len(row)
            and looks_numeric(row[self._last_number])
        )
        if self._longest >= self._width:
            return not (numbers_in_place and last_used <= self._last_number)
        # If every row is short, the header may be at fault, as with an unquoted "mass, kg".
        only_remarks = all(map(_NAMES_A_REMARK.match, self.names[len(row) :]))
        return not (numbers_in_place and only_remarks and last_used < len(row) == self._longest)

    def _miscount(self, row: Row) -> str:
        cells = "has only 1 cell" if len(row) == 1 else f"has {len(row)} cells"
        if self.row_names or len(row) == len(self.names):
            return f"{cells}, but most rows have {self._usual}"
        return f"{cells}, but the header in row {self.header_row} has {len(self.names)}"

    @cached_property
    def _last_number(self) -> int:
        """The last position at which most values are numbers, or -1."""
        for position in reversed(range(self._width)):
            values = self._values(position)
            if 2 * sum(map(looks_numeric, values)) > len(values):
                return position
        return -1

    @cached_property
    def _labels_after_numbers(self) -> set[str]:
        if self._last_number < 0:
            return set()
        return {cell for cell in self._values(self._last_number + 1) if not looks_numeric(cell)}

    def _values(self, position: int) -> list[str]:
        cells = (row[position].strip() for row in self.sample if position < len(row))
        return [cell for cell in cells if cell not in _NO_VALUE]

    @cached_property
    def _ends_empty(self) -> bool:
        return any(len(row) == self._usual and not row[-1].strip() for row in self.sample)

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.sample))

    @cached_property
    def _usual(self) -> int:
        return usual_length(self.sample, len(self.names))

    @cached_property
    def _width(self) -> int:
        """The number of cells up to the last that has a name."""
        return self.row_names + max(i for i, name in enumerate(self.names, 1) if name)

    def _fault(self, number: int, fault: str, advice: str) -> InputError:
        return InputError(f"{self.source}, row {number}, {fault}. {advice}")
