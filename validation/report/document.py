"""Each kind of result as strict JSON."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, is_dataclass
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np

from validation.estimators.thresholds import FALSE_ALARM_RATE
from validation.results import ClaimResult, Counterexample, DerivationResult, Result

if TYPE_CHECKING:
    from validation.datasets.comparison import Comparison
    from validation.datasets.selection import Selection
    from validation.datasets.summaries import Quantity


def as_document(result: Result) -> dict[str, Any]:
    derivations = [_derivation(derivation) for derivation in result.derivations]
    rest = {"false_alarm_rate": FALSE_ALARM_RATE, "derivations": derivations}
    return _strict(_pick(result, "verdict", "seed") | rest)


def selection_document(result: "Selection") -> dict[str, Any]:
    document = _present(result, "verdict")
    document |= _pick(result, "source", "rows", "dropped_rows", "prior", "prior_values")
    return _strict(document | {"models": result.ranked})


def comparison_document(result: "Comparison") -> dict[str, Any]:
    def summaries(quantities: Iterable["Quantity"]) -> list[dict[str, Any]]:
        return [_pick(each, "name", "closed_form", "mcmc", "mcmc_error") for each in quantities]

    bridge, error = result.bridge or (None, None)
    document = _pick(result, "verdict", "seed", "source", "rows", "dropped_rows", "family", "model")
    document |= _pick(result, "prior", "hyperparameters", "empirical_bayes", "predictive_at")
    document |= {
        "log_evidence": {
            "closed_form": result.log_evidence,
            "bridge": bridge,
            "standard_error": error,
        },
        "parameters": summaries(result.parameters),
        "predictive": summaries(result.predictive),
        "claims": [
            _pick(claim, "name", "verdict", "reason", "message", "routes")
            for claim in result.checks.claims
        ],
    }
    return _strict(document)


def _derivation(result: DerivationResult) -> dict[str, Any]:
    document = _present(result, "source", "verdict", "examples", "sampled", "unresolved", "error")
    document |= {key: value for key, value in _pick(result, "unchecked", "ranges").items() if value}
    return document | {"claims": [_claim(claim) for claim in result.claims]}


def _claim(claim: ClaimResult) -> dict[str, Any]:
    document = _present(
        claim, "name", "verdict", "reason", "message", "skipped", "stressed", "hint"
    )
    document |= {key: value for key, value in _pick(claim, "too_large", "notes").items() if value}
    document["routes"] = {
        name: {key: value for key, value in vars(route).items() if value != ()}
        for name, route in claim.routes.items()
    }
    if claim.counterexample:
        document["counterexample"] = _counterexample(claim.counterexample)
    return document


def _counterexample(example: Counterexample) -> dict[str, Any]:
    first = example.rows[0] if example.rows else None
    return {
        "inputs": example.inputs,
        "claimed": first and first.claimed,
        "reference": first and first.reference,
        **_present(example, "route", "digits_lost"),
        "rows": example.rows,
    }


def _pick(result: object, *names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names}


def _present(result: object, *names: str) -> dict[str, Any]:
    return {name: value for name, value in _pick(result, *names).items() if value is not None}


def _strict(value: Any) -> Any:
    """Return plain lists and numbers, with null for what JSON cannot hold."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {key: _strict(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(entry) for entry in value]
    return None if isinstance(value, float) and not isfinite(value) else value
