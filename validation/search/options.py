"""How hard a run looks."""

from dataclasses import dataclass

from validation.errors import InputError
from validation.results import ROUTES

MOST_EXAMPLES = 100_000
USUALLY_SAMPLED = 20


@dataclass(frozen=True)
class Options:
    """``sampled=None`` samples 20 examples, and any that the exact route leaves open."""

    seed: int = 0
    examples: int = 100
    sampled: int | None = None
    profile: str = "default"
    claims: tuple[str, ...] = ()
    routes: tuple[str, ...] = ROUTES
    needs_draws: bool = False  # Whether they are what was asked for, so no pass does without.
    replay: bool = False  # Whether to try the last run's counterexamples first.

    def __post_init__(self) -> None:
        limits = {"seed": (0, 2**63), "examples": (1, MOST_EXAMPLES), "sampled": (0, MOST_EXAMPLES)}
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and low <= value <= high):
                raise InputError(
                    f"{name} must be a whole number from {low} to {high:,}, got {value!r}"
                )
        if self.profile not in ("default", "stress"):
            raise InputError(f"profile must be 'default' or 'stress', got {self.profile!r}")

    @property
    def samples(self) -> bool:
        return self.sampled != 0 and self.routes != ("exact",)
