"""`posterior_mean` and `posterior_variance`, wherever they exist."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from validation.claims import identity
from validation.claims.case import Case, numbers
from validation.claims.comparison import Broken, Check, Comparison, element
from validation.claims.distributions import Distribution
from validation.derivation.definition import Undefined
from validation.estimators.thresholds import SMALLEST_SUPPORT

if TYPE_CHECKING:
    from validation.model.inference import Inference


class Values(Check):
    """A claim that gives a value for each of some parameters."""

    def keys(self, case: Case) -> Iterable[str]:
        return case.shapes

    def claimed(self, case: Case) -> dict[str, np.ndarray]:
        result = case.keyed(self.name, case.answer(self.name), list(self.keys(case)))
        return {key: numbers(value, key, case.shapes[key]) for key, value in result.items()}

    def parts(self, case: Case) -> Iterable[str]:
        with suppress(Broken):  # Whether that is a fault depends on whether the value exists.
            return self.claimed(case)
        return []

    def mass(self, case: Case, count: int) -> dict[str, np.ndarray]:
        claimed = {} if self.name == "posterior_variance" else self.claimed(case)
        return {
            key: np.broadcast_to(value.reshape(case.shapes[key]), (count, *case.shapes[key]))
            for key, value in claimed.items()
            if key in case.parameters
        }


class Moment(Values):
    def exact(self, case: Case) -> Iterator[Comparison]:
        def moments(key: str) -> tuple[np.ndarray, np.ndarray] | None:
            known = _known(case, key)
            return case.once(("moments", key), known.moments) if known else None

        def exists(key: str) -> bool:
            return bool((found := moments(key)) and np.isfinite(found[self._order - 1]).all())

        try:
            claimed = self.claimed(case)
        except Broken as error:
            if error.reason != "raised" or all(map(exists, case.parameters)):
                raise
            if all(map(moments, case.parameters)):
                raise Undefined from None
            return
        for key, value in claimed.items():
            if exists(key) and (found := moments(key)):
                mean, variance = (np.ravel(moment) for moment in found)
                sd = np.where(np.isfinite(variance), np.sqrt(variance), 1 + np.abs(mean))
                yield self._compare(case, key, value, mean, sd)
        if any(moments(key) and not exists(key) for key in claimed):
            raise Undefined

    def sampled(self, case: Case, inference: "Inference") -> Iterator[Comparison]:
        try:
            claimed = self.claimed(case)
        except Broken:
            errors = (self._estimates(inference, key)["bridge"][2] for key in case.parameters)
            if all(np.isfinite(error).all() for error in errors):
                raise
            raise Undefined from None
        heavy = False
        for key, value in claimed.items():
            known = _known(case, key)
            if known and not np.isfinite(known.moments()[self._order - 1]).all():
                continue
            for route, (mean, sd, error) in self._estimates(inference, key).items():
                heavy |= not known and route == "bridge" and not np.isfinite(error).all()
                yield self._compare(case, key, value, mean, sd, route=route, error=error)
        if heavy:
            raise Undefined

    @property
    def _order(self) -> int:
        return 1 if self.name == "posterior_mean" else 2

    def _estimates(self, inference: "Inference", key: str) -> dict[str, tuple[np.ndarray, ...]]:
        """By route: each element's mean and sd, and the standard error of the claimed moment.

        The error is infinite if the tails are too heavy for it. Chains seldom reach far enough to
        show that, or to show their own variance, so the bridge's points judge for them too.
        """
        found: dict[str, tuple[np.ndarray, ...]] = {}
        enough = SMALLEST_SUPPORT * inference.chains / 4  # With light tails it grows with effort.
        for sample in (inference.weighted, inference.mcmc):
            average = sample.estimator.average
            values = np.asarray(sample.points[key], float).reshape(len(sample.estimator.x), -1).T
            first = average(values)
            deviations = values - first.mean[:, None]
            second = average(deviations**2)
            _, error, support = first if self._order == 1 else second
            if sample.route == "bridge":
                twice = (
                    second
                    if self._order == 1
                    else average((deviations**2 - second.mean[:, None]) ** 2)
                )
            else:
                error = np.maximum(error, np.sqrt(twice.mean / sample.estimator.ess))
                support = twice.support
            fixed = np.ptp(values, axis=1) == 0  # Such as the diagonal of a correlation matrix.
            error = np.where(fixed, 0, np.where(support >= enough, error, np.inf))
            found[sample.route] = first.mean, np.where(fixed, 0, np.sqrt(second.mean)), error
        return found

    def _compare(
        self,
        case: Case,
        key: str,
        claimed: np.ndarray,
        mean: np.ndarray,
        sd: np.ndarray,
        **details: Any,
    ) -> Comparison:
        word, unit = ("mean", "sd") if self._order == 1 else ("variance", "relative")
        return Comparison(
            key,
            lambda i: f"{word} of {element(key, case.shapes[key], i)}",
            claimed,
            mean if self._order == 1 else sd**2,
            unit,
            np.where(sd > 0, sd, 1) ** self._order,
            **details,
        )


def _known(case: Case, key: str) -> Distribution | None:
    """`closedform`'s marginal, or the derivation's own if the identity bears it out."""

    def certified() -> Distribution | None:
        if "posterior" in case.derivation.claims and key in case.parameters:
            with suppress(Broken):
                claimed = case.posterior().get(key)
                if claimed and identity.agrees(case, identity.marginal(case, key, claimed)):
                    return claimed
        return None

    return case.closed_marginals[key] if case.closed_form else case.once(("known", key), certified)
