"""Where each of a model's parameters lies in a flat point."""

from collections.abc import Iterable, Mapping

import numpy as np

from validation.estimators.bridge import LogDensity
from validation.model.density import Density, Points


class Layout:
    """``slots`` places each parameter in a natural point, and ``columns`` in the sampler's."""

    def __init__(self, density: Density) -> None:
        self.density = density
        example = density.constrain(density.centre[None])
        self.slots = _numbered({name: values.shape[1:] for name, values in example.items()})
        self.columns = _numbered(dict(zip(example, density.shapes, strict=True)))

    def flat(self, points: Points) -> np.ndarray:
        return np.hstack([points[name].reshape(len(points[name]), -1) for name in self.slots])

    def named(self, natural: np.ndarray) -> Points:
        return {name: natural[:, slots] for name, slots in self.slots.items()}

    def natural(self, x: np.ndarray) -> np.ndarray:
        return self.flat(self.density.constrain(x))

    def unconstrained(self, natural: np.ndarray) -> np.ndarray:
        return self.density.unconstrain(self.named(natural))

    def at_natural(self, logp: LogDensity) -> LogDensity:
        """The sampler's log density as a function of any natural point, possible or not."""

        def heights(natural: np.ndarray) -> np.ndarray:
            x, found = self.unconstrained(natural), np.full(len(natural), -np.inf)
            inside = np.isfinite(x).all(axis=1)
            if (
                inside.any()
            ):  # A transform can move a point: it scales a simplex, and centres a sum.
                inside[inside] = np.isclose(self.natural(x[inside]), natural[inside]).all(axis=1)
                found[inside] = logp(x[inside])
            return found

        return heights

    def split(self, x: np.ndarray) -> list[np.ndarray]:
        return [x[:, columns] for columns in self.columns.values()]

    def mask(self, names: Iterable[str]) -> np.ndarray:
        """Which of the sampler's coordinates belong to these parameters."""
        chosen = set(names)
        return np.repeat(
            [n in chosen for n in self.columns], [c.size for c in self.columns.values()]
        )


def _numbered(shapes: Mapping[str, tuple[int, ...]]) -> dict[str, np.ndarray]:
    numbers, start = {}, 0
    for name, shape in shapes.items():
        numbers[name] = start + np.arange(np.prod(shape, dtype=int)).reshape(shape)
        start += numbers[name].size
    return numbers
