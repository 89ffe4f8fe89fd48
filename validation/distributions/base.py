"""What the checks need from a distribution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from validation.errors import Broken
from validation.supervision import supervised

type Shape = tuple[int, ...]

TYPICAL = 4  # How many values stand for a distribution's bulk.
TAIL = 1e-8  # The mass beyond its extremes. A wall that cuts off less is within the resolution.


@dataclass(frozen=True)
class Margin:
    """The distribution of one number, which ``of`` computes from a batch of whole values."""

    label: str
    of: Callable[[np.ndarray], np.ndarray]
    quantiles: np.ndarray
    levels: np.ndarray  # P(number ≤ quantile).


def scipy_kinds(raw: Any) -> set[str]:
    """The names of SciPy's classes among an object's own. Most of them are private."""
    return {kind.__name__ for kind in type(raw).__mro__ if kind.__module__.startswith("scipy.")}


def is_scipys(thing: Any) -> bool:
    """Whether an object is of one of SciPy's own classes, and not of one that extends it."""
    return type(thing).__module__.startswith("scipy.") and "<" not in type(thing).__qualname__


def element(name: str, shape: Shape, index: int) -> str:
    """Such as ``Sigma[0, 1]``, from a flat index."""
    return f"{name}[{', '.join(map(str, np.unravel_index(index, shape)))}]" if shape else name


def fit_shape(name: str, given: Shape, wanted: Shape) -> None:
    if given != wanted and not np.prod(given) == np.prod(wanted) == 1:
        raise Broken("wrong", f"{name} has shape {wanted}, and the claim gives shape {given}")


class Distribution:
    """Values are batches: a leading axis, then ``shape``."""

    raw: Any
    name: str
    shape: Shape
    pieces: int  # The equal parts that it describes each alone. It is 1 for a joint distribution.
    discrete: bool
    normalised: bool  # Whether it is known to integrate to 1, as only SciPy's own classes are.

    def logpdf(self, values: np.ndarray) -> np.ndarray:
        """A row for each value, with a column for each of the ``pieces``."""
        raise NotImplementedError

    def elements(self) -> "Distribution | None":
        """Each element's marginal, where SciPy has one."""
        return self

    def margins(self, levels: np.ndarray) -> Iterator[Margin]:
        raise NotImplementedError

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each element's mean and variance. One that does not exist is not finite."""
        raise NotImplementedError

    def matrices(self) -> dict[str, np.ndarray]:
        """Those of its arguments that must be symmetric."""
        return {}

    def worst_margins(
        self, values: np.ndarray, weights: np.ndarray, levels: np.ndarray
    ) -> Iterator[Margin]:
        """The combinations of elements in which a weighted sample is least like it."""
        yield from ()

    def typical(self, rng: np.random.Generator) -> np.ndarray:
        """Values in the bulk. They move only a little when the arguments do."""
        return self.draw(TYPICAL, rng)

    def extremes(self, jointly: bool) -> np.ndarray:
        """Values with at least `TAIL` of the mass beyond them: of the whole, or of each element."""
        return np.empty((0, *self.shape))

    def outside(self) -> np.ndarray:
        """Values just outside the support, where that has an end."""
        return np.empty((0, *self.shape))

    def atoms(self, index: int) -> np.ndarray:
        """Values of one discrete element that hold its mass, and those just past its support."""
        return np.empty(0)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        if not hasattr(self.raw, "rvs"):
            return np.empty((0, *self.shape))
        return np.reshape(self.call("rvs", size=count, random_state=rng), (count, *self.shape))

    def call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        """The methods of an author's own class are part of the claim, and may fail as it may."""
        function = getattr(self.raw, method)
        if self.normalised:
            return function(*arguments, **keywords)
        with supervised(f"{method} of the distribution of {self.name}"):
            return function(*arguments, **keywords)
