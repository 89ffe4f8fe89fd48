"""Follow one path through a step, and set each update's two flows beside the model's density.

An update that is a draw from its conditional, or that is in detailed balance, leaves the posterior
invariant, and so does a sequence of them. A gap of zero therefore certifies. Any other gap is only
a suspect, since a valid update need be neither.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from validation.errors import Unavailable
from validation.samplers.kernel import Kernel
from validation.samplers.moves import Flow, Mover
from validation.samplers.survey import Block, Plan
from validation.samplers.tape import Site, Tape, Unsteerable
from validation.samplers.thresholds import Cell, cells, chances, shown_cells

TOLERANCE = 1e-8  # As for any other claim.
MARGIN = 4  # Times the error that the measurements give for themselves.
COARSEST = 1e-5  # A comparison that must allow more settles nothing.

_OUT_OF_REACH = 16  # Nats. A value so much less likely may need noise that has no digits left.
_BY_CHANCE = 50  # Times nearer than another. It happens to about one wrong reading in fifty.
_TAIL, _JUST_BEYOND = 7.0, 1.02  # Noise whose own density is 2e-11 of that at its centre.
_NEGLIGIBLE = 1e-6  # A ratio of densities out there. A draw's Jacobian never makes up so much.
_MOST_UNREACHED = 1e-3  # It stands for a gap, though it is no mass, so it is kept small.
_RARE = 1e-5  # A discrete value with a smaller chance is not worth going to: it has few digits.


class Update(NamedTuple):
    """Consecutive blocks, which take the state from ``before`` to ``after``."""

    blocks: range
    before: np.ndarray
    after: np.ndarray
    claimed: float  # The log of the flow there over the flow back.
    right: float  # The log of the ratio of the two states' densities.
    allowed: float
    accepted: float = 0.0  # The part of ``claimed`` that is an accept step's.
    unreached: float = 0.0  # The density just beyond a draw's range, over that at its centre.

    @property
    def gap(self) -> float:
        """NaN if the update could not be measured."""
        gap = self.unreached or self.claimed - self.right
        return np.nan if self.allowed > COARSEST and not abs(gap) > self.allowed else gap

    @property
    def holds(self) -> bool:
        return abs(self.gap) <= self.allowed


@dataclass
class Path:
    """If it is ``eager``, it takes every proposal, and changes every discrete value that it can."""

    kernel: Kernel
    plan: Plan
    start: np.ndarray
    tape: Tape
    eager: bool

    def __post_init__(self) -> None:
        self.states, self.flows, tape = [self.start], list[Flow](), self.tape
        for block in self.plan.blocks:
            value, flow = self._forward(Mover(self.kernel, self.start, block), tape)
            self.states.append(self.states[-1].copy())
            self.states[-1][block.outputs], tape = value, flow.tape
            self.flows.append(flow)
        self.end = self.states[-1]
        if np.isfinite(self.end).all():
            self.plan.confirm(self.kernel, self.start, tape)
            if self.kernel.differ(self.kernel(self.start, tape), self.end).any():
                raise Unsteerable("it updates the same numbers more than once")
            _require_blind(self.kernel, self.plan, [(self.start, tape), (self.end, self.tape)])

    def _forward(self, mover: Mover, tape: Tape) -> tuple[np.ndarray, Flow]:
        if self.eager and mover.block.jumps:
            ways = mover.ways(tape)
            likely = [np.array(o) for o, chance in chances(ways).items() if chance > _RARE and o]
            if others := [outcome for outcome in likely if not mover.stays(outcome)] or likely:
                value = others[tape.rng.integers(len(others))]
                return value, mover.pick(ways, tape, value)
        value = mover.value(tape := mover.opened(tape) if self.eager else tape)
        if not np.isfinite(value).all():
            return value, Flow(0.0, np.inf, tape)
        return value, mover.reach(tape, value)

    @cached_property
    def updates(self) -> list[Update]:
        """Each is the first reading of its blocks that holds, or else the nearest to holding."""
        found: list[Update] = []
        first = 0 if np.isfinite(self.end).all() else len(self.flows)
        while first < len(self.flows):
            tried = []
            for update in self._readings(first):
                tried.append(update)
                if update.holds or update.unreached:
                    break
            found.append(update if update.holds or update.unreached else _nearest(tried))
            first = found[-1].blocks.stop
        return found

    def _readings(self, first: int) -> Iterator[Update]:
        if np.array_equal(self.states[first], self.states[first + 1]):
            state = self.states[first]
            yield Update(range(first, first + 1), state, state, claimed=0, right=0, allowed=0)
            return
        returns = []
        for is_draw, flows in ((True, self._as_a_draw(first)), (False, self._reversed(first))):
            for back in flows:
                returns.append((back, is_draw))
                yield self._update(first, back, is_draw, ())
        for (
            back,
            is_draw,
        ) in returns:  # A step may be collapsed over what it ignores and then redraws.
            later = {o for block in self.plan.blocks[first + len(back) :] for o in block.outputs}
            owners = self.kernel.chart.owners
            waiting = {n for n in self.ignored if later >= set(np.flatnonzero(owners == n))}
            with suppress(Unavailable):
                if waiting:
                    yield self._update(first, back, is_draw, waiting)

    def _as_a_draw(self, first: int) -> Iterator[list[Flow]]:
        """The density of drawing the old values, in this same run. A marginal and then a
        conditional make one draw, so each longer run of blocks is a reading too."""
        tape = self.flows[first].tape
        back: list[Flow] = []
        for block in self.plan.blocks[first:]:
            if block.gate or (back and back[-1].log == -np.inf):
                return
            flow = Mover(self.kernel, self.start, block).reach(tape, self.start[block.outputs])
            back, tape = [*back, flow], flow.tape
            yield back

    def _reversed(self, first: int) -> Iterator[list[Flow]]:
        """The density of the move back, in a run that starts where the move ended. That run has
        another past, so an update that uses a stale value cannot agree with itself."""
        blocks, last = self.plan.blocks, first + 1
        calls = {address for address, _ in blocks[first].smooth}
        while last < len(blocks) and not blocks[last].gate and _shares(blocks[last], calls):
            last += 1
        for stop in sorted({first + 1, first + 1 if blocks[first].gate else last}):
            there, back = self.states[stop], []
            tape = hold(self.kernel, there, blocks[:first], self.flows[stop - 1].tape)
            if tape is None:
                yield [Flow(0.0, np.inf, self.tape)]
                continue
            for block in blocks[first:stop]:
                back.append(Mover(self.kernel, there, block).reach(tape, self.start[block.outputs]))
                tape = back[-1].tape
            self.plan.confirm(self.kernel, there, tape)
            yield back
            if (
                block := blocks[first]
            ).gate:  # A move that was reflected is undone by its own noise.
                tape = tape.set(block.smooth, -self.flows[first].tape.at(block.smooth))
                yield [Mover(self.kernel, there, block).reach(tape, self.start[block.outputs])]

    def _update(
        self, first: int, back: list[Flow], is_draw: bool, without: Collection[str]
    ) -> Update:
        stop = first + len(back)
        there, ends = self.flows[first:stop], np.array([self.states[first], self.states[stop]])
        density = self.kernel.target.log_density(ends, without)
        right = float(density.value[1] - density.value[0])
        error = sum(flow.error for flow in (*there, *back)) + float(density.error.sum())
        forward = sum(flow.log for flow in there)
        claimed = forward - sum(flow.log for flow in back)
        if claimed == np.inf and right - min(forward, 0) > _OUT_OF_REACH:
            claimed = np.nan
        if not np.isfinite(right):  # A state between two blocks of one draw may be impossible.
            right = np.nan
        accepted = there[0].accepted - back[0].accepted
        allowed = max(TOLERANCE, MARGIN * error)
        found = Update(range(first, stop), ends[0], ends[1], claimed, right, allowed, accepted)
        if is_draw and found.holds:
            return found._replace(unreached=self._unreached(found, without))
        return found

    def _unreached(self, update: Update, without: Collection[str]) -> float:
        """A draw that is clipped, or cut short, is proportional to the right density too."""
        blocks = self.plan.blocks[update.blocks.start : update.blocks.stop]
        if any(len(block.smooth) != len(block.outputs) for block in blocks):
            return 0.0
        sites = [site for block in blocks for site in block.smooth]
        tape = self.flows[update.blocks.start].tape.set(sites, [0.0] * len(sites))
        tapes = [tape, *(tape.put(site, z) for site in sites for z in (-_TAIL, _TAIL))]
        own = np.isin(np.arange(len(self.start)), np.concatenate([b.outputs for b in blocks]))
        states = np.where(own, [self.kernel(self.start, each) for each in tapes], update.before)
        states = states[0] + (states - states[0]) * _JUST_BEYOND
        if not (usable := np.isfinite(states).all(axis=1))[0]:
            return 0.0
        heights = self.kernel.target.log_density(states[usable], without).value
        ratio = np.exp(np.nanmax(np.append(heights[1:] - heights[0], -np.inf)))
        return float(min(ratio, _MOST_UNREACHED)) if ratio > _NEGLIGIBLE else 0.0

    @cached_property
    def ignored(self) -> list[str]:
        """The parameters that the step redraws in whole, whatever their old values."""
        chart, program = self.kernel.chart, self.kernel.program
        read = {program.model.arguments.get(name) for name in program.asked}
        drawn = {o for block in self.plan.blocks if not block.gate for o in block.outputs}
        whole = [n for n in chart.names if drawn >= set(np.flatnonzero(chart.owners == n))]
        return [name for name in whole if name not in read or self._is_blind_to(name)]

    def _is_blind_to(self, name: str) -> bool:
        own = self.kernel.chart.owners == name
        others = np.where(own, self.kernel.target.probes, self.start)
        if not (others != self.start).any(axis=0)[own].all():
            return False
        for start in others:
            for block, flow in zip(self.plan.blocks, self.flows, strict=True):
                mover, goal = Mover(self.kernel, start, block), self.end[block.outputs]
                if self.kernel.differ(mover.value(flow.tape), goal, block.outputs).any():
                    return False
                if not abs(mover.reach(flow.tape, goal).log - flow.log) <= TOLERANCE:
                    return False
        return True


def hold(kernel: Kernel, state: np.ndarray, blocks: Sequence[Block], tape: Tape) -> Tape | None:
    """A tape on which these blocks leave the state as it is, so that the next starts from it."""
    for block in blocks:
        if (held := Mover(kernel, state, block).hold(tape)) is None:
            return None
        tape = held
    return tape


def _nearest(readings: list[Update]) -> Update:
    """The first that is about as near as any, since a longer one may be nearer by chance."""
    sizes = np.nan_to_num([abs(each.gap) for each in readings], nan=1e300, posinf=1e305)
    return readings[int(np.argmax(sizes <= _BY_CHANCE * sizes.min()))]


def _shares(block: Block, calls: set) -> bool:
    return any(address in calls for address, _ in block.smooth)


def _require_blind(kernel: Kernel, plan: Plan, runs: list[tuple[np.ndarray, Tape]]) -> None:
    """A mixture of valid updates is valid only if the state has no say in the pick."""

    def law(site: Site, start: np.ndarray, tape: Tape) -> list[Cell]:
        def end(z: float) -> bytes:
            return kernel(start, tape.put(site, z)).tobytes()

        kernel(start, tape)
        return shown_cells(kernel, site) or cells(end)

    def opened(tape: Tape) -> Tape:
        gates = {block.gate: block.opens for block in plan.blocks if block.gate}
        return tape.set(gates, gates.values())

    for site in plan.held:
        a, b = ([cell.chance for cell in law(site, start, opened(tape))] for start, tape in runs)
        if len(a) != len(b) or not np.allclose(a, b, rtol=0, atol=TOLERANCE):
            raise Unsteerable("its pick among updates depends on the state")
