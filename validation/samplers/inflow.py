"""Convict a suspect, by showing that more mass flows into some state than the posterior has there.

Draw a path backward from the state, with the code's own updates in the reverse order. Its weight is

    w = p(start) K(start → end) / (p(end) L(end → start)),

and the mean of w is the inflow over p(end), or less if some paths are missed. So for a valid step
it is at most 1, whatever its kind. A step that is not valid has states where it is more. Near a
valid step every w is near 1, so the noise is as small as the error itself.

Weights may have heavy tails. So a bettor stakes on w > 1: under a valid step the wealth is a
supermartingale, and Ville's inequality bounds the chance that it grows. The stakes need a floor
under w. That is 0, with no assumption, unless every path in either direction has stayed near 1.
Then the sum of w - 1 over the root of its squares counts too, if the noise is tiny or two-sided.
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

ATTEMPTS = 5  # In one run, which share half of its false alarms.
NEARLY = 0.02  # Nats. A valid update that is this near to balance would be a coincidence.

_CANDIDATES = 16  # States, which are halved in number after each round of paths.
_TO_FIND = 0.06  # The share of the runs that may go on finding them. Choosing takes six times it.
_MOST_PATHS = 600
_LARGEST_STAKE = 0.9
_TRIAL, _FAINTEST = 20, 0.15  # After so many paths, a fainter signal would need too many more.
_CUSHION = 1.5  # Times the largest gap that any path has shown.
_BOTH_WAYS = 5  # Shortfalls as large as the mean surplus, which show noise that is not one-sided.
_STANDS_OUT = 6.0  # Noise that is symmetric passes this with a chance below exp(-18).
_REPEATS = 100  # Runs that must repeat exactly. An accept step with its own generator mostly does.
_CONVINCING = np.log(2 * ATTEMPTS / FALSE_ALARM_RATE)


class Excess(NamedTuple):
    """The inflow into ``state``, over the posterior's density there, less 1."""

    state: np.ndarray
    size: float


def excess_inflow(
    new_path: Callable[[], Path], rng: np.random.Generator, most_runs: int, rounding: float = 0.0
) -> Excess | None:
    """Choose a state, and then test on fresh paths whether its weights exceed 1.

    ``new_path`` gives a fresh forward path. ``rounding`` is taken off every log weight.
    """
    paths = [new_path()]
    kernel = paths[0].kernel
    first_run, last_run = kernel.runs, kernel.runs + most_runs
    while len(paths) < _CANDIDATES and kernel.runs < first_run + _TO_FIND * most_runs:
        paths.append(new_path())
    if not (paths := [path for path in paths if path.updates]):
        return None
    typical = min(paths, key=_untidiness)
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

    seen: dict[int, list[float]] = {index: [] for index in range(len(paths))}
    while True:
        for index, found in seen.items():
            found += [surplus(paths[index].end) for _ in range(3 + len(found) // 3)]
        ranked = sorted(seen, key=lambda index: -_signal(np.log1p(np.maximum(seen[index], -0.9))))
        if len(ranked) < 4:
            break
        seen = {index: seen[index] for index in ranked[: len(seen) // 2]}
    end, past = paths[ranked[0]].end, seen[ranked[0]]
    gaps = [np.nansum([abs(update.gap) for update in path.updates]) for path in paths]
    depth = min(1.0, _CUSHION * max(TOLERANCE, *gaps, -min(past)))
    wealth, fresh = 0.0, list[float]()
    while kernel.runs < last_run and len(fresh) < _MOST_PATHS:
        if len(fresh) >= _TRIAL and _signal(np.minimum(past, 1)) < _FAINTEST:
            break
        stake = _stake(np.divide(past, depth))
        fresh.append(gain := surplus(end))
        past.append(gain)
        if gain < -depth:  # The floor was wrong, and what was won on it is void.
            wealth, depth = min(wealth, 0.0), min(1.0, -_CUSHION * gain)
        else:
            wealth += np.log1p(stake * gain / depth)
        both_ways = depth < 1 and np.less(fresh, -np.mean(fresh)).sum() >= _BOTH_WAYS
        stands_out = (both_ways or depth < NEARLY) and (
            _signal(fresh) * len(fresh) ** 0.5 > _STANDS_OUT
        )
        if wealth > _CONVINCING or stands_out:
            return Excess(end, float(np.mean(fresh)))
    return None


def _untidiness(path: Path) -> tuple[int, float]:
    """A block that did not move says nothing of which blocks form one update."""
    still = sum(np.array_equal(update.before, update.after) for update in path.updates)
    return still, sum(np.nan_to_num(abs(update.gap), nan=np.inf) for update in path.updates)


def _signal(gains: Sequence[float] | np.ndarray) -> float:
    """Their mean over their root mean square, which favours a steady surplus over a lucky one."""
    return float(np.mean(gains) / (np.sqrt(np.mean(np.square(gains))) or 1.0))


def _stake(past: np.ndarray) -> float:
    """The share of wealth that would have made it grow fastest."""
    stakes = np.linspace(0, _LARGEST_STAKE, 19)
    return float(stakes[np.log1p(np.outer(stakes, past)).sum(axis=1).argmax()])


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
