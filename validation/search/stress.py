"""The stress profile's examples: ill-conditioned ones, then ever longer ones."""

from collections.abc import Iterator

from validation.derivation.definition import Derivation
from validation.model.new_row import per_row
from validation.search.examples import Example, generate
from validation.search.options import Options
from validation.strategies.blocks import Strategy
from validation.strategies.stress import LONG, MILD_OFFSETS, OFFSETS, lengthened, stressed

_LONG_EXAMPLES = 6  # Of each length.


def stress_examples(
    derivation: Derivation, ordinary: list[Example], options: Options
) -> Iterator[list[Example]]:
    """Each batch is much more work than the one before."""

    def usable(strategy: Strategy, wanted: int) -> list[Example]:
        examples = generate(derivation, strategy, options.seed, wanted)[0]
        return [example for example in examples if derivation.family or _fits(derivation, example)]

    if derivation.stress_inputs is not None:
        yield usable(derivation.stress_inputs, options.examples)
    elif data := per_row([derivation.model(example.inputs) for example in ordinary]):
        family, inputs = derivation.family, derivation.inputs
        locations = family.locations if family and inputs is family.inputs else ()
        offsets = OFFSETS if family else MILD_OFFSETS
        yield usable(stressed(inputs, data, locations, offsets), options.examples)
        for rows in LONG:
            yield usable(lengthened(inputs, data, rows), _LONG_EXAMPLES)


def _fits(derivation: Derivation, example: Example) -> bool:
    """An own model may have a fixed size, which more rows do not match."""
    density = derivation.model(example.inputs).density
    try:
        density.logp(density.centre[None])
    except (ValueError, IndexError, AssertionError):
        return False
    return True
