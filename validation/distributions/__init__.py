"""SciPy's distributions, arrays of probabilities and lists of either, behind one interface."""

from typing import Any

import numpy as np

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
from validation.distributions.probabilities import Probabilities
from validation.distributions.slices import Slices
from validation.errors import Broken, InputError

__all__ = ["TAIL", "Distribution", "Margin", "Shape", "distribution", "element", "fit_shape"]


def distribution(
    raw: Any, name: str, shape: Shape | None = None, discrete: bool = False
) -> "Distribution":
    """Wrap what a claim returned for ``name``. It fails unless it describes values of ``shape``."""
    kinds = scipy_kinds(raw)
    if "rv_frozen" not in kinds and any(kind.endswith("_frozen") for kind in kinds):
        return Joint(raw, name, shape)
    if kinds & {"rv_frozen", "_ProbabilityDistribution"} or getattr(raw, "numargs", None) == 0:
        return Elementwise(raw, name, shape)
    if discrete and shape is not None and _holds_numbers(raw):
        return Probabilities(raw, name, shape)
    if shape and isinstance(raw, list | tuple) and not _holds_numbers(raw):
        if len(raw) != shape[0]:
            raise Broken(
                "wrong", f"{name} has {shape[0]} slices, and the claim's list has {len(raw)}"
            )
        each = [distribution(r, f"{name}[{i}]", shape[1:], discrete) for i, r in enumerate(raw)]
        return Slices(each, name, shape)
    raise InputError(
        f"{name} must be a SciPy distribution with its parameters set, such as "
        f"stats.norm(0, 1){', or an array of probabilities' * discrete}, and is {raw!r:.60}"
    )


def _holds_numbers(raw: Any) -> bool:
    try:
        return np.asarray(raw).dtype.kind in "biuf"
    except ValueError:  # Its rows differ in length.
        return False
