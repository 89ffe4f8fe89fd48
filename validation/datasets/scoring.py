"""One model's evidence and held-out score, under the default prior or the one in a file."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from closedform import LinearRegression, selection
from validation.datasets.formulas import Design
from validation.datasets.prior_file import PriorFile
from validation.datasets.regression import least_squares
from validation.errors import InputError

ZELLNER_SIOW = (
    "Zellner and Siow's: p(sigma2) = 1/sigma2, a flat intercept if the model has one, and "
    "beta ~ N(0, g sigma2 (X'X)⁻¹) on the other terms, with g ~ IG(1/2, n/2)"
)
ZELLNER_SIOW_MODEL = """\
p(alpha, sigma2) = 1 / sigma2
g ~ IG(1/2, n/2)
beta | g, sigma2 ~ N(0, g sigma2 (X'X)^(-1))
y | alpha, beta, sigma2 ~ N(alpha + X beta, sigma2 I), with X centred"""
WITH_AND_WITHOUT_INTERCEPT = (
    ". Only some models have an intercept, so its flat prior has the height at which a constant "
    "mean has Zellner and Siow's Bayes factor over a mean of zero"
)


@dataclass(frozen=True, slots=True)
class Scores:
    """The columns of the table that depend on the prior."""

    split: selection.OccamSplit
    leave_one_out: float
    prior: dict[str, float]
    flat_intercept: bool = False
    log_intercept_density: float = 0.0

    def with_intercept_density(self, log_density: float) -> Self:
        """Return the scores if a flat intercept has this log density, where they assumed 0."""
        if not self.flat_intercept:
            return self
        split = replace(
            self.split,
            log_evidence=self.split.log_evidence + log_density,
            log_occam_factor=self.split.log_occam_factor + log_density,
            laplace=self.split.laplace + log_density,
        )
        return replace(self, split=split, log_intercept_density=log_density)


def default_scores(design: Design) -> Scores:
    least_squares(design)  # It refuses in the formula's own terms.
    try:
        fit = selection.ZellnerSiow(design.X, design.y)
    except ValueError as error:
        raise InputError(f"{design.formula!r} does not suit the default prior: {error}.") from None
    prior = {"a": 0.0, "b": 0.0, "g": fit.median_g}
    return Scores(fit.occam_split(), float(fit.leave_one_out().sum()), prior, fit.has_intercept)


def conjugate_scores(design: Design, prior: LinearRegression) -> Scores:
    split = selection.occam_split(prior, design.X, design.y)
    held_out = float(selection.leave_one_out(prior, design.X, design.y).sum())
    return Scores(split, held_out, {"a": prior.a, "b": prior.b})


def prior_from_file(design: Design, file: PriorFile) -> LinearRegression:
    file.require(["m", "V", "a", "b"])
    return file.build(LinearRegression, file.sized(design.names))


def log_intercept_density(y: np.ndarray) -> float:
    """Return a log height for the flat intercept that lets models without one be compared.

    A height of 1 would make that comparison depend on y's units. This one gives a constant mean
    the evidence that it has when its one coefficient gets the mixture of g-priors. Bayes factors
    among models with an intercept, or among those without, do not depend on it.
    """
    ones = np.ones((len(y), 1))
    proper = selection.ZellnerSiow(ones, y, flat_intercept=False)
    return proper.log_evidence - selection.ZellnerSiow(ones, y).log_evidence
