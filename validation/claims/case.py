"""A derivation on one example: its claims' answers, and the points at which they are probed."""

from collections.abc import Callable, Collection, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import StringIO
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np

from validation.claims.comparison import Broken, Unprobed
from validation.claims.distributions import Distribution, Reciprocal, Shape, distribution, fit_shape
from validation.derivation.builtin import marginals
from validation.derivation.definition import Derivation, Undefined
from validation.errors import InputError, describe
from validation.inputs import arguments, digest, plain, unknown
from validation.model.exploration import scatter
from validation.results import Inputs

if TYPE_CHECKING:
    from validation.model.density import Density, Points

TOLERANCE = 1e-8  # Of the exact route, in each comparison's unit.


@dataclass(frozen=True)
class Case:
    derivation: Derivation
    inputs: Inputs
    seed: int
    tolerance: float = TOLERANCE
    nudge: Callable[[Any], Any] = lambda value: value  # Moves random choices, in a `nudged` case.
    choices: dict[Any, Any] = field(default_factory=dict)
    memo: dict[Any, Any] = field(default_factory=dict, init=False)
    printed: StringIO = field(default_factory=StringIO, init=False)

    @classmethod
    def of(
        cls, derivation: Derivation, inputs: Inputs, seed: int, tolerance: float = TOLERANCE
    ) -> "Case":
        """Everything random about a case follows from the run's seed and the example itself."""
        return cls(derivation, inputs, digest(inputs) ^ seed, tolerance)

    def nudged(self, size: float, seed: int) -> "Case":
        """The same case, with every float changed in its last digits: equal ones equally."""

        def nudge(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: nudge(each) for name, each in value.items()}
            if (array := np.asarray(value)).dtype.kind != "f":
                return value
            bits = np.array(array, ndmin=1).view(np.uint64) + np.uint64(seed)
            for _ in range(2):
                bits = (bits ^ bits >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
            moved = array * (1 + size * (bits / 2.0**64).reshape(array.shape))
            return moved if moved.ndim else float(moved)

        return replace(self, inputs=nudge(self.inputs), nudge=nudge)

    def at(self, points: "Points") -> "Case":
        """The same case, probed at these points."""
        return replace(self, choices={"probes": points})

    def once[T](self, key: Any, compute: Callable[[], T]) -> T:
        if key not in self.memo:
            self.memo[key] = compute()
        return self.memo[key]

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, crc32(purpose.encode())])

    def choose[T](self, purpose: str, pick: Callable[[np.random.Generator], T]) -> T:
        """Make a random choice once, for this case and those nudged from it."""
        if purpose not in self.choices:
            self.choices[purpose] = pick(self.rng(purpose))
        return self.nudge(self.choices[purpose])

    # The model

    @cached_property
    def values(self) -> Inputs:
        return self.derivation.values(self.inputs)

    @cached_property
    def density(self) -> "Density":
        return self.derivation.model(self.inputs).density(self.values)

    @cached_property
    def closed_form(self) -> tuple[Any, float] | None:
        """`closedform`'s posterior and log evidence, where it may serve as the reference."""
        if self.derivation.family is None or self.derivation.is_closedform:
            return None
        try:
            return self.derivation.family.update(self.inputs)
        except ValueError as error:
            raise InputError(f"{error}, in the example {plain(self.inputs)}") from None

    @cached_property
    def closed_marginals(self) -> dict[str, Distribution]:
        found = marginals(self.closed_form[0]) if self.closed_form else {}
        return {name: distribution(raw, name) for name, raw in found.items()}

    @property
    def parameters(self) -> Collection[str]:
        family = self.derivation.family
        return family.parameters if family else self.density.graphs.parameters

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """Of the free and the derived parameters."""
        if self.closed_form:
            return {name: each.shape for name, each in self.closed_marginals.items()}
        free = self.density.constrain(self.density.centre[None])
        return {name: v.shape[1:] for name, v in (free | self.density.derive(free)).items()}

    @cached_property
    def has_precision(self) -> bool:
        """Whether ``tau`` is 1 / ``sigma2``. An own model may mean something else by it."""
        if "sigma2" not in self.parameters or "tau" in self.parameters:
            return False
        if self.derivation.family:
            return True
        points = self.density.constrain(self.density.centre + np.array([[0.3], [0.7]]))
        tau, sigma2 = self.density.derive(points).get("tau", np.empty(0)), points["sigma2"]
        return np.shape(tau) == sigma2.shape and np.allclose(tau * sigma2, 1)

    @cached_property
    def probes(self) -> "Points":
        """A few points where the model has mass, found with no help from any formula."""

        def pick(rng: np.random.Generator) -> "Points":
            points = self.density.constrain(scatter(self.density, rng))
            if not all(
                np.isfinite(v).all() for v in (*points.values(), self.density.joint(points))
            ):
                raise Unprobed
            return points

        return self.choose("probes", pick)

    def point(self, index: int) -> dict[str, Any]:
        return {name: self.probes[name][index] for name in self.parameters}

    # The claims

    def call(self, claim: str, **extras: Any) -> Any:
        if "sigma2" in extras and self.has_precision:
            extras["tau"] = 1 / extras["sigma2"]
        extras = {name: v if np.ndim(v) else float(v) for name, v in extras.items()}
        function = self.derivation.claims[claim]
        given = arguments(function, claim, self.values | extras)
        try:
            with redirect_stdout(self.printed):
                return function(**given)
        except Undefined:
            raise
        except (Exception, SystemExit) as error:
            raise Broken("raised", f"{claim} raised {describe(error, function)}") from None

    def answer(self, claim: str) -> Any:
        return self.once(claim, lambda: self.call(claim))

    def keyed(self, claim: str, result: Any, keys: Collection[str]) -> Mapping[str, Any]:
        if not isinstance(result, Mapping) or not result:
            raise InputError(
                f"{claim} must return a dict with some of the keys {', '.join(keys)}, "
                f"and returned {result!r:.60}"
            )
        for key in result:
            if key not in keys:
                raise InputError(f"{claim} returned {unknown('key', key, keys)}")
        return result

    def distributions(
        self, claim: str, result: Any, keys: Collection[str]
    ) -> dict[str, Distribution]:
        found = self.keyed(claim, result, keys)
        return {key: distribution(raw, key, self.shapes[key]) for key, raw in found.items()}

    def posterior(self) -> dict[str, Distribution]:
        answer = self.answer("posterior")
        return self.once("marginals", lambda: self.distributions("posterior", answer, self.shapes))

    def conditionals(self, index: int) -> dict[str, Distribution]:
        def compute() -> dict[str, Distribution]:
            keys = [*self.parameters, *["tau"] * self.has_precision]
            return self.distributions(
                "conditionals", self.call("conditionals", **self.point(index)), keys
            )

        return self.once(("conditionals", index), compute)

    def on_free_scale(self, claimed: Distribution) -> Distribution | None:
        """The claim as one about a free parameter, if it amounts to that."""
        if claimed.name in self.parameters:
            return claimed
        return Reciprocal(claimed) if claimed.name == "tau" and self.has_precision else None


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
