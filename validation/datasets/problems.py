"""What `compare` checks: a family, the user's columns in its vocabulary, and a prior."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from closedform import linalg
from closedform.selection import EmpiricalBayes, empirical_bayes
from validation.catalogue import Family
from validation.datasets import limits
from validation.datasets.files import DataFile, find_header
from validation.datasets.formulas import Design, build_design, read_regressions
from validation.datasets.prior_file import PriorFile
from validation.datasets.regression import CONJUGATE_DEFAULT, conjugate_default
from validation.datasets.table import Table, read_table
from validation.errors import InputError
from validation.results import Inputs

_KNOWN = ("sigma2", "Sigma", "mu")  # Part of the likelihood, so never a matter for a default.


@dataclass(frozen=True, slots=True, eq=False)
class Problem:
    """In a regression, `inputs` has X `basis` for X, so beta is `basis` times its parameter."""

    family: Family
    table: Table
    observed: tuple[str, ...]
    inputs: Inputs
    prior: str
    hyperparameters: dict[str, Any]
    design: Design | None = None
    basis: np.ndarray | None = None
    empirical_bayes: EmpiricalBayes | None = None


def from_columns(
    family: Family, file: DataFile, columns: Sequence[str], prior: PriorFile | None
) -> Problem:
    """A scalar family's second column is its per-row covariate: the trials, or the exposure."""
    scalar = family.data[0] == "y"
    if len(set(columns)) < len(columns) or (scalar and len(columns) > len(family.data)):
        takes = " and then ".join(family.data) if scalar else "each element of a row"
        raise InputError(f"{family.name} takes one --column for {takes}.")
    table = read_table(find_header(file, columns), columns, numbers=columns)
    values = table.frame.to_numpy()
    observed = tuple(columns[:1] if scalar else columns)
    d = len(observed)
    limits.require_sampled(len(values), d, d + ("Lambda" in family.fixed) * d * (d + 1) // 2)
    Y = values[:, 0] if scalar else values
    data = {family.data[0]: Y}
    for name in family.data[1:]:
        given = values[:, 1] if len(columns) > 1 else np.ones(len(Y))
        data[name] = given if scalar else Y.sum(axis=1)
        data[f"{name}_new"] = np.quantile(data[name], [0.5], method="higher")
    elements = () if scalar else observed
    known = _known(family, prior, elements)
    if known is None or family.name not in _DEFAULTS:
        fixed, note = _from_file(family, prior, elements)
    else:
        fixed, note = known | _DEFAULTS[family.name](Y, **known), "the default, worth one row"
    fixed = _validated(family, prior, fixed)
    return Problem(family, table, observed, data | fixed, note, fixed)


def from_formula(
    family: Family, file: DataFile, formula: str, prior: PriorFile | None, empirical: bool
) -> Problem:
    table, (model,) = read_regressions(file, [formula])
    design = build_design(model, table, multivariate=family.data[0] == "Y")
    (n, k), d = design.X.shape, len(design.responses)
    limits.require_sampled(n, k * d, k * d + d * (d + 1) // 2)
    X, basis, optimum = design.X, np.eye(k), None
    if empirical:
        optimum = _interior_optimum(design)
        fixed = {"m": np.zeros(k), "V": np.eye(k) / optimum.alpha, "sigma2": 1 / optimum.beta}
        note = (
            f"empirical Bayes, with α = {optimum.alpha:.6g}, β = {optimum.beta:.6g} and "
            f"{optimum.effective_parameters:.3f} effective parameters"
        )
    elif (known := _known(family, prior, ())) is None or "Y" in family.data:
        fixed, note = _from_file(family, prior, design.names, design.responses)
    else:
        default = conjugate_default(design)
        X, basis, belief = default.Z, default.basis, default.prior
        fixed = {"m": belief.m, "V": belief.V, "a": belief.a, "b": belief.b}
        note = CONJUGATE_DEFAULT
        if known:
            fixed = {"m": belief.m, "V": belief.V * default.noise} | known
            note = "beta ~ N(m, n var(y) (X'X)⁻¹), where m predicts the mean of y"
    fixed = _validated(family, prior, fixed)
    shown = fixed if X is design.X else fixed | _on_coefficients(fixed, basis)
    data = {family.data[0]: design.y, "X": X, "X_new": X[[design.typical]]}
    return Problem(
        family, table, design.responses, data | fixed, note, shown, design, basis, optimum
    )


def _known(family: Family, prior: PriorFile | None, names: Sequence[str]) -> Inputs | None:
    """Return the family's known values, if the prior file gives those and nothing more."""
    known = {name for name in family.fixed if name in _KNOWN}
    if prior is None:
        return None if known else {}
    if not known or set(prior.values) != known:
        return None
    values = prior.sized(names)
    for name in known - {"mu"}:  # Checked now, or the default that copies it would be blamed.
        prior.build(linalg.root, {"name": name, "matrix": np.atleast_2d(values[name])})
    return values


def _from_file(
    family: Family, prior: PriorFile | None, names: Sequence[str], responses: Sequence[str] = ()
) -> tuple[Inputs, str]:
    if prior is None:
        keys = [name for name in family.fixed if name in _KNOWN] or family.fixed
        raise InputError(f"{family.name} needs --prior FILE, which sets {', '.join(keys)}.")
    prior.require(family.fixed)
    return prior.sized(names, responses), f"from {prior.name}"


def _validated(family: Family, prior: PriorFile | None, fixed: Inputs) -> Inputs:
    """Check the values, and give each the shape that the family keeps it in."""
    built = (prior or PriorFile("The default prior", {})).build(family.closed_form, fixed)
    return {name: getattr(built, name) for name in family.fixed}


def _on_coefficients(fixed: Inputs, basis: np.ndarray) -> Inputs:
    """Return m and V as a prior file would give them, with 0 for what is only rounding."""
    m, rounding = basis @ fixed["m"], 1e-13 * np.abs(basis).sum(axis=1) * np.abs(fixed["m"]).max()
    V = basis @ fixed["V"] @ basis.T
    correlated = np.abs(V) > 1e-13 * np.sqrt(np.outer(V.diagonal(), V.diagonal()))
    return {"m": np.where(np.abs(m) > rounding, m, 0.0), "V": np.where(correlated, V, 0.0)}


def _interior_optimum(design: Design) -> EmpiricalBayes:
    if not design.y.any():
        raise InputError("The response is zero in every row.")
    optimum = empirical_bayes(design.X, design.y)
    faults = {
        "alpha_infinite": "the evidence is highest with every coefficient at zero (α = ∞)",
        "beta_infinite": "the evidence is highest with no noise at all (β = ∞)",
        "not_converged": "the search did not converge",
    }
    if optimum.status in faults:
        raise InputError(
            f"Empirical Bayes leaves nothing to sample for {design.formula!r}: "
            f"{faults[optimum.status]}. Change the model, or leave out --empirical-bayes."
        )
    return optimum


def _spread(Y: np.ndarray, mu: Any = None) -> np.ndarray:
    """Return the variance or covariance about `mu`, or else about the mean."""
    rows = Y.reshape(len(Y), -1)
    deviations = linalg.centre(rows)[1] if mu is None else rows - np.ravel(mu)
    if linalg.is_singular(linalg.triangularise(deviations), len(Y)):
        raise InputError(
            "The default prior is scaled by the data's spread, but a column is constant or a "
            "combination of the others, or there are too few rows. Give a prior with --prior."
        )
    spread = deviations.T @ deviations / (len(Y) - (mu is None))
    return spread.reshape(Y.shape[1:] * 2)


def _noise(y: np.ndarray, mu: Any = None) -> Inputs:
    return {"a": 0.5, "b": _spread(y, mu) / 2}


def _wishart(Y: np.ndarray, mu: Any = None) -> Inputs:
    return {"nu": Y.shape[1], "Lambda": _spread(Y, mu)}


# Each Gaussian one is centred on the data and carries as much information as one row.
_DEFAULTS: dict[str, Callable[..., Inputs]] = {
    "normal_known_variance": lambda y, sigma2: {"m": y.mean(), "v": sigma2},
    "normal_known_mean": _noise,
    "normal_inverse_gamma": lambda y: {"m": y.mean(), "kappa": 1} | _noise(y),
    "normal_semi_conjugate": lambda y: {"m": y.mean(), "v": _spread(y)} | _noise(y),
    "mvn_known_covariance": lambda Y, Sigma: {"m": Y.mean(axis=0), "V": Sigma},
    "mvn_known_mean": _wishart,
    "normal_inverse_wishart": lambda Y: {"m": Y.mean(axis=0), "kappa": 1} | _wishart(Y),
}
