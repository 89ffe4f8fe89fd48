"""The two sampling routes: averages over NUTS's draws, and over the bridge's weighted points."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

import numpy as np

from validation.errors import Unavailable, Undefined
from validation.estimators.averages import Draws
from validation.estimators.thresholds import SMALLEST_SUPPORT
from validation.model.density import Points, take
from validation.model.example import Model
from validation.model.new_row import NewRow
from validation.reference.base import Reference, Term
from validation.reference.estimate import Estimate, Moment
from validation.reference.inference import Inference, infer
from validation.reference.sample import Sample
from validation.reference.slopes import STEPS, slope
from validation.reference.summed import sampling_density

_LONG = 200  # Numbers in the data, beyond which a new row's likelihood is worth a shortcut.


class Sampled(Reference):
    """``guide`` proposes new rows, so that the routes speak of the same ones. Each costs a pass
    over all the points, so only the first is used, unless ``every_row`` is wanted. ``rehearse``
    gives an independent inference, where that is worth its cost."""

    is_exact = False

    def __init__(
        self,
        inference: Inference,
        route: str,
        guide: Reference,
        rehearse: Callable[[], Inference] | None = None,
        every_row: bool = False,
    ) -> None:
        super().__init__(guide.model)
        self.route, self._inference, self._guide = route, inference, guide
        self._rehearse, self._every_row = rehearse, every_row

    @property
    def sample(self) -> Sample:
        return self._inference.mcmc if self.route == "mcmc" else self._inference.weighted

    @cached_property
    def _seed(self) -> int:
        return int(self._inference.mcmc.estimator.x[0, 0].view(np.uint64))

    def of(self, model: Model) -> Reference:
        if self.route == "mcmc":
            return super().of(model)
        inference = infer(sampling_density(model), self._seed, self._inference.effort)
        return Sampled(inference, self.route, self._guide.of(model))

    def rehearsal(self) -> tuple[Points, np.ndarray]:
        if self._rehearse is None:
            return super().rehearsal()
        sample = self._rehearse().weighted
        return sample.points, sample.estimator.weights

    def log_evidence(self) -> Estimate:
        if self.route == "mcmc":
            return super().log_evidence()
        bridge = self._inference.bridge
        return Estimate(np.array([bridge.log_evidence]), np.array([bridge.standard_error]))

    def log_density(self, term: Term, points: Points) -> Estimate:
        """Only the whole posterior's, whose normaliser is the evidence."""
        if term != Term(term.of) or set(term.of) != set(self.model.layout.parameters):
            return super().log_density(term, points)
        return Estimate.exactly(self.model.log_joint(points)).less(self.log_evidence())[:, None]

    def evidence_slope(self, name: str, step: np.ndarray) -> Estimate:
        """The average slope of the log density in the sampler's coordinates, where the ends of a
        prior's support stay put."""
        if self.model.density.graphs.discrete:
            return super().evidence_slope(name, step)
        x = self.sample.estimator.x
        heights = [self.model.moved(name, k * step).density.logp(x) for k in STEPS]
        scores = slope(Estimate.exactly(np.transpose(heights)), 1.0).value
        mean, error, support = self.sample.estimator.average(scores[None])
        if not (np.isfinite(mean) & ((support >= SMALLEST_SUPPORT) | (error < 1e-12))).all():
            raise Unavailable("the tails are too heavy")
        return Estimate(mean, error)

    def moment(self, name: str, order: int, pairs: bool = False) -> Moment:
        """Chains seldom reach far enough to show that tails are too heavy for a standard error, or
        to show their own variance, so the bridge's points judge that for them too."""
        if pairs:
            return self._covariance(name)
        values = _elements(self.sample.points[name])
        first = self.sample.estimator.average(values)
        second = self.sample.estimator.average((values - first.mean[:, None]) ** 2)
        mean, error, support = (first, second)[order - 1]
        if isinstance(self.sample.estimator, Draws):
            weighted = self._inference.weighted
            squares = _elements(weighted.points[name])
            for _ in range(order):
                squares = (squares - weighted.estimator.average(squares).mean[:, None]) ** 2
            variance, _, support = weighted.estimator.average(squares)
            error = np.maximum(error, np.sqrt(variance / self.sample.estimator.ess))
        if self.model.is_discrete(name):
            if not (support >= SMALLEST_SUPPORT * self._inference.effort).all():
                raise Unavailable(f"some values of {name} are too rare to sample")
            error = np.maximum(error, self.sample.grain(second.mean**order))
        fixed = np.ptp(values, axis=1) == 0  # Such as the diagonal of a correlation matrix.
        # With light tails, the support grows with the effort.
        if not (fixed | (support >= SMALLEST_SUPPORT * self._inference.effort)).all():
            raise Undefined if self.route == "bridge" else Unavailable("the tails are too heavy")
        exact = values[:, 0] if order == 1 else 0
        estimate = Estimate(np.where(fixed, exact, mean), np.where(fixed, 0, error))
        return Moment(estimate, np.where(fixed, 0, np.sqrt(second.mean)))

    def _covariance(self, name: str) -> Moment:
        variance, sd = self.moment(name, 2)
        values = _elements(self.sample.points[name])
        values = values - self.sample.estimator.average(values).mean[:, None]
        mean, error, _ = np.hstack([self.sample.estimator.average(row * values) for row in values])
        # A product's tails are no heavier than the squares', which have been judged.
        floor = np.sqrt(np.outer(variance.error, variance.error) / 2).ravel()
        return Moment(Estimate(mean, np.maximum(error, floor)), np.sqrt(np.outer(sd, sd)).ravel())

    def new_rows(self, rng: np.random.Generator) -> np.ndarray:
        return self._guide.new_rows(rng)

    def log_predictive(self, rows: np.ndarray, by_element: bool = False) -> Estimate:
        if by_element:
            return super().log_predictive(rows, by_element)
        new = NewRow(self.model)
        longer = new.added(rows[0])
        if longer.density.shapes != self.model.density.shapes:  # The row brings parameters.
            used, found = [0], self.of(longer).log_evidence().less(self.log_evidence())
        else:
            used = list(range(len(rows) if self._every_row else 1))
            found = self._log_mean_likelihood(rows[used])
        every = Estimate(np.full(len(rows), np.nan), np.zeros(len(rows)))
        every.value[used] = found.value + [new.log_jacobian(row) for row in rows[used]]
        every.error[used] = found.error
        return every[:, None]

    def _log_mean_likelihood(self, rows: np.ndarray) -> Estimate:
        logs = self._log_likelihoods(rows)
        # Points that were rounded onto a boundary have no ratio. They must not matter.
        lost = np.isnan(logs) | (logs == np.inf)
        peak = np.median(np.where(np.isfinite(logs), logs, 0), axis=1)
        likelihoods = np.exp(np.where(lost, -np.inf, logs) - peak[:, None])
        mean, error, support = self.sample.estimator.average(likelihoods)
        trusted = (support >= SMALLEST_SUPPORT) & (error < 0.1 * mean)
        trusted &= lost @ self.sample.estimator.weights < 1e-6
        return Estimate(np.where(trusted, np.log(mean) + peak, np.nan), error / mean)

    def _log_likelihoods(self, rows: np.ndarray) -> np.ndarray:
        """log p(new row | data, parameters), for each row and point."""
        model, points = self.model, self.sample.points

        def ratios(model: Model, points: Points, before: np.ndarray | None = None) -> np.ndarray:
            after = np.array([NewRow(model).added(row).log_joint(points) for row in rows])
            return after - (model.log_joint(points) if before is None else before)

        if np.size(model.inputs[model.data_names[0]]) > _LONG:
            # If the rows are independent, the last will do for them all.
            last = {name: model.inputs[name][-1:] for name in model.data_names}
            short, some = model.with_inputs(model.inputs | last), take(points, slice(-8, None))
            with suppress(ValueError, IndexError):
                if np.allclose(ratios(short, some), ratios(model, some), rtol=0, atol=1e-6):
                    return ratios(short, points)
        return ratios(model, points, self.sample.joint)


def _elements(values: np.ndarray) -> np.ndarray:
    return np.asarray(values, dtype=float).reshape(len(values), -1).T
