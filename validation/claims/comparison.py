"""What a check produces: claimed numbers beside reference ones."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from validation.results import Reason, Row

if TYPE_CHECKING:
    from validation.claims.case import Case
    from validation.model.inference import Inference

NEGLIGIBLE = -500.0  # A log density below this may have underflowed in a right formula.


class Broken(Exception):
    """The claim fails before any number is compared: it raised, say, or has the wrong shape."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Unprobed(Exception):
    """No usable points of the model were found, so the example is left open."""


@dataclass(frozen=True)
class Comparison:
    """Numbers of one kind, for one ``part`` of a claim (a parameter, usually).

    A sampled reference has a standard ``error``, which is infinite where it cannot be trusted.
    An exact one has none, and ``magnitude`` is the size of the terms that were subtracted for it.
    """

    part: str
    label: Callable[[int], str]
    claimed: np.ndarray
    reference: np.ndarray
    unit: str = "nats"
    scale: Any = 1.0  # The size of one unit.
    route: str = "exact"
    error: np.ndarray | None = None
    magnitude: float = 0.0
    settles: bool = True  # False if agreement leaves something open, such as the normaliser.
    rival: str | None = (
        None  # The reference comes from this other claim, which may be the wrong one.
    )

    @cached_property
    def gap(self) -> np.ndarray:
        """claimed - reference, in units. It is 0 where both are the same infinity."""
        return np.where(
            self.claimed == self.reference, 0.0, (self.claimed - self.reference) / self.scale
        )


@dataclass(frozen=True)
class Check:
    name: str

    at_draws = False  # Whether the mcmc route is the exact one again, at points that NUTS drew.

    def extras(self, case: "Case") -> list[str]:
        """The arguments that the claim may ask for, beyond the inputs."""
        return []

    def parts(self, case: "Case") -> Iterable[str]:
        """What must be settled for the claim to pass."""
        return [""]

    def exact(self, case: "Case") -> Iterable[Comparison]:
        return ()

    def sampled(self, case: "Case", inference: "Inference") -> Iterable[Comparison]:
        return ()

    def mass(self, case: "Case", count: int) -> dict[str, np.ndarray]:
        """Values of some parameters where the claim puts its mass, to start chains from."""
        return {}

    def table(self, case: "Case", part: str, inference: "Inference | None") -> list[Row]:
        """Rows that make a failure easier to read than the one that decided it."""
        return []


def element(name: str, shape: tuple[int, ...], index: int) -> str:
    """Such as ``Sigma[0, 1]``, from a flat index."""
    return f"{name}[{', '.join(map(str, np.unravel_index(index, shape)))}]" if shape else name


def show(value: Any) -> str:
    """A point, short enough for a label."""
    array = np.asarray(value)
    return f"[{', '.join(map(show, array))}]" if array.ndim else f"{array.item():.6g}"


def show_point(point: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {show(value)}" for name, value in point.items())
