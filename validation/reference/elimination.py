"""The exact route for any model: its joint density, with parameters integrated out."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from validation.errors import TooLarge, Unavailable
from validation.inputs import digest
from validation.model.density import Points, varied
from validation.model.example import Model
from validation.model.new_row import NewRow
from validation.reference.base import Reference, Term
from validation.reference.eliminate.expectations import Expectations
from validation.reference.eliminate.integrand import evaluate, through
from validation.reference.eliminate.plans import Planner
from validation.reference.estimate import Estimate, Moment
from validation.reference.propriety import infinite_mass
from validation.reference.slopes import STEPS, slope

WANTED = 2e-9  # An error that leaves the usual resolution as it is.

_MOST_ELEMENTS = 64  # Whose marginals are each worth an integral of their own.


class Elimination(Reference):
    """It aims for errors below ``wanted``. ``shift`` moves the nodes of every quadrature."""

    route = "exact"

    def __init__(self, model: Model, wanted: float = WANTED, shift: float = 0.0) -> None:
        super().__init__(model)
        self._wanted, self._shift = wanted, shift
        self._others: dict[object, Elimination] = {}
        self._sibling: Planner | None = None

    def of(self, model: Model) -> Reference:
        if (key := (model.function(), digest(model.inputs))) not in self._others:
            self._others[key] = other = Elimination(model, self._wanted, self._shift)
            alike = model.function() is self.model.function()
            if alike and model.density.shapes == self.model.density.shapes:
                other._sibling = self._planner
        return self._others[key]

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self.model, self._wanted, self._shift, self._sibling)

    @cached_property
    def _expectations(self) -> Expectations:
        return Expectations(self._planner, self._wanted)

    @property
    def work(self) -> float:
        """The arithmetic done so far."""
        own = self._planner.joint.spent if "_planner" in vars(self) else 0
        return own + sum(other.work for other in self._others.values())

    def log_evidence(self) -> Estimate:
        return self._planner.plan(np.arange(self.model.layout.size)).at_probe

    def log_joint(self, points: Points) -> Estimate:
        x = self.model.layout.flatten(varied(self.model.probes, points))
        return self._integral(x, self.model.layout.columns(self.model.collapsed))

    def evidence_slope(self, name: str, step: np.ndarray) -> Estimate:
        reach = 1 + self._shift
        each = [self.of(self.model.moved(name, k * reach * step)).log_evidence() for k in STEPS]
        heights = Estimate(np.hstack([e.value for e in each]), np.hstack([e.error for e in each]))
        return slope(heights[None], reach)

    def infinite_mass(self) -> str | None:
        """Where the posterior's mass escapes to, if it is seen to be improper."""
        with suppress(Unavailable):
            return infinite_mass(self._planner) if self.model.unnormalised_parameters else None
        return None

    def log_density(self, term: Term, points: Points) -> Estimate:
        name = term.of[0]
        if name not in self.model.layout.parameters:
            return self._log_density_of_alias(term, points)
        x = self.model.layout.flatten(varied(self.model.probes, points))
        of, given = self.model.layout.columns(term.of), self.model.layout.columns(term.given)
        if term.pieces > 1:
            return self._by_piece(x, of.reshape(term.pieces, -1), term.up_to_constant)
        return self._density(x, of, given, term.up_to_constant)[:, None]

    def _log_density_of_alias(self, term: Term, points: Points) -> Estimate:
        (name,) = term.of
        alias = self.model.alias(name)
        marginals = not term.given and term.pieces == points[name][0].size
        if alias is None and self.model.is_discrete(name) and marginals:
            return self._expectations.probabilities(name, points[name])
        if alias is None or (term.pieces > 1 and not alias.support):
            raise Unavailable(f"{name} is not a one-to-one function of one parameter")
        values, source = alias.inverse(points[name]), alias.parameter.name
        beyond = np.isinf(values).reshape(len(values), -1)
        values = np.where(np.isinf(values), self.model.probes[source][0], values)
        others = {key: each for key, each in points.items() if key != name}
        found = self.log_density(term._replace(of=(source,)), others | {source: values})
        slopes, error = alias.log_slopes(np.nan_to_num(values))
        slopes = slopes.reshape(len(values), term.pieces, -1).sum(axis=2)
        beyond = beyond.reshape(len(values), term.pieces, -1).any(axis=2)
        value = np.where(np.isfinite(slopes), found.value - slopes, np.nan)
        return Estimate(np.where(beyond, -np.inf, value), found.error + error)

    def _density(
        self, x: np.ndarray, of: np.ndarray, given: np.ndarray, up_to_constant: bool
    ) -> Estimate:
        free = np.setdiff1d(np.arange(x.shape[1]), given)
        try:
            return self._ratio(x, of, free, up_to_constant)
        except Unavailable:  # What stands in the way may have no bearing on these columns.
            self._planner.joint.renew()
            parts = (
                self._parts if not len(given) else self._planner.parts(self._planner.joint, free)
            )
            related = np.concatenate([part for part in parts if np.isin(part, of).any()])
            if len(related) == len(free):
                raise
            return self._ratio(x, of, related, up_to_constant)

    @cached_property
    def _parts(self) -> list[np.ndarray]:
        return self._planner.parts(self._planner.joint, np.arange(self.model.layout.size))

    def _ratio(
        self, x: np.ndarray, of: np.ndarray, free: np.ndarray, up_to_constant: bool
    ) -> Estimate:
        """The integral over the ``free`` columns but ``of``, and over all of them."""
        whole = None if up_to_constant else self._planner.plan(free)
        found = self._integral(x, np.setdiff1d(free, of))
        if whole is None:
            return found
        others = np.setdiff1d(np.arange(x.shape[1]), free)
        if np.array_equal(x[0, others], self._planner.probes[0, others]):
            return found.less(whole.at_probe)
        start = np.nan_to_num(found.value, nan=-np.inf).argmax()
        return found.less(self._integral(x[[start]], free))

    def _integral(self, x: np.ndarray, columns: np.ndarray) -> Estimate:
        joint, stages = self._planner.joint, self._planner.plan(columns).stages
        joint.renew()
        support = self.model.layout.support
        outside = ((x < support.lower) | (x > support.upper)).any(axis=1)
        values = np.where(outside[:, None], np.nan, x)[:, None]
        found = evaluate(through(stages, joint), x, np.arange(x.shape[1]), values)[:, 0]
        found.value[outside] = -np.inf
        if not stages:
            lost = self.model.density.rounding(self.model.layout.unflatten(x))
            return Estimate(found.value, found.error + lost)
        # To find no mass is not to know that there is none, unless a term that the integral does
        # not touch says so.
        if len(
            empty := np.flatnonzero(~(found.value > -np.inf) & np.isfinite(values).all(axis=(1, 2)))
        ):
            none = self._is_ruled_out(x[empty], columns, found.value[empty])
            found.value[empty] = np.where(none, -np.inf, np.nan)
        return found

    def _is_ruled_out(self, x: np.ndarray, columns: np.ndarray, found: np.ndarray) -> np.ndarray:
        layout, density = self.model.layout, self.model.density
        moving = {
            name for name, p in layout.parameters.items() if np.isin(p.columns, columns).any()
        }
        if moving <= set(density.graphs.discrete):  # A sum has tried every value.
            return found == -np.inf
        terms = density.terms(layout.unflatten(x))
        fixed = [
            terms[name] for name, used in density.graphs.term_sources.items() if not moving & used
        ]
        none = [(each == -np.inf).reshape(len(x), -1).any(axis=1) for each in fixed]
        return np.any([np.zeros(len(x), dtype=bool), *none], axis=0)

    def _by_piece(self, x: np.ndarray, pieces: np.ndarray, up_to_constant: bool) -> Estimate:
        if pieces.shape[1] == 1 and (found := self._expectations.element_logpdf(x, pieces[:, 0])):
            return found
        if len(pieces) > _MOST_ELEMENTS:
            raise TooLarge("there are too many elements to take one by one")
        base, nothing = self._planner.probes[0], np.empty(0, int)
        each = [
            self._density(
                np.where(np.isin(np.arange(len(base)), c), x, base), c, nothing, up_to_constant
            )
            for c in pieces
        ]
        values, errors = [e.value for e in each], [e.error for e in each]
        return Estimate(np.transpose(values), np.transpose(errors))

    def moment(self, name: str, order: int, pairs: bool = False) -> Moment:
        return self._expectations.moment(name, order, pairs)

    def new_rows(self, rng: np.random.Generator) -> np.ndarray:
        return NewRow(self.model).plausible(rng)

    def log_predictive(self, rows: np.ndarray, by_element: bool = False) -> Estimate:
        """p(data and one more row) / p(data)."""
        new = NewRow(self.model)
        if by_element:
            term = Term(("the new row",), pieces=rows[0].size)
            return self.of(new.as_parameter(*term.of)).log_density(term, {term.of[0]: rows})
        before = self.log_evidence()
        after = Estimate(np.full(len(rows), np.nan), np.zeros(len(rows)))
        for index, row in enumerate(rows):
            with suppress(Unavailable):  # The row may be outside the support.
                found = self.of(new.added(row)).log_evidence()
                after.value[index] = found.value[0] + new.log_jacobian(row)
                after.error[index] = found.error[0]
        return after.less(before)[:, None]
