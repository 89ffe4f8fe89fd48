"""The posterior as a weighted sum over nodes, which gives every element's marginal at once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from validation.errors import Unavailable, Undefined
from validation.reference.eliminate.closed import Closed
from validation.reference.eliminate.conjugate import Wishart
from validation.reference.eliminate.enumeration import Enumeration
from validation.reference.eliminate.gaussian import Gaussian
from validation.reference.eliminate.independence import Separately
from validation.reference.eliminate.integrand import Rule, Stage, rule_error, through
from validation.reference.eliminate.plans import Planner
from validation.reference.estimate import Estimate, Moment

_HEAVY = 1e-4  # With this share of a moment at the last nodes, it may as well not exist.
_LOST = 1e-9  # The weight of nodes at which an inner block could not be fitted.


@dataclass(frozen=True)
class Mixture:
    """A `Rule` whose values are whole flat points. At each, the block ``closed`` is not a value
    but the distribution in ``states``."""

    rule: Rule
    closed: Closed | Enumeration | None = None
    states: np.ndarray | None = None

    def moment(self, means: np.ndarray, variances: np.ndarray, order: int) -> Moment:
        """From each node's conditional moments, by the law of total variance."""
        if np.isinf(means).any() or (order == 2 and np.isinf(variances).any()):
            raise Undefined
        weights = self.rule.weights
        centred = means - weights[0] @ means
        terms = variances + centred**2
        sd = np.sqrt(weights[0] @ terms)
        if order == 1:
            results, terms, size = weights @ means, np.abs(centred), sd
            if not np.isfinite(sd).all() or (self._at_edge(centred**2) > _HEAVY * sd**2).any():
                sd = size = 1 + np.abs(results[0])
        else:
            results, size = weights @ terms - (weights @ centred) ** 2, sd**2
        cut_off = self._at_edge(terms)
        if (cut_off > _HEAVY * size).any():
            raise Undefined
        error = rule_error(results) + 10 * cut_off + 4 * self.rule.error * size
        return Moment(Estimate(results[0], error), sd)

    def covariance(self, means: np.ndarray, covariances: np.ndarray) -> Moment:
        """Likewise, for each pair of elements. It exists if their variances do."""
        variances = covariances.diagonal(axis1=1, axis2=2)
        sd = self.moment(means, variances, 2).sd
        sd, centred = np.where(sd > 0, sd, 1), means - self.rule.weights[0] @ means
        offsets = self.rule.weights @ centred
        results = (
            np.tensordot(self.rule.weights, covariances, 1) - offsets[:, None] * offsets[..., None]
        )
        results += (self.rule.weights[..., None] * centred).mT @ centred
        cut_off = np.sqrt(self._at_edge(variances + centred**2))
        error = rule_error(results) + 10 * np.outer(cut_off, cut_off)
        error += 4 * self.rule.error * np.outer(sd, sd)
        return Moment(
            Estimate(results[0].ravel(), error.ravel()), np.sqrt(np.outer(sd, sd)).ravel()
        )

    def element_logpdf(self, points: np.ndarray) -> Estimate:
        """Of each column of the closed block."""
        assert self.closed is not None
        assert self.states is not None
        logs = self.closed.form.element_logpdf(self.states, points[None])
        top = (logs + np.log(np.abs(self.rule.weights).max(axis=0))[:, None, None]).max(axis=0)
        terms = np.nan_to_num(np.exp(logs - top)).reshape(len(logs), -1)
        sums = self.rule.weights @ terms
        error = ((rule_error(sums) + 10 * self._at_edge(terms)) / sums[0]).reshape(top.shape)
        value = np.where(top == -np.inf, top, top + np.log(sums[0].reshape(top.shape)))
        # The error of a fit is that of a typical point, and grows with the distance from one.
        distance = np.nan_to_num(np.nanmax(value, axis=0) - value, posinf=0)
        return Estimate(value, np.nan_to_num(error) + self.rule.error * (1 + distance))

    def _at_edge(self, terms: np.ndarray) -> np.ndarray:
        return (self.rule.weights[0] * self.rule.edge) @ terms


