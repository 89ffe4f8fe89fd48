"""The built-in families: each pairs a closed form with its PyMC twin and its inputs."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cache, wraps
from importlib import import_module
from itertools import dropwhile, takewhile
from typing import Any

import numpy as np

import closedform as cf
from validation.errors import InputError
from validation.inputs import digest
from validation.results import Inputs
from validation.strategies import (
    counts,
    datasets,
    degrees_of_freedom,
    matrices,
    positive_definite,
    positives,
    reals,
    vectors,
)
from validation.strategies.blocks import Strategy
from validation.strategies.families import categories, regressions, rows, scalars, successes

_COUNTS = ("trials", "trials_new")  # Whole numbers, as discrete observations are too.


@dataclass(frozen=True, eq=False)
class Family:
    """The twin is the function of the same ``name`` in `mcmc_models`."""

    name: str
    closed_form: Any
    data: tuple[str, ...]  # The observations, then the per-row covariates.
    parameters: tuple[str, ...]
    inputs: Strategy
    discrete: bool = False
    is_conjugate: bool = True

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the name, since strategies cannot be pickled."""
        return _named, (self.name,)

    @property
    def twin(self) -> Callable[..., None]:
        return getattr(import_module("mcmc_models"), self.name)

    @property
    def fixed(self) -> tuple[str, ...]:
        return tuple(field.name for field in fields(self.closed_form) if field.init)

    @property
    def locations(self) -> tuple[str, ...]:
        """The fixed values that move with the data."""
        return tuple(name for name in self.fixed if name in ("m", "M", "mu"))

    @property
    def definition(self) -> str:
        """The model, from the first indented block of the class's docstring."""
        lines = inspect.cleandoc(self.closed_form.__doc__).splitlines()
        block = takewhile(str.strip, dropwhile(lambda line: not line.startswith(" "), lines))
        return "\n".join(map(str.strip, block))

    def prior(self, inputs: Mapping[str, Any]) -> Any:
        return self.closed_form(**{name: inputs[name] for name in self.fixed})

    def update(self, inputs: Mapping[str, Any]) -> tuple[Any, float]:
        """Return the posterior and the log evidence."""
        prior = self.prior(inputs)
        taken = self.closed_form.update.__annotations__  # Totals that the data imply are not.
        return prior.update_with_evidence(**{z: inputs[z] for z in self.data if z in taken})

    def marginals(self, posterior: Any) -> dict[str, Any]:
        found = posterior.marginals()
        return found | {"tau": posterior.tau_marginal()} if "sigma2" in found else found

    def conform(self, inputs: Inputs) -> Inputs:
        """Give each value the family's type, and each covariate a new row if it has none."""
        if missing := [name for name in (*self.data, *self.fixed) if name not in inputs]:
            raise InputError(f"an example lacks {', '.join(missing)}, which {self.name} needs")
        observed, *covariates = self.data
        for name in covariates:
            last = np.array(inputs[name], ndmin=1)[-1:]
            if last.ndim == 2:  # A copy of a row would hide a formula that uses the wrong one.
                last = last + np.random.default_rng(digest(inputs)).normal(size=last.shape).round(1)
            inputs.setdefault(f"{name}_new", last)
        whole = {*_COUNTS, observed} if self.discrete else set(_COUNTS)
        for name in (*self.data, *self.fixed, *(f"{z}_new" for z in covariates)):
            value = np.array(inputs[name], dtype=float, ndmin=name not in self.fixed)
            if name in whole and (value == value.round()).all():
                inputs[name] = value.astype(np.int64)
            else:
                inputs[name] = value if value.ndim else float(value)
        return inputs

    def predictive(self, posterior: Any, inputs: Mapping[str, Any]) -> Any:
        return posterior.predictive(*(inputs[f"{name}_new"] for name in self.data[1:]))


@cache
def with_precision(model: Callable[..., Any]) -> Callable[..., None]:
    """Any model that has the parameter ``sigma2``, and no ``tau`` of its own, gains 1/sigma2."""

    @wraps(model)
    def declare(**inputs: Any) -> None:
        import pymc as pm

        model(**inputs)
        built = pm.modelcontext(None)
        if "sigma2" in [rv.name for rv in built.free_RVs] and "tau" not in built.named_vars:
            pm.Deterministic("tau", 1 / built["sigma2"])

    return declare


