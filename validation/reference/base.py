"""The questions that a claim may ask, which every route answers in the same way or not at all."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from validation.distributions import Distribution
from validation.errors import Unavailable
from validation.model.density import Points
from validation.model.example import Model
from validation.model.parameters import Shape
from validation.reference.estimate import Estimate, Moment
from validation.reference.sample import Sample
from validation.reference.summit import Summit


class Term(NamedTuple):
    """p(of | given, data). The other parameters are integrated out."""

    of: tuple[str, ...]
    given: tuple[str, ...] = ()
    up_to_constant: bool = False
    pieces: int = 1  # Equal parts of one parameter, such as its elements, to take each alone.


class Reference:
    """Each method raises `Unavailable` if the route cannot answer, and `Undefined` if there is no
    answer."""

    route: str
    is_exact = True

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def shapes(self) -> dict[str, Shape]:
        """Of the free and the derived parameters."""
        return self.model.shapes

    def typical(self, name: str) -> np.ndarray:
        """A few values of a parameter, where the posterior has mass."""
        return self.model.with_derived(self.model.probes)[name]

    def remote(self, name: str) -> np.ndarray:
        """Values of a parameter at which the posterior may have mass that `typical` misses."""
        points = self.model.remote(self.model.arguments.get(name, name))
        if name in points or not len(next(iter(points.values()))):
            return points.get(name, self.typical(name)[:0])
        return self.model.density.derive(points)[name]

    def log_density(self, term: Term, points: Points) -> Estimate:
        """A row for each point, and a column for each piece.

        The points hold what the term is ``of``, and one shared value of what is ``given``.
        """
        raise self._lacks("density")

    def log_joint(self, points: Points) -> Estimate:
        """log p(data, parameters) with every constant, and the collapsed ones integrated out."""
        raise self._lacks("density")

    def evidence_slope(self, name: str, step: np.ndarray) -> Estimate:
        """The derivative of the log evidence as the input ``name`` moves, per ``step``."""
        raise self._lacks("derivative")

    def log_evidence(self) -> Estimate:
        raise self._lacks("evidence")

    def new_rows(self, rng: np.random.Generator) -> np.ndarray:
        """A few new observations that the model may well produce."""
        raise self._lacks("predictive")

    def log_predictive(self, rows: np.ndarray, by_element: bool = False) -> Estimate:
        """Like `log_density`, at new observations."""
        raise self._lacks("predictive")

    def moment(self, name: str, order: int, pairs: bool = False) -> Moment:
        """Each element's mean, for order 1, or its variance, or the covariance of all ``pairs``."""
        raise self._lacks("moment")

    def mode(self) -> Points | None:
        """The joint mode, as a batch of one, if the route has it in closed form."""
        return None

    @cached_property
    def summit(self) -> Summit:
        """A search for the mode."""
        term = Term(self.model.parameters, up_to_constant=True)
        return Summit(self.model, partial(self.log_density, term))

    def marginal(self, name: str) -> Distribution | None:
        """A parameter's whole distribution, if the route has it in closed form."""
        return None

    @property
    def sample(self) -> Sample:
        raise self._lacks("draws")

    def rehearsal(self) -> tuple[Points, np.ndarray]:
        """Weighted points that are independent of this route's own, to choose a test with."""
        raise self._lacks("draws")

    def of(self, model: Model) -> "Reference":
        """The same route, on another model."""
        raise self._lacks("value for another model")

    def _lacks(self, what: str) -> Unavailable:
        return Unavailable(f"the {self.route} route gives no such {what}")
