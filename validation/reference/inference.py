"""One data set through NUTS and the bridge, with a note of anything that makes them suspect."""

from dataclasses import dataclass

import numpy as np

from validation.errors import SeveralModes, Unavailable
from validation.estimators.averages import Draws
from validation.estimators.bridge import Bridge, bridge
from validation.estimators.diagnostics import diagnose
from validation.model.backend import nuts
from validation.model.density import Density
from validation.model.starts import explore
from validation.reference.sample import Sample
from validation.results import Exhibit, Inputs, Measured

_TARGET_ACCEPTANCE = (0.85, 0.95, 0.985, 0.997)  # A hard posterior is tried again in smaller steps.
_CHAINS = 4
_WANTED_ESS = 250
_WANTED_ERROR = 8e-4  # In the log evidence.


@dataclass(frozen=True)
class Inference:
    mcmc: Sample
    weighted: Sample
    bridge: Bridge
    effort: int

    def exhibit(self, inputs: Inputs) -> Exhibit:
        chains = _CHAINS * self.effort
        draws = {k: v.reshape(chains, -1, *v.shape[1:]) for k, v in self.mcmc.points.items()}
        evidence = Measured(self.bridge.log_evidence, self.bridge.standard_error)
        return Exhibit(inputs, draws, evidence, self.bridge.log_ratios)


def infer(
    density: Density,
    seed: int,
    effort: int = 1,
    starts: np.ndarray | None = None,
    draws: int | None = None,
    patient: bool = True,
) -> Inference:
    """Sample the posterior. More ``effort`` buys more chains, which also look harder for modes.

    Up to half of the chains begin at ``starts``. If those lie in a mode that the others missed,
    R-hat shows it. ``draws`` fixes the length of each chain. Where no verdict waits for the draws,
    there is no need to be ``patient`` with a hard posterior.
    """
    rng = np.random.default_rng(seed)
    work = len(density.centre) + max(map(np.size, density.data.values()), default=0) / 500
    length, tune = draws or 256 * min(4, 1 + len(density.centre) // 10), 128
    for target_accept in _TARGET_ACCEPTANCE[: None if patient else 2]:
        first = explore(density, rng, _CHAINS * effort)
        if starts is not None and len(starts):
            first[1::2] = np.resize(starts, first[1::2].shape)
        if not len(usable := first[density.finite_logp(first) > -np.inf]):
            raise Unavailable("no point was found at which the model has any density")
        first = np.resize(usable, first.shape)
        try:
            chains = nuts.sample(
                density,
                first,
                int(rng.integers(2**63)),
                draws=length,
                tune=tune,
                target_accept=target_accept,
                timeout=(20 + work) * effort * max(1, (draws or 0) / 2000),
            )
        except nuts.SamplingError as error:
            raise Unavailable(str(error)) from None
        found = diagnose(chains.x, chains.divergences)
        short = not draws and not found.ess >= _WANTED_ESS * effort
        if not found.problems and not short:
            break
        # Chains that are far from mixing may have needed much longer to find the posterior.
        length, tune = length * (1 + short), tune * (3 if not found.ess > 50 else 1) + 32
    if found.problems:
        raise (SeveralModes if found.disagree else Unavailable)(found.problems[0])
    density.confirm(chains.x[:, ::8].reshape(-1, chains.x.shape[2]))
    evidence = bridge(
        chains.x,
        density.logp,
        rng,
        ess=found.ess,
        points=2048 * effort,
        target=_WANTED_ERROR / np.sqrt(effort),
        most_points=32768 * effort,
        keep_sample=True,
    )
    if evidence.problems or evidence.sample is None:
        raise Unavailable(evidence.problems[0])
    flat = Draws(chains.x.reshape(-1, chains.x.shape[2]), found.ess)
    weighted = Sample(evidence.sample, density)
    return Inference(Sample(flat, density), weighted, evidence, effort)
