"""The stress profile's examples: ill-conditioned ones, then ever longer ones."""

from collections.abc import Iterator

from validation.derivation.definition import Derivation
from validation.model.new_row import per_row
from validation.search.examples import Example, generate
from validation.search.options import Options
from validation.strategies.stress import LONG, lengthened, stressed

_LONG_EXAMPLES = 6  # Of each length.


def stress_examples(
    derivation: Derivation, ordinary: list[Example], options: Options
) -> Iterator[list[Example]]:
    """Each batch is much more work than the one before."""
    if derivation.stress_inputs is not None:
        yield generate(derivation, derivation.stress_inputs, options.seed, options.examples)[0]
        return
    family, inputs = derivation.family, derivation.inputs
    data = per_row([derivation.model(example.inputs) for example in ordinary])
    if not data:
        return
    locations = family.locations if family and inputs is family.inputs else ()
    yield generate(derivation, stressed(inputs, data, locations), options.seed, options.examples)[0]
    for rows in LONG:
        yield generate(derivation, lengthened(inputs, data, rows), options.seed, _LONG_EXAMPLES)[0]
