"""The methods that all families share."""

from typing import Any

import numpy as np

from closedform import checks
from closedform.checks import Seed
from closedform.distributions import Distribution
from closedform.linalg import Information
from closedform.value import Value


class Family(Value):
    """A belief about a model's parameters, before or after data. Its fields are hyperparameters."""

    def update(self, *args: Any, **data: Any) -> "Family":
        """Return the posterior."""
        raise NotImplementedError

    def log_evidence(self, *args: Any, **data: Any) -> float:
        """Return log p(data), with every constant kept."""
        raise NotImplementedError

    def update_with_evidence(self, *args: Any, **data: Any) -> tuple["Family", float]:
        """Return ``update`` and ``log_evidence`` together, which can save a pass over the data."""
        return self.update(*args, **data), self.log_evidence(*args, **data)

    def surprise(self, *args: Any, **data: Any) -> float:
        """Return the Bayesian surprise of the data, KL(posterior ‖ prior), in nats."""
        return max(float(self._surprise(*args, **data)), 0.0)

    def marginals(self) -> dict[str, Distribution]:
        """Return each parameter's distribution, with the others integrated out."""
        raise NotImplementedError

    def conditionals(self, *args: Any, **parameters: Any) -> dict[str, Distribution]:
        """Return each parameter's distribution given the others: a lone one's is its marginal."""
        marginals = self.marginals()
        if args or not parameters.keys() <= marginals.keys():
            raise TypeError(f"conditionals takes only {', '.join(marginals)}, by name")
        for name, value in parameters.items():
            checks.finite(name, value)
        return marginals

    def sample(self, size: int, seed: Seed = None) -> dict[str, checks.Array]:
        """Return ``size`` independent joint draws, along each array's first axis."""
        return self._draw(checks.natural("size", size), np.random.default_rng(seed))

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, checks.Array]:
        """Draw from the marginals. A family whose parameters are dependent overrides this."""
        marginals = self.marginals().items()
        return {name: each.rvs(size=size, random_state=rng) for name, each in marginals}

    def _surprise(self, *args: Any, **data: Any) -> float:
        """Work from what the data add: a large shape's posterior may have rounded that away."""
        raise NotImplementedError


class GaussianFamily(Family):
    """A family whose mean or coefficients are held in square-root form."""

    _belief: Information


class SpecialCase[General: Family](Family):
    """A family that hands its arithmetic to a more general one."""

    _general: General


def require_observations(n: int, needed: int) -> None:
    """Raise a ValueError if there are too few observations for a reference posterior."""
    if n < needed:
        raise improper(f"it needs {needed} or more observations, got {n}")


def improper(reason: str) -> ValueError:
    """Return the error for a reference posterior that does not integrate."""
    return ValueError(f"the reference posterior is improper: {reason}")