def mixtures(planner: Planner, columns: np.ndarray, as_values: bool) -> Iterator[Mixture]:
    """Ways to hold the posterior of the columns, cheapest first. Stages inside theirs stay out.

    With ``as_values``, every one of the columns has a value at each node, so that a function of
    them can be averaged. Without, the columns are in the closed block.
    """
    stages = list(planner.plan(np.arange(planner.model.layout.size)).stages)
    for place, stage in enumerate(stages):
        if isinstance(stage, Separately) and np.isin(columns, stage.columns).all():
            used = [p for p in stage.parts if any(np.isin(columns, s.columns).any() for s in p)]
            # With nothing outside them, the other parts may stay at any value.
            others = [p for p in stage.parts if p not in used and place < len(stages) - 1]
            before = [Separately(others)] if others else []
            stages[place : place + 1] = [*before, *(s for part in used for s in part)]
            break
    first = next(i for i, stage in enumerate(stages) if np.isin(columns, stage.columns).any())
    inner, own, outer = stages[:first], stages[first], stages[first + 1 :]
    if not as_values:
        with suppress(Unavailable):
            if isinstance(own, Closed | Enumeration):
                rule = _expanded(planner, [*inner, own], _with_rules(planner, [*inner, own], outer))
                states, mass = own.fit(through(inner, planner.joint), rule.values)
                kept = np.isfinite(mass.value)
                error = rule.error + float(np.abs(rule.weights[0]) @ mass.error)
                yield Mixture(_only(rule, kept, error), own, states[kept])
        return
    if isinstance(own, Closed) and isinstance(own.form, Gaussian):
        with suppress(Unavailable):
            rest = _with_rules(planner, [*inner, own], outer)
            yield Mixture(_expanded(planner, inner, [own, *rest]))
    with suppress(Unavailable):
        rest = [own, *outer]
        if any(isinstance(stage, Closed | Separately) for stage in rest):
            rest = list(planner.by_quadrature(inner, np.concatenate([s.columns for s in rest])))
        yield Mixture(_expanded(planner, inner, rest))


def _with_rules(planner: Planner, inner: Sequence[Stage], outer: list[Stage]) -> Sequence[Stage]:
    """The outer stages, or others for the same columns that can be averaged over."""
    if not any(isinstance(stage, Closed | Separately) for stage in outer):
        return outer
    if len(outer) == 1 and isinstance(getattr(outer[0], "form", None), Wishart):
        return outer
    return planner.by_quadrature(inner, np.concatenate([stage.columns for stage in outer]))


def _expanded(planner: Planner, inner: Sequence[Stage], stages: Sequence[Stage]) -> Rule:
    """Give each stage's columns its nodes, from the outermost inward."""
    planner.joint.renew()
    rule = Rule(np.zeros(1, int), planner.probes[:1], np.ones((4, 1)), np.zeros(1, bool), 0.0)
    for index, stage in reversed(list(enumerate(stages))):
        step = stage.rule(through([*inner, *stages[:index]], planner.joint), rule.values)
        values = rule.values[step.rows]
        values[:, stage.columns] = step.values
        weights, edge = rule.weights[:, step.rows] * step.weights, rule.edge[step.rows] | step.edge
        rule = Rule(step.rows, values, weights, edge, rule.error + step.error)
        rule = _only(rule, np.isfinite(values).all(axis=1), rule.error)
    return rule


def _only(rule: Rule, kept: np.ndarray, error: float) -> Rule:
    if not abs(rule.weights[0, kept].sum() - 1) < _LOST:
        raise Unavailable("part of the posterior could not be fitted")
    return Rule(rule.rows[kept], rule.values[kept], rule.weights[:, kept], rule.edge[kept], error)
