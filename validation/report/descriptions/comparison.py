"""What `compare` found."""

from collections.abc import Iterator
from math import inf, isfinite, log10
from typing import TYPE_CHECKING

from validation.report.blocks import (
    Block,
    BothWaysFigures,
    Code,
    Definition,
    Description,
    Heading,
    Line,
    Section,
    Table,
    TableRow,
)
from validation.report.descriptions import claims
from validation.report.descriptions.inputs import assignments, rows_used
from validation.report.numbers import like, with_error
from validation.results import Measured

if TYPE_CHECKING:
    from validation.datasets.comparison import Comparison
    from validation.datasets.summaries import Quantity, Summary

_STATISTICS = {"mean": "mean", "sd": "sd", "lower": "2.5%", "upper": "97.5%"}


def describe_comparison(result: "Comparison") -> Description:
    section = Section(result.model, result.verdict, list(_blocks(result)))
    return Description([section], result.verdict, result.seed)


def _blocks(result: "Comparison") -> Iterator[Block]:
    yield Definition(result.checks.model)
    yield rows_used(result.source, result.rows, result.dropped_rows)
    yield Line(f"Model: {result.family}, on {result.model}")
    yield Line(f"Prior: {result.prior}.")
    yield Code(assignments(result.hyperparameters))

    yield Heading("Estimates")
    rows = [row for each in result.parameters + result.predictive for row in _estimates(each)]
    yield Table(["", "", *_STATISTICS.values()], rows)
    if result.predictive_at:
        at = (
            f"{name} = {value if isinstance(value, str) else format(value, '.10g')}"
            for name, value in result.predictive_at.items()
        )
        yield Line(f"The new observation is at {', '.join(at)}.")
    bridge = with_error(result.bridge) if result.bridge else "unresolved"
    exact = like(result.bridge, result.log_evidence)
    yield Line(f"closed form {exact}, bridge {bridge}", label="Log evidence: ")
    if result.bridge:
        yield Line("Each ± is the standard error that sampling leaves.", tone="note")

    yield Heading("Checks")
    yield from claims.resolutions(result.checks.claims)
    yield from claims.remarks(result.checks.claims)
    for claim in result.checks.claims:
        if claim.counterexample:
            yield Heading(f"{claims.fault(claim)}, on the standardised data", is_failure=True)
            yield from claims.failure(claim)
    yield BothWaysFigures("The same data, both ways", result, most_parameters=8)


def _estimates(quantity: "Quantity") -> Iterator[TableRow]:
    yield TableRow(quantity.name, ["closed form", *_exact_cells(quantity.closed_form)])
    if quantity.mcmc and quantity.mcmc_error:
        estimates = (
            Measured(getattr(quantity.mcmc, name), getattr(quantity.mcmc_error, name))
            for name in _STATISTICS
        )
        yield TableRow("", ["MCMC", *map(with_error, estimates)])


def _exact_cells(exact: "Summary") -> Iterator[str]:
    """Four digits, and for a location those that resolve a thousandth of its spread."""
    spread = exact.sd if isfinite(exact.sd) else (exact.upper - exact.lower) / 4
    centre = abs(exact.median if isfinite(exact.median) else exact.mean)
    digits = min(17, 4 + int(log10(centre / spread))) if 0 < spread < centre < inf else 4
    for name in _STATISTICS:
        value = getattr(exact, name)
        yield f"{value:.{4 if name == 'sd' else digits}g}" if isfinite(value) else "-"
