"""The harness's sampler on one data set, for a sampled answer to set beside an analytic one."""

from collections.abc import Callable
from typing import Any

from validation.derivation.definition import fit_to_family
from validation.derivation.loader import find_family
from validation.derivation.model import model_for
from validation.errors import InputError
from validation.inputs import normalise, with_sizes
from validation.model.backend.normalisation import doubts
from validation.model.inference import Unresolved, infer
from validation.results import Exhibit
from validation.search.judging import quietly


def sample(
    model: str | Callable[..., None],
    /,
    *,
    draws: int = 500,
    seed: int = 0,
    normalised: bool = False,
    **inputs: Any,
) -> Exhibit:
    """Return 4 chains of ``draws`` from NUTS, and the bridge's estimate of the log evidence.

    ``model`` is a family's name, or a function like a derivation's ``model``. It is compiled
    once, and later calls on other ``inputs`` reuse that.
    """
    if not 50 <= draws <= 1_000_000:
        raise InputError(f"draws must be from 50 to 1,000,000, got {draws!r}")
    values = normalise(inputs)
    if isinstance(model, str):
        family = find_family(model)
        model, values, normalised = family.twin, fit_to_family(family, values), True
    with quietly():
        sized = with_sizes(values)
        density = model_for(model, sized).density(sized)
        if not normalised and (found := doubts(density.graphs.model)):
            raise InputError(
                f"{'; '.join(found)}. If the model is normalised, pass normalised=True"
            )
        try:
            return infer(density, seed, draws=draws).exhibit(values)
        except Unresolved as doubt:
            raise InputError(f"these inputs gave no draws that can be trusted: {doubt}") from None
