"""An author's `step`, `draw` or `chain` on one example, run as it would be in use."""

from collections.abc import Callable, Mapping
from contextlib import redirect_stdout, suppress
from functools import cached_property
from io import StringIO
from typing import Any

import numpy as np

from validation.claims import CLAIMS
from validation.claims.answer import Answer, numbers
from validation.claims.comparison import show, show_point
from validation.errors import Broken, InputError
from validation.inputs import wanted
from validation.model.aliases import Alias
from validation.model.density import Points, count, take, varied
from validation.samplers.global_state import seeded
from validation.samplers.target import Target
from validation.supervision import supervised

_SHORT_CHAIN = 8  # Enough to see which parameters it returns.


class Program:
    """Each method raises `Broken` if the code does, or if it returns what no sampler may."""

    def __init__(self, answer: Answer) -> None:
        self.answer, self.model, self.name = answer, answer.model, answer.name
        self.returned: set[str] = set()
        self.moved: set[str] = set()
        model = self.model
        available = [*model.values, *CLAIMS[self.name].extras(model)]
        self.asked = wanted(answer.function, self.name, available)
        self._fixed = {name: model.values[name] for name in self.asked if name in model.values}
        self._inverses: dict[str, Callable[[np.ndarray], np.ndarray]] = {}

    @cached_property
    def target(self) -> Target:
        """A `draw` or a `chain` is about the parameters that it returns."""
        model = self.model
        if self.name == "step":
            return Target(model, model.parameters)
        with seeded(rng := model.rng("keys")):
            keys = self._keyed(self._call({"rng": rng, "size": _SHORT_CHAIN}))
        sources = {model.arguments[key] for key in keys}
        return Target(model, [name for name in model.parameters if name in sources])

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The function's own copies, which it may change in place."""
        every = {name: given[name] for name in self.asked if name in given} | self._fixed
        return {k: v.copy() if isinstance(v, np.ndarray) else v for k, v in every.items()}

    def parameters(self, points: Points) -> list[dict[str, Any]]:
        """What a step asks for of each point, with Python's numbers for scalars."""
        names = [name for name in self.asked if name in self.model.arguments]
        if self.name != "step" or not names:
            return [{} for _ in range(count(points))]
        if not set(names) <= set(points):
            points = self.model.with_derived(varied(self.model.probes, points))
        columns = [points[n].tolist() if points[n].ndim == 1 else points[n] for n in names]
        return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]

    def read(self, result: Any) -> Points:
        """One result, under the model's own names, as a batch of one."""
        return self._unaliased({k: self._array(k, v)[None] for k, v in self._keyed(result).items()})

    def advance(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One step from each state, or as many draws."""
        before = self.target.chart.points(states)
        found: dict[str, dict[int, np.ndarray]] = {}
        with seeded(rng):
            for index, given in enumerate(self.parameters(before)):
                try:
                    result = self._keyed(self._call(given | {"rng": rng}))
                    self._require_all(result)
                    for key, value in result.items():
                        found.setdefault(key, {})[index] = self._array(key, value)
                except Broken as error:
                    raise Broken(error.reason, f"{error}{self._from(before, index)}") from None
        after = {name: values.astype(float) for name, values in before.items()}
        for key in sorted(found, key=before.__contains__):  # A parameter overrules its alias.
            rows, values = list(found[key]), np.array(list(found[key].values()))
            self._require_numbers(key, values, take(before, rows))
            ((name, values),) = self._unaliased({key: values}).items()
            after[name][rows] = values
            self.returned.add(name)
        self.moved |= {n for n in after if not np.allclose(after[n], before[n], 1e-12, 0)}
        return self._states(after, before)

    def chain(self, size: int, rng: np.random.Generator) -> np.ndarray:
        with seeded(rng):
            result = self._keyed(self._call({"rng": rng, "size": size}))
        self._require_all(result)
        draws = {key: self._array(key, value, (size,)) for key, value in result.items()}
        for key, values in draws.items():
            self._require_numbers(key, values, {})
        return self._states(self._unaliased(draws), {})

    def _call(self, given: Mapping[str, Any]) -> Any:
        function, printed = self.answer.function, StringIO()
        try:
            with supervised(self.name, function), redirect_stdout(printed):
                return function(**self.arguments(given))
        except Broken:
            self.answer.printed.write(printed.getvalue())
            raise

    def _keyed(self, result: Any) -> Mapping[str, Any]:
        if self.name == "step" and isinstance(result, Mapping) and not result:
            return result  # As on a rejection, everything stays.
        return self.answer.keyed(result, self.model.arguments)

    def _require_all(self, result: Mapping[str, Any]) -> None:
        names = self.target.chart.names
        if self.name != "step" and {self.model.arguments[key] for key in result} != set(names):
            raise InputError(f"{self.name} must return the same parameters on every call")

    def _array(self, key: str, value: Any, lead: tuple[int, ...] = ()) -> np.ndarray:
        shape = (*lead, *self.model.shapes[key])
        with suppress(TypeError, ValueError):  # `numbers` says what is wrong with it.
            if (array := np.asarray(value)).dtype.kind in "fiub":
                value = array.astype(float)
                if value.shape == shape:
                    return value
        return numbers(value, key, shape).reshape(shape)

    def _unaliased(self, values: Points) -> Points:
        found = {key: each for key, each in values.items() if key in self.model.parameters}
        for key, each in values.items():
            if (source := self.model.arguments[key]) not in found:
                if key not in self._inverses:
                    if (alias := self.model.alias(key)) is None:
                        raise InputError(
                            f"{self.name} returned {key}, which is not a one-to-one function of "
                            f"{source}. Return {source} itself"
                        )
                    self._inverses[key] = _inverse(alias, self.model.probes[source])
                found[source] = self._inverses[key](each)
        return found

    def _require_numbers(self, key: str, values: np.ndarray, before: Points) -> None:
        if (bad := np.isnan(values).reshape(len(values), -1).any(axis=1)).any():
            where = self._from(before, int(bad.argmax()))
            raise Broken("nan", f"{self.name} returned NaN in {key}{where}")

    def _states(self, after: Points, before: Points) -> np.ndarray:
        """A value that has rounded to its boundary is no fault, and has no finite coordinates."""
        chart = self.target.chart

        def refuse(bad: np.ndarray, names: list[str]) -> None:
            if bad.any():
                index = int(bad.argmax())
                value = ", ".join(f"{name} = {show(after[name][index])}" for name in names)
                where = self._from(before, index)
                raise Broken("wrong", f"{self.name} returned {value}, outside the support{where}")

        for name, values in after.items():
            refuse(~np.isfinite(values).reshape(len(values), -1).all(axis=1), [name])
            refuse(chart.breaks_constraint(name, values), [name])
        states = chart.states(after)
        if not self.target.is_marginal:
            inside = (abs(np.where(chart.curved, states, 0)) < _NEAR_AN_END).all(axis=1)
            refuse(inside & (self.model.log_joint(after) == -np.inf), list(after))
        return states

    def _from(self, before: Points, index: int) -> str:
        return f", from {show_point(before, index)}" if self.name == "step" else ""


_NEAR_AN_END = 15  # In a logarithm. Beyond it, a model's density may be zero by rounding.


def _inverse(alias: Alias, probes: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The general inverse is a search, too slow for every step, so the usual ones come first."""
    usual: list[Callable[[np.ndarray], np.ndarray]] = [np.reciprocal, np.square, np.sqrt]
    usual += [np.exp, np.log, lambda y: y**-0.5, lambda y: y**-2.0]
    if alias.parameter.kind == "covariance":
        usual = [np.linalg.inv]
    values = alias.forward(probes)
    for guess in usual if values.shape == probes.shape else ():
        if np.allclose(guess(values), probes, rtol=1e-10, atol=0):
            return guess
    return alias.inverse
