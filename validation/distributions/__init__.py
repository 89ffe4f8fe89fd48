"""SciPy's many kinds of distribution, behind one interface."""

from typing import Any

from validation.distributions.base import (
    TAIL,
    Distribution,
    Margin,
    Shape,
    element,
    fit_shape,
    scipy_kinds,
)
from validation.distributions.elementwise import Elementwise
from validation.distributions.joint import Joint
from validation.errors import InputError

__all__ = ["TAIL", "Distribution", "Margin", "Shape", "distribution", "element", "fit_shape"]


def distribution(raw: Any, name: str, shape: Shape | None = None) -> "Distribution":
    """Wrap what a claim returned for ``name``. It fails unless it describes values of ``shape``."""
    kinds = scipy_kinds(raw)
    if "rv_frozen" not in kinds and any(kind.endswith("_frozen") for kind in kinds):
        return Joint(raw, name, shape)
    if kinds & {"rv_frozen", "_ProbabilityDistribution"} or getattr(raw, "numargs", None) == 0:
        return Elementwise(raw, name, shape)
    raise InputError(
        f"{name} must be a SciPy distribution with its parameters set, such as "
        f"stats.norm(0, 1), and is {raw!r:.60}"
    )
