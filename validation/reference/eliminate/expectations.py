"""Moments and elements' marginals, from the cheapest mixture that gives them sharply."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import tee

import numpy as np

from validation.errors import Unavailable
from validation.reference.eliminate.conjugate import Conjugate
from validation.reference.eliminate.mixture import Mixture, mixtures
from validation.reference.eliminate.plans import Planner
from validation.reference.estimate import Estimate, Moment

_BLUNT = 1e3  # Times the wanted error. Beyond that, each element is worth an integral of its own.


class Expectations:
    def __init__(self, planner: Planner, wanted: float) -> None:
        self._planner, self._model, self._wanted = planner, planner.model, wanted
        self._held: dict[tuple[bytes, bool], Iterator[Mixture]] = {}

    def element_logpdf(self, x: np.ndarray, columns: np.ndarray) -> Estimate | None:
        """Each column's marginal at the flat points ``x``, if they are all in one closed block."""
        with suppress(Unavailable):
            mixture = next(self._mixtures(columns, as_values=False), None)
            if mixture and mixture.closed:
                block = mixture.closed.columns
                found = mixture.element_logpdf(x[:, block])[:, _positions(columns, block)]
                return found if np.median(found.error) < _BLUNT * self._wanted else None
        return None

    def moment(self, name: str, order: int) -> Moment:
        def share(moment: Moment) -> float:
            return (moment.estimate.error / np.where(moment.sd > 0, moment.sd, 1) ** order).max()

        found = []
        for mixture, means, variances in self._conditional_moments(name):
            if np.isfinite(share(each := mixture.moment(means, variances, order))):
                found.append(each)
                if share(each) < self._wanted:
                    break
        if not found:
            raise Unavailable(f"the posterior of {name} has no rule to average over")
        return min(found, key=share)

    def _conditional_moments(self, name: str) -> Iterator[tuple[Mixture, np.ndarray, np.ndarray]]:
        """Mixtures, with each element's mean and variance at each of their nodes."""
        layout = self._model.layout
        sources = self._model.density.graphs.sources.get(name, [name])
        if not len(columns := layout.columns(sources)):
            return
        if len(sources) == 1 and np.prod(self._model.shapes[name]) == len(columns):
            mixture = next(self._mixtures(columns, as_values=False), None)
            if mixture and (moments := self._in_closed_form(mixture, name, columns)):
                yield mixture, *moments
        for mixture in self._mixtures(columns, as_values=True):
            values = self._values(name, mixture.rule.values)
            yield mixture, np.where(np.isinf(values), np.nan, values), np.zeros(values.shape)

    def _in_closed_form(
        self, mixture: Mixture, name: str, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        if mixture.closed is None or mixture.states is None:
            return None
        form, block = mixture.closed.form, mixture.closed.columns
        own, found = _positions(columns, block), None
        if name in self._model.layout.parameters:
            found = form.moments(mixture.states)
        elif isinstance(form, Conjugate):
            points = form.witnesses(mixture.closed.start)[0][0]
            x = np.tile(self._planner.probes[0], (len(points), 1))
            x[:, block], images = points, np.full(points.shape, np.nan)
            images[:, own] = self._values(name, x)
            found = form.moments_of(mixture.states, points, images)
        return (found[0][:, own], found[1][:, own]) if found else None

    def _values(self, name: str, x: np.ndarray) -> np.ndarray:
        points = self._model.with_derived(self._model.layout.unflatten(x))
        return np.asarray(points[name], dtype=float).reshape(len(x), -1)

    def _mixtures(self, columns: np.ndarray, as_values: bool) -> Iterator[Mixture]:
        """Each is made once, and only if those before it were not enough."""
        key = columns.tobytes(), as_values
        made = self._held.get(key, mixtures(self._planner, columns, as_values))
        self._held[key], again = tee(made)
        return again


def _positions(wanted: np.ndarray, among: np.ndarray) -> np.ndarray:
    return (wanted[:, None] == among).argmax(axis=1)
