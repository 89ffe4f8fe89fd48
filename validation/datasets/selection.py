"""Rank regressions on one file by their evidence."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from math import exp, isclose
from pathlib import Path
from typing import Any

import numpy as np
from scipy.linalg import norm, subspace_angles

from closedform import selection
from validation.datasets import limits, scoring
from validation.datasets.files import DataFile
from validation.datasets.formulas import Design, build_design, read_regressions
from validation.datasets.prior_file import PriorFile
from validation.datasets.table import Table
from validation.datasets.terms import Regression
from validation.errors import InputError
from validation.results import Measured, Verdict, worst


@dataclass(frozen=True, slots=True)
class ModelScore:
    """One model's row of the table. Logarithms are natural."""

    formula: str
    coefficients: tuple[str, ...]
    log_evidence: float
    log_best_fit: float
    log_occam_factor: float
    laplace: float
    max_log_likelihood: float
    bic: float
    aic: float
    training_error: float
    leave_one_out: float
    bits: float
    prior: dict[str, float]
    """`a` and `b` of sigma2's prior. The default has 0 for both, and `g`, a posterior median."""
    probability: float
    log_bayes_factor: float
    """For the model with the highest evidence, over this one."""
    bridge: Measured | None = None
    """The sampled log evidence, if it was asked for and could be trusted."""
    verdict: Verdict | None = None
    message: str | None = None
    """Why the verdict is not a pass."""
    weight: float = 1.0
    """The model's prior probability, up to a factor that all share."""


@dataclass(frozen=True, slots=True)
class Selection:
    source: str
    rows: int
    dropped_rows: tuple[int, ...]
    prior: str
    models: tuple[ModelScore, ...]
    """In the order given, or of rising polynomial order."""
    prior_values: dict[str, Any] = field(default_factory=dict)
    """As a prior file gave them."""
    is_sweep: bool = False
    """Whether the models are the orders of a polynomial."""

    @property
    def verdict(self) -> Verdict | None:
        """Whether the bridge confirms every evidence, if it was asked to."""
        verdicts = [model.verdict for model in self.models if model.verdict]
        return worst(verdicts) if verdicts else None

    @property
    def has_default_prior(self) -> bool:
        return "g" in self.models[0].prior

    @property
    def definition(self) -> str:
        if self.has_default_prior:
            return scoring.ZELLNER_SIOW_MODEL
        from validation.catalogue import FAMILIES  # It loads Hypothesis.

        return FAMILIES["linear_regression"].definition

    @property
    def is_weighted(self) -> bool:
        return any(model.weight != 1 for model in self.models)

    @property
    def listed(self) -> list[ModelScore]:
        """In the order that a report gives them."""
        return list(self.models) if self.is_sweep else self.ranked

    @property
    def ranked(self) -> list[ModelScore]:
        return sorted(self.models, key=lambda model: (-model.probability, -model.log_evidence))


def select(
    data: DataFile | str | Path,
    formulas: Sequence[str],
    *,
    max_order: int | None = None,
    prior: str | Path | None = None,
    weights: Sequence[float] | None = None,
    bridge: bool = False,
    seed: int = 0,
    progress: Callable[[str], None] = lambda message: None,
) -> Selection:
    """Score each formula on the same rows. `weights` are prior odds, one for each model."""
    prior_file = None if prior is None else PriorFile.read(prior)
    progress("Reading the data")
    file = data if isinstance(data, DataFile) else DataFile(data)
    table, models = read_regressions(file, formulas, max_order)
    try:
        selection.log_model_probabilities([0.0] * len(models), weights)
    except ValueError as error:
        raise InputError(f"Give one --weight for each of {len(models)} models: {error}.") from None
    if bridge:
        limits.require_sampled(len(table.frame), 1, 1)
    scores, rows = [], []
    for number, model in enumerate(models, 1):
        progress(f"Fitting ({number} of {len(models)})")
        design = build_design(model, table)
        if bridge:
            limits.require_sampled(len(table.frame), len(design.names), len(design.names) + 1)
        scores.append(_scores(design, prior_file))
        criteria = selection.information_criteria(design.X, design.y)
        rows.append({"formula": design.formula, "coefficients": design.names, **asdict(criteria)})
    if prior_file is None:
        _require_distinct_spans(models, table, [each.split.log_evidence for each in scores])
    description = f"from {prior_file.name}" if prior_file else scoring.ZELLNER_SIOW
    if len({each.flat_intercept for each in scores}) > 1:
        log_density = scoring.log_intercept_density(design.y)
        scores = [each.with_intercept_density(log_density) for each in scores]
        description += scoring.WITH_AND_WITHOUT_INTERCEPT
    for index, model in enumerate(models if bridge else ()):
        progress(f"Sampling ({index + 1} of {len(models)})")
        rows[index] |= _confirm(build_design(model, table), prior_file, scores[index], seed)
    evidences = [each.split.log_evidence for each in scores]
    log_probabilities = selection.log_model_probabilities(evidences, weights)
    prior_weights = [1.0] * len(models) if weights is None else weights
    table_rows = (
        ModelScore(
            **row,
            **asdict(each.split),
            leave_one_out=each.leave_one_out,
            bits=selection.description_length(each.split.log_evidence),
            prior=each.prior,
            probability=exp(log_probability),
            log_bayes_factor=max(evidences) - each.split.log_evidence,
            weight=float(weight),
        )
        for row, each, log_probability, weight in zip(
            rows, scores, log_probabilities, prior_weights, strict=True
        )
    )
    return Selection(
        table.source,
        len(table.frame),
        table.dropped_rows,
        description,
        tuple(table_rows),
        prior_values=dict(prior_file.values) if prior_file else {},
        is_sweep=max_order is not None,
    )


def _require_distinct_spans(
    models: Sequence[Regression], table: Table, evidences: Sequence[float]
) -> None:
    """The default prior sees only the span of the columns, so a repeat has the same evidence."""
    for one, other in pairwise(np.argsort(evidences)):
        if isclose(evidences[one], evidences[other], rel_tol=1e-9, abs_tol=1e-6):
            X, Z = (build_design(models[i], table).X for i in (one, other))
            if (
                X.shape == Z.shape
                and subspace_angles(X / norm(X, axis=0), Z / norm(Z, axis=0))[0] < 1e-6
            ):
                raise InputError(
                    f"{models[one].text!r} and {models[other].text!r} are the same model, "
                    "which would be counted twice. Give it once."
                )


def _scores(design: Design, prior_file: PriorFile | None) -> scoring.Scores:
    if prior_file is None:
        return scoring.default_scores(design)
    return scoring.conjugate_scores(design, scoring.prior_from_file(design, prior_file))


def _confirm(
    design: Design, prior_file: PriorFile | None, scores: scoring.Scores, seed: int
) -> dict[str, Any]:
    from validation.datasets import confirmation  # It loads PyMC.

    if prior_file is None:
        return asdict(confirmation.confirm_default(design, scores, seed))
    prior = scoring.prior_from_file(design, prior_file)
    return asdict(confirmation.confirm_conjugate(design, prior, seed))
