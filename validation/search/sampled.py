"""Judge a claim on one example by MCMC and the bridge, confirming each suspect before it fails."""

from contextlib import suppress
from typing import Any

import numpy as np

from validation.claims.case import Case
from validation.claims.comparison import Broken, Check, Comparison
from validation.estimators import thresholds
from validation.estimators.diagnostics import DISAGREE
from validation.model.exploration import explore
from validation.model.inference import Inference, Unresolved, infer
from validation.results import Exhibit, Measured, Row
from validation.search import exact
from validation.search.findings import Failure, Finding
from validation.search.options import Options


def first_inference(case: Case) -> Inference:
    """The draws that every claim shares. They owe nothing to any claim or closed form."""

    def attempt() -> Inference | Unresolved:
        try:
            return infer(case.density, int(case.rng("sampling").integers(2**63)))
        except Unresolved as doubt:
            return doubt.with_traceback(None)

    if isinstance(found := case.once("inference", attempt), Unresolved):
        raise Unresolved(*found.args)
    return found


def judge(case: Case, check: Check, options: Options, confirm: bool = True) -> Finding:
    """Raises `Unresolved` if there are no draws to trust, at first or on a suspect's rerun."""
    inference = first_inference(case)
    at_draws = Finding()
    if check.at_draws and "mcmc" in options.routes:
        spaced = len(inference.mcmc.estimator.x) * np.arange(4) // 4
        some = {name: inference.mcmc.points[name][spaced] for name in case.parameters}
        at_draws = exact.judge(case.at(some), check, "mcmc", overrule=lambda _: True)
        if at_draws.failure:
            return at_draws
    suspects: dict[Any, tuple[float, Comparison, int]] = {}
    try:
        first, skipped = comparisons(case, check, inference, options)
        parts = frozenset(check.parts(case)) if first else frozenset()
        limit = critical_value(first, options)
        suspects = _suspects(first, limit)
        for effort in thresholds.EFFORTS[1:] if confirm else ():
            if suspects:
                seed = int(case.rng(f"{check.name} {effort}").integers(2**63))
                rerun = infer(case.density, seed, effort, _starts(case, check, 2 * effort))
                again = _suspects(comparisons(case, check, rerun, options)[0], limit)
                suspects = {key: value for key, value in again.items() if key in suspects}
    except Broken as error:
        return Finding(failure=Failure(error.reason, str(error)))
    except Unresolved as doubt:
        # Chains that disagree have found a missed mode, which explains any gap. Nothing else does.
        if DISAGREE in str(doubt) or max((s[0] for s in suspects.values()), default=0) < 3 * limit:
            raise
        return Finding(disputed=True)
    if suspects:
        _, found, index = max(suspects.values(), key=lambda suspect: suspect[0])
        reason = "nan" if np.isnan(found.claimed[index]) else "wrong"
        return Finding(failure=Failure(reason, None, found.part, found.route, row(found, index)))  # type: ignore[arg-type]
    resolutions, settled = dict(at_draws.resolutions), set(at_draws.settled)
    for route in {found.route for found in first}:
        widths: dict[str, list[np.ndarray]] = {}
        for found in (found for found in first if found.route == route):
            widths.setdefault(found.part, []).append(limit * errors(found))
        widest = {part: np.nanmax(np.concatenate(each)) for part, each in widths.items()}
        if resolved := {part: width for part, width in widest.items() if np.isfinite(width)}:
            settled |= set(resolved)
            resolutions[route] = float(max(resolved.values())), first[0].unit
    return Finding(
        parts | at_draws.parts, frozenset(settled), resolutions, skipped or at_draws.skipped
    )


def comparisons(
    case: Case, check: Check, inference: Inference, options: Options
) -> tuple[list[Comparison], bool]:
    found, skipped = exact.collect(lambda: check.sampled(case, inference))
    return [each for each in found if each.route in options.routes], skipped


def critical_value(found: list[Comparison], options: Options) -> float:
    """A run's false alarms are shared among its examples, ten claims and a hundred files."""
    statistics = max(1, sum(each.gap.size for each in found))
    return thresholds.critical_value(statistics * options.examples * 10 * 100)


def errors(found: Comparison) -> np.ndarray:
    """Standard errors in units: NaN for an entry that is not in use."""
    assert found.error is not None
    return np.hypot(
        np.where(np.isinf(found.error), np.inf, found.error / found.scale),
        thresholds.SMALLEST_ERROR,
    )


def row(found: Comparison, index: int) -> Row:
    assert found.error is not None
    measured: Any = {
        found.route: Measured(float(found.reference[index]), float(found.error[index]))
    }
    return Row(found.label(index), float(found.claimed[index]), **measured)


def rival_is_at_fault(case: Case, check: Check, options: Options, dispute: Comparison) -> bool:
    """Whether the bridge sides with this claim, where it and another contradict each other."""
    with suppress(Unresolved):
        for found in comparisons(case, check, first_inference(case), options)[0]:
            return bool(
                np.abs(found.gap).max() + 5 * np.nanmax(errors(found)) < np.abs(dispute.gap).max()
            )
    return False


def exhibit(case: Case) -> Exhibit:
    return first_inference(case).exhibit(case.inputs)


def _suspects(found: list[Comparison], limit: float) -> dict[Any, tuple[float, Comparison, int]]:
    """Each entry beyond the limit, keyed by what it is and by the direction of its gap."""
    suspects = {}
    for each in found:
        error = errors(each)
        scores = np.where(np.isnan(each.claimed), np.inf, each.gap / error)
        for index in np.flatnonzero(np.isfinite(error) & (np.abs(scores) > limit)).tolist():
            key = each.route, each.label(index), scores[index] > 0
            suspects[key] = abs(scores[index]), each, index
    return suspects


def _starts(case: Case, check: Check, count: int) -> np.ndarray:
    """Where the claim, or `closedform`, puts mass that the sampler may have missed.

    Starting some of a rerun's chains there can withhold a failure, but cannot make a pass:
    if they stay, they disagree with the other chains and the example is unresolved.
    """
    density, rng = case.density, case.rng("starts")
    mass = check.mass(case, count)
    if case.closed_form:
        mass = case.closed_form[0].sample(count, seed=rng) | mass
    elif not mass and "posterior" in case.derivation.claims:
        with suppress(Broken):
            mass = {
                k: d.draw(count, rng) for k, d in case.posterior().items() if k in case.parameters
            }
    if not mass or not all(len(values) for values in mass.values()):
        return np.empty((0, len(density.centre)))
    # The parameters that the claim leaves out take the best of many values.
    tries = 256
    around = explore(density, rng, 1) + 3 * rng.standard_t(3, (count * tries, len(density.centre)))
    points = density.constrain(around) | {k: np.repeat(v, tries, axis=0) for k, v in mass.items()}
    x = density.unconstrain(points)
    x += 1e-6 * rng.normal(size=x.shape)
    heights = density.logp(x).reshape(count, tries)
    best = x.reshape(count, tries, -1)[np.arange(count), heights.argmax(axis=1)]
    # A start with next to no density is not where any mass was missed, and may never climb out.
    return best[
        heights.max(axis=1) > density.logp(first_inference(case).mcmc.estimator.x).min() - 50
    ]
