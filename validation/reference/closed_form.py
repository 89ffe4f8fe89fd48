"""The exact route for a built-in family, which `closedform` answers without loading PyMC."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from validation.distributions import Distribution, distribution
from validation.errors import InputError, Undefined
from validation.inputs import plain
from validation.model.density import Points
from validation.model.example import Model
from validation.model.new_row import NewRow
from validation.model.parameters import Shape
from validation.reference.base import Term
from validation.reference.elimination import WANTED, Elimination
from validation.reference.estimate import Estimate, Moment


class Formulas(Protocol):
    @property
    def fixed(self) -> tuple[str, ...]: ...
    def prior(self, inputs: Mapping[str, Any]) -> Any: ...
    def update(self, inputs: Mapping[str, Any]) -> tuple[Any, float]: ...
    def marginals(self, posterior: Any) -> dict[str, Any]: ...
    def predictive(self, posterior: Any, inputs: Mapping[str, Any]) -> Any: ...


class ClosedForm(Elimination):
    """What `closedform` has no formula for, such as a conditional, is left to elimination."""

    def __init__(
        self, model: Model, family: Formulas, wanted: float = WANTED, shift: float = 0.0
    ) -> None:
        super().__init__(model, wanted, shift)
        self.family = family

    @cached_property
    def _updated(self) -> tuple[Any, float]:
        try:
            return self.family.update(self.model.inputs)
        except ValueError as error:
            raise InputError(f"{error}, in the example {plain(self.model.inputs)}") from None

    @property
    def posterior(self) -> Any:
        return self._updated[0]

    @cached_property
    def marginals(self) -> dict[str, Distribution]:
        raws = self.family.marginals(self.posterior)
        return {name: distribution(raw, name) for name, raw in raws.items()}

    @cached_property
    def predictive(self) -> Distribution:
        new = NewRow(self.model)
        raw = self.family.predictive(self.posterior, self.model.inputs)
        return distribution(raw, f"{new.observed}_new", new.seen.shape[1:])

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        return {name: each.shape for name, each in self.marginals.items()}

    def marginal(self, name: str) -> Distribution:
        return self.marginals[name]

    def typical(self, name: str) -> np.ndarray:
        return self.marginals[name].typical(self.model.rng(name))

    def remote(self, name: str) -> np.ndarray:
        """A family with two modes has both among its typical values, on some examples."""
        return np.empty((0, *self.shapes[name]))

    def log_evidence(self) -> Estimate:
        return Estimate.exactly([self._updated[1]])

    def log_density(self, term: Term, points: Points) -> Estimate:
        if len(term.of) == 1 and not term.given:
            known = self.marginals[term.of[0]]
            found = known.elements() if term.pieces > 1 else known
            if found and found.pieces == term.pieces:
                return Estimate.exactly(_without_poles(found.logpdf, points[term.of[0]]))
        elif not term.given and not term.up_to_constant and not self.model.collapsed:
            joint = super().log_density(term._replace(up_to_constant=True), points)
            return joint.less(self.log_evidence())
        return super().log_density(term, points)

    def new_rows(self, rng: np.random.Generator) -> np.ndarray:
        rows = self.predictive.typical(rng)[:3]
        return rows if len(rows) else super().new_rows(rng)

    def log_predictive(self, rows: np.ndarray, by_element: bool = False) -> Estimate:
        if found := (self.predictive.elements() if by_element else self.predictive):
            return Estimate.exactly(_without_poles(found.logpdf, rows))
        return super().log_predictive(rows, by_element)

    def moment(self, name: str, order: int, pairs: bool = False) -> Moment:
        if pairs:
            self.moment(name, order)  # It exists only if the variances do.
            return super().moment(name, order, pairs)
        mean, variance = (np.ravel(each) for each in self.marginals[name].moments())
        if not np.isfinite(wanted := (mean, variance)[order - 1]).all():
            raise Undefined
        sd = np.where(np.isfinite(variance), np.sqrt(variance), 1 + np.abs(mean))
        return Moment(Estimate.exactly(wanted), sd)

    def mode(self) -> Points | None:
        if self.model.collapsed:
            return super().mode()
        try:
            return {name: np.array([value]) for name, value in self.posterior.mode().items()}
        except ValueError:
            raise Undefined from None


def _without_poles(logpdf: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    found = logpdf(values)
    return np.where(found < np.inf, found, np.nan)
