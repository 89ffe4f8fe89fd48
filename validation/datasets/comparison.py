"""Set the closed form beside MCMC and the bridge, on one file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from closedform.selection import EmpiricalBayes
from validation.catalogue import FAMILIES, Family
from validation.datasets import problems, sampling
from validation.datasets.bands import Band, exact_quantiles, sampled_quantiles
from validation.datasets.files import DataFile
from validation.datasets.prior_file import PriorFile
from validation.datasets.problems import Problem
from validation.datasets.summaries import Quantity, quantities
from validation.errors import InputError
from validation.inputs import unknown
from validation.results import DerivationResult, Inputs, Measured, Verdict

# All of `closedform`'s claims but the mode, which a sound posterior need not have.
_CLAIMS = ("posterior", "posterior_logpdf", "conditionals", "log_evidence", "predictive")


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
    responses: tuple[str, ...]
    """The names of the observed columns."""
    inputs: Inputs = field(repr=False)
    """As the family takes them. A default prior's X has orthogonal columns."""
    draws: dict[str, np.ndarray] = field(repr=False)
    """Of the family's parameters on `inputs`, or none if they could not be trusted."""
    band: Band | None = field(repr=False)
    """Along the first numeric covariate, with any others held at `predictive_at`."""

    @property
    def observations(self) -> np.ndarray:
        return self.inputs[FAMILIES[self.family].data[0]]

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
    simulated = None
    if sampled.draws:
        at_new = sampling.on_new_rows(chosen, problem.inputs, new)
        simulated = sampling.simulate(at_new, sampled.draws, seed)
    predictive = quantities(
        "new" if problem.inputs[chosen.data[0]].ndim == 2 else f"new {problem.observed[0]}",
        chosen.predictive(posterior, problem.inputs),
        None if simulated is None else simulated[:, :, -1],
        [problem.observed] * (chosen.data[0] == "Y"),
    )
    design = problem.design
    at = design.covariates.iloc[[design.typical]].to_dict("list") if design else new
    return Comparison(
        source=problem.table.source,
        rows=len(problem.table.frame),
        dropped_rows=problem.table.dropped_rows,
        family=chosen.name,
        model=formula or ", ".join(columns),
        prior=problem.prior,
        hyperparameters=problem.hyperparameters,
        empirical_bayes=problem.empirical_bayes,
        parameters=tuple(_parameters(problem, posterior, sampled)),
        predictive=tuple(predictive),
        predictive_at={name: values[0] for name, values in at.items()},
        log_evidence=log_evidence,
        bridge=sampled.log_evidence,
        seed=seed,
        checks=sampled.checks,
        responses=problem.observed,
        inputs=problem.inputs,
        draws=sampled.draws,
        band=_band(problem, posterior, sampled, seed),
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
    model = sampling.on_new_rows(problem.family, problem.inputs, {"X": X[defined]})
    return Band(
        covariate=design.numeric[0],
        response=design.responses[0],
        x=x,
        y=design.y,
        grid=grid[defined],
        closed_form=exact_quantiles(model, problem.family, posterior),
        mcmc=sampled_quantiles(model, sampled.draws, seed),
    )
