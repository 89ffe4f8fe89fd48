"""The terminal output of `select` and `compare`."""

from collections.abc import Iterable, Sequence
from math import exp, floor, isfinite, log, log10
from typing import TYPE_CHECKING

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from validation.report import terminal
from validation.results import ROUTES, Measured, Route, Verdict

if TYPE_CHECKING:
    from validation.datasets.comparison import Comparison
    from validation.datasets.selection import Selection
    from validation.datasets.summaries import Quantity

_UNLIMITED = 10_000


def print_selection(result: "Selection", console: Console, *, ranked: bool = True) -> None:
    models = result.ranked if ranked else result.models
    _say(console, _rows_used(result.source, result.rows, result.dropped_rows))
    _show(
        console,
        [
            *("model", "log\nevidence", "prob.", "Bayes\nfactor", "log\nOccam", "Laplace"),
            *("BIC", "AIC", "leave-\none-out", "train\nerror"),
        ],
        (
            [
                model.formula,
                f"{model.log_evidence:.3f}",
                f"{model.probability:.4f}",
                format_factor(model.log_bayes_factor),
                f"{model.log_occam_factor:.2f}",
                f"{model.laplace:.2f}",
                f"{model.bic:.1f}",
                f"{model.aic:.1f}",
                f"{model.leave_one_out:.2f}",
                f"{model.training_error:.4g}",
            ]
            for model in models
        ),
    )
    best, *others = result.ranked
    verdict = f"Most probable: {best.formula}"
    if others:
        factor = format_factor(best.log_evidence - others[0].log_evidence)
        verdict += f", with a Bayes factor of {factor} over {others[0].formula}"
    _say(console, verdict, "bold")
    _say(console, "Bayes factor: the highest evidence over this row's.")
    _say(console, "Higher is better for Laplace and leave-one-out, lower for BIC and AIC.")
    error = max(abs(model.laplace - model.log_evidence) for model in models)
    bic_error = max(abs(model.bic / 2 + model.log_evidence) for model in models)
    _say(
        console,
        f"Largest error in the log evidence: Laplace {error:.2g}, -BIC/2 {bic_error:.2g}.\n",
    )
    _say(console, f"Prior: {result.prior}.")
    with_effects = [model for model in models if model.coefficients != ("Intercept",)]
    if result.has_default_prior and with_effects:
        _show(
            console,
            ["model", "posterior median of g"],
            ([m.formula, f"{m.prior['g']:.6g}"] for m in with_effects),
        )
    if result.verdict:
        _show(
            console,
            ["model", "log evidence", "bridge", "verdict"],
            (
                [m.formula, f"{m.log_evidence:.4f}", _measured(m.bridge), str(m.verdict)]
                for m in models
            ),
        )
        for model in (model for model in models if model.message):
            _say(console, f"{model.formula}: {model.message}")
        _verdict(console, result.verdict)


def print_comparison(result: "Comparison", console: Console) -> None:
    _say(console, _rows_used(result.source, result.rows, result.dropped_rows))
    _say(console, f"Model: {result.family}, on {result.model}")
    _say(console, f"Prior: {result.prior}.")
    for name, value in result.hyperparameters.items():
        prefix = f"  {name} = "
        text = np.array2string(
            np.asarray(value, dtype=float),
            separator=", ",
            prefix=prefix,
            formatter={"all": "{:.6g}".format},
            threshold=100,
        )
        _say(console, prefix + text)
    _show(
        console,
        ["", "", "mean", "sd", "2.5%", "97.5%"],
        (row for each in result.parameters + result.predictive for row in summaries(each)),
    )
    if result.predictive_at:
        at = (
            f"{name} = {value if isinstance(value, str) else format(value, '.10g')}"
            for name, value in result.predictive_at.items()
        )
        _say(console, f"The new observation is at {', '.join(at)}.")
    _say(
        console,
        f"Log evidence: closed form {result.log_evidence:.4f}, bridge {_measured(result.bridge)}",
    )
    claims = result.checks.claims
    _show(
        console,
        ["resolution", *ROUTES, "verdict"],
        (
            [claim.name, *(_resolution(claim.routes.get(r)) for r in ROUTES), claim.verdict]
            for claim in claims
        ),
    )
    for claim in claims:
        if claim.message:
            _say(console, f"{claim.name}: {claim.message}")
        for row in claim.counterexample.rows[:1] if claim.counterexample else ():
            numbers = ", ".join(f"{key} {cell}" for key, cell in terminal.cells(row).items())
            _say(console, f"{claim.name}, on the standardised data: {row.quantity}: {numbers}")
    _verdict(console, result.verdict)


def summaries(quantity: "Quantity") -> Iterable[list[str]]:
    """Give locations enough digits to resolve a hundredth of their spread."""
    exact = quantity.closed_form
    spread = exact.sd if isfinite(exact.sd) else (exact.upper - exact.lower) / 4
    centre = abs(exact.median if isfinite(exact.median) else exact.mean)
    digits = min(17, 4 + int(log10(centre / spread))) if 0 < spread < centre < np.inf else 4
    for name, route, found in ((quantity.name, "closed form", exact), ("", "MCMC", quantity.mcmc)):
        if found:
            numbers = (found.mean, digits), (found.sd, 4), (found.lower, digits)
            cells = (*numbers, (found.upper, digits))
            yield [name, route, *(f"{v:.{d}g}" if isfinite(v) else "-" for v, d in cells)]


def _resolution(route: Route | None) -> str:
    return f"{route.resolution:.1g} {route.unit}" if route else "-"


def _measured(found: Measured | None) -> str:
    return f"{found.value:.4f} ± {found.standard_error:.1g}" if found else "unresolved"


def _verdict(console: Console, verdict: Verdict) -> None:
    console.print(Text.assemble("Verdict: ", (verdict, terminal.STYLES[verdict])))


def format_factor(log_factor: float) -> str:
    """Write exp(`log_factor`), even where a float could not hold it."""
    if abs(log_factor) < log(1e6):
        return f"{exp(log_factor):.6g}"
    exponent = floor(log_factor / log(10) + log(10 / 9.995, 10))
    return f"{exp(log_factor - exponent * log(10)):.2f}e{exponent}"


def _rows_used(source: str, rows: int, dropped: Sequence[int]) -> str:
    text = f"{source}: {rows:,} rows"
    if dropped:
        listed = ", ".join(map(str, dropped[:10])) + ", …" * (len(dropped) > 10)
        text += f", after dropping {len(dropped):,} with a missing value (row {listed})"
    return text


def _say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(text, style), soft_wrap=True)


def _show(console: Console, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table with every digit intact. If it is too wide, its labels move above it."""
    rows = list(rows)
    table = _table(headers, rows, gap=1)
    options = console.options.update_width(_UNLIMITED)
    if console.is_terminal and console.measure(table, options=options).maximum > console.width:
        for number, row in enumerate(rows, 1):
            _say(console, f"{number:>3}  {row[0]}")
        numbered = [[str(number), *row[1:]] for number, row in enumerate(rows, 1)]
        table = _table(["", *headers[1:]], numbered, gap=0)
    table.width = console.measure(table, options=options).maximum
    console.print(table, crop=False)


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]], gap: int) -> Table:
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, gap), pad_edge=False)
    for i, header in enumerate(headers):
        table.add_column(Text(header), justify="right" if i else "left", no_wrap=True)
    for row in rows:
        table.add_row(*map(Text, row))
    return table
