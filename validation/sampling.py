"""The harness's sampler on one data set, for a sampled answer to set beside an analytic one."""

from collections.abc import Callable
from functools import partial
from typing import Any

from validation.catalogue import with_precision
from validation.derivation.loader import find_family
from validation.errors import InputError, Unavailable
from validation.inputs import normalise
from validation.model.example import Model
from validation.reference.inference import infer
from validation.reference.summed import sampling_density
from validation.results import Exhibit
from validation.supervision import quietly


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
    values, family = normalise(inputs), None
    if isinstance(model, str):
        family = find_family(model)
        model, values = family.twin, family.conform(values)
    with quietly():
        built = Model(partial(with_precision, model), values, outline=family)
        if not normalised and (found := built.doubts()):
            raise InputError(
                f"{'; '.join(found)}. If the model is normalised, pass normalised=True"
            )
        try:
            return infer(sampling_density(built), seed, draws=draws).exhibit(values)
        except Unavailable as doubt:
            raise InputError(f"these inputs gave no draws that can be trusted: {doubt}") from None
