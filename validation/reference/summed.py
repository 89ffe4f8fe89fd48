"""A model with its discrete parameters summed out, which NUTS and the bridge can sample."""

from functools import cached_property

import numpy as np

from validation.errors import TooLarge, Unavailable
from validation.model.density import Density, Points, Summation
from validation.model.example import Model
from validation.reference.eliminate.enumeration import Sums
from validation.reference.eliminate.listing import enumeration
from validation.reference.estimate import Estimate

_MOST_WORK = 6e4  # Operations for one point, which NUTS repeats some ten thousand times.
_MOST_TERMS = 200
_TOO_MANY = "the discrete parameters have too many values to sum out for sampling"
_ORDINARY = 20  # Terms times coordinates. Up to this, an example takes no longer than any other.
_SHARP = 1e-6  # An error in the sum that no sample would show.


def sampling_density(model: Model) -> Density:
    return Summed(model) if model.density.graphs.discrete else model.density


class Summed(Density):
    """An unconstrained point has only the continuous coordinates. A natural one has draws of the
    discrete parameters too, given those."""

    def __init__(self, model: Model) -> None:
        super().__init__(model.density.graphs, model.density.data)
        self._whole = model.density
        if self._whole.discrete.all():
            raise Unavailable("the model has no continuous parameter to sample")
        if 2 * self._whole.discrete.sum() > _MOST_TERMS:  # Before any search.
            raise TooLarge(_TOO_MANY)
        self._base = self._whole.unconstrain(model.probes)
        self._stage = enumeration(
            self._logp,
            self._base,
            np.flatnonzero(self._whole.discrete),
            model.layout.support[model.layout.discrete],
            lambda count: count * self._whole.cost < 1e3 * _MOST_WORK,
        )
        count = self._stage.listed.count
        if count > _MOST_TERMS or count * self._whole.cost > _MOST_WORK:
            raise TooLarge(_TOO_MANY)

    @cached_property
    def _centre(self) -> list[np.ndarray]:
        each = zip(self.graphs.parameters, self._whole._centre, strict=True)
        return [np.empty(0) if name in self.graphs.discrete else value for name, value in each]

    @cached_property
    def cost(self) -> int:
        return int(self._whole.cost * self._stage.evaluations)

    @property
    def burden(self) -> float:
        return max(1, self._stage.listed.count * len(self.centre) / _ORDINARY)

    @property
    def summation(self) -> Summation:
        listed = self._stage.listed
        points = self._filled(self._base[:1, ~self._whole.discrete]).repeat(
            1 + int(listed.count), 0
        )
        points[1:, listed.columns] = listed.around(self._base[:1, listed.columns])[0]
        ends = np.append(listed.starts, len(listed.owners))
        return Summation(
            self._whole.shapes, np.flatnonzero(~self._whole.discrete), points, 1 + ends
        )

    def logp(self, x: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self._sums(x).total.value, nan=-np.inf, neginf=-np.inf, posinf=np.inf)

    def constrain(self, x: np.ndarray) -> Points:
        listed, points = self._stage.listed, self._filled(x)
        scores = np.log(self._sums(x).shares)
        scores += np.random.default_rng(x[:1].view(np.uint64).ravel()).gumbel(size=scores.shape)
        points[:, listed.columns] = listed.values(listed.draw(scores))
        return self._whole.constrain(points)

    def unconstrain(self, points: Points) -> np.ndarray:
        return self._whole.unconstrain(points)[:, ~self._whole.discrete]

    def confirm(self, draws: np.ndarray) -> None:
        """The ranges and the parts were chosen at the probes, and must hold wherever chains go."""
        total = self._stage.sums(self._logp, self._filled(draws)).total
        if not (np.isfinite(total.value) & (total.error < _SHARP)).all():
            raise Unavailable("the sum over the discrete parameters does not hold at every draw")

    def _sums(self, x: np.ndarray) -> Sums:
        return self._stage.sums(self._logp, self._filled(x), witnesses=0)

    def _filled(self, x: np.ndarray) -> np.ndarray:
        points = self._base[:1].repeat(len(x), axis=0)
        points[:, ~self._whole.discrete] = x
        return points

    def _logp(self, x: np.ndarray) -> Estimate:
        return Estimate.exactly(self._whole.logp(x))
