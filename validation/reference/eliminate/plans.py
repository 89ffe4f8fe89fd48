"""Choose the stages that take a set of columns out of a model's density."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, permutations, product
from math import prod

import numpy as np
from scipy.sparse.csgraph import connected_components

from validation.errors import NotConverged, TooLarge, Unavailable
from validation.model.example import Model
from validation.model.parameters import Parameter
from validation.reference.eliminate.chain import Chain, summation
from validation.reference.eliminate.closed import Closed
from validation.reference.eliminate.enumeration import Enumeration
from validation.reference.eliminate.grid import Grid
from validation.reference.eliminate.independence import Separately, independent_parts
from validation.reference.eliminate.integrand import (
    COARSEST,
    TOO_LARGE,
    Integrand,
    Joint,
    Stage,
    through,
)
from validation.reference.eliminate.panels import Panels
from validation.reference.eliminate.recognition import Recogniser
from validation.reference.estimate import Estimate

MOST_SCALARS = 3  # By quadrature, together. Each more takes about forty times the work.

_LARGEST = 2e7  # Operations to move each column once. Choosing a plan does that hundreds of times.
# Of the budget. Smaller examples say the same, and the next size costs K times more.
_SUM_SHARE = 0.2
_FEW_TERMS = 32  # In a sum that is worth a quadrature for each.
_STARTS = 32, 6  # In a search for modes: on the model itself, and where each value is an integral.


@dataclass(frozen=True)
class Plan:
    """The first stage is the innermost. ``at_probe`` is the integral, given the first probe."""

    stages: Sequence[Stage]
    at_probe: Estimate


class Planner:
    """``wanted`` is an error at which to stop looking for a better plan. The closed forms of a
    ``sibling``, which is the same model on nearly the same data, are tried first."""

    def __init__(
        self, model: Model, wanted: float, shift: float, sibling: "Planner | None" = None
    ) -> None:
        self.model, self.joint = model, Joint(model)
        self._wanted, self._shift, self._sibling = wanted, shift, sibling
        self._plans: dict[bytes, Plan | Unavailable] = {}

    @cached_property
    def probes(self) -> np.ndarray:
        return self.model.layout.flatten(self.model.probes)

    def plan(self, columns: np.ndarray) -> Plan:
        if (key := np.sort(columns).tobytes()) not in self._plans:
            self.joint.renew()
            try:
                self._plans[key] = self._best(self.joint, [], self._candidates(columns))
            except Unavailable as reason:
                self._plans[key] = type(reason)(*reason.args)  # Without its traceback's frames.
        if isinstance(found := self._plans[key], Unavailable):
            raise type(found)(*found.args)
        return found

    def by_quadrature(self, inner: Sequence[Stage], columns: np.ndarray) -> Sequence[Stage]:
        """Stages for the columns that use no closed form, outside the ``inner`` ones."""
        self.joint.renew()
        return self._best(through(inner, self.joint), inner, self._by_nodes(inner, columns)).stages

    def parts(self, f: Integrand, columns: np.ndarray) -> list[np.ndarray]:
        """The columns, in groups that are independent given the others. With discrete parameters
        there is one group, since what interacts may change with their values."""
        if len(self.model.layout.discrete):
            return [columns]
        atoms = [atom for block in self._blocks(columns) for atom in block.atoms]
        ends = [(probe, probe) for probe in self.probes[1:3]]
        for reach in (4, 100):
            both = self._moved(reach), self._moved(-reach)
            ends += product(both, both)
        return independent_parts(f, self.probes[0], ends, atoms)

    def _moved(self, spreads: float) -> np.ndarray:
        """The first probe, with every scalar moved by so many times the probes' spread."""
        support = self.model.layout.support
        u = support.to_line(self.probes)
        steps = spreads * u.std(axis=0)
        moved = support.from_line(u[0] + np.where(support.bounded, steps.clip(-5, 5), steps))
        movable = np.isin(np.arange(len(moved)), self._scalars) & ~np.isnan(moved)
        return np.where(movable, moved, self.probes[1])

    @cached_property
    def _scalars(self) -> list[int]:
        parameters = self.model.layout.parameters.values()
        return [int(c) for p in parameters if p.kind == "elements" for c in p.columns]

    @cached_property
    def _remote(self) -> np.ndarray:
        """Covariances are left out, since their priors' draws may be singular to rounding."""
        layout = self.model.layout
        names = [name for name, p in layout.parameters.items() if p.kind != "covariance"]
        remote = (self.model.remote(name) for name in names if len(layout.parameters[name].columns))
        return np.vstack([self.probes, *(layout.flatten(points) for points in remote)])

    def _blocks(self, columns: np.ndarray) -> list[Parameter]:
        """The parameters, or the elements of them, that are among the columns."""
        blocks = []
        for parameter in self.model.layout.parameters.values():
            inside = np.intersect1d(parameter.columns, columns)
            if len(inside) == len(parameter.columns) > 0:
                blocks.append(parameter)
            elif len(inside) and np.ptp(np.isin(parameter.atoms, inside) * 1, axis=1).max() == 0:
                shape = (len(inside) // parameter.atoms.shape[1], *parameter.atom_shape)
                blocks.append(replace(parameter, shape=shape, columns=inside))
            elif len(inside):
                raise Unavailable(f"the elements of {parameter.name} cannot be taken one by one")
        return blocks

    def _best(
        self, f: Integrand, inner: Sequence[Stage], candidates: Iterator[Sequence[Stage]]
    ) -> Plan:
        found, reason = [], Unavailable(f"no closed form leaves as few as {MOST_SCALARS} scalars")
        try:
            for stages in candidates:
                if not self.joint.affords(prod(stage.evaluations for stage in (*inner, *stages))):
                    reason = TooLarge(TOO_LARGE)
                    continue
                reason = NotConverged("the integral did not converge")
                plan = Plan(stages, through(stages, f)(self.probes[:1]))
                size = abs(plan.at_probe.value[0])
                if size < np.inf and plan.at_probe.error[0] < COARSEST:
                    found.append(plan)
                    if plan.at_probe.error[0] < self._wanted * max(1, 1e-5 * size):
                        break
        except Unavailable as error:
            reason = error
        if not found:
            raise reason
        return min(found, key=lambda plan: plan.at_probe.error[0])

    def _candidates(self, columns: np.ndarray) -> Iterator[Sequence[Stage]]:
        """Normal blocks usually go first, as they are the largest. Where their variances are
        many, those go first. A block that is normal here may meet a wall elsewhere, so at last
        none does."""
        if not len(columns):
            yield []
            return
        discrete = np.intersect1d(columns, self.model.layout.discrete)
        if len(columns) * self.model.density.cost > _LARGEST:
            raise TooLarge("there are too many parameters to integrate over")
        known = self._sibling and self._sibling._plans.get(columns.tobytes())
        if isinstance(known, Plan) and all(isinstance(stage, Closed) for stage in known.stages):
            yield known.stages
        seen, too_large = set(), None
        normal, conjugate = Recogniser.gaussians, Recogniser.conjugates
        # A conjugate block may be all that ties a sum's parts together.
        orders = (normal, conjugate), (normal,) if len(discrete) else (conjugate, normal), ()
        for order in orders:
            closed, rest = self.closed_stages(np.setdiff1d(columns, discrete), order)
            if (signature := tuple(stage.columns.tobytes() for stage in closed)) in seen:
                continue
            seen.add(signature)
            closed = self._side_by_side(closed)
            if len(discrete):
                try:
                    nodes = self._by_nodes(closed, np.union1d(rest, discrete))
                    yield from ([*closed, *stages] for stages in nodes)
                except TooLarge as reason:
                    too_large = reason
                continue
            if not len(rest):
                yield closed
                continue
            f = through(closed, self.joint)
            parts = self.parts(f, rest) if closed or len(seen) == 1 else [rest]
            if len(parts) == 1:
                yield from ([*closed, *stages] for stages in self._quadratures(closed, rest))
            elif max(map(len, parts)) <= MOST_SCALARS:
                with suppress(Unavailable):
                    each = [
                        self._best(f, closed, self._quadratures(closed, part)) for part in parts
                    ]
                    yield [*closed, Separately([plan.stages for plan in each])]
        if too_large:
            raise too_large

    def closed_stages(
        self,
        columns: np.ndarray,
        order: Sequence[Callable[..., Iterator[tuple]]] = (
            Recogniser.gaussians,
            Recogniser.conjugates,
        ),
    ) -> tuple[list[Stage], np.ndarray]:
        """Stages for whatever has a closed form, and the columns that they leave."""
        stages: list[Stage] = []
        peaks, support = list(self.model.landmarks.peaks), self.model.layout.support
        while len(columns):
            recogniser = Recogniser(through(stages, self.joint), self.probes, self._remote, support)
            blocks = [b for b in self._blocks(columns) if not np.isin(b.columns, peaks).any()]
            cost = prod(stage.evaluations for stage in stages)
            guesses = (guess for propose in order for guess in propose(recogniser, blocks))
            affordable = (g for g in guesses if self.joint.affords(cost * 4 * g[0].evaluations))
            stage = next(filter(None, (recogniser.confirmed(*guess) for guess in affordable)), None)
            if stage is None:
                break
            stages.append(stage)
            columns = np.setdiff1d(columns, stage.columns)
        return stages, columns

    def _side_by_side(self, stages: list[Stage]) -> list[Stage]:
        """A mixture's weights and its means share no term of the density, whatever the labels are,
        so their costs can add and need not multiply. Only a sum has enough terms to care."""
        layout, terms = self.model.layout, self.model.density.graphs.term_sources
        if len(stages) < 2 or not len(layout.discrete):
            return stages
        uses = [
            [np.isin(s.columns, layout.columns(t)).any() for t in terms.values()] for s in stages
        ]
        count, labels = connected_components(np.array(uses) @ np.transpose(uses))
        groups = [list(compress(stages, labels == label)) for label in range(count)]
        return [Separately(groups)] if count > 1 else stages

    def _by_nodes(self, inner: Sequence[Stage], columns: np.ndarray) -> Iterator[Sequence[Stage]]:
        """Sums and quadratures. A short sum goes outside, where each of its terms usually has one
        mode. A long one goes inside, where its parts may not interact."""
        layout = self.model.layout
        discrete = np.intersect1d(columns, layout.discrete)
        rest = np.setdiff1d(columns, discrete)
        if not len(discrete):
            yield from self._quadratures(inner, rest)
            return
        if len(rest) > MOST_SCALARS or not set(rest.tolist()) <= set(self._scalars):
            return
        cost = prod(stage.evaluations for stage in inner) / _SUM_SHARE
        f, support = through(inner, self.joint), layout.support[discrete]
        stage = summation(f, self.probes, discrete, support, lambda n: self.joint.affords(cost * n))
        if not len(rest):
            yield [stage]
            return
        if isinstance(stage, Enumeration) and (whole := stage.listed.split()).count <= _FEW_TERMS:
            yield from ([*each, Enumeration(whole)] for each in self._quadratures(inner, rest))
        yield from ([stage, *each] for each in self._quadratures([*inner, stage], rest))

    def _quadratures(
        self, inner: Sequence[Stage], columns: np.ndarray
    ) -> Iterator[Sequence[Stage]]:
        """A grid is quick, but it is for one mode. Panels are for anything."""
        if len(columns) > MOST_SCALARS or not set(columns.tolist()) <= set(self._scalars):
            return
        support, nothing = self.model.layout.support, np.empty(0)
        grid = Grid(columns, support[columns], self.probes[:, columns], self._shift)
        peaks = [self.model.landmarks.peaks.get(column, nothing) for column in columns.tolist()]
        cost = prod(stage.evaluations for stage in inner)
        # The landmarks have scanned a lone scalar already.
        if (inner or len(columns) > 1) and self.joint.affords(cost * grid.evaluations):
            starts = self._starts(
                columns, _STARTS[any(not isinstance(s, Enumeration | Chain) for s in inner)]
            )
            if len(modes := grid.modes(through(inner, self.joint), self.probes[0], starts)) > 1:
                peaks = [np.append(*pair) for pair in zip(peaks, modes.T, strict=True)]
        if not any(map(len, peaks)):
            yield [grid]
        yield [
            Panels(c, support[c], self.probes[:, c], self._shift, marks)
            for c, marks in zip(columns[:, None], peaks, strict=True)
        ]

    def _starts(self, columns: np.ndarray, count: int) -> np.ndarray:
        """The first probe; that with its values turned about or negated, as a mixture's labels
        and a factor's signs may be; and mixes of the landmarks."""
        first, rng = self.probes[0, columns], self.model.rng("modes")
        mixed = [rng.choice(np.unique(each), count) for each in self._remote[:, columns].T]
        starts = np.vstack([*permutations(first), -first, np.transpose(mixed)])
        inside = np.isfinite(self.model.layout.support[columns].to_line(starts)).all(axis=1)
        return starts[inside][:count]
