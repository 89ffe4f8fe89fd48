"""Check Bayesian formulas against exact integration, MCMC and bridge sampling.

Each name is imported when it is first used, so that importing this package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from validation.api import verify as verify
    from validation.errors import InputError as InputError
    from validation.evidence.arrays import bridge_sampling_from_draws as bridge_sampling_from_draws
    from validation.evidence.comparison import bayes_factor as bayes_factor
    from validation.evidence.comparison import model_probabilities as model_probabilities
    from validation.evidence.pymc_model import bridge_sampling as bridge_sampling
    from validation.pytest_plugin import claim_tests as claim_tests
    from validation.sampling import sample as sample

_HOMES = {
    "InputError": "errors",
    "bayes_factor": "evidence.comparison",
    "bridge_sampling": "evidence.pymc_model",
    "bridge_sampling_from_draws": "evidence.arrays",
    "claim_tests": "pytest_plugin",
    "model_probabilities": "evidence.comparison",
    "sample": "sampling",
    "verify": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
