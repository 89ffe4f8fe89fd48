"""Say what form a mistake has, by finding a simple change that removes it on fresh examples."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from validation.claims.case import Case
from validation.claims.comparison import Broken, Check
from validation.errors import InputError
from validation.inputs import arguments
from validation.results import Inputs
from validation.search import exact, judging
from validation.search.examples import generate
from validation.search.options import Options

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

type Repair = Callable[[Any, Inputs], Any]  # From one part of an answer, and the inputs.


def hint(counterexample: Case, check: Check, part: str, phase: str, options: Options) -> str | None:
    derivation = counterexample.derivation
    wanted = 50 if phase == "exact" else 12
    fresh = generate(derivation, derivation.inputs, options.seed + 1, wanted)[0]
    trial = _Trial(check, part, phase, options)
    cases = [judging.case_for(derivation, example.inputs, phase, options) for example in fresh]
    verdicts = [(case, trial.fails(case)) for case in cases]
    failing = [case for case, fails in verdicts if fails]
    passing = [case for case, fails in verdicts if fails is False]
    if len(failing) <= _EVIDENCE:
        return None
    for text, repair in trial.repairs(failing[: len(failing) - _EVIDENCE][:4]):
        if all(trial.fails(trial.repaired(case, repair)) is False for case in failing + passing):
            return text
    return _condition(trial, [*failing, counterexample], passing)


@dataclass(frozen=True)
class _Trial:
    check: Check
    part: str
    phase: str
    options: Options

    def fails(self, case: Case) -> bool | None:
        """None if the example cannot tell. Other parts of the claim may have their own faults."""
        one: Any = _OnePart(self.check, self.part)
        try:
            finding = judging.judge(case, one, self.phase, self.options, confirm=False)
        except (InputError, ArithmeticError, TypeError, ValueError):
            return None
        if isinstance(finding, str) or not (finding.failure or finding.settled):
            return None
        return bool(finding.failure)

    def repaired(self, case: Case, repair: Repair) -> Case:
        name, claims = self.check.name, case.derivation.claims

        def claim(**values: Any) -> Any:
            answer = claims[name](**arguments(claims[name], name, values))
            if isinstance(answer, Mapping):
                return {**answer, self.part: repair(answer[self.part], values)}
            return repair(answer, values)

        changed = replace(case, derivation=replace(case.derivation, claims={**claims, name: claim}))
        changed.memo.update({key: v for key, v in case.memo.items() if key == "inference"})
        return changed

    def repairs(self, cases: list[Case]) -> Iterator[tuple[str, Repair]]:
        of = f" of {self.part}" if self.part else ""
        if self.check.name in ("posterior", "conditionals", "predictive"):
            yield f"the scale{of} is a variance, and needs a square root", _rescale(np.sqrt)
            yield f"the scale{of} is a rate, and needs its reciprocal", _rescale(np.reciprocal)
            yield f"the scale{of} is a precision: use its power -1/2", _rescale(lambda s: s**-0.5)
            yield f"the scale{of} has a square root too many", _rescale(np.square)
            yield f"the shape and the scale{of} are swapped", _swap
            if c := self._fit(cases, lambda c: _rescale(partial(_divide, c))):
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
            known = set(size) <= set(cases[0].values)
            if known and (c := self._fit(cases, partial(_shift, size))):
                for value, text in _spellings(c, size):
                    yield f"claimed - reference = {text}", _shift(size, value)
        if c := self._fit(cases, lambda c: partial(_divide, c)):
            yield f"claimed = {np.exp(c):.{self._digits}g} × reference", partial(_divide, c)

    @property
    def _digits(self) -> int:
        return 8 if self.phase == "exact" else 3

    def _fit(self, cases: list[Case], family: Callable[[float], Repair]) -> float | None:
        """The constant that best closes the gaps on these examples, by Gauss-Newton steps."""

        def scores(case: Case) -> Iterator[np.ndarray]:
            if self.phase == "exact":
                found = exact.collect(lambda: self.check.exact(case))[0]
            else:
                found = exact.collect(lambda: self.check.sampled(case, case.memo["inference"]))[0]
            for each in (each for each in found if each.part == self.part):
                weight = 1.0 if each.error is None else each.scale / (each.error + 1e-6)
                yield np.nan_to_num(each.gap * weight, posinf=np.nan, neginf=np.nan)

        def gaps(c: float) -> np.ndarray:
            chosen = cases[:1] if self.phase == "exact" else cases
            return np.concatenate(
                [s for case in chosen for s in scores(self.repaired(case, family(c)))]
            )

        c = 0.0
        try:
            for _ in range(8):
                here = gaps(c)
                slope = (gaps(c + 1e-4) - here) / 1e-4
                c -= (step := float(slope @ here / (slope @ slope)))
                if not abs(step) > 1e-11:
                    break
        except (Broken, InputError, ValueError):
            return None
        return c if np.isfinite(c) else None


class _OnePart:
    """A check that looks at one part of its claim."""

    def __init__(self, check: Check, part: str) -> None:
        self._check, self._part = check, part

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._check, name)
        if name not in ("exact", "sampled"):
            return member
        return lambda *given: (found for found in member(*given) if self._part in (found.part, ""))


def _condition(trial: _Trial, failing: list[Case], passing: list[Case]) -> str | None:
    """A condition without which the claim is right, and with which it is mostly wrong."""
    if found := _narrower(trial, failing):
        return found
    for text, holds in _CONDITIONS.items():
        if set(text.split()) & set("nkd") <= set(failing[0].values):
            spared = sum(not holds(case.values) for case in passing)
            mostly = len(passing) - spared <= len(failing) / 3
            if spared >= _EVIDENCE and mostly and all(holds(case.values) for case in failing):
                return f"only when {text}"
    return None


def _narrower(trial: _Trial, failing: list[Case]) -> str | None:
    """Make one input special, and see whether the mistake goes away."""
    first = failing[0]
    data = first.derivation.data_names(first.inputs)
    changes: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "is not 0": lambda a: a * 0,
        "is not a whole number": np.ceil,
        "is not diagonal": lambda a: np.diag(np.diag(a)) if a.ndim == 2 else a,
        "is not 1": lambda a: a if a.ndim else a * 0 + 1,
    }
    for name in (name for name in first.inputs if name.removesuffix("_new") not in data):
        for text, change in changes.items() if trial.phase == "exact" else ():

            def passes(case: Case) -> bool:
                value = change(np.asarray(case.inputs[name]))  # noqa: B023
                inputs = case.inputs | {name: value if value.ndim else value.item()}  # noqa: B023
                return trial.fails(replace(case, inputs=inputs, choices={})) is False

            if all(map(passes, failing)):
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
