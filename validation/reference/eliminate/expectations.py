"""Moments and elements' marginals, from the cheapest mixture that gives them sharply."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import tee

import numpy as np

from validation.errors import Unavailable
from validation.reference.eliminate.closed import Closed
from validation.reference.eliminate.conjugate import Conjugate
from validation.reference.eliminate.integrand import rule_error
from validation.reference.eliminate.mixture import Mixture, mixtures
from validation.reference.eliminate.plans import Planner
from validation.reference.estimate import Estimate, Moment

_WORST_PAIR = (
    6  # Times the wanted error. The next mixture would be a quadrature over every element.
)
_BLUNT = 1e3  # Times the wanted error. Beyond that, each element is worth an integral of its own.


class Expectations:
    def __init__(self, planner: Planner, wanted: float) -> None:
        self._planner, self._model, self._wanted = planner, planner.model, wanted
        self._held: dict[tuple[bytes, bool], Iterator[Mixture]] = {}
        self._moments: dict[tuple[str, int, bool], Moment] = {}

    def element_logpdf(self, x: np.ndarray, columns: np.ndarray) -> Estimate | None:
        """Each column's marginal at the flat points ``x``, if they are all in one closed block."""
        with suppress(Unavailable):
            mixture = next(self._mixtures(columns, as_values=False), None)
            if mixture and mixture.closed:
                block = mixture.closed.columns
                found = mixture.element_logpdf(x[:, block])[:, _positions(columns, block)]
                return found if np.median(found.error) < _BLUNT * self._wanted else None
        return None

    def probabilities(self, name: str, values: np.ndarray) -> Estimate:
        """That each element of a derived variable has each row's value."""
        sources = self._model.density.graphs.sources[name]
        if not sources or not set(columns := self._model.layout.columns(sources)) <= set(
            self._model.layout.discrete
        ):
            raise Unavailable(f"{name} is not a function of discrete parameters alone")
        for mixture in self._mixtures(columns, as_values=True):
            seen, rule = self._values(name, mixture.rule.values), mixture.rule
            sums = np.array(
                [rule.weights @ (seen == row) for row in values.reshape(len(values), -1)]
            )
            error = rule_error(sums.swapaxes(0, 1)) / sums[:, 0]
            return Estimate(np.log(sums[:, 0]), np.nan_to_num(error) + rule.error)
        raise Unavailable(f"{name} could not be averaged over the posterior exactly")

    def moment(self, name: str, order: int, pairs: bool) -> Moment:
        if (key := (name, order, pairs)) not in self._moments:
            self._moments[key] = self._sharpest(*key)
        return self._moments[key]

    def _sharpest(self, name: str, order: int, pairs: bool) -> Moment:
        def share(moment: Moment) -> float:
            return (moment.estimate.error / np.where(moment.sd > 0, moment.sd, 1) ** order).max()

        found = []
        for mixture, means, spreads in self._conditional_moments(name, pairs):
            each = (
                mixture.covariance(means, spreads)
                if pairs
                else mixture.moment(means, spreads, order)
            )
            if np.isfinite(share(each)):
                found.append(each)
                if share(each) < self._wanted * (_WORST_PAIR if pairs else 1):
                    break
        if not found:
            raise Unavailable(f"{name} could not be averaged over the posterior exactly")
        return min(found, key=share)

    def _conditional_moments(
        self, name: str, pairs: bool
    ) -> Iterator[tuple[Mixture, np.ndarray, np.ndarray]]:
        """Mixtures, with each element's mean at each of their nodes, and its variance or else the
        covariance of ``pairs``."""
        layout = self._model.layout
        sources = self._model.density.graphs.sources.get(name, [name])
        if not len(columns := layout.columns(sources)):
            return
        if len(sources) == 1 and np.prod(self._model.shapes[name]) == len(columns):
            mixture = next(self._mixtures(columns, as_values=False), None)
            moments = mixture and self._in_closed_form(mixture, name, columns)
            if mixture and moments and not pairs:
                yield mixture, *moments
            elif (
                mixture
                and moments
                and (between := self._between(mixture, name, columns)) is not None
            ):
                yield mixture, moments[0], between
        for mixture in self._mixtures(columns, as_values=True):
            values = self._values(name, mixture.rule.values)
            none = np.broadcast_to(0.0, (*values.shape, values.shape[1]) if pairs else values.shape)
            yield mixture, np.where(np.isinf(values), np.nan, values), none

    def _between(self, mixture: Mixture, name: str, columns: np.ndarray) -> np.ndarray | None:
        block = mixture.closed
        if (
            isinstance(block, Closed)
            and mixture.states is not None
            and name in self._model.layout.parameters
        ):
            own = _positions(columns, block.columns)
            with suppress(Unavailable):
                return block.form.covariance(mixture.states)[:, own][..., own]
        return None

    def _in_closed_form(
        self, mixture: Mixture, name: str, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        if mixture.closed is None or mixture.states is None:
            return None
        form, block = mixture.closed.form, mixture.closed.columns
        own, found = _positions(columns, block), None
        if name in self._model.layout.parameters:
            found = form.moments(mixture.states)
        elif isinstance(mixture.closed, Closed) and isinstance(form, Conjugate):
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
