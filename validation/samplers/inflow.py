"""Convict a suspect, by showing that more mass flows into some state than the posterior has there.

Draw a path backward from the state, with the code's own updates in the reverse order. Its weight is

    w = p(start) K(start → end) / (p(end) L(end → start)),

and the mean of w is the inflow over p(end), or less if some paths are missed. So for a valid step
it is at most 1, whatever its kind. A step that is not valid has states where it is more. Near a
valid step every w is near 1, so the noise is as small as the error itself.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from validation.errors import Unavailable
from validation.estimators.thresholds import FALSE_ALARM_RATE
from validation.samplers.balance import MARGIN, TOLERANCE, Path, hold
from validation.samplers.kernel import Stuck
from validation.samplers.moves import Mover
from validation.samplers.survey import require_repeatable
from validation.samplers.tape import Tape

ATTEMPTS = 8  # In one run, which share half of its false alarms.

_CANDIDATES = 12  # States, which are halved in number after each round of paths.
_MOST_PATHS = 400
_LARGEST_STAKE = 0.9
_CUSHION = 1.5  # Times the largest shortfall that any path has shown.
_REPEATS = 100  # Runs that must repeat exactly. An accept step with its own generator mostly does.
_CONVINCING = np.log(2 * ATTEMPTS / FALSE_ALARM_RATE)


class Excess(NamedTuple):
    """The inflow into ``state``, over the posterior's density there, less 1."""

    state: np.ndarray
    size: float
    error: float
    paths: int


