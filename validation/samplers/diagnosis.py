"""Say where an imbalance is, what was drawn there, what would be right, and what it looks like."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import ndtri, softmax

from validation.claims.comparison import show, show_point
from validation.errors import Unavailable
from validation.results import Row
from validation.samplers import laws
from validation.samplers.certificate import Imbalance
from validation.samplers.moves import Mover
from validation.samplers.thresholds import chances

_EXPLAINED = 1e-6  # A fault fits if it leaves no more than this share of the gap, beside rounding.
_VISIBLE = 0.02  # Nats. A smaller gap would not show in quantiles that come from a grid.
_LEVELS = (0.05, 0.5, 0.95)
_MOST_ROWS = 6
_NOISE = np.linspace(-1.5, 1.5, 5)  # Where the right density is fitted, with two points to spare.


class Diagnosis:
    """It must be used while the imbalance's kernel is steering."""

    def __init__(self, imbalance: Imbalance) -> None:
        self._found, self._path, self._update = imbalance, imbalance.path, imbalance.update
        self._kernel = self._path.kernel
        self._chart, self._target = self._kernel.chart, self._kernel.target
        blocks = [self._path.plan.blocks[i] for i in self._update.blocks]
        self._outputs = np.concatenate([block.outputs for block in blocks])
        self._block, self._is_alone = blocks[0], len(blocks) == 1
        self._mover = Mover(self._kernel, self._path.start, self._block)
        self._tape = self._path.flows[self._update.blocks[0]].tape
        self.part = self._chart.label(self._outputs)

    def message(self) -> str:
        call, site = self._found.call, self._block.sites[-1]
        self._kernel(self._path.start, self._tape)
        call = self._kernel.calls.get(site[0], call)
        where = f"{call.file}, line {call.line}"
        state = show_point(self._chart.points(self._update.before[None]), 0)
        at = f", at {state}" if self._kernel.program.name == "step" else ""
        if self._block.gate:
            return f"{where}: the accept step for {self.part} is out of balance{at}"
        drawn = {
            name: _element(call.method, v, site[0].size, site[1])
            for name, v in call.arguments.items()
        }
        text = f"{where}: the draw of {self.part} goes through {_written(call.method, drawn)}{at}"
        right = self._right_call(call.method, drawn)
        return f"{text}. With {right} there, it would be right" if right else text

    def rows(self) -> Iterator[Row]:
        update = self._update
        ends = self._chart.points(np.array([update.before, update.after]))
        names = list(dict.fromkeys(self._chart.owners[self._outputs]))
        old, new = (show_point({name: ends[name] for name in names}, i) for i in range(2))
        slope = self._slope()
        label = f"log odds of {new} against {old}"
        if not update.unreached:
            yield Row(label, update.claimed - slope, exact=update.right - slope)
        if self._is_alone and len(self._block.jumps) == 1:
            yield from self._chances()
        elif self._is_scalar_draw and self._found.size > _VISIBLE:
            yield from self._quantiles()

    def hint(self) -> str | None:
        update, part = self._update, self.part
        if update.unreached:
            return f"the draw of {part} stops short of values that the posterior allows"
        if not np.isfinite(update.gap):
            return f"the code cannot return {part} to its old value: is its range cut short?"
        if self._block.gate and self._fits(update.accepted, update.right - self._slope()):
            return (
                "the accept step uses the ratio of the densities alone, but the proposal is not "
                "symmetric: a Hastings term, or the Jacobian of a transform, is missing"
            )
        owners = self._chart.owners
        earlier = (update.before != self._path.start) & ~np.isin(
            np.arange(len(owners)), self._outputs
        )
        names = list(dict.fromkeys(owners[earlier]))
        for chosen in (each for count in (1, 2) for each in combinations(names, count)):
            stale = earlier & np.isin(owners, chosen)
            ends = np.where(stale, self._path.start, [update.before, update.after])
            listed = " and ".join(chosen)
            if self._fits(update.claimed, np.diff(self._target.log_density(ends).value)[0]):
                return f"a stale value: {part} is drawn given the old {listed}, and not the new"
        for name in (name for name in names if name not in owners[self._outputs]):
            with suppress(Unavailable):
                found = self._target.log_density(np.array([update.before, update.after]), [name])
                if self._fits(update.claimed, np.diff(found.value)[0]):
                    return (
                        f"a collapsed draw in the wrong order: {part} is drawn with {name} "
                        f"integrated out, so {name} must be drawn after it, and not before"
                    )
        return None

    def _fits(self, claimed: float, right: float) -> bool:
        return abs(claimed - right) < self._update.allowed + _EXPLAINED * self._found.size

    def _slope(self) -> float:
        """What the chart adds to a log ratio of densities."""
        ends = np.array([self._update.before, self._update.after])
        return float(np.diff(self._chart.log_slope(ends, self._chart.names))[0])

    @property
    def _is_scalar_draw(self) -> bool:
        return self._is_alone and len(self._block.smooth) == 1 and not self._block.gate

    def _with(self, values: np.ndarray) -> np.ndarray:
        states = np.tile(self._update.before, (len(values), 1))
        states[:, self._block.outputs] = np.reshape(values, (len(values), -1))
        return states

    def _natural(self, values: np.ndarray) -> np.ndarray:
        """Of a block that is one element."""
        name = self._chart.owners[output := self._block.outputs[0]]
        flat = self._chart.points(self._with(values))[name].reshape(len(values), -1)
        return flat[:, output - self._chart.spans[name].start]

    def _chances(self) -> Iterator[Row]:
        drawn = {o: chance for o, chance in chances(self._mover.ways(self._tape)).items() if o}
        right = softmax(self._target.log_density(self._with(np.array(list(drawn)))).value)
        pairs = sorted(zip(drawn, right, strict=True), key=lambda p: -abs(drawn[p[0]] - p[1]))
        for outcome, chance in sorted(pairs[:_MOST_ROWS]):
            label = f"P({self.part} = {show(np.squeeze(outcome))})"
            yield Row(label, drawn[outcome], exact=float(chance))

    def _quantiles(self) -> Iterator[Row]:
        site, output = self._block.smooth[0], self._block.outputs[0]
        drawn = np.sort([self._mover.value(self._tape.put(site, z))[0] for z in ndtri(_LEVELS)])
        probes = self._target.probes[:, output]
        grid = probes.mean() + np.ptp(probes) / 20 * np.sinh(np.linspace(-9, 9, 8001))
        heights = np.nan_to_num(self._target.log_density(self._with(grid)).value, nan=-np.inf)
        masses = softmax(heights + np.log(np.gradient(grid)))
        right = np.interp(_LEVELS, np.cumsum(masses) - masses / 2, grid)
        for level, ours, theirs in zip(_LEVELS, *map(self._natural, (drawn, right)), strict=True):
            yield Row(
                f"{level:.0%} quantile of {self.part}", float(ours), exact=float(f"{theirs:.4g}")
            )

    def _right_call(self, method: str, drawn: dict[str, Any]) -> str | None:
        """If the right law of the call's variate is of the same kind, the log of their ratio is
        linear in that kind's statistics."""
        if (
            self._update.unreached
            or not self._is_scalar_draw
            or method not in _KINDS
            or any(map(np.ndim, drawn.values()))
        ):
            return None
        kind, first, second = _KINDS[method](**drawn)
        variates = laws.CONTINUOUS[kind](_NOISE[:, None], first, second)[:, 0]
        site, values, logs = self._block.smooth[0], [], []
        if kind == "gamma" and site[0].size > 1:  # Its noise is then not the element's own.
            return None
        for z in _NOISE:
            values.append(self._mover.value(tape := self._tape.put(site, z)))
            logs.append(self._mover.reach(tape, values[-1]).log)
        ratios = self._target.log_density(self._with(np.array(values))).value - logs
        design = np.column_stack([np.ones(len(variates)), *_STATISTICS[kind](variates)])
        if not np.isfinite([*ratios, *design.flat]).all():
            return None
        _, a, b = fitted = np.linalg.lstsq(design, ratios)[0]
        if abs(design @ fitted - ratios).max() > self._update.allowed + _EXPLAINED * np.ptp(ratios):
            return None
        if kind == "normal":
            precision = second**-2 - 2 * b
            right = {"loc": (first / second**2 + a) / precision, "scale": precision**-0.5}
        elif kind == "gamma":
            right = {"shape": first + b, "scale": 1 / (1 / second - a)}
        else:
            right = {"a": first + a, "b": second + b}
        return _written(kind, right) if np.isfinite(list(right.values())).all() else None


_KINDS: dict[str, Callable[..., tuple[str, float, float]]] = {
    "normal": lambda loc, scale: ("normal", loc, scale),
    "standard_normal": lambda: ("normal", 0.0, 1.0),
    "gamma": lambda shape, scale: ("gamma", shape, scale),
    "standard_gamma": lambda shape: ("gamma", shape, 1.0),
    "chisquare": lambda df: ("gamma", df / 2, 2.0),
    "beta": lambda a, b: ("beta", a, b),
}
_STATISTICS: dict[str, Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]] = {
    "normal": lambda v: (v, v**2),
    "gamma": lambda v: (v, np.log(v)),
    "beta": lambda v: (np.log(v), np.log1p(-v)),
}


def _element(method: str, argument: np.ndarray, size: int, element: int) -> float | np.ndarray:
    """One element's own value of an argument, where there is such a thing."""
    array = np.asarray(argument)
    if method in laws.CONTINUOUS and array.size in (1, size):
        return float(array.flat[element % array.size])
    return array


def _written(method: str, arguments: dict) -> str:
    each = (f"{k}={show(v)}" if np.ndim(v) else f"{k}={v:.8g}" for k, v in arguments.items())
    return f"{method}({', '.join(each)})"
