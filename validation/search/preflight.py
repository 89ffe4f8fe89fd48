"""Refuse a derivation that cannot get an honest verdict, before any time is spent on it."""

from collections.abc import Sequence
from contextlib import suppress

from validation.claims import CLAIMS
from validation.claims.answer import Answer
from validation.derivation.definition import Derivation
from validation.errors import InputError, Unavailable, describe
from validation.inputs import plain, wanted
from validation.model.example import Model
from validation.search.examples import Example, least_symmetric_first


def preflight(derivation: Derivation, claims: Sequence[str], examples: list[Example]) -> None:
    models = [derivation.model(example.inputs) for example in least_symmetric_first(examples)]
    first = models[0]
    if derivation.own_model:
        check_model(first)
        graphs = first.density.graphs
        if not graphs.model.observed_RVs and not graphs.model.potentials:
            raise InputError("the model observes nothing: give a variable `observed=`")
        if clash := set(graphs.parameters) & set(first.inputs):
            raise InputError(f"{clash.pop()!r} names both an input and a parameter")
    if not first.parameters:
        raise InputError("`collapsed` leaves no parameter")
    for name, function in derivation.claims.items():
        wanted(function, name, [*first.values, *CLAIMS[name].extras(first)])
        if name in claims:
            CLAIMS[name].refuse(Answer(name, function, first), models, derivation.normalised)


def check_model(model: Model) -> None:
    """Make sure that the symbolic model is the file's model, on this example."""
    try:
        with suppress(Unavailable):
            model.template.check(model.values, model.probes)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"the model cannot be evaluated on {plain(model.inputs)}: {describe(error, None)}"
        ) from None
