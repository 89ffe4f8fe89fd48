"""What a claim produces: its own numbers beside a reference's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from validation.errors import Unavailable
from validation.reference.estimate import Estimate

_MOST_SHOWN = 50


@dataclass(frozen=True, eq=False)
class Comparison:
    """Each column is one quantity, and its rows are the points at which it was probed."""

    label: Callable[[int, int], str]
    claimed: np.ndarray
    reference: Estimate
    unit: str = "nats"
    scale: Any = 1.0  # The size of one unit.
    remote: Any = False  # Entries far from the bulk: they show a gross fault, and settle nothing.
    settles: bool = True  # False if agreement leaves something open, such as the normaliser.

    @classmethod
    def of_numbers(
        cls, label: Callable[[int], str], claimed: np.ndarray, reference: Estimate, **details: Any
    ) -> "Comparison":
        """For quantities that have one value each."""
        return cls(lambda _, column: label(column), claimed[None], reference[None], **details)

    @cached_property
    def gap(self) -> np.ndarray:
        """claimed - reference, in units. It is 0 where both are the same infinity."""
        value = self.reference.value
        return np.where(self.claimed == value, 0.0, (self.claimed - value) / self.scale)

    @cached_property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.reference.value)


@dataclass(frozen=True)
class Examination:
    """All that one reference has to say of one answer. Each part is in one of the three."""

    route: str
    comparisons: Mapping[str, list[Comparison]]
    absent: frozenset[str] = frozenset()  # These do not exist on this example.
    unavailable: Mapping[str, Unavailable] = field(default_factory=dict)

    @property
    def parts(self) -> frozenset[str]:
        return frozenset({*self.comparisons, *self.absent, *self.unavailable})


def show(value: Any) -> str:
    """A point, short enough for a label."""
    array = np.asarray(value)
    if array.ndim and len(array) > _MOST_SHOWN:
        return f"{show(array[: _MOST_SHOWN - 2])[:-1]}, and {len(array) - _MOST_SHOWN + 2:,} more]"
    return f"[{', '.join(map(show, array))}]" if array.ndim else f"{array.item():.6g}"


def show_point(points: Mapping[str, np.ndarray], index: int) -> str:
    return ", ".join(f"{name} = {show(values[index])}" for name, values in points.items())


def show_given(given: Mapping[str, np.ndarray]) -> str:
    return f", given {show_point(given, 0)}" if given else ""
