"""A verdict in a student's words."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from validation.inputs import plain
from validation.report.numbers import cells
from validation.results import ClaimResult, Result

_TEMPLATE = jinja2.Template(
    Path(__file__).with_name("feedback.html").read_text(encoding="utf-8"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)
_COLUMNS = {"claimed": "yours", "exact": "right", "mcmc": "by MCMC", "bridge": "by the bridge"}
_HINT_WORDS = {"claimed": "yours", "reference": "(the right value)"}
_FAULTS = {
    "wrong": "gives a wrong answer",
    "raised": "stops with an error",
    "nan": "gives something that is not a number",
    "precision": "loses too many digits to rounding",
    "hung": "never finishes",
}


@dataclass(frozen=True)
class Feedback:
    is_right: bool
    html: str


def on_fault(message: str) -> Feedback:
    """For an answer that could not be tried."""
    return Feedback(False, _TEMPLATE.render(headline="Not marked.", text=message, mistakes=[]))


def on_result(result: Result) -> Feedback:
    (derivation,) = result.derivations
    if derivation.error:
        return on_fault(derivation.error)
    mistakes = [_mistake(claim) for claim in derivation.claims if claim.verdict == "fail"]
    if mistakes:
        headline, text = "Not yet.", ""
    elif result:
        headline = "Correct."
        names = " and ".join(claim.name for claim in derivation.claims)
        text = f"Your {names} agreed with the model on {derivation.examples} random data sets."
        if derivation.sampled:
            text += f" Sampling confirmed it on {derivation.sampled} of them."
    else:
        headline = "Undecided."
        text = "No mistake was found, but too few data sets could be checked to call it right."
    html = _TEMPLATE.render(headline=headline, text=text, mistakes=mistakes)
    return Feedback(bool(result), html)


def _mistake(claim: ClaimResult) -> dict[str, Any]:
    example = claim.counterexample
    assert example is not None
    assert claim.reason is not None
    return {
        "name": claim.name,
        "fault": _FAULTS[claim.reason],
        "inputs": plain(example.inputs),
        "message": claim.message,
        "rows": [
            (row.quantity, {_COLUMNS[name]: cell for name, cell in cells(row).items()})
            for row in example.rows
        ],
        "hint": re.sub("|".join(_HINT_WORDS), lambda word: _HINT_WORDS[word[0]], claim.hint or ""),
        "printed": example.printed,
    }
