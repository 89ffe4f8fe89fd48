"""Send one data set through the checks of `crosscheck verify`, with `closedform` as the claim."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from validation.catalogue import Family
from validation.datasets.units import Units
from validation.derivation.builtin import closedform_derivation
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


def simulate(family: Family, inputs: Inputs, draws: dict[str, np.ndarray], seed: int) -> np.ndarray:
    """Return the twin's own new observations at each draw, one for each row of `inputs`."""
    derivation = closedform_derivation(family)
    values = derivation.admit(inputs)
    assert values is not None
    density = derivation.model(values).density
    points = {name: each.reshape(-1, *each.shape[2:]) for name, each in draws.items()}
    chains = len(draws[family.parameters[0]])
    simulated = density.simulate(points, seed)
    return simulated.reshape(chains, -1, *simulated.shape[1:])
