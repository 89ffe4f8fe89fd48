"""A family of `closedform` as a derivation, which goes down the same path as a user's file."""

from functools import cache, partial
from typing import Any

from validation.catalogue import Family
from validation.derivation.definition import Derivation
from validation.errors import Undefined
from validation.inputs import digest

PREFIX = "closedform:"


@cache
def closedform_derivation(family: Family) -> Derivation:
    recent: dict[int, tuple[Any, float]] = {}

    def update(values: dict[str, Any]) -> tuple[Any, float]:
        """Several claims, at several points, need the same update."""
        inputs = {name: values[name] for name in (*family.data, *family.fixed)}
        if (key := digest(inputs)) not in recent:
            if len(recent) > 16:
                recent.clear()
            recent[key] = family.update(inputs)
        return recent[key]

    def point(values: dict[str, Any]) -> dict[str, Any]:
        return {name: values[name] for name in family.parameters}

    def posterior_mode(**values: Any) -> Any:
        posterior = update(values)[0]
        try:
            return posterior.mode()
        except ValueError:
            raise Undefined from None

    claims = {
        "posterior": lambda **values: family.marginals(update(values)[0]),
        "posterior_mode": posterior_mode,
        "posterior_logpdf": lambda **values: update(values)[0].logpdf(**point(values)),
        "conditionals": lambda **values: update(values)[0].conditionals(**point(values)),
        "log_evidence": lambda **values: update(values)[1],
        "predictive": lambda **values: family.predictive(update(values)[0], values),
    }
    return Derivation(
        PREFIX + family.name,
        claims,
        family.inputs,
        family,
        is_closedform=True,
        reload=partial(closedform_derivation, family),
    )
