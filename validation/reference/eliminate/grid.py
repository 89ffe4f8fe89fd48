"""Trapezoids in up to three scalars, after u = centre + width · sinh t.

On a smooth density the error falls geometrically with the step, whether the tails are light or
heavy. Nodes spread outward from the peak and the probes, for as long as they find mass.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from validation.reference.eliminate.integrand import Integrand, rule_error
from validation.reference.eliminate.quadrature import Nodes, Quadrature
from validation.reference.estimate import Estimate

_UNIT = 1 / 64  # The finest step in t. Nodes sit on a lattice of whole multiples of it.
_FIRST_STEP = 32
_BITS = 13  # For each coordinate in a node's key.
_FURTHEST = 40 * 64  # sinh 40 is past where a Cauchy's tail has any mass.
_SPREAD = 3  # Widths for each unit of sinh t, which keeps the map nearly straight over the bulk.
_SHARP = 1e-9


@dataclass(frozen=True, eq=False)
class Grid(Quadrature):
    shift: float = 0.0  # Of all nodes, in widths. A recount with another shows the true error.

    @property
    def evaluations(self) -> float:
        return 2 * 32.0 ** len(self.columns)

    def nodes(self, f: Integrand, x: np.ndarray, depth: float) -> Nodes:
        size = len(self.columns)
        centre, width = self.locate(f, x)
        lattice = _Lattice(self, f, x, centre + self.shift * width, _SPREAD * width, depth)
        rows, steps = np.arange(len(x)), np.full(len(x), _FIRST_STEP)
        lattice.fill(lattice.seeds(), _FIRST_STEP)
        around = np.array(list(product((-1, 0, 1), repeat=size))) @ lattice.strides
        # The finest step is for one scalar. With more, a density that needs it goes to panels.
        for step in (16, 8, 4, 2, 1)[: (5, 4, 3)[size - 1]]:
            steps[rows] = step
            live = lattice.keys[lattice.live() & np.isin(lattice.rows(lattice.keys), rows)]
            lattice.fill((live[:, None] + step * around).ravel(), step)
            nodes = lattice.nodes(steps)
            terms = nodes.weights * np.nan_to_num(np.exp(lattice.logs - lattice.top[nodes.rows]))
            sums = np.array([np.bincount(nodes.rows, each, len(x)) for each in terms])
            noise = np.bincount(nodes.rows, terms[0] * nodes.logs.error, len(x))
            rough = rule_error(sums) > _SHARP * sums[0] + noise
            walls = np.bincount(nodes.rows, terms[0] * nodes.edge, len(x)) > 1e-5 * sums[0]
            if not len(rows := np.flatnonzero(rough & ~walls & (steps == step))):
                break
        return nodes


class _Lattice:
    """The nodes evaluated so far, each known by one integer: its row, then its coordinates."""

    def __init__(
        self,
        grid: Grid,
        f: Integrand,
        x: np.ndarray,
        centre: np.ndarray,
        scale: np.ndarray,
        depth: float,
    ) -> None:
        self._grid, self._f, self._x, self._depth = grid, f, x, depth
        self._centre, self._scale, self._size = centre, scale, centre.shape[1]
        self.strides = 1 << _BITS * np.arange(self._size)
        self.keys, self.logs, self._errors = np.empty(0, dtype=np.int64), np.empty(0), np.empty(0)
        self.top = np.full(len(x), -np.inf)

    def rows(self, keys: np.ndarray) -> np.ndarray:
        return keys >> _BITS * self._size

    def _indices(self, keys: np.ndarray) -> np.ndarray:
        return keys[:, None] // self.strides % 2**_BITS - 2 ** (_BITS - 1)

    def _u(self, keys: np.ndarray) -> np.ndarray:
        rows = self.rows(keys)
        return self._centre[rows] + self._scale[rows] * np.sinh(_UNIT * self._indices(keys))

    def seeds(self) -> np.ndarray:
        """A box about each row's peak, long arms along the axes, and the nodes at the probes."""
        box = np.array(list(product(range(-3, 4), repeat=self._size)))
        arms = np.kron(np.arange(-7, 8)[:, None], np.eye(self._size, dtype=int))
        away = self._grid.support.to_line(self._grid.probes) - self._centre[:, None]
        t = np.nan_to_num(np.arcsinh(away / self._scale[:, None])).clip(-30, 30)
        shared = np.tile(np.vstack([box, arms]), (len(self._x), 1, 1))
        indices = np.hstack([shared, np.rint(t / _UNIT / _FIRST_STEP).astype(int)]) * _FIRST_STEP
        origins = np.arange(len(self._x))[:, None] << _BITS * self._size
        return (origins + (indices + 2 ** (_BITS - 1)) @ self.strides).ravel()

    def live(self) -> np.ndarray:
        return self.logs > self.top[self.rows(self.keys)] - self._depth

    def fill(self, keys: np.ndarray, step: int) -> None:
        """Evaluate these nodes, and then the neighbours of all that have mass."""
        reach = (-3, -2, -1, 1, 2, 3) if self._size == 1 else (-1, 1)  # Calls cost more than nodes.
        neighbours = step * np.outer(reach, self.strides).ravel()
        while len(keys := np.setdiff1d(keys, self.keys)):
            rows, indices = self.rows(keys), self._indices(keys)
            u = np.where(np.abs(indices) > _FURTHEST, np.nan, self._u(keys))
            found = self._grid.on_line(self._f, self._x[rows], u[:, None])[:, 0]
            logs = found.value + np.log(self._scale[rows] * np.cosh(_UNIT * indices)).sum(axis=1)
            np.fmax.at(self.top, rows, logs)
            self.keys, self.logs = np.append(self.keys, keys), np.append(self.logs, logs)
            self._errors = np.append(self._errors, found.error)
            keys = (keys[logs > self.top[rows] - self._depth, None] + neighbours).ravel()

    def nodes(self, steps: np.ndarray) -> Nodes:
        """``steps`` is the finest that each row has been filled at."""
        rows, indices = self.rows(self.keys), self._indices(self.keys)
        step = steps[rows]
        weights = [
            (indices % (times * step[:, None]) == 0).all(axis=1)
            * (times * step * _UNIT) ** self._size
            for times in (1, 2, 4, 1)
        ]
        # Beside a node with no value or no density, the sum is cut off and not finished.
        lost = ~np.isfinite(self.logs)
        beside = self.keys[lost, None] + step[lost, None] * np.append(self.strides, -self.strides)
        edge = np.isin(self.keys, beside) | ~self.live()
        logs = Estimate(self.logs, self._errors)
        return Nodes(rows, self._u(self.keys), logs, np.array(weights), edge)
