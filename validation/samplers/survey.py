"""Which of a sampler's noise decides which numbers of its result.

A survey is a guess. Whatever rests on it is checked again on the paths that are measured.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from validation.samplers.kernel import Kernel
from validation.samplers.tape import Address, Call, Site, Tape, Unsteerable

FAR = 12.0  # Noise that is beyond any threshold that matters: its tail holds 2e-33.

_NUDGE = 1e-4  # Small enough to cross no threshold, and large enough to show above rounding.
_ROUNDS = 4, 12  # The fewest and the most. An accept step shows only on a proposal downhill.


class Block(NamedTuple):
    """Numbers of the state that get their new values together, and the noise that gives them."""

    outputs: np.ndarray
    smooth: tuple[Site, ...] = ()  # For continuous outputs.
    jumps: tuple[Site, ...] = ()  # For discrete ones.
    gate: Site | None = None  # It accepts or rejects what the smooth noise proposes.
    opens: float = 0.0  # The gate's noise that accepts whatever can be.

    @property
    def sites(self) -> tuple[Site, ...]:
        return (*self.smooth, *self.jumps, *([self.gate] if self.gate else []))


@dataclass(frozen=True)
class Plan:
    """``held`` noise picks among updates, as in a random scan. The rest is about one such pick."""

    blocks: list[Block]
    held: dict[Site, float]
    idle: list[Site]
    calls: dict[Address, Call]

    def tape(self, rng: np.random.Generator, spread: float = 1.0) -> Tape:
        return Tape(rng, spread).set(self.held, self.held.values())

    def confirm(self, kernel: Kernel, start: np.ndarray, tape: Tape) -> None:
        """Make sure that this run has no noise, and changes nothing, that the plan leaves out."""
        end = kernel(start, tape)
        if not set(kernel.calls) <= set(self.calls):
            raise Unsteerable("the number of its random calls depends on what they return")
        moved = kernel.differ(end, start) & ~np.isnan(end)
        for block in self.blocks:
            moved[block.outputs] = False
        if moved.any():
            label = kernel.chart.label(np.flatnonzero(moved))
            raise Unsteerable(f"it moves {label} with no noise of its own")
        for value in (-FAR / 2, FAR / 2) if self.idle else ():
            other = kernel(start, tape.set(self.idle, [value] * len(self.idle)))
            if not np.allclose(other, end, 1e-9, 1e-9, equal_nan=True):
                raise Unsteerable("some of its noise matters only at times")


def survey(kernel: Kernel, picks: int, rng: np.random.Generator, spread: float = 1.0) -> Plan:
    """The first ``picks`` places in the code that draw nothing smooth are held, at noise with this
    ``spread``. A wide one reaches the picks that are rare."""
    found = _Survey(kernel, _held(kernel, picks, Tape(rng, spread)))
    probes = kernel.target.probes
    for done in range(_ROUNDS[1]):
        found.look(probes[done % len(probes)], Tape(rng, 1.5))
        if done + 1 >= _ROUNDS[0] and not found.idle:
            break
    return Plan(found.blocks(), found.held, found.idle, found.calls)


def require_repeatable(kernel: Kernel, start: np.ndarray, tape: Tape) -> np.ndarray:
    end = kernel(start, tape)
    if not np.array_equal(end, kernel(start, tape), equal_nan=True):
        raise Unsteerable("it has a generator or a memory of its own, or draws in compiled code")
    return end


def _held(kernel: Kernel, picks: int, tape: Tape) -> dict[Site, float]:
    if not picks:
        return {}
    start = kernel.target.probes[0]
    end, places = kernel(start, tape), dict[tuple[int, ...], None]()
    calls = kernel.calls
    for address, call in calls.items():
        if address.size and (call.edges or call.method in ("random", "uniform")):
            nudged = tape.put((address, 0), tape.read(address)[0] + _NUDGE)
            if not kernel.differ(kernel(start, nudged), end).any():
                places[address.place] = None
    if len(places) < picks:
        raise Unsteerable("it has no such pick among updates")
    chosen = list(places)[:picks]
    return {(a, i): z for a in calls if a.place in chosen for i, z in enumerate(tape.read(a))}


@dataclass
class _Survey:
    kernel: Kernel
    held: dict[Site, float]
    order: list[Address] = field(default_factory=list)
    calls: dict[Address, Call] = field(default_factory=dict)
    slopes: dict[Site, np.ndarray] = field(default_factory=dict)  # Of the result, by smooth noise.
    flips: dict[Site, np.ndarray] = field(default_factory=dict)  # What other noise can change.
    gates: dict[Site, float] = field(default_factory=dict)

    @property
    def sites(self) -> list[Site]:
        every = ((address, i) for address in self.order for i in range(address.size))
        return [site for site in every if site not in self.held]

    @property
    def idle(self) -> list[Site]:
        return [site for site in self.sites if site not in self.slopes and site not in self.flips]

    def look(self, start: np.ndarray, tape: Tape) -> None:
        """Later noise comes first, so that a gate is open by the time its proposal is tried."""
        kernel, fixed = self.kernel, self.held | self.gates
        tape = tape.set(fixed, fixed.values())
        end = require_repeatable(kernel, start, tape)
        if np.isnan(end).any():
            return
        made = self._note_calls()
        for site in reversed(self.sites):
            if site[0] not in made or site in self.slopes or site in self.gates:
                continue
            if not self.calls[site[0]].edges:
                nudged = kernel(start, tape.put(site, tape.at([site])[0] + _NUDGE))
                changed = kernel.differ(nudged, end) & ~kernel.chart.discrete
                if changed.any() and np.isfinite(nudged).all():
                    self.slopes[site] = np.where(changed, nudged - end, 0) / _NUDGE
                    self.flips.pop(site, None)
                    continue
            self._push(site, start, tape, end)
            if site in self.gates:
                tape = tape.put(site, self.gates[site])
                end = kernel(start, tape)

    def _note_calls(self) -> set[Address]:
        at = 0
        for address, call in self.kernel.calls.items():
            if address not in self.calls:
                self.order.insert(at, address)
                self.calls[address] = call
            at = self.order.index(address) + 1
        return set(self.kernel.calls)

    def _push(self, site: Site, start: np.ndarray, tape: Tape, end: np.ndarray) -> None:
        """See what changes when the noise goes to either end."""
        kernel, discrete = self.kernel, self.kernel.chart.discrete
        low, high = (kernel(start, tape.put(site, z)) for z in (-FAR, FAR))
        if np.isnan([low, high]).any():
            low, high = (kernel(start, tape.put(site, z)) for z in (-FAR / 3, FAR / 3))
        changed = kernel.differ(low, end) | kernel.differ(high, end)
        if np.isnan([low, high]).any() or not changed.any():
            return
        moves = [kernel.differ(each, start) & ~discrete for each in (low, high)]
        if (gated := moves[0] != moves[1]).any() and not (changed & discrete).all():
            opens, opened = (-FAR, low) if moves[0][gated].all() else (FAR, high)
            # The noise of a rejected proposal also seems to open a gate, but not to one value.
            if (kernel(start, tape.put(site, opens / 3))[gated] == opened[gated]).all():
                edges = self.calls[site[0]].edges
                if edges and len(edges(site[1])) > 2:  # A pick among several updates.
                    self.flips[site] = changed
                else:
                    self.gates[site], self.flips[site] = opens, gated
                return
            changed &= discrete
        if changed.any():
            self.flips[site] = self.flips.get(site, False) | changed

    def blocks(self) -> list[Block]:
        """An output belongs to the last noise that changes it, and noise to its first output."""
        chart = self.kernel.chart
        sites = [site for site in self.sites if site in self.slopes or site in self.flips]
        if not sites:
            raise Unsteerable("no noise was seen to move it")
        slopes = np.array([self.slopes.get(site, np.zeros(chart.size)) for site in sites])
        changes = np.array(
            [self.flips.get(site, row != 0) for site, row in zip(sites, slopes, strict=True)]
        )
        owners = np.where(changes, np.arange(len(sites))[:, None], -1).max(axis=0)
        if self.kernel.program.name == "draw" and owners.min() < 0:
            raise Unsteerable(
                f"no noise was seen to move {chart.label(np.flatnonzero(owners < 0))}"
            )
        groups = [np.flatnonzero(owners == owner) for owner in np.unique(owners[owners >= 0])]
        scale = abs(slopes).max(axis=0)
        slopes = slopes / np.where(scale > 0, scale, 1)
        blocks, free, outputs = [], np.ones(len(sites), dtype=bool), np.empty(0, dtype=int)
        for index, group in enumerate(groups):
            outputs = np.union1d(outputs, group)
            own = free & changes[:, outputs].any(axis=1)
            later = np.concatenate([np.empty(0, dtype=int), *groups[index + 1 :]])
            if not _leaks(slopes[own & slopes.any(axis=1)], outputs, later):
                blocks.append(
                    self._block(outputs, [s for s, o in zip(sites, own, strict=True) if o])
                )
                free, outputs = free & ~own, outputs[:0]
        return blocks

    def _block(self, outputs: np.ndarray, sites: list[Site]) -> Block:
        discrete, label = self.kernel.chart.discrete[outputs], self.kernel.chart.label(outputs)
        smooth = tuple(site for site in sites if site in self.slopes)
        others = tuple(site for site in sites if site not in self.slopes)
        if discrete.all():
            return Block(outputs, jumps=others)
        if discrete.any() or len(smooth) < len(outputs):
            raise Unsteerable(f"its move of {label} has no density")
        if not others:
            return Block(outputs, smooth)
        if len(others) > 1 or others[0] not in self.gates:
            raise Unsteerable(f"its move of {label} depends on thresholds besides an accept step")
        return Block(outputs, smooth, gate=others[0], opens=self.gates[others[0]])


def _leaks(slopes: np.ndarray, outputs: np.ndarray, later: np.ndarray) -> bool:
    """Whether noise that ``outputs`` do not show goes on to matter to ``later`` ones."""
    if len(slopes) <= len(outputs):
        return False
    unseen = np.linalg.svd(slopes[:, outputs])[0][:, len(outputs) :]
    return bool((abs(unseen.T @ slopes[:, later]) > 100 * _NUDGE).any())
