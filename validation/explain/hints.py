"""Say what form a mistake has, by finding a simple change that removes it on fresh examples."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from validation.claims import CLAIMS
from validation.errors import Broken, InputError, Unavailable
from validation.inputs import arguments
from validation.results import Inputs
from validation.search.examples import generate
from validation.search.sampled_trial import SampledTrial
from validation.search.trial import Question, Trial

_COSTLY = 3e7  # Operations for one example, beyond which fewer are tried.
_EVIDENCE = 5  # Failing examples, not used to fit a hint, on which it must hold.
_CONSTANTS = {"": 1.0, " log 2": np.log(2), " log π": np.log(np.pi), " log 2π": np.log(2 * np.pi)}
_CONDITIONS: dict[str, Callable[[Inputs], bool]] = {
    "n < k": lambda v: v["n"] < v["k"],
    "n ≤ d": lambda v: v["n"] <= v["d"],
    "n = 1": lambda v: v["n"] == 1,
    "n is odd": lambda v: v["n"] % 2 == 1,
    "n is even": lambda v: v["n"] % 2 == 0,
    "n > 1": lambda v: v["n"] > 1,
    "k > 1": lambda v: v["k"] > 1,
    "d > 1": lambda v: v["d"] > 1,
}
_SPECIAL: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "is not 0": lambda a: a * 0,
    "is not a whole number": lambda a: np.ceil(a) + 1,  # Not 1, which is special in other ways.
    "is not diagonal": lambda a: np.diag(np.diag(a)) if a.ndim == 2 else a,
    "is not 1": lambda a: a if a.ndim else a * 0 + 1,
}

type Repair = Callable[[Any, Inputs], Any]  # From one part of an answer, and the inputs.


def hint(counterexample: Trial, claim: str, part: str) -> str | None:
    derivation, sampled = counterexample.derivation, isinstance(counterexample, SampledTrial)
    wanted = 12 if sampled or counterexample.exact.work > _COSTLY else 50
    fresh = generate(derivation, derivation.inputs, counterexample.options.seed + 1, wanted)[0]
    fault = _Fault(claim, part, derivation.claims[claim], sampled)
    trials = [replace(counterexample, inputs=example.inputs, earlier={}) for example in fresh]
    verdicts = [(trial, fault.fails(trial)) for trial in trials]
    failing = [trial for trial, fails in verdicts if fails]
    passing = [trial for trial, fails in verdicts if fails is False]
    if len(failing) <= _EVIDENCE:
        return None
    for text, repair in fault.repairs(failing[: len(failing) - _EVIDENCE][:4]):
        if all(fault.fails(trial, repair) is False for trial in failing + passing):
            return text
    return _condition(fault, [*failing, counterexample], passing)


@dataclass(frozen=True)
class _Fault:
    """One part of a claim. Its other parts may have faults of their own."""

    claim: str
    part: str
    function: Callable[..., Any]
    sampled: bool

    def fails(self, trial: Trial, repair: Repair | None = None) -> bool | None:
        """None if the example cannot tell."""
        try:
            finding = trial.judge(self._question(repair), confirm=False)
        except (InputError, ArithmeticError, AssertionError, LookupError, TypeError, ValueError):
            return None
        return bool(finding.failure) if finding.failure or finding.settled else None

    def _question(self, repair: Repair | None) -> Question:
        def repaired(**values: Any) -> Any:
            assert repair is not None
            answer = self.function(**arguments(self.function, self.claim, values))
            if isinstance(answer, Mapping):
                return {**answer, self.part: repair(answer[self.part], values)}
            return repair(answer, values)

        return Question(self.claim, self.part or None, repaired if repair else None)

    def repairs(self, trials: list[Trial]) -> Iterator[tuple[str, Repair]]:
        of = f" of {self.part}" if self.part else ""
        if CLAIMS[self.claim].gives_distributions:
            yield f"the scale{of} is a variance, and needs a square root", _rescale(np.sqrt)
            yield f"the scale{of} is a rate, and needs its reciprocal", _rescale(np.reciprocal)
            yield f"the scale{of} is a precision: use its power -1/2", _rescale(lambda s: s**-0.5)
            yield f"the scale{of} has a square root too many", _rescale(np.square)
            yield f"the shape and the scale{of} are swapped", _swap
            if c := self._fit(trials, lambda c: _rescale(partial(_divide, c))):
                factor = f"{np.exp(c):.{self._digits}g}"
                yield (
                    f"the scale{of} is {factor} times the right one",
                    _rescale(partial(_divide, c)),
                )
            return
        yield "claimed = -reference", lambda x, _: -np.asarray(x)
        yield "claimed = reference², as a variance is of a scale", lambda x, _: np.sqrt(x)
        yield "claimed = √reference, as a scale is of a variance", lambda x, _: np.square(x)
        yield "claimed = 1/reference, as a rate is of a scale", lambda x, _: 1 / np.asarray(x)
        yield "claimed = exp(reference), and needs its logarithm", lambda x, _: np.log(x)
        for size in ("", "n", "k", "d", "nd"):
            known = set(size) <= set(trials[0].model.values)
            if known and (c := self._fit(trials, partial(_shift, size))):
                for value, text in _spellings(c, size):
                    yield f"claimed - reference = {text}", _shift(size, value)
        if c := self._fit(trials, lambda c: partial(_divide, c)):
            yield f"claimed = {np.exp(c):.{self._digits}g} × reference", partial(_divide, c)

    @property
    def _digits(self) -> int:
        return 3 if self.sampled else 8

    def _fit(self, trials: list[Trial], family: Callable[[float], Repair]) -> float | None:
        """The constant that best closes the gaps on these examples, by Gauss-Newton steps."""

        def scores(trial: Trial, repair: Repair) -> Iterator[np.ndarray]:
            for found in trial.examine(self._question(repair)):
                for each in found.comparisons.get(self.part, ()):
                    weight = each.scale / (each.reference.error + 1e-6) if self.sampled else 1.0
                    yield np.where(each.known & ~np.asarray(each.remote), each.gap * weight, 0)

        def gaps(c: float) -> np.ndarray:
            chosen = trials if self.sampled else trials[:1]
            return np.concatenate([s.ravel() for trial in chosen for s in scores(trial, family(c))])

        c = 0.0
        try:
            for _ in range(8):
                here = gaps(c)
                slope = (gaps(c + 1e-4) - here) / 1e-4
                c -= (step := float(slope @ here / (slope @ slope)))
                if not abs(step) > 1e-11:
                    break
        except (Broken, Unavailable, InputError, ValueError):
            return None
        return c if np.isfinite(c) else None


def _condition(fault: _Fault, failing: list[Trial], passing: list[Trial]) -> str | None:
    """A condition without which the claim is right, and with which it is mostly wrong."""
    if not fault.sampled and (found := _narrower(fault, failing)):
        return found
    for text, holds in _CONDITIONS.items():
        if set(text.split()) & set("nkd") <= set(failing[0].model.values):
            spared = sum(not holds(trial.model.values) for trial in passing)
            mostly = len(passing) - spared <= len(failing) / 3
            if spared >= _EVIDENCE and mostly and all(holds(t.model.values) for t in failing):
                return f"only when {text}"
    return None


def _narrower(fault: _Fault, failing: list[Trial]) -> str | None:
    """Make one input special, and see whether the mistake goes away."""
    first = failing[0]

    def fails(name: str, change: Callable[..., np.ndarray], off: float, trial: Trial) -> Any:
        value = change(np.asarray(trial.inputs[name])) + off
        return fault.fails(
            replace(trial, inputs=trial.inputs | {name: value if value.ndim else value.item()})
        )

    for name in (n for n in first.inputs if n.removesuffix("_new") not in first.model.data_names):
        for text, change in _SPECIAL.items():
            gone = all(fails(name, change, 0, trial) is False for trial in failing)
            # It must come back close by, or the change has hidden it in some other way.
            if gone and any(fails(name, change, 0.37, trial) for trial in failing):
                return f"only when {name} {text}"
    return None


def _divide(log_factor: float, x: Any, _: Any = None) -> np.ndarray:
    return np.asarray(x) / np.exp(log_factor)


def _shift(size: str, c: float) -> Repair:
    return lambda x, values: np.asarray(x) - c * np.prod([values[s] for s in size])


def _spellings(c: float, size: str) -> Iterator[tuple[float, str]]:
    """Simple multiples of well-known constants that are near c, and then c itself."""
    near = []
    for name, constant in _CONSTANTS.items():
        ratio = Fraction(c / constant).limit_denominator(4)
        if ratio and abs(ratio) <= 8 and abs(ratio * constant - c) < 0.01:
            top = f"{abs(ratio.numerator)}{size}".removeprefix(
                "1" if size and abs(ratio.numerator) == 1 else ""
            )
            term = top if ratio.denominator == 1 else f"{top}/{ratio.denominator}"
            term = f"({term})" if name and "/" in term else term
            text = (term + name).removeprefix("1 ")
            near.append((float(ratio * constant), "-" * (ratio < 0) + text))
    yield from near
    for digits in (1, 2, 3, 6):
        yield float(f"{c:.{digits}g}") if digits < 6 else c, f"{c:.{digits}g} {size}".strip()


def _parts(frozen: Any) -> tuple[tuple[Any, ...], Any, Any]:
    return frozen.dist._parse_args(*frozen.args, **frozen.kwds)


def _rescale(change: Callable[[Any], Any]) -> Repair:
    def repair(frozen: Any, _: Inputs) -> Any:
        shapes, location, scale = _parts(frozen)
        return frozen.dist(*shapes, loc=location, scale=change(np.asarray(scale, dtype=float)))

    return repair


def _swap(frozen: Any, _: Inputs) -> Any:
    (shape,), location, scale = _parts(frozen)
    return frozen.dist(scale, loc=location, scale=shape)
