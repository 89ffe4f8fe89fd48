"""What the claims say on the example that a result keeps for plots."""

from contextlib import suppress
from typing import Any

from validation.claims import CLAIMS
from validation.errors import Broken, Unavailable, Undefined
from validation.results import Overlay
from validation.search.trial import Question, Trial


def overlay(trial: Trial, claims: list[str]) -> Overlay:
    """A claim may raise, or not apply, on what a plot asks of it. Then it has no curve."""
    fields: dict[str, Any] = {}
    for name in reversed(claims):  # Of two that say the same thing, the first is drawn.
        with suppress(Broken, Unavailable, Undefined, ValueError, NotImplementedError):
            fields |= CLAIMS[name].overlay(trial.answer(Question(name)), trial.exact)
    return Overlay(**fields)
