"""Send one data set through the checks of `crosscheck verify`, with `closedform` as the claim."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from validation.catalogue import Family
from validation.datasets.units import Units
from validation.derivation.builtin import closedform_derivation
from validation.model.example import Model
from validation.results import DerivationResult, Inputs, Measured
from validation.runner import run_on
from validation.search.options import Options


@dataclass(frozen=True, slots=True, eq=False)
class Sampled:
    """`draws` and `log_evidence` are in the data's units, and absent if they cannot be trusted."""

    checks: DerivationResult
    draws: dict[str, np.ndarray]
    log_evidence: Measured | None


def check(
    family: Family,
    inputs: Inputs,
    seed: int,
    progress: Callable[[str], None],
    claims: tuple[str, ...],
) -> Sampled:
    units = Units.of(family, inputs)
    options = Options(seed=seed, examples=1, sampled=1, claims=claims)
    found = run_on(
        closedform_derivation(family),
        units.inputs,
        options,
        lambda stage: progress(f"Checking: {stage.partition(': ')[2]}"),
    )
    if (exhibit := found.exhibit) is None:
        return Sampled(found, {}, None)
    draws = {name: units.draws(name, exhibit.draws[name]) for name in family.parameters}
    return Sampled(found, draws, units.log_evidence(exhibit.log_evidence))


def on_new_rows(family: Family, inputs: Inputs, covariates: dict[str, np.ndarray]) -> Model:
    """Return the twin with these covariates for its rows. Its observations only hold a place."""
    derivation, observed = closedform_derivation(family), family.data[0]
    rows = max(map(len, covariates.values()), default=1)
    values = derivation.admit(inputs | covariates | {observed: inputs[observed][[0] * rows]})
    assert values is not None
    return derivation.model(values)


def simulate(model: Model, draws: dict[str, np.ndarray], seed: int) -> np.ndarray:
    """Return the twin's own new observations, by chain, draw and row."""
    points = {name: each.reshape(-1, *each.shape[2:]) for name, each in draws.items()}
    chains = len(next(iter(draws.values())))
    simulated = model.density.simulate(points, seed)
    return simulated.reshape(chains, -1, *simulated.shape[1:])
