"""A result as text: for the terminal, a failing test, or a notebook."""

from collections.abc import Iterable
from io import StringIO
from textwrap import indent

from rich.console import Console
from rich.text import Text

from validation.report.blocks import Block, Code, Heading, Line, Table
from validation.report.descriptions import Reportable, describe
from validation.report.descriptions.inputs import pinned as pinned
from validation.results import Result, Verdict

_COLOURS = {"pass": "green", "fail": "red", "error": "red", "inconclusive": "yellow"}
_TONES = {"plain": "", "note": "", "strong": "bold", "warning": "yellow"}
_STEP = 2  # Columns of each indent, and between those of a table.


def show(result: Reportable, console: Console) -> None:
    description = describe(result)
    if isinstance(result, Result):
        for section in description.sections:
            _say(console, Text.assemble(_verdict(section.verdict), " ", (section.title, "bold")))
            _show_blocks(console, section.blocks, _STEP)
            console.print()
        _say(
            console, Text.assemble("Verdict: ", _verdict(result.verdict), f" (seed {result.seed})")
        )
        return
    _show_blocks(console, description.sections[0].blocks, 0)
    if verdict := description.verdict:
        _say(console, Text.assemble("\nVerdict: ", (verdict, f"bold {_COLOURS[verdict]}")))


def as_text(result: Result) -> str:
    return _recorded(result).export_text()


def as_html(result: Result) -> str:
    return _recorded(result).export_html(inline_styles=True, code_format="<pre>{code}</pre>")


def _recorded(result: Result) -> Console:
    console = Console(file=StringIO(), record=True, width=100, force_jupyter=False)
    show(result, console)
    return console


def _verdict(verdict: Verdict | None) -> Text:
    return Text(verdict.upper(), f"bold {_COLOURS[verdict]}") if verdict else Text()


def _show_blocks(console: Console, blocks: Iterable[Block], outer: int) -> None:
    """The other kinds of block are for a page."""
    margin = outer
    for block in blocks:
        match block:
            case Heading(text, is_failure):
                console.print()
                _say(console, Text(" " * outer + text, "bold red" if is_failure else "bold"))
                margin = outer + _STEP
            case Line(text, label, tone):
                _say(console, Text.assemble(" " * margin, (label, "bold"), (text, _TONES[tone])))
            case Code(text):
                _say(console, Text(indent(text, " " * margin)))
            case Table():
                _show_table(console, block, margin)


def _say(console: Console, text: Text) -> None:
    """A line that is not wrapped can be pasted, and searched for."""
    console.print(text, soft_wrap=True)


def _show_table(console: Console, table: Table, margin: int) -> None:
    """Print every digit intact. On too narrow a terminal, each label gets its own line."""
    labels = [Text(table.headers[0], "dim")]
    labels += [Text(row.label, _COLOURS.get(row.verdict or "", "")) for row in table.rows]
    cells = [[Text(header, "dim") for header in table.headers[1:]]]
    cells += [[Text(cell, "bold" * row.is_best) for cell in row.cells] for row in table.rows]
    columns = [labels, *zip(*cells, strict=True)]
    widths = [max(cell.cell_len for cell in column) for column in columns]
    stacked = console.is_terminal and margin + sum(widths) + _STEP * len(cells[0]) > console.width
    for label, row in zip(labels, cells, strict=True):
        if stacked and label:
            _say(console, Text(" " * margin) + label)
        label.align("left", widths[0])
        for cell, width in zip(row, widths[1:], strict=True):
            cell.align(table.align, width)
        line = Text(" " * margin) + Text(" " * _STEP).join([Text() if stacked else label, *row])
        line.rstrip()
        _say(console, line)