def _named(name: str) -> Family:
    return FAMILIES[name]


_scale, _shape = positives(), positives(0.5)
_noise = {"a": _shape, "b": _scale}
_beta = {"a": _shape, "b": _shape}


def _gaussian(size: int) -> dict[str, Strategy]:
    return {"m": vectors(size), "V": positive_definite(size)}


def _wishart(d: int) -> dict[str, Strategy]:
    return {"nu": degrees_of_freedom(d), "Lambda": positive_definite(d)}


FAMILIES = {
    family.name: family
    for family in [
        Family(
            "normal_known_variance",
            cf.NormalKnownVariance,
            ("y",),
            ("mu",),
            scalars(m=reals(), v=_scale, sigma2=_scale),
        ),
        Family(
            "normal_known_mean",
            cf.NormalKnownMean,
            ("y",),
            ("sigma2",),
            scalars(mu=reals(), **_noise),
        ),
        Family(
            "normal_inverse_gamma",
            cf.NormalInverseGamma,
            ("y",),
            ("mu", "sigma2"),
            scalars(m=reals(), kappa=_scale, **_noise),
        ),
        Family(
            "normal_semi_conjugate",
            cf.NormalSemiConjugate,
            ("y",),
            ("mu", "sigma2"),
            scalars(m=reals(), v=_scale, **_noise),
            is_conjugate=False,
        ),
        Family(
            "mvn_known_covariance",
            cf.MvnKnownCovariance,
            ("Y",),
            ("mu",),
            rows(lambda d: _gaussian(d) | {"Sigma": positive_definite(d)}),
        ),
        Family(
            "normal_inverse_wishart",
            cf.NormalInverseWishart,
            ("Y",),
            ("mu", "Sigma"),
            rows(lambda d: {"m": vectors(d), "kappa": _scale} | _wishart(d)),
        ),
        Family(
            "regression_known_noise",
            cf.RegressionKnownNoise,
            ("y", "X"),
            ("beta",),
            regressions(lambda k: _gaussian(k) | {"sigma2": _scale}),
        ),
        Family(
            "linear_regression",
            cf.LinearRegression,
            ("y", "X"),
            ("beta", "sigma2"),
            regressions(lambda k: _gaussian(k) | _noise),
        ),
        Family(
            "beta_binomial",
            cf.BetaBinomial,
            ("y", "trials"),
            ("p",),
            successes(**_beta),
            discrete=True,
        ),
        Family(
            "beta_negative_binomial",
            cf.BetaNegativeBinomial,
            ("y",),
            ("p",),
            datasets({"y": counts()}, **_beta, r=counts(6, least=1)),
            discrete=True,
        ),
        Family(
            "dirichlet_multinomial",
            cf.DirichletMultinomial,
            ("Y", "trials"),
            ("p",),
            categories(),
            discrete=True,
        ),
        Family(
            "gamma_poisson",
            cf.GammaPoisson,
            ("y", "exposure"),
            ("rate",),
            datasets({"y": counts(), "exposure": _scale}, **_noise),
            discrete=True,
        ),
        Family(
            "gamma_gamma",
            cf.GammaGamma,
            ("y",),
            ("rate",),
            datasets({"y": _scale}, **_noise, shape=_shape),
        ),
        Family(
            "pareto_uniform",
            cf.ParetoUniform,
            ("y",),
            ("theta",),
            datasets({"y": _scale}, a=_shape, m=_scale),
        ),
        Family(
            "mvn_known_mean",
            cf.MvnKnownMean,
            ("Y",),
            ("Sigma",),
            rows(lambda d: {"mu": vectors(d)} | _wishart(d)),
        ),
        Family(
            "multivariate_regression",
            cf.MultivariateRegression,
            ("Y", "X"),
            ("B", "Sigma"),
            regressions(
                lambda k, d: {"M": matrices(k, d), "V": positive_definite(k)} | _wishart(d), "Y"
            ),
        ),
    ]
}
