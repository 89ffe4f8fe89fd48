"""What `select` found."""

from collections.abc import Callable, Iterator, Mapping
from math import log
from typing import TYPE_CHECKING

from validation.report.blocks import (
    Block,
    Code,
    Definition,
    Description,
    Heading,
    Line,
    OccamFigure,
    Section,
    Table,
    TableRow,
)
from validation.report.descriptions.inputs import assignments, rows_used
from validation.report.numbers import format_factor, like, with_error

if TYPE_CHECKING:
    from validation.datasets.selection import ModelScore, Selection

type Columns = Mapping[str, Callable[["ModelScore"], str]]

_EVIDENCE: Columns = {
    "probability": lambda model: f"{model.probability:.4f}",
    "Bayes factor": lambda model: format_factor(model.log_bayes_factor),
    "log evidence": lambda model: f"{model.log_evidence:.3f}",
    "log best fit": lambda model: f"{model.log_best_fit:.2f}",
    "log Occam": lambda model: f"{model.log_occam_factor:.2f}",
}
_WEIGHT: Columns = {"prior weight": lambda model: f"{model.weight:g}"}
_OTHER_SCORES: Columns = {
    "Laplace": lambda model: f"{model.laplace:.2f}",
    "BIC": lambda model: f"{model.bic:.1f}",
    "AIC": lambda model: f"{model.aic:.1f}",
    "leave-one-out": lambda model: f"{model.leave_one_out:.2f}",
    "train error": lambda model: f"{model.training_error:.4g}",
}
_G: Columns = {
    "posterior median of g": lambda model: (
        "-" if model.coefficients == ("Intercept",) else f"{model.prior['g']:.6g}"
    )
}
_BRIDGE: Columns = {
    "log evidence": lambda model: like(model.bridge, model.log_evidence),
    "bridge": lambda model: with_error(model.bridge) if model.bridge else "unresolved",
    "verdict": lambda model: str(model.verdict),
}


def describe_selection(result: "Selection") -> Description:
    section = Section(result.ranked[0].formula, result.verdict, list(_blocks(result)))
    return Description([section], result.verdict)


def _blocks(result: "Selection") -> Iterator[Block]:
    best, models = result.ranked[0], result.listed

    def table(columns: Columns) -> Table:
        rows = [
            TableRow(each.formula, [cell(each) for cell in columns.values()], is_best=each is best)
            for each in models
        ]
        return Table(["model", *columns], rows)

    yield Definition(result.definition)
    yield rows_used(result.source, result.rows, result.dropped_rows)
    yield table({**_WEIGHT, **_EVIDENCE} if result.is_weighted else _EVIDENCE)
    yield Line("Bayes factor: the highest evidence over this row's.", tone="note")
    yield from _winner(result)
    yield OccamFigure(result)

    if result.verdict:
        yield Heading("The evidence by sampling")
        yield table(_BRIDGE)
        yield from (Line(f"{each.formula}: {each.message}") for each in models if each.message)

    yield Heading("Other scores")
    yield table(_OTHER_SCORES)
    yield Line("Higher is better for Laplace and leave-one-out, lower for the rest.", tone="note")
    laplace = max(abs(model.laplace - model.log_evidence) for model in models)
    bic = max(abs(model.bic / 2 + model.log_evidence) for model in models)
    yield Line(f"Largest error in the log evidence: Laplace {laplace:.2g}, -BIC/2 {bic:.2g}.")

    yield Heading("The prior")
    yield Line(f"Prior: {result.prior}.")
    if result.has_default_prior:
        yield table(_G)
    else:
        yield Code(assignments(result.prior_values))


def _winner(result: "Selection") -> Iterator[Line]:
    best, *others = result.ranked
    if not others:
        yield Line(f"Most probable: {best.formula}", tone="strong")
        return
    second, log_factor = others[0], best.log_evidence - others[0].log_evidence
    factor = f"with a Bayes factor of {format_factor(log_factor)} over {second.formula}"
    yield Line(f"Most probable: {best.formula}, {factor}", tone="strong")
    if best.weight != second.weight:
        weights = f"Their prior weights are {best.weight:g} and {second.weight:g}"
        if second.weight:
            odds = format_factor(log_factor + log(best.weight) - log(second.weight))
            yield Line(f"{weights}, which makes the posterior odds {odds} to 1.")
        else:
            yield Line(f"{weights}, which rules the second out.")
    likeliest = max(result.models, key=lambda model: model.log_evidence)
    if likeliest.log_evidence > best.log_evidence:
        yield Line(f"The weights decide this: the data alone favour {likeliest.formula}.")
