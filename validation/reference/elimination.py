"""The exact route for any model: its joint density, with parameters integrated out."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from validation.errors import Unavailable
from validation.inputs import digest
from validation.model.density import Points, varied
from validation.model.example import Model
from validation.model.new_row import NewRow
from validation.reference.base import Reference, Term
from validation.reference.eliminate.expectations import Expectations
from validation.reference.eliminate.integrand import evaluate, through
from validation.reference.eliminate.plans import Planner
from validation.reference.estimate import Estimate, Moment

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

    def log_density(self, term: Term, points: Points) -> Estimate:
        name = term.of[0]
        if name not in self.model.layout.parameters:
            return self._log_density_of_alias(term, points)
        x = self.model.layout.flatten(varied(self.model.probes, points))
        of, given = self.model.layout.columns(term.of), self.model.layout.columns(term.given)
        if term.by_element and len(of) > 1:
            return self._by_element(x, of, term.up_to_constant)
        return self._density(x, of, given, term.up_to_constant)[:, None]

    def _log_density_of_alias(self, term: Term, points: Points) -> Estimate:
        (name,) = term.of
        alias = self.model.alias(name)
        if alias is None or (term.by_element and not alias.support):
            raise Unavailable(f"{name} is not a one-to-one function of one parameter")
        values, source = alias.inverse(points[name]), alias.parameter.name
        beyond = np.isinf(values).reshape(len(values), -1)
        values = np.where(np.isinf(values), self.model.probes[source][0], values)
        others = {key: each for key, each in points.items() if key != name}
        found = self.log_density(term._replace(of=(source,)), others | {source: values})
        slopes, error = alias.log_slopes(np.nan_to_num(values))
        if not term.by_element:
            slopes, beyond = slopes.sum(axis=1, keepdims=True), beyond.any(axis=1, keepdims=True)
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
        support = self.model.layout.support[of]
        found.value[((x[:, of] < support.lower) | (x[:, of] > support.upper)).any(axis=1)] = -np.inf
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
        found = evaluate(through(stages, joint), x, np.arange(x.shape[1]), x[:, None])[:, 0]
        if not stages:
            return found
        # To find no mass is not to know that there is none.
        return Estimate(np.where(found.value > -np.inf, found.value, np.nan), found.error)

    def _by_element(self, x: np.ndarray, of: np.ndarray, up_to_constant: bool) -> Estimate:
        if (found := self._expectations.element_logpdf(x, of)) is not None:
            return found
        if len(of) > _MOST_ELEMENTS:
            raise Unavailable("there are too many elements to take one by one")
        base, nothing = self._planner.probes[0], np.empty(0, int)
        each = [
            self._density(np.where(np.arange(len(base)) == c, x, base), c, nothing, up_to_constant)
            for c in of[:, None]
        ]
        values, errors = [e.value for e in each], [e.error for e in each]
        return Estimate(np.transpose(values), np.transpose(errors))

    def moment(self, name: str, order: int) -> Moment:
        return self._expectations.moment(name, order)

    def new_rows(self, rng: np.random.Generator) -> np.ndarray:
        return NewRow(self.model).plausible(rng)

    def log_predictive(self, rows: np.ndarray, by_element: bool = False) -> Estimate:
        """p(data and one more row) / p(data)."""
        new = NewRow(self.model)
        if by_element:
            term = Term(("the new row",), by_element=True)
            return self.of(new.as_parameter(*term.of)).log_density(term, {term.of[0]: rows})
        before = self.log_evidence()
        after = Estimate(np.full(len(rows), np.nan), np.zeros(len(rows)))
        for index, row in enumerate(rows):
            with suppress(Unavailable):  # The row may be outside the support.
                found = self.of(new.added(row)).log_evidence()
                after.value[index] = found.value[0] + new.log_jacobian(row)
                after.error[index] = found.error[0]
        return after.less(before)[:, None]
