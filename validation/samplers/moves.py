"""Steer one block to a chosen value, and measure the density with which the code goes there."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import root

from validation.samplers import laws
from validation.samplers.kernel import Kernel
from validation.samplers.survey import FAR, Block
from validation.samplers.tape import Tape, Unsteerable
from validation.samplers.thresholds import Enumeration, Ways, cells, chance_error, chances

_STEP = 5e-4  # In the noise. Five-point differences then err by about 1e-12, rounding included.
_ARRIVED = 1e-7  # The noise that may be left between a solution and its goal. It counts as error.
_CLOSE = 1e-11  # Near enough to stop looking: the Jacobian is no sharper.
_SHIFT = 10.0  # MINPACK's steps are shares of the unknowns, so they are kept away from zero.
_TRIES = 40  # For noise that leaves a block where it is.


class Flow(NamedTuple):
    """The log density, or log chance, of one move, on a ``tape`` that makes it."""

    log: float
    error: float
    tape: Tape
    accepted: float = 0.0  # The part of ``log`` that is the accept step's.
    noise: np.ndarray = np.empty(0)  # The smooth noise, less any that the result ignores.


@dataclass(frozen=True)
class Mover:
    """One block in runs from ``start``. A tape must have steered the blocks before it already."""

    kernel: Kernel
    start: np.ndarray
    block: Block

    def value(self, tape: Tape) -> np.ndarray:
        return self.kernel(self.start, tape)[self.block.outputs]

    def stays(self, value: np.ndarray) -> bool:
        outputs = self.block.outputs
        return not self.kernel.differ(value, self.start[outputs], outputs).any()

    def opened(self, tape: Tape, sign: int = 1) -> Tape:
        return tape.put(self.block.gate, sign * self.block.opens) if self.block.gate else tape

    def ways(self, tape: Tape) -> Ways:
        return Enumeration(self.kernel, self.start, self.block.outputs).ways(tape, self.block.jumps)

    def reach(self, tape: Tape, goal: np.ndarray) -> Flow:
        """A gated block that is to stay keeps its proposal, and has the chance of a rejection."""
        if self.block.jumps:
            return self.pick(self.ways(tape), tape, goal)
        if self.block.gate and self.stays(goal):
            return _of_chance(self._chance(tape, to_stay=True), self.opened(tape, -1))
        if (solved := self._solve(tape, goal)) is None:
            return Flow(-np.inf, 0.0, tape)
        flow = self._density(solved, goal)
        if not self.block.gate:
            return flow
        gate = _of_chance(self._chance(solved, to_stay=False), solved)
        return Flow(flow.log + gate.log, flow.error + gate.error, solved, gate.log, flow.noise)

    def pick(self, ways: Ways, tape: Tape, goal: np.ndarray) -> Flow:
        """Later blocks may see which way was taken, so it is drawn as the code would draw it."""
        if not (found := ways.get(outcome := tuple(goal.tolist()))):
            return Flow(-np.inf, 0.0, tape)
        total = chances(ways)[outcome]
        way = tape.rng.choice(len(found), p=[chance / total for chance, _ in found])
        return _of_chance(total, found[way][1])

    def hold(self, tape: Tape) -> Tape | None:
        """A tape on which the block keeps its value. Its density is not wanted."""
        block, goal = self.block, self.start[self.block.outputs]
        if not block.gate and not block.jumps:
            return self._solve(tape, goal)
        for _ in range(_TRIES):
            if self.stays(self.value(tape := self.opened(tape, -1))):
                return tape
            tape = tape.set(block.sites, 2 * tape.rng.standard_normal(len(block.sites)))
        flow = self.reach(tape, goal)
        return flow.tape if flow.log > -np.inf else None

    def _chance(self, tape: Tape, to_stay: bool) -> float:
        gate = self.block.gate
        assert gate is not None

        def stays(z: float) -> bool:
            return self.stays(self.value(tape.put(gate, z)))

        found = (cell for cell in cells(stays) if cell.chance)
        return sum(c.chance for c in found if stays(np.clip(c.inner(), -FAR, FAR)) == to_stay)

    def noise(self, tape: Tape) -> np.ndarray:
        """The smooth noise. That of Gammas from separate calls is taken as shares and a total,
        which keeps its law, so that code which normalises them ignores one direction."""
        z, shapes = tape.at(self.block.smooth), self._gamma_shapes(tape)
        return z if shapes is None else laws.to_shares(z, shapes)

    def _with_noise(self, tape: Tape, z: np.ndarray) -> Tape:
        shapes = self._gamma_shapes(tape)
        return tape.set(self.block.smooth, z if shapes is None else laws.from_shares(z, shapes))

    def _gamma_shapes(self, tape: Tape) -> np.ndarray | None:
        smooth = self.block.smooth
        if len(smooth) <= len(self.block.outputs) or any(site[0].size > 1 for site in smooth):
            return None
        if not self._shapes:
            self.value(tape)
            calls = [self.kernel.calls.get(address) for address, _ in smooth]
            given = [call.arguments if call else {} for call in calls]
            self._shapes.extend(np.ravel(a.get("shape", a.get("df", 0) / 2))[0] for a in given)
        return np.array(self._shapes) if min(self._shapes) > 0 else None

    @cached_property
    def _shapes(self) -> list[float]:
        return []

    def _function(self, tape: Tape) -> Callable[[np.ndarray], np.ndarray]:
        return lambda z: self.value(self._with_noise(tape, z))

    def _solve(self, tape: Tape, goal: np.ndarray) -> Tape | None:
        tape = self.opened(tape)
        result, now = self._function(tape), self.noise(tape)
        if not self.kernel.differ(result(now), goal, self.block.outputs).any():
            return tape
        for first in self._guesses(now):
            if (found := _root(result, first, goal)) is not None:
                return self._with_noise(tape, found)
        return None

    def _guesses(self, now: np.ndarray) -> Iterator[np.ndarray]:
        """The noise that undoes a random walk's move is its own, negated."""
        if now.any():
            yield -now if self.block.gate else now
        for value in (0.0, 0.7, -0.7):
            yield np.full(len(now), value)

    def _density(self, tape: Tape, goal: np.ndarray) -> Flow:
        """The noise's density over the Jacobian. Noise that the result ignores is integrated out,
        which is exact if those directions are the same everywhere, as for an affine map."""
        result, z = self._function(tape), self.noise(tape)
        middle = result(z)
        a, b, c, d = (
            np.transpose([result(z + k * _STEP * axis) for axis in np.eye(len(z))])
            for k in (-2, -1, 1, 2)
        )
        jacobian = (8 * (c - b) - (d - a)) / (12 * _STEP)
        roughness = abs(a - 4 * b + 6 * middle[:, None] - 4 * c + d) / (4 * _STEP)
        roughness += np.spacing(abs(middle))[:, None] / _STEP
        scale = np.linalg.norm(jacobian, axis=1, keepdims=True)
        if not (np.isfinite(scale) & (scale > 0)).all():
            return Flow(0.0, np.inf, tape)
        left, stretch, seen = np.linalg.svd(jacobian / scale, full_matrices=False)
        inverse = (seen.T / stretch) @ left.T / scale.T
        noise = seen.T @ (seen @ z)
        if len(z) > len(goal):
            self._require_ignored(tape, z, seen)
        log = -(noise @ noise + len(goal) * np.log(2 * np.pi)) / 2 - np.log(stretch * scale.T).sum()
        missed = np.linalg.norm(inverse @ (middle - goal))
        error = (abs(inverse.T) * roughness).sum() + missed * (1 + np.linalg.norm(z))
        if not np.isfinite(log + error):
            return Flow(0.0, np.inf, tape)
        return Flow(float(log), float(error), tape, noise=noise)

    def _require_ignored(self, tape: Tape, z: np.ndarray, seen: np.ndarray) -> None:
        """By every output, since a later block could use what this one's value does not show."""
        step = tape.rng.standard_normal(len(z))
        step -= seen.T @ (seen @ step)
        end, aside, along = (
            self.kernel(self.start, self._with_noise(tape, z + each))
            for each in (0, step, seen.sum(axis=0))
        )
        if not (abs(aside - end) <= 1e-8 * (abs(along - end) + abs(end)))[~np.isnan(end)].all():
            label = self.kernel.chart.label(self.block.outputs)
            raise Unsteerable(f"its move of {label} goes through auxiliary variables")


