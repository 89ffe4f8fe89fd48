"""Set the closed form beside MCMC and the bridge, on one file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from closedform.selection import EmpiricalBayes
from validation.catalogue import FAMILIES, Family
from validation.datasets import problems, sampling
from validation.datasets.files import DataFile
from validation.datasets.prior_file import PriorFile
from validation.datasets.problems import Problem
from validation.datasets.summaries import LEVELS, Quantity, quantities
from validation.errors import InputError
from validation.inputs import unknown
from validation.results import DerivationResult, Measured, Verdict

# All of `closedform`'s claims but the mode, which a sound posterior need not have.
_CLAIMS = ("posterior", "posterior_logpdf", "conditionals", "log_evidence", "predictive")


@dataclass(frozen=True, slots=True, eq=False)
class Band:
    """The predictive along one covariate, with the others held at the most central row.

    `closed_form` and `mcmc` have a row for each of `summaries.LEVELS`, and a column for each
    point of `grid`. `x` and `y` are the data.
    """

    covariate: str
    response: str
    x: np.ndarray
    y: np.ndarray
    grid: np.ndarray
    closed_form: np.ndarray
    mcmc: np.ndarray | None


@dataclass(frozen=True, slots=True, eq=False)
class Comparison:
    """Everything is in the data's units, except `checks`, which saw them standardised."""

    source: str
    rows: int
    dropped_rows: tuple[int, ...]
    family: str
    model: str
    """The formula, or the names of the columns."""
    prior: str
    hyperparameters: dict[str, Any]
    empirical_bayes: EmpiricalBayes | None
    parameters: tuple[Quantity, ...]
    predictive: tuple[Quantity, ...]
    predictive_at: dict[str, Any]
    log_evidence: float
    bridge: Measured | None
    seed: int
    checks: DerivationResult
    observations: np.ndarray = field(repr=False)
    band: Band | None = field(repr=False)

    @property
    def verdict(self) -> Verdict:
        return self.checks.verdict


def compare(
    data: DataFile | str | Path,
    formula: str | None = None,
    *,
    columns: Sequence[str] = (),
    family: str | None = None,
    prior: str | Path | None = None,
    empirical_bayes: bool = False,
    seed: int = 0,
    progress: Callable[[str], None] = lambda message: None,
) -> Comparison:
    """Check a regression, given by `formula`, or another family on `columns`."""
    chosen = _family(family, formula, columns, empirical_bayes)
    if empirical_bayes and prior is not None:
        raise InputError("--empirical-bayes chooses the prior, so it cannot go with --prior.")
    prior_file = None if prior is None else PriorFile.read(prior)
    progress("Reading the data")
    file = data if isinstance(data, DataFile) else DataFile(data)
    if formula:
        problem = problems.from_formula(chosen, file, formula, prior_file, empirical_bayes)
    else:
        problem = problems.from_columns(chosen, file, columns, prior_file)
    try:
        posterior, log_evidence = chosen.update(problem.inputs)
    except ValueError as error:
        raise InputError(f"{file.name} does not suit {chosen.name}: {error}.") from None
    sampled = sampling.check(chosen, problem.inputs, seed, progress, _CLAIMS)
    new = {name: problem.inputs[f"{name}_new"] for name in chosen.data[1:]}
    simulated = _simulate(problem, sampled, new, seed)
    predictive = quantities(
        "new" if problem.inputs[chosen.data[0]].ndim == 2 else f"new {problem.observed[0]}",
        chosen.predictive(posterior, problem.inputs),
        None if simulated is None else simulated[:, :, -1],
        [problem.observed] * (chosen.data[0] == "Y"),
    )
    design = problem.design
    at = design.covariates.iloc[[design.typical]].to_dict("list") if design else new
    return Comparison(
        problem.table.source,
        len(problem.table.frame),
        problem.table.dropped_rows,
        chosen.name,
        formula or ", ".join(columns),
        problem.prior,
        problem.hyperparameters,
        problem.empirical_bayes,
        tuple(_parameters(problem, posterior, sampled)),
        tuple(predictive),
        {name: values[0] for name, values in at.items()},
        log_evidence,
        sampled.log_evidence,
        seed,
        sampled.checks,
        problem.inputs[chosen.data[0]],
        _band(problem, posterior, sampled, seed),
    )


def _family(
    name: str | None, formula: str | None, columns: Sequence[str], empirical_bayes: bool
) -> Family:
    if bool(formula) == bool(columns):
        raise InputError('Give either a regression, as --formula "y ~ x", or --column NAME.')
    if empirical_bayes:
        if columns or name not in (None, "regression_known_noise"):
            raise InputError("--empirical-bayes needs --formula, and sets the family itself.")
        name = "regression_known_noise"
    usual = "normal_inverse_gamma" if len(columns) == 1 else "normal_inverse_wishart"
    name = name or ("linear_regression" if formula else usual)
    if name not in FAMILIES:
        raise InputError(f"--family names {unknown('family', name, FAMILIES)}.")
    if ("X" in FAMILIES[name].data) != bool(formula):
        wanted = "--column, not --formula" if formula else "--formula, not --column"
        raise InputError(f"{name} takes {wanted}.")
    return FAMILIES[name]


def _parameters(problem: Problem, posterior: Any, sampled: sampling.Sampled) -> list[Quantity]:
    terms = problem.design.names if problem.design else ()
    row = [problem.observed] * (problem.family.data[0] == "Y")
    axes = {"beta": [terms], "B": [terms, *row], "Sigma": row * 2}
    return [
        quantity
        for name, raw in posterior.marginals().items()
        for quantity in quantities(
            name,
            raw,
            sampled.draws.get(name),
            axes.get(name, row),
            problem.basis if name == "beta" else None,
        )
    ]


def _simulate(
    problem: Problem, sampled: sampling.Sampled, covariates: dict[str, np.ndarray], seed: int
) -> np.ndarray | None:
    if not sampled.draws:
        return None
    observed, rows = problem.family.data[0], max(map(len, covariates.values()), default=1)
    placeholders = {observed: problem.inputs[observed][[0] * rows]}
    inputs = problem.inputs | covariates | placeholders
    return sampling.simulate(problem.family, inputs, sampled.draws, seed)


def _band(problem: Problem, posterior: Any, sampled: sampling.Sampled, seed: int) -> Band | None:
    design = problem.design
    if design is None or problem.basis is None or design.y.ndim != 1 or not len(design.numeric):
        return None
    x = problem.table.frame[design.numeric[0]].to_numpy()
    grid = np.linspace(x.min(), x.max(), 101)
    typical = design.typical
    rows = design.covariates.iloc[[typical] * (len(grid) + 1)].reset_index(drop=True)
    rows[design.numeric[0]] = np.append(grid, x[typical])
    X = design.at(rows)
    if not (np.abs(X[-1] - design.X[typical]) <= 1e-9 * np.abs(design.X).max(axis=0)).all():
        return None  # A term such as I(x - x.mean()) means something else on other rows.
    X = X[:-1] @ problem.basis
    defined = np.isfinite(X).all(axis=1)  # 1/x, say, may have a pole between the data.
    exact = posterior.predictive(X[defined]).ppf(np.reshape(LEVELS, (-1, 1)))
    simulated = _simulate(problem, sampled, {"X": X[defined]}, seed)
    mcmc = None if simulated is None else np.quantile(simulated, LEVELS, axis=(0, 1))
    return Band(design.numeric[0], design.responses[0], x, design.y, grid[defined], exact, mcmc)
