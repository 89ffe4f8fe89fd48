"""A result as strict JSON."""

from math import isfinite
from typing import Any

from validation.estimators.thresholds import FALSE_ALARM_RATE
from validation.inputs import plain
from validation.results import ClaimResult, Counterexample, DerivationResult, Measured, Result, Row


def as_document(result: Result) -> dict[str, Any]:
    return {
        "verdict": result.verdict,
        "seed": result.seed,
        "false_alarm_rate": FALSE_ALARM_RATE,
        "derivations": [_derivation(derivation) for derivation in result.derivations],
    }


def _derivation(found: DerivationResult) -> dict[str, Any]:
    fields = ("source", "verdict", "examples", "sampled", "unresolved", "error")
    lists = {"unchecked": list(found.unchecked), "ranges": dict(found.ranges)}
    document = _present(found, fields) | {key: value for key, value in lists.items() if value}
    return document | {"claims": [_claim(claim) for claim in found.claims]}


def _claim(found: ClaimResult) -> dict[str, Any]:
    document = _present(
        found, ("name", "verdict", "reason", "message", "skipped", "stressed", "hint")
    )
    document["routes"] = {
        name: {key: value for key, value in vars(route).items() if value != ()}
        for name, route in found.routes.items()
    }
    if found.counterexample:
        document["counterexample"] = _counterexample(found.counterexample)
    return document


def _counterexample(found: Counterexample) -> dict[str, Any]:
    first = found.rows[0] if found.rows else None
    return {
        "inputs": plain(found.inputs),
        "claimed": _number(first and first.claimed),
        "reference": _number(first and first.reference),
        **_present(found, ("route", "digits_lost")),
        "rows": [_row(row) for row in found.rows],
    }


def _row(row: Row) -> dict[str, Any]:
    def measured(found: Measured | None) -> dict[str, Any] | None:
        return found and {name: _number(value) for name, value in found._asdict().items()}

    return {
        "quantity": row.quantity,
        "claimed": _number(row.claimed),
        "exact": _number(row.exact),
        "mcmc": measured(row.mcmc),
        "bridge": measured(row.bridge),
    }


def _present(found: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(found, name) for name in names if getattr(found, name) is not None}


def _number(value: Any) -> float | None:
    """JSON has no NaN and no infinity."""
    return float(value) if value is not None and isfinite(value) else None