def excess_inflow(
    new_path: Callable[[], Path], rng: np.random.Generator, most_runs: int, rounding: float = 0.0
) -> Excess | None:
    """Choose a state, and then bet on fresh paths that its weights exceed 1.

    Under a valid step the bettor's wealth is a supermartingale, and Ville's inequality bounds the
    chance that it grows. The stakes need a floor under w. That is 0, with no assumption, unless
    every path in either direction has stayed near 1. ``new_path`` gives a fresh forward path.
    """
    paths = [path for path in (new_path() for _ in range(_CANDIDATES)) if path.updates]
    if not paths:
        return None
    kernel, typical = paths[0].kernel, min(paths, key=_untidiness)
    last_run = kernel.runs + most_runs
    for index in range(_REPEATS):
        require_repeatable(kernel, paths[index % len(paths)].start, Tape(rng, 2.0))

    def surplus(end: np.ndarray) -> float:
        try:
            like = new_path() if typical.plan.held else typical
            return float(np.expm1(min(_log_weight(like, end, rng) - rounding, _CONVINCING)))
        except Stuck:
            raise
        except Unavailable:
            return -1.0

    gaps = [abs(sum(u.gap for u in path.updates)) for path in paths]
    seen: dict[int, list[float]] = {index: [] for index in range(len(paths))}
    while len(seen) > 1:
        for index, found in seen.items():
            found += [surplus(paths[index].end) for _ in range(2 + len(found) // 2)]
        ranked = sorted(seen, key=lambda index: -_promise(seen[index]))
        seen = {index: seen[index] for index in ranked[: len(seen) // 2]}
    ((best, past),) = seen.items()
    depth = min(1.0, _CUSHION * max(TOLERANCE, *np.nan_to_num(gaps), -min(past, default=0)))
    wealth, fresh = 0.0, list[float]()
    while len(fresh) < _MOST_PATHS and kernel.runs < last_run:
        stake = _stake(past, depth)
        if not stake and len(past) >= _CANDIDATES * 2:
            break
        fresh.append(gain := surplus(paths[best].end))
        past.append(gain)
        if gain < -depth:  # The floor was wrong, and what was won on it is void.
            wealth, depth = min(wealth, 0.0), min(1.0, -_CUSHION * gain)
        else:
            wealth += np.log1p(stake * gain / depth)
        if wealth > _CONVINCING and len(fresh) > 1:
            error = float(np.std(fresh, ddof=1) / np.sqrt(len(fresh)))
            return Excess(paths[best].end, float(np.mean(fresh)), error, len(fresh))
    return None


def _untidiness(path: Path) -> tuple[int, float]:
    """A block that did not move says nothing of which blocks form one update."""
    still = sum(np.array_equal(update.before, update.after) for update in path.updates)
    return still, sum(np.nan_to_num(abs(update.gap), nan=np.inf) for update in path.updates)


def _promise(gains: Sequence[float]) -> float:
    """It favours a steady surplus over a large one that may be luck."""
    logs = np.log1p(np.maximum(gains, -0.9))
    return float(logs.mean() - logs.std() / np.sqrt(len(logs)))


def _stake(past: Sequence[float], depth: float) -> float:
    """The share of wealth that would have made it grow fastest."""
    stakes = np.linspace(0, _LARGEST_STAKE, 19)
    growth = np.log1p(np.outer(stakes, np.maximum(np.divide(past, depth), -1))).sum(axis=1)
    return float(stakes[growth.argmax()])


def _log_weight(like: Path, end: np.ndarray, rng: np.random.Generator) -> float:
    """Of one path back from ``end``, less its error. A path that cannot be followed counts as 0."""
    kernel, plan, owners = like.kernel, like.plan, like.kernel.chart.owners
    try:  # Old values that the step ignores need no draw, if the model can integrate them out.
        known = np.isfinite(kernel.target.log_density(end[None], like.ignored).value[0])
    except Unavailable:
        known = False
    ignored = like.ignored if known else []
    if any(0 < np.isin(owners[b.outputs], ignored).mean() < 1 for b in plan.blocks):
        ignored = []
    state, onward, log, error = end, plan.tape(rng), 0.0, 0.0
    for update in reversed(like.updates):
        blocks = plan.blocks[update.blocks.start : update.blocks.stop]
        if all(owners[block.outputs[0]] in ignored for block in blocks):
            continue
        tape = hold(kernel, state, plan.blocks[: update.blocks.start], plan.tape(rng))
        if tape is None:
            return -np.inf
        earlier = state.copy()
        for block in blocks:
            if owners[block.outputs[0]] in ignored:
                continue
            mover = Mover(kernel, state, block)
            drawn, value = tape.at(block.smooth), mover.value(tape)
            if not np.isfinite(value).all():
                return -np.inf
            if block.gate and mover.stays(value):
                flow, onward = mover.reach(tape, value), onward.set(block.smooth, drawn)
            else:
                # If several noises give this value, only the one that a search finds may count.
                flow = mover.reach(tape.set(block.smooth, 0 * drawn), value)
                if block.smooth and not _is_same_branch(flow.noise, mover.noise(tape)):
                    return -np.inf
                onward = onward.set(block.smooth, 0 * drawn)
            earlier[block.outputs], tape = value, flow.tape
            log, error = log - flow.log, error + flow.error
        state = earlier
    for block in plan.blocks:
        flow = Mover(kernel, state, block).reach(onward, end[block.outputs])
        if flow.log == -np.inf:
            return -np.inf
        log, error, onward = log + flow.log, error + flow.error, flow.tape
    plan.confirm(kernel, state, onward)
    if not np.allclose(kernel(state, onward), end, rtol=1e-5, atol=1e-5):
        return -np.inf
    here, there = (
        kernel.target.log_density(end[None]),
        kernel.target.log_density(state[None], ignored),
    )
    log += there.value[0] - here.value[0]
    log -= MARGIN * (error + here.error[0] + there.error[0]) + TOLERANCE
    return float(log) if np.isfinite(log) else -np.inf


def _is_same_branch(found: np.ndarray, drawn: np.ndarray) -> bool:
    """``found`` lacks the directions that the result ignores: it is a projection of ``drawn``."""
    return len(found) > 0 and abs(found @ (found - drawn)) < 1e-5 * (1 + found @ found)
