"""One derivation from examples to verdicts: the exact route first, then sampling, then stress."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from validation.claims import CLAIMS
from validation.claims.samplers import Sampler
from validation.derivation.definition import Derivation
from validation.errors import InputError
from validation.explain.counterexample import minimise, present
from validation.explain.hints import hint
from validation.explain.overlay import overlay
from validation.inputs import ranges, unknown
from validation.judge.finding import Failure, Finding
from validation.judge.rounding import STRESS
from validation.judge.tally import Tally
from validation.results import (
    ClaimResult,
    DerivationResult,
    Exhibit,
    Inputs,
    Overlay,
    worst,
)
from validation.search.examples import Example, generate
from validation.search.memory import Memory
from validation.search.options import Options
from validation.search.preflight import preflight, with_proper_posteriors
from validation.search.sampled_trial import SampledTrial
from validation.search.schedule import Schedule
from validation.search.stress import stress_examples
from validation.search.trial import Outcome, Trial
from validation.supervision import quietly

type Progress = Callable[[str], None]
type Spread = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]

_ENOUGH = 10  # Examples that must settle each part of a claim, in a run of 20 or more.
_ALL_TOO_LARGE = 25  # If the exact route can take none of so many, sampling has only those.


def in_turn(function: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
    for arguments in calls:
        yield function(*arguments)


def run(
    derivation: Derivation,
    options: Options,
    progress: Progress = lambda _: None,
    spread: Spread = in_turn,
) -> DerivationResult:
    """Verify a derivation on generated examples. ``spread`` may hand them to other processes."""
    with quietly():
        memory = Memory(derivation)
        progress(f"{derivation.source}: generating examples")
        given = [*derivation.pinned, *(memory.recall() if options.replay else ())]
        examples = [Example(e) for e in map(derivation.admit, given) if e is not None]
        generated, tried = generate(derivation, derivation.inputs, options.seed, options.examples)
        needed = min(_ENOUGH, ceil(options.examples / 2), max(tried, 1))
        result = _Run(derivation, options, examples + generated, needed, progress, spread).finish()
        failures = (claim for claim in result.claims if claim.reason not in ("precision", "hung"))
        ordinary = [claim.counterexample.inputs for claim in failures if claim.counterexample]
        memory.keep(ordinary, forget_others=not options.claims)
        return result


def run_on(
    derivation: Derivation, inputs: Inputs, options: Options, progress: Progress = lambda _: None
) -> DerivationResult:
    """Verify a derivation on one given example, such as a user's data. The draws are what was
    asked for, so there is no pass without them."""
    with quietly():
        examples = [Example(e) for e in [derivation.admit(inputs)] if e is not None]
        options = replace(options, needs_draws=True)
        return _Run(derivation, options, examples, 1, progress, in_turn).finish()


class _Failed(NamedTuple):
    trial: Trial
    example: Example
    failure: Failure


@dataclass
class _Run:
    derivation: Derivation
    options: Options
    examples: list[Example]
    needed: int
    progress: Progress
    spread: Spread
    tallies: dict[str, Tally] = field(default_factory=dict)
    failed: dict[str, _Failed] = field(default_factory=dict)
    stressed: Counter[str] = field(default_factory=Counter)
    reached: list[Inputs] = field(default_factory=list)  # Stress examples that settled every claim.
    idle: set[str] = field(default_factory=set)
    exhibit: Exhibit | None = None
    schedule: Schedule = field(default_factory=lambda: Schedule([], [], Options()))
    degenerate: int = 0  # Examples that were left out, since their posterior is improper.

    def finish(self) -> DerivationResult:
        derivation, options = self.derivation, self.options
        for name in options.claims:
            if name not in derivation.claims:
                raise InputError(f"--claim names {unknown('claim', name, derivation.claims)}")
        names = list(dict.fromkeys(options.claims or derivation.claims))
        self.tallies = {name: Tally() for name in names if not isinstance(CLAIMS[name], Sampler)}
        self.idle = set(derivation.usage.functions)
        if self.examples:
            self._report("looking at the model")
            preflight(derivation, names, self.examples)
            self.degenerate = len(self.examples)
            self.examples = with_proper_posteriors(derivation, self.examples)
            self.degenerate -= len(self.examples)
            if "exact" in options.routes:
                self._exact()
            if options.samples:
                self._sample()
            if options.profile == "stress":
                self._stress()
        claims = tuple(map(self._conclude, names))
        return DerivationResult(
            derivation.source,
            worst(claim.verdict for claim in claims),
            model=derivation.description,
            claims=claims,
            examples=len(self.examples),
            sampled=self.schedule.trusted,
            unresolved=len(self.schedule.doubts),
            unchecked=tuple(name for name in derivation.usage.idle() if name in self.idle),
            ranges=self._ranges(),
            exhibit=self.exhibit,
            overlay=self._overlay(),
            derivation=derivation,
        )

    @property
    def _standing(self) -> list[str]:
        return [name for name in self.tallies if name not in self.failed]

    def _outcomes(self, trials: Iterable[Trial]) -> Iterator[Outcome]:
        """They come back in order, so the result does not depend on who computed them."""
        if self._standing:
            calls = ((trial, self._standing) for trial in trials)
            with closing(self.spread(_outcome, calls)) as outcomes:  # type: ignore[type-var]
                for outcome in outcomes:
                    self.idle &= set(outcome.idle)
                    yield outcome
                    if not self._standing:
                        return

    def _trial(self, kind: type[Trial], example: Example) -> Trial:
        return kind(self.derivation, example.inputs, self.options)

    def _note_failures(self, kind: type[Trial], index: int) -> None:
        for name in self._standing:
            if failure := self.tallies[name].findings[index].failure:
                example = self.examples[index]
                self.failed[name] = _Failed(self._trial(kind, example), example, failure)

    def _exact(self) -> None:
        trials = (self._trial(Trial, example) for example in self.examples)
        for index, outcome in enumerate(self._outcomes(trials)):
            for name in self._standing:
                self.tallies[name].add(index, outcome.findings[name])
            self._note_failures(Trial, index)
            self._report(f"exact route ({index + 1} of {len(self.examples)})")
            sizes = (len(self.tallies[name].too_large) for name in self._standing)
            if index + 1 == _ALL_TOO_LARGE and all(size == _ALL_TOO_LARGE for size in sizes):
                del self.examples[_ALL_TOO_LARGE:]
                break

    def _sample(self) -> None:
        tallies = {name: self.tallies[name] for name in self._standing}
        self.schedule = schedule = Schedule(self.examples, tallies.values(), self.options)
        earlier = [
            {name: found for name, tally in tallies.items() if (found := tally.findings.get(i))}
            for i in schedule.order
        ]
        trials = (
            replace(self._trial(SampledTrial, self.examples[index]), earlier=known)
            for index, known in zip(schedule.order, earlier, strict=True)
        )
        if self._standing:
            self._report("compiling the model and sampling")
        for index, outcome in zip(schedule.order, self._outcomes(trials), strict=False):
            for name in self._standing:
                add = tallies[name].add_sampled if outcome.burden else tallies[name].add
                add(index, outcome.findings[name])
            self._note_failures(SampledTrial, index)
            self.exhibit = _larger(self.exhibit, outcome.exhibit)
            schedule.record(outcome)
            wanted = min(schedule.wanted, len(schedule.order))
            self._report(f"MCMC and bridge ({schedule.trusted} of {wanted})")
            decided = not any(tallies[name].shortfall(self.needed) for name in self._standing)
            if schedule.is_done(index, decided, self.needed):
                break

    def _stress(self) -> None:
        """Each claim here has passed on ordinary inputs. A gap that is steady under rounding is
        still wrong algebra, but only if no example shows the claim to be losing digits."""
        steady: dict[str, _Failed] = {}
        for examples in stress_examples(self.derivation, self.examples, self.options):
            trials, slow = [replace(self._trial(Trial, e), standard=STRESS) for e in examples], []
            for done, outcome in enumerate(self._outcomes(map(replace, trials))):
                slow.append(outcome.slow)
                self._report(f"stress ({done + 1} of {len(examples)})")
                if not any(outcome.findings[name].open for name in self._standing):
                    self.reached.append(examples[done].inputs)
                for name in self._standing:
                    failure = outcome.findings[name].failure
                    self.stressed[name] += bool(outcome.findings[name].settled)
                    if failure and failure.reason != "hung":  # It may only be slow on long data.
                        record = self.failed if failure.reason == "precision" else steady
                        record.setdefault(name, _Failed(trials[done], examples[done], failure))
            if 2 * sum(slow) > len(slow):
                break
        self.failed = steady | self.failed

    def _conclude(self, name: str) -> ClaimResult:
        if name not in self.tallies:
            return self._check_sampler(name)
        if name in self.failed:
            return self._explain(name)
        tally, shortfall = self.tallies[name], self._shortfall(name)
        return ClaimResult(
            name,
            "inconclusive" if shortfall else "pass",
            tally.routes(),
            tally.skipped,
            stressed=self.stressed[name],
            message=shortfall,
            too_large=len(tally.too_large),
            notes=() if shortfall else tuple(self._notes(tally)),
        )

    def _check_sampler(self, name: str) -> ClaimResult:
        from validation.search.sampler_run import SamplerRun  # This loads ArviZ.

        derivation, options = self.derivation, self.options
        check = SamplerRun(derivation, name, options, self.examples, self.needed, self._report)
        result = check.result()
        if not self.tallies and result.verdict != "fail":
            self.reached += check.settled
        return result

    def _notes(self, tally: Tally) -> Iterator[str]:
        if self.degenerate:
            yield f"{self.degenerate} examples were left out: a tie makes their posterior improper"
        if large := tally.too_large:
            yield f"{len(large)} examples were too large to settle: {tally.commonest_doubt(large)}"
        if not self.schedule.trusted and (why := self.schedule.first_doubt):
            yield f"the exact route stands alone: {why}"

    def _shortfall(self, name: str) -> str | None:
        if (count := len(self.examples)) < self.needed:
            return f"`applies` accepted {count} examples, and a pass needs {self.needed}"
        if found := self.tallies[name].shortfall(min(self.needed, self.options.sampled or count)):
            return found
        if self.options.needs_draws and (why := self.schedule.first_doubt):
            return f"the draws could not be trusted: {why}"
        if self.options.profile == "stress" and self.stressed[name] < self.needed:
            return f"only {self.stressed[name]} stress examples had an exact reference"
        return None

    def _explain(self, name: str) -> ClaimResult:
        tally, (trial, example, failure) = self.tallies[name], self.failed[name]
        self._report(f"shrinking the counterexample to {name}")
        trial, failure = minimise(trial, name, example, failure)
        counterexample, exhibit = present(trial, name, failure)
        if exhibit:
            self.schedule.trusted = max(self.schedule.trusted, 1)
            if name == next(each for each in self.tallies if each in self.failed):
                self.exhibit = exhibit
        ordinary = trial.standard != STRESS and failure.reason != "hung"
        return ClaimResult(
            name,
            "fail",
            tally.routes(),
            tally.skipped,
            reason=failure.reason,
            message=failure.message,
            counterexample=counterexample,
            hint=hint(trial, name, failure.part) if ordinary and self.examples[-1].batch else None,
        )

    def _ranges(self) -> dict[str, tuple[float, float]]:
        """Over the examples that settled every claim that stands."""
        tallies = [self.tallies[name] for name in self._standing]
        settled = [
            example.inputs
            for index, example in enumerate(self.examples)
            if tallies and all(not t.findings.get(index, Finding()).open for t in tallies)
        ]
        return ranges([self.derivation.model(e).values for e in (*settled, *self.reached)])

    def _overlay(self) -> Overlay:
        if self.exhibit is None or self.derivation.is_closedform:
            return Overlay()
        hung = [name for name, each in self.failed.items() if each.failure.reason == "hung"]
        trial = Trial(self.derivation, self.exhibit.inputs, self.options)
        return overlay(trial, [name for name in self.tallies if name not in hung])

    def _report(self, stage: str) -> None:
        self.progress(f"{self.derivation.source}: {stage}")


def _larger(*exhibits: Exhibit | None) -> Exhibit | None:
    """One row in one dimension would show little of a family."""

    def numbers(exhibit: Exhibit) -> int:
        return sum(map(np.size, exhibit.inputs.values()))

    return max(filter(None, exhibits), key=numbers, default=None)


def _outcome(trial: Trial, claims: list[str]) -> Outcome:
    return trial.outcome(claims)