def _of_chance(chance: float, tape: Tape) -> Flow:
    return Flow(float(np.log(chance)), chance_error(chance) if chance else 0.0, tape)


def _root(
    result: Callable[[np.ndarray], np.ndarray], first: np.ndarray, goal: np.ndarray
) -> np.ndarray | None:
    """Noise near ``first`` whose result is the ``goal``, along the directions that matter."""
    here = result(first)
    slopes = np.transpose([result(first + _STEP * axis) - here for axis in np.eye(len(first))])
    scale = np.linalg.norm(slopes, axis=1, keepdims=True)
    if not (np.isfinite(scale) & (scale > 0)).all():
        return None
    left, stretch, seen = np.linalg.svd(slopes / scale, full_matrices=False)
    whiten = _STEP * (left / stretch).T / scale.T

    least, best = np.inf, first

    def miss(shifted: np.ndarray) -> np.ndarray:
        nonlocal least, best
        z = first + (shifted - _SHIFT) @ seen
        found = np.nan_to_num(whiten @ (result(z) - goal), nan=1e6).clip(-1e6, 1e6)
        if (size := np.linalg.norm(found)) < least:
            least, best = float(size), z
        if size < _CLOSE:
            raise _Arrived
        return found

    options = {"xtol": 1e-14, "factor": 0.3, "maxfev": 40 + 10 * len(goal)}
    with suppress(_Arrived):
        root(miss, np.full(len(goal), _SHIFT), options=options)
    return best if least < _ARRIVED else None


class _Arrived(Exception):
    """MINPACK would go on until its steps are small, which takes twice the runs."""
