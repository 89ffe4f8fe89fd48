"""The exact route on one example: a certificate, a suspect, or a reason why there is neither."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from validation.errors import Unavailable
from validation.samplers.balance import TOLERANCE, Path, Update
from validation.samplers.inflow import Excess, excess_inflow
from validation.samplers.kernel import Kernel, Stuck
from validation.samplers.program import Program
from validation.samplers.survey import Plan, survey
from validation.samplers.tape import Call, Unsteerable

PICKS = (0, 1, 2)  # How many places in the code may be picks among updates.

_PATHS = 8  # Of different kinds and starts. One certifies, if it moves every continuous number.
_WIDE = 1.6  # The spread of the noise on every other path, which so reaches the tails.
_MAY_BE_ROUNDING = 1e-4
_REPEATS = 3
_NUDGE = 1e-11  # The share by which a repeat moves each float, as for any other claim.
_SCATTER_MARGIN = 20


@dataclass(frozen=True)
class Certificate:
    picks: int
    resolution: float


@dataclass(frozen=True)
class Imbalance:
    """The first update on a path that does not hold."""

    picks: int
    path: Path
    update: Update
    rounding: float = 0.0

    @property
    def size(self) -> float:
        return abs(self.update.gap)

    @property
    def call(self) -> Call:
        """The accept step, or else the last random call, of the update's first block."""
        plan = self.path.plan
        return plan.calls[plan.blocks[self.update.blocks[0]].sites[-1][0]]

    def convict(self, most_runs: int) -> Excess | None:
        kernel = self.path.kernel
        rng = kernel.program.model.rng("inflow")

        def new_path() -> Path:
            held = self.path.plan.held
            plan = survey(kernel, self.picks, rng) if held else self.path.plan
            path = _path(kernel, plan, rng, int(rng.integers(_PATHS)))
            if not path.eager or not np.isfinite(path.end).all():
                return path
            # An error in an accept step shows best in the tails, which two moves may reach.
            return Path(kernel, plan, path.end, plan.tape(rng, _WIDE), eager=True)

        with kernel.steering():
            return excess_inflow(new_path, rng, most_runs, self.rounding)


def examine(program: Program, picks: Sequence[int] = PICKS) -> Certificate | Imbalance:
    """Raises `Unavailable` if there is neither."""
    found: list[Imbalance] = []
    doubts = []
    for count in picks:
        try:
            each = _unless_rounding(program, count)
        except Stuck:
            raise
        except Unavailable as doubt:
            doubts.append((count, doubt.with_traceback(None)))
            continue
        if isinstance(each, Certificate):
            return each
        found.append(each)
    if not found:
        raise min(doubts, key=lambda pair: pair[0])[1]
    return min(found, key=lambda each: each.size)


def _unless_rounding(program: Program, picks: int) -> Certificate | Imbalance:
    """Wrong algebra leaves a gap that stays put, and rounding leaves one that jumps about."""
    found = _follow(program, picks, TOLERANCE)
    if isinstance(found, Certificate) or found.size > _MAY_BE_ROUNDING:
        return found
    gaps = [found.update.gap]
    for index in range(_REPEATS):
        answer = replace(program.answer, model=program.model.nudged(_NUDGE, index))
        try:
            again = _follow(Program(answer), picks, TOLERANCE)
        except ValueError:  # Some input had to stay whole.
            continue
        gaps.append(again.update.gap if isinstance(again, Imbalance) else 0.0)
    rounding = _SCATTER_MARGIN * float(np.std(gaps))
    if found.size > rounding:
        return replace(found, rounding=rounding)
    if not rounding < _MAY_BE_ROUNDING:
        raise Unsteerable("too few digits were left")
    found = _follow(program, picks, rounding)
    return replace(found, rounding=rounding) if isinstance(found, Imbalance) else found


def _follow(program: Program, picks: int, floor: float) -> Certificate | Imbalance:
    rng = program.model.rng(f"paths {picks}")
    with Kernel(program).steering() as kernel:
        plan = survey(kernel, picks, rng, _WIDE)
        sizes = [0.0]
        unmoved = {i for i, block in enumerate(plan.blocks) if not block.jumps}
        for index in np.roll(range(_PATHS), rng.integers(_PATHS)):
            path = _path(kernel, plan, rng, index)
            for update in path.updates:
                if abs(update.gap) > max(update.allowed, floor):
                    return Imbalance(picks, path, update)
            if path.updates and not np.isnan([update.gap for update in path.updates]).any():
                sizes += [update.allowed for update in path.updates]
                unmoved -= {i for update in path.updates if update.allowed for i in update.blocks}
            if not unmoved and max(sizes) > 0:
                return Certificate(picks, max(floor, *sizes))
    raise Unsteerable("too few digits were left, or too few moves were possible")


def _path(kernel: Kernel, plan: Plan, rng: np.random.Generator, index: int) -> Path:
    """Eager paths and natural ones take turns, since what follows a rejection matters too."""
    probes, eager = kernel.target.probes, index % 2 == 0
    tape = plan.tape(rng, 1.0 if eager else _WIDE)
    return Path(kernel, plan, probes[(index + index // len(probes)) % len(probes)], tape, eager)
