"""An author's function on one example, and the reading of what it returns."""

from collections.abc import Callable, Collection, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from io import StringIO
from time import process_time
from typing import Any

import numpy as np

from validation.distributions import Distribution, Shape, distribution, fit_shape
from validation.errors import InputError, Undefined
from validation.inputs import arguments, unknown, wanted
from validation.model.density import Points, take
from validation.model.example import Model
from validation.results import Inputs
from validation.supervision import supervised


@dataclass(frozen=True, eq=False)
class Answer:
    """``usual_keys`` gives the keys that the function returns on other examples."""

    name: str
    function: Callable[..., Any]
    model: Model
    usual_keys: Callable[[], Collection[str]] = tuple
    applies: Callable[[Inputs], bool] = lambda _: True
    printed: StringIO = field(default_factory=StringIO)
    seconds: list[float] = field(default_factory=list, init=False)  # Of processor time, by call.
    _remembered: dict[Any, Any] = field(default_factory=dict, init=False)

    def __call__(self, **extras: Any) -> Any:
        """A call is made once, however many routes and parts ask for it."""
        extras = {name: v if np.ndim(v) else np.asarray(v).item() for name, v in extras.items()}
        key = tuple((name, np.asarray(value).tobytes()) for name, value in extras.items())
        if key not in self._remembered:
            given = arguments(self.function, self.name, self.model.values | extras)
            start = process_time()
            with supervised(self.name, self.function), redirect_stdout(self.printed):
                self._remembered[key] = self.function(**given)
            self.seconds.append(process_time() - start)
        return self._remembered[key]

    def on(self, model: Model) -> "Answer":
        """The same function on other inputs, to which it must still apply."""
        if not self.applies(model.inputs):
            raise Undefined
        return replace(self, model=model, printed=StringIO())

    def asked(self) -> list[str]:
        """The parameters that it takes as arguments, under whichever names."""
        names = wanted(self.function, self.name, [*self.model.values, *self.model.arguments])
        return [name for name in names if name in self.model.arguments]

    def at(self, points: Points, index: int) -> Any:
        """Its result at one of a batch of points."""
        point = take(points, slice(index, index + 1))
        for name in self.model.density.graphs.discrete:
            point[name] = self.model.density.typed(name, point[name])
        if not set(asked := self.asked()) <= set(point):
            point = self.model.with_derived(point)
        return self(**{name: point[name][0] for name in asked})

    def distribution(
        self, raw: Any, name: str, shape: Shape, discrete: bool | None = None
    ) -> Distribution:
        """Part of a result, wrapped once. Unless it is a parameter's, say if it is ``discrete``."""
        if (key := (id(raw), name)) not in self._remembered:
            self._remembered[key] = distribution(
                raw, name, shape, self.model.is_discrete(name) if discrete is None else discrete
            )
        return self._remembered[key]

    def keyed(self, result: Any, keys: Collection[str]) -> Mapping[str, Any]:
        if not isinstance(result, Mapping) or not result:
            raise InputError(
                f"{self.name} must return a dict with some of the keys {', '.join(keys)}, "
                f"and returned {result!r:.60}"
            )
        for key in result:
            if key not in keys:
                raise InputError(f"{self.name} returned {unknown('key', key, keys)}")
        return result


def numbers(result: Any, name: str, shape: Shape = ()) -> np.ndarray:
    """What a claim returned for ``name``, as a flat array."""
    try:
        array = np.asarray(result)
        if array.dtype.kind == "O" and result is not None:
            array = array.astype(float)  # Fractions, and the like.
    except (TypeError, ValueError):
        array = np.array(None)
    if array.dtype.kind not in "iufc" or not array.size:
        raise InputError(f"{name} must be a number or an array of numbers, and is {result!r:.60}")
    fit_shape(name, array.shape, shape)
    return np.where(array.imag == 0, array.real, np.nan).astype(float).ravel()
