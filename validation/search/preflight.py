"""Refuse a derivation that cannot get an honest verdict, before any time is spent on it."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from validation.claims import CLAIMS
from validation.claims.answer import Answer
from validation.derivation.definition import Derivation
from validation.errors import InputError, NotConverged, Unavailable, describe
from validation.inputs import plain, wanted
from validation.model.example import Model
from validation.reference.elimination import Elimination
from validation.search.examples import Example, least_symmetric_first

_JITTER = 0.05
_INTEGRATED = 3
_MOST_DEGENERATE = 0.25  # As a share of the examples. More than that is by design.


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
        for argument in set(inspect.signature(function).parameters) & set(first.collapsed):
            raise InputError(f"{name} asks for {argument!r}, which `collapsed` integrates out")
        try:
            wanted(function, name, [*first.values, *CLAIMS[name].extras(first)])
        except InputError as error:
            raise InputError(f"{error}. If it is a helper, call it _{name}") from None
        if name in claims:
            CLAIMS[name].refuse(Answer(name, function, first), models, derivation.normalised)


def with_proper_posteriors(derivation: Derivation, examples: list[Example]) -> list[Example]:
    """Conditionals exist even where the posterior is improper, and a sampler built from them runs
    without complaint. An example that is improper only through an exact tie or zero, which real
    data never have, is left out. Any other is refused."""
    if not derivation.own_model:
        return examples
    degenerate: list[Example] = []
    for example in least_symmetric_first(examples):
        model = derivation.model(example.inputs)
        if where := Elimination(model).infinite_mass():
            degenerate.append(example)
            many = len(degenerate) > _MOST_DEGENERATE * len(examples)
            if many or Elimination(_untied(model)).infinite_mass():
                raise InputError(
                    f"the posterior is improper: its mass has no end {where}, on the example "
                    f"{plain(example.inputs)!s:.400}. Use a proper prior, or keep such examples "
                    "out with `applies`"
                )
    kept = [example for example in examples if not any(example is each for each in degenerate)]
    models = (derivation.model(e.inputs) for e in least_symmetric_first(kept)[:_INTEGRATED])
    if kept and not derivation.normalised and all(map(_diverges, models)):
        raise InputError(
            "the posterior seems improper: its integral does not converge on any example that was "
            "tried. If you know it to be proper, set `normalised = True` in the file"
        )
    return kept


def _diverges(model: Model) -> bool:
    """A pole inside the support lies along no direction that can be guessed. With more scalars, an
    integral may fail to converge for less than that."""
    try:
        if model.template.has_flat_prior and model.layout.size <= 2:
            Elimination(model).log_evidence()
    except Unavailable as reason:
        return isinstance(reason, NotConverged)
    return False


def _untied(model: Model) -> Model:
    rng, inputs = model.rng("ties"), dict(model.inputs)
    for name, value in model.inputs.items():
        if np.ndim(value) and value.dtype.kind == "f":
            inputs[name] = value + _JITTER * rng.random(value.shape)
    return replace(model, inputs=inputs)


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
