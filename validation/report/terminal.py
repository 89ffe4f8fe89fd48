"""A result as text: for the terminal, a failing test, or a notebook."""

from collections.abc import Iterator
from io import StringIO
from math import ceil, isfinite, log10

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from validation.inputs import plain
from validation.results import (
    ROUTES,
    ClaimResult,
    Counterexample,
    DerivationResult,
    Measured,
    Result,
    Route,
    Row,
)

STYLES = {
    "pass": "bold green",
    "fail": "bold red",
    "error": "bold red",
    "inconclusive": "bold yellow",
}
REASONS = {
    "wrong": "is wrong",
    "raised": "raised",
    "nan": "gave NaN",
    "precision": "loses digits",
    "hung": "hangs",
}


def show(result: Result, console: Console) -> None:
    for derivation in result.derivations:
        for part in _derivation(derivation):
            # A line that is not wrapped can be pasted, and searched for.
            console.print(part, soft_wrap=isinstance(part, Text))
        console.print()
    console.print(Text.assemble("Verdict: ", _verdict(result.verdict), f" (seed {result.seed})"))


def as_text(result: Result) -> str:
    return _recorded(result).export_text()


def as_html(result: Result) -> str:
    return _recorded(result).export_html(inline_styles=True, code_format="<pre>{code}</pre>")


def pinned(counterexample: Counterexample) -> str:
    """Python to paste into the derivation, so that every run starts with this example."""
    values = ", ".join(
        f"{name!r}: {value!r}" for name, value in plain(counterexample.inputs).items()
    )
    return "pinned = [{" + values.replace("'", '"') + "}]"


def cells(row: Row) -> dict[str, str]:
    """A row's numbers, with enough digits to show where they part."""
    digits = 6
    if (
        row.exact is not None
        and isfinite(gap := abs(row.claimed - row.exact))
        and gap
        and row.exact
    ):
        digits = min(15, max(digits, ceil(log10(abs(row.exact) / gap)) + 2))
    found = {"claimed": row.claimed, "exact": row.exact, "mcmc": row.mcmc, "bridge": row.bridge}
    return {
        name: _measured(value) if isinstance(value, Measured) else f"{value:.{digits}g}"
        for name, value in found.items()
        if value is not None
    }


def resolution(route: Route) -> str:
    only = f", only {', '.join(route.parts)}" if route.parts else ""
    return f"{route.resolution:.2g} {route.unit} ({route.examples}{only})"


def reached(found: DerivationResult) -> str:
    """The range of each size and input, over the examples that were settled."""
    return ", ".join(
        f"{name} {low:g}" if low == high else f"{name} {low:g} to {high:g}"
        for name, (low, high) in found.ranges.items()
        if not name.endswith("_new")
    )


def _measured(found: Measured) -> str:
    error = max(found.standard_error, 1e-6 * abs(found.value), 1e-12)
    places = max(0, ceil(-log10(error))) if isfinite(error) else 3
    return f"{found.value:.{places}f} ± {max(found.standard_error, 10.0**-places):.{places}f}"


def _recorded(result: Result) -> Console:
    console = Console(file=StringIO(), record=True, width=100, force_jupyter=False)
    show(result, console)
    return console


def _verdict(verdict: str) -> Text:
    return Text(verdict.upper(), STYLES[verdict])


def _derivation(found: DerivationResult) -> Iterator[RenderableType]:
    yield Text.assemble(_verdict(found.verdict), " ", (found.source, "bold"))
    if found.error:
        yield Text(f"  {found.error}")
        return
    unresolved = f", {found.unresolved} unresolved" if found.unresolved else ""
    yield Text(
        f"  {found.examples} examples, {found.sampled} through MCMC and the bridge{unresolved}"
    )
    if standing := [claim for claim in found.claims if claim.verdict != "fail"]:
        yield _resolutions(standing)
    if found.ranges:
        yield Padding(Text(f"reached: {reached(found)}"), (0, 0, 0, 2), expand=False)
    if found.unchecked:
        names = ", ".join(found.unchecked)
        yield Text(f"  unchecked: {names} never ran, and no claim has such a name", "yellow")
    for claim in found.claims:
        yield from _notes(claim)


def _table(*headers: str) -> Table:
    table = Table(box=None, padding=(0, 0, 0, 2), header_style="dim")
    for index, header in enumerate(headers):
        table.add_column(header, overflow="fold", no_wrap=index > 0)
    return table


def _resolutions(claims: list[ClaimResult]) -> RenderableType:
    routes = [name for name in ROUTES if any(name in claim.routes for claim in claims)]
    table = _table("resolution (examples)", *routes)
    for claim in claims:
        row = (resolution(claim.routes[name]) if name in claim.routes else "-" for name in routes)
        table.add_row(Text(claim.name, STYLES[claim.verdict].removeprefix("bold ")), *row)
    return table


def _notes(claim: ClaimResult) -> Iterator[RenderableType]:
    if claim.verdict == "inconclusive":
        yield Text(f"  {claim.name} is inconclusive: {claim.message}")
    elif claim.verdict == "pass" and claim.skipped:
        yield Text(f"  {claim.name}: skipped {claim.skipped} examples (undefined, or heavy-tailed)")
    if claim.verdict == "pass" and claim.stressed:
        yield Text(f"  {claim.name}: kept its digits on {claim.stressed} stress examples")
    if not (found := claim.counterexample) or not claim.reason:
        return
    lost = f": about {found.digits_lost} of 16" if found.digits_lost else ""
    yield Text.assemble(
        "\n  ", (f"{claim.name} {REASONS[claim.reason]}{lost}", STYLES["fail"]), ", on"
    )
    yield Text(f"    {pinned(found)}")
    if found.rows:
        rows = [cells(row) for row in found.rows]
        columns = [name for name in ("claimed", *ROUTES) if any(name in row for row in rows)]
        table = _table("", *columns)
        for row, numbers in zip(found.rows, rows, strict=True):
            table.add_row(Text(row.quantity), *(numbers.get(name, "") for name in columns))
        yield Padding(Group(table), (0, 0, 0, 2), expand=False)
    for label, text in (
        ("", claim.message),
        ("Hint: ", claim.hint),
        ("It printed: ", found.printed.strip()),
    ):
        if text:
            yield Text.assemble("    ", (label, "bold"), text)
