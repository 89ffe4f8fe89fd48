"""What became of each claim, for `verify` and `compare` alike."""

from collections.abc import Iterator, Sequence

from validation.report.blocks import Block, Code, Line, Table, TableRow
from validation.report.numbers import cells
from validation.results import ROUTES, STATISTICAL, ClaimResult, Route, Row

_REASONS = {
    "wrong": "is wrong",
    "raised": "raised",
    "nan": "gave NaN",
    "precision": "loses digits",
    "hung": "hangs",
}


def resolutions(claims: Sequence[ClaimResult]) -> Iterator[Block]:
    """The table of the claims that have not failed."""
    standing = [claim for claim in claims if claim.verdict != "fail"]
    every = (*ROUTES, STATISTICAL)
    routes = [name for name in every if any(name in claim.routes for claim in standing)]
    rows = [
        TableRow(claim.name, [_resolution(claim.routes.get(r)) for r in routes], claim.verdict)
        for claim in standing
    ]
    legend = "Each number is the smallest error that the route would have seen, with its examples."
    if rows:
        yield Table(["resolution (examples)", *routes], rows, "left", legend if routes else "")


def remarks(claims: Sequence[ClaimResult]) -> Iterator[Block]:
    """What else there is to say of the claims that have not failed."""
    notes = [note for claim in claims for note in claim.notes]
    shared = [note for note in dict.fromkeys(notes) if notes.count(note) == len(claims)]
    yield from (Line(note[0].upper() + note[1:]) for note in shared)
    for claim in (claim for claim in claims if claim.verdict != "fail"):
        name = claim.name
        yield from (Line(f"{name}: {note}") for note in claim.notes if note not in shared)
        if claim.verdict == "inconclusive":
            yield Line(f"{name} is inconclusive: {claim.message}")
        elif claim.message:
            yield Line(f"{name}: {claim.message}")
        if claim.skipped:
            yield Line(f"{name}: skipped {claim.skipped} examples (undefined, or heavy-tailed)")
        if claim.stressed:
            yield Line(f"{name}: kept its digits on {claim.stressed} stress examples")


def fault(claim: ClaimResult) -> str:
    """How a claim failed, in a few words."""
    lost = claim.counterexample and claim.counterexample.digits_lost
    return f"{claim.name} {_REASONS[claim.reason or 'wrong']}" + f": about {lost} of 16" * bool(
        lost
    )


def failure(claim: ClaimResult) -> Iterator[Block]:
    example = claim.counterexample
    if example and example.rows:
        yield _numbers(example.rows)
    if claim.message:
        yield Line(claim.message)
    if claim.hint:
        yield Line(claim.hint, label="Hint: ")
    if example and example.printed.strip():
        yield Line("", label="It printed:")
        yield Code(example.printed.strip())


def _resolution(route: Route | None) -> str:
    if route is None:
        return "-"
    only = f", only {', '.join(route.parts)}" if route.parts else ""
    return f"{route.resolution:.2g} {route.unit} ({route.examples}{only})"


def _numbers(rows: Sequence[Row]) -> Table:
    written = [cells(row) for row in rows]
    columns = [name for name in ("claimed", *ROUTES) if any(name in each for each in written)]
    labelled = [
        TableRow(row.quantity, [numbers.get(name, "") for name in columns])
        for row, numbers in zip(rows, written, strict=True)
    ]
    return Table(["", *columns], labelled, "left")
