"""One `step`, `draw` or `chain` from examples to a verdict: exactly if it can, else statistically.

Its examples are not judged one by one, as other claims' are. A gap on one is only a suspect, and a
statistical test pools them.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from validation.derivation.definition import Derivation
from validation.errors import Broken, Unavailable
from validation.results import STATISTICAL, ClaimResult, Inputs, Route
from validation.samplers import drift
from validation.samplers.certificate import PICKS, Certificate, Imbalance, examine
from validation.samplers.inflow import ATTEMPTS, NEARLY
from validation.samplers.kernel import Stuck
from validation.samplers.program import Program
from validation.search.examples import Example, least_symmetric_first
from validation.search.options import USUALLY_SAMPLED, Options
from validation.search.sampler_failure import Failures

_PATIENCE = 10  # Steering stops once so many more examples defy it than three times the certified.
_GROSS = 0.3  # Nats. A larger error will show statistically too, so less is spent on convicting it.
_FOR_GROSS, _FOR_SMALL = (3, 40_000), (ATTEMPTS - 1, 80_000)  # Suspects, and runs for each.
_CLEAR = 30  # Times what rounding is allowed.
_CROSS_CHECKS = 2  # Certified examples that the statistical route takes too.
_MOST_OPEN = 0.1  # The share of examples that may be left open without any question.
_NO_MIXING = "it leaves the posterior invariant, which does not prove that it mixes"


@dataclass
class SamplerRun:
    """Examples are known by their place in the run."""

    derivation: Derivation
    name: str
    options: Options
    examples: Sequence[Example]
    needed: int
    report: Callable[[str], None]
    certified: dict[int, Certificate] = field(default_factory=dict)
    imbalances: dict[int, Imbalance] = field(default_factory=dict)
    tested: dict[int, float] = field(default_factory=dict)  # Statistically, at this resolution.
    unsteered: Counter[str] = field(default_factory=Counter)  # Examples, by the reason.
    untested: Counter[str] = field(default_factory=Counter)
    returned: set[str] = field(default_factory=set)
    moved: set[str] = field(default_factory=set)
    is_marginal: bool = False  # Then each density is an integral, too dear for a cross-check.
    disputed: str | None = None  # Why a glaring suspect could be neither confirmed nor cleared.

    def result(self) -> ClaimResult:
        self._failures = Failures(self.derivation, self.name, self.options, self._routes)
        stages = [self._exact, self._convict] if self.name != "chain" else []
        for stage in (*stages, self._statistical):
            if failure := stage():
                return failure
        shortfall = self._shortfall()
        verdict = "inconclusive" if shortfall else "pass"
        notes = () if shortfall else tuple(self._notes())
        return ClaimResult(self.name, verdict, self._routes(), message=shortfall, notes=notes)  # type: ignore[arg-type]

    @property
    def settled(self) -> list[Inputs]:
        return [self.examples[index].inputs for index in {*self.certified, *self.tested}]

    def _exact(self) -> ClaimResult | None:
        """Every example is run as it would be in use, and then steered."""
        picks, steering = list(PICKS), "exact" in self.options.routes
        for index, example in enumerate(self.examples):
            self.report(f"steering {self.name} ({index + 1} of {len(self.examples)})")
            program = self._failures.program(example.inputs)
            try:
                self._failures.exercise(program)
                self._note_moves(program)
                found = examine(program, picks) if steering else None
            except Broken as error:
                return self._failures.broken(example, program, error)
            except Unavailable as doubt:
                self.unsteered[str(doubt)] += 1
                steering, found = steering and not isinstance(doubt, Stuck), None
            if isinstance(found, Certificate):
                self.certified[index] = found
                picks.sort(key=lambda count: count != found.picks)
            elif found:
                self.imbalances[index] = found
            steering &= index + 1 < _PATIENCE + 4 * len(self.certified)
        return None

    def _convict(self) -> ClaimResult | None:
        """A small gap leaves the least noise, and a small example is quick."""
        sizes = {index: each.size for index, each in self.imbalances.items()}
        is_gross = not sizes or np.median(list(sizes.values())) > _GROSS
        attempts, runs = _FOR_GROSS if is_gross else _FOR_SMALL

        def effort(index: int) -> tuple[bool, bool, int]:
            clear = _CLEAR * self.imbalances[index].update.allowed < sizes[index] < np.inf
            return not clear, sizes[index] > NEARLY / 4 and not is_gross, self._size(index)

        for index in sorted(sizes, key=effort)[:attempts]:
            self.report(f"following the flows of {self.name}")
            with suppress(Unavailable):
                if excess := self.imbalances[index].convict(runs):
                    example, found = self.examples[index], self.imbalances[index]
                    return self._failures.unbalanced(example, found, excess, runs)
        return None

    def _statistical(self) -> ClaimResult | None:
        experiments: dict[drift.Experiment, int] = {}
        waiting: list[drift.Suspect] = []
        followed = 0

        def follow(suspect: drift.Suspect) -> ClaimResult | None:
            nonlocal followed
            followed += 1
            try:
                found = drift.confirm(suspect) if followed <= drift.SUSPECTS else None
            except Unavailable as doubt:
                self.disputed = str(doubt) if suspect.promise > drift.GLARING else self.disputed
                return None
            except Broken as error:
                each = next(e for e in suspect.experiments if e.is_running)
                return self._failures.broken(self.examples[experiments[each]], each.program, error)
            if found is None:
                return None
            index = experiments[found.experiment]
            return self._failures.drifting(self.examples[index], found, self.imbalances.get(index))

        for done, index in enumerate(chosen := self._to_test()):
            self.report(f"testing {self.name} statistically ({done + 1} of {len(chosen)})")
            program = self._failures.program(self.examples[index].inputs)
            try:
                self._failures.exercise(program)
                experiments[experiment := drift.Experiment(program)] = index
                self._note_moves(program)
                for suspect in drift.suspects([experiment]):
                    if suspect.promise < drift.GLARING or 2 * followed >= drift.SUSPECTS:
                        waiting.append(suspect)
                    elif failure := follow(suspect):
                        return failure
                self.tested[index] = experiment.resolution
            except Broken as error:
                return self._failures.broken(self.examples[index], program, error)
            except Unavailable as doubt:
                self.untested[str(doubt)] += 1
        waiting.sort(key=lambda suspect: -suspect.promise)
        pooled = list(drift.suspects(list(experiments))) if len(experiments) > 1 else []
        for suspect in sorted(
            [*waiting[: drift.SUSPECTS - followed - len(pooled)], *pooled],
            key=lambda s: len(s.experiments),
        ):
            if failure := follow(suspect):
                return failure
        return None

    def _to_test(self) -> list[int]:
        """Suspects first, and then what else is open. The smallest are run first."""
        if not self.options.samples:
            return []
        places = {id(example): index for index, example in enumerate(self.examples)}
        order = [places[id(example)] for example in least_symmetric_first(list(self.examples))]
        order.sort(key=lambda index: (index in self.certified, index not in self.imbalances))
        left = len(self.examples) - len(self.certified)
        spare = 0 if self.is_marginal else _CROSS_CHECKS
        wanted = self.options.sampled or min(USUALLY_SAMPLED, max(left, spare))
        return sorted(order[:wanted], key=self._size)

    def _size(self, index: int) -> int:
        return sum(map(np.size, self.examples[index].inputs.values()))

    def _note_moves(self, program: Program) -> None:
        self.returned |= program.returned
        self.moved |= program.moved
        self.is_marginal = program.target.is_marginal

    @property
    def _is_nearly_balanced(self) -> bool:
        sizes = [each.size for each in self.imbalances.values()]
        return bool(sizes) and bool(np.median(sizes) < NEARLY)

    def _routes(self) -> dict[str, Route]:
        sizes = [each.resolution for each in self.certified.values()], list(self.tested.values())
        routes = zip(("exact", STATISTICAL), sizes, ("nats", "in rank"), strict=True)
        return {name: Route(max(s), min(s), unit, len(s)) for name, s, unit in routes if s}

    def _shortfall(self) -> str | None:
        count, settled = len(self.examples), len(self.settled)
        if count < self.needed:
            return f"`applies` accepted {count} examples, and a pass needs {self.needed}"
        if self._is_nearly_balanced and len(self.imbalances) > 1:
            worst = max(self.imbalances.values(), key=lambda each: each.size)
            return (
                f"the update at {worst.call.file}, line {worst.call.line} is out of balance by up "
                f"to {worst.size:.1g} nats on {len(self.imbalances)} examples. That looks like a "
                "small error, but no net flow could be shown"
            )
        many_open = count - len(self.certified) > _MOST_OPEN * count
        if (many_open or self.imbalances) and not self.options.samples:
            return f"it needs the statistical route, so it needs sampling{self._why_not_exact}"
        cause = "".join(f"; most often {why}" for why, _ in self.untested.most_common(1))
        if settled < (needed := min(self.needed, self.options.sampled or count)):
            return f"{settled} examples were resolved, and a pass needs {needed}{cause}"
        if many_open and self.untested.total() > len(self.tested):
            return f"{self.untested.total()} examples could not be tested statistically{cause}"
        if self.disputed:
            return f"it looks wrong, but a rerun could not be trusted: {self.disputed}"
        if self.name == "step" and ((still := self.returned - self.moved) or not self.returned):
            return f"it never moved {', '.join(sorted(still)) or 'anything'}"
        return None

    @property
    def _why_not_exact(self) -> str:
        reasons = self.unsteered + Counter(
            f"the update on line {each.call.line} is neither a conditional draw nor reversible"
            for each in self.imbalances.values()
        )
        return "".join(f": {why}" for why, _ in reasons.most_common(1))

    def _notes(self) -> Iterator[str]:
        if self.name != "chain" and (left := len(self.examples) - len(self.certified)):
            yield f"{left} examples could not be checked exactly{self._why_not_exact}"
        if self.options.profile == "stress":
            yield "a sampler's code is not put under stress"
        if self.name == "step":
            yield _NO_MIXING
