"""Refuse a derivation that cannot get an honest verdict, before any time is spent on it."""

import numpy as np

from validation.claims import CHECKS
from validation.claims.case import Case
from validation.claims.comparison import Unprobed
from validation.derivation.definition import Derivation
from validation.errors import InputError, describe
from validation.inputs import plain, wanted
from validation.search.examples import Example, least_symmetric_first


def preflight(derivation: Derivation, claims: list[str], examples: list[Example]) -> None:
    if derivation.own_model:
        _check_model(derivation, claims, examples)
    case = Case.of(derivation, examples[0].inputs, seed=0)
    for name, function in derivation.claims.items():
        wanted(function, name, [*case.values, *CHECKS[name].extras(case)])


def check_example(derivation: Derivation, example: Example) -> None:
    """Make sure that the symbolic model is the file's model, on this example."""
    if derivation.own_model:
        try:
            derivation.model(example.inputs).check(derivation.values(example.inputs))
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"the model cannot be evaluated on {plain(example.inputs)}: {describe(error, None)}"
            ) from None


def _check_model(derivation: Derivation, claims: list[str], examples: list[Example]) -> None:
    from validation.model.backend.normalisation import doubts

    for example in (examples[0], least_symmetric_first(examples)[0]):
        check_example(derivation, example)
    first = examples[0].inputs
    graphs = derivation.model(first).graphs
    if not graphs.model.observed_RVs and not graphs.model.potentials:
        raise InputError("the model observes nothing: give a variable `observed=`")
    if clash := set(graphs.parameters) & set(first):
        raise InputError(f"{clash.pop()!r} names both an input and a parameter")
    predicts = any(name.startswith("predictive") for name in claims)
    found = doubts(graphs.model, likelihood_only="log_evidence" not in claims)
    if found and not derivation.normalised and (predicts or "log_evidence" in claims):
        raise InputError(
            f"an evidence or a predictive needs a normalised model, but {'; '.join(found)}. "
            "If its density does keep every constant, set `normalised = True` in the file"
        )
    if predicts:
        needed = derivation.model(first).density(derivation.values(first)).data
        known = derivation.data_names(first)
        for name in set(per_row(derivation, examples)) & set(needed) - set(known):
            raise InputError(f"{name} has a value for each row, so a predictive needs {name}_new")


def per_row(derivation: Derivation, examples: list[Example]) -> list[str]:
    """The observations, then the inputs whose length varies with theirs."""
    first = examples[0].inputs
    data = derivation.data_names(first)

    def lengths(name: str) -> list[tuple[int, ...]]:
        return [np.shape(example.inputs.get(name, 0))[:1] for example in examples]

    if derivation.family or not data or len(set(lengths(data[0]))) == 1:
        return list(data)
    return [*data, *(n for n in first if n not in data and lengths(n) == lengths(data[0]))]


def is_possible(derivation: Derivation, example: Example) -> bool:
    """Whether the model gives the data any density. Stress can move them out of its support."""
    if derivation.family:
        return True
    case = Case.of(derivation, example.inputs, seed=0)
    try:
        return bool(case.probes)
    except (Unprobed, ValueError, IndexError):
        return False
