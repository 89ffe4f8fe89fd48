"""What `verify` found."""

from collections.abc import Iterator

from validation.inputs import digest
from validation.report.blocks import (
    Block,
    BothWaysFigures,
    Code,
    Definition,
    Description,
    FailureFigure,
    Heading,
    Line,
    Section,
)
from validation.report.descriptions import claims
from validation.report.descriptions.inputs import assignments, pinned
from validation.results import DerivationResult, Result

_FEW_DERIVATIONS = 4  # With more, each draws two parameters, so that the last has figures too.


def describe_verification(result: Result) -> Description:
    most_parameters = 8 if len(result.derivations) <= _FEW_DERIVATIONS else 2
    sections = [
        Section(each.source, each.verdict, list(_derivation(each, most_parameters)))
        for each in result.derivations
    ]
    return Description(sections, result.verdict, result.seed)


def _derivation(result: DerivationResult, most_parameters: int) -> Iterator[Block]:
    if result.error:
        yield Code(result.error)
        return
    if result.model:
        yield Definition(result.model, is_code=not (result.derivation and result.derivation.family))
    unresolved = f", {result.unresolved} unresolved" if result.unresolved else ""
    yield Line(
        f"{result.examples} examples, {result.sampled} through MCMC and the bridge{unresolved}"
    )
    yield from claims.resolutions(result.claims)
    if result.ranges:
        yield Line(f"reached: {_reached(result)}", tone="note")
    if result.unchecked:
        names = ", ".join(result.unchecked)
        yield Line(f"unchecked: {names} never ran, and no claim has such a name", tone="warning")
    yield from claims.remarks(result.claims)
    for claim in result.claims:
        if claim.counterexample:
            yield Heading(f"{claims.fault(claim)}, on", is_failure=True)
            yield Code(pinned(claim.counterexample))
            yield from claims.failure(claim)
            yield FailureFigure(result, claim)
    if result.exhibit:
        inputs = result.exhibit.inputs
        failing = [digest(c.counterexample.inputs) for c in result.claims if c.counterexample]
        which = "The counterexample" if digest(inputs) in failing else "One example"
        yield BothWaysFigures(f"{which}, both ways", result, most_parameters, assignments(inputs))


def _reached(result: DerivationResult) -> str:
    """The range of each size and input, over the examples that were settled."""
    return ", ".join(
        f"{name} {low:g}" if low == high else f"{name} {low:g} to {high:g}"
        for name, (low, high) in result.ranges.items()
        if not name.endswith("_new")
    )
