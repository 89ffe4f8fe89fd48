"""One derivation from examples to verdicts: the exact route first, then sampling, then stress."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from math import ceil
from typing import Any

from validation.claims import CHECKS
from validation.derivation.definition import Derivation
from validation.errors import InputError
from validation.inputs import unknown
from validation.results import ClaimResult, DerivationResult, Exhibit, Inputs, worst
from validation.search import judging
from validation.search.counterexample import minimise, present
from validation.search.examples import Example, generate, least_symmetric_first
from validation.search.findings import Failure, Tally
from validation.search.hints import hint
from validation.search.memory import Memory
from validation.search.options import USUALLY_SAMPLED, Options
from validation.search.preflight import is_possible, per_row, preflight
from validation.strategies.stress import stressed

type Progress = Callable[[str], None]
type Spread = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]

_ENOUGH = 10  # Examples that must settle each part of a claim, in a run of 20 or more.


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
    with judging.quietly():
        memory = Memory(derivation)
        progress(f"{derivation.source}: generating examples")
        given = [*derivation.pinned, *(memory.recall() if options.replay else ())]
        examples = [Example(e) for e in map(derivation.admit, given) if e is not None]
        generated, tried = generate(derivation, derivation.inputs, options.seed, options.examples)
        needed = min(_ENOUGH, ceil(options.examples / 2), max(tried, 1))
        result = _Run(derivation, options, examples + generated, needed, progress, spread).finish()
        failures = (claim.counterexample for claim in result.claims)
        ordinary = [found.inputs for found in failures if found and not found.digits_lost]
        memory.keep(ordinary, forget_others=not options.claims)
        return result


def run_on(
    derivation: Derivation, inputs: Inputs, options: Options, progress: Progress = lambda _: None
) -> DerivationResult:
    """Verify a derivation on one given example, such as a user's data."""
    with judging.quietly():
        examples = [Example(e) for e in [derivation.admit(inputs)] if e is not None]
        return _Run(derivation, options, examples, 1, progress, in_turn).finish()


@dataclass
class _Run:
    derivation: Derivation
    options: Options
    examples: list[Example]
    needed: int
    progress: Progress
    spread: Spread
    tallies: dict[str, Tally] = field(default_factory=dict)
    failed_in: dict[str, str] = field(default_factory=dict)
    doubts: Counter[str] = field(default_factory=Counter)
    exhibit: Exhibit | None = None
    sampled: int = 0

    def finish(self) -> DerivationResult:
        derivation, options = self.derivation, self.options
        for name in options.claims:
            if name not in derivation.claims:
                raise InputError(f"--claim names {unknown('claim', name, derivation.claims)}")
        self.tallies = {name: Tally() for name in options.claims or derivation.claims}
        if self.examples:
            preflight(derivation, list(self.tallies), self.examples)
            if "exact" in options.routes:
                self._exact()
            if options.samples:
                self._sample()
            if options.profile == "stress":
                self._stress()
        claims = tuple(map(self._conclude, self.tallies))
        return DerivationResult(
            derivation.source,
            worst(claim.verdict for claim in claims),
            derivation.description,
            claims,
            len(self.examples),
            self.sampled,
            self.doubts.total(),
            exhibit=self.exhibit,
            derivation=derivation,
        )

    def _standing(self) -> list[str]:
        return [name for name, tally in self.tallies.items() if not tally.failure]

    def _examine(
        self, phase: str, examples: list[Example]
    ) -> Iterator[tuple[Example, judging.Outcome]]:
        """Outcomes come back in order, so the result does not depend on who computed them."""
        calls = (
            (self.derivation, e.inputs, self._standing(), phase, self.options) for e in examples
        )
        if self._standing():
            with closing(self.spread(judging.examine, calls)) as outcomes:  # type: ignore[type-var]
                for example, outcome in zip(examples, outcomes, strict=True):
                    yield example, outcome
                    if not self._standing():
                        return

    def _record(self, phase: str, example: Example, outcome: judging.Outcome) -> None:
        for name in self._standing() if not outcome.doubt else ():
            finding, tally = outcome.findings[name], self.tallies[name]
            if isinstance(finding, str):
                tally.doubts[finding] += 1
            else:
                tally.add(example, finding)
                self.failed_in[name] = phase

    def _exact(self) -> None:
        for done, (example, outcome) in enumerate(self._examine("exact", self.examples), 1):
            self._record("exact", example, outcome)
            self._report(f"exact route ({done} of {len(self.examples)})")

    def _sample(self) -> None:
        wanted, order = self.options.sampled, least_symmetric_first(self.examples)
        if wanted is None:
            # What the exact route left open goes first, and all of it is sampled.
            left = set().union(*(self.tallies[name].open for name in self._standing()))
            order.sort(key=lambda example: id(example) not in left)
            wanted = max(USUALLY_SAMPLED, len(left))
        if self._standing():
            self._report("compiling the model and sampling")
        for example, outcome in self._examine("sampled", order[: 2 * wanted]):
            self._record("sampled", example, outcome)
            self.doubts.update(filter(None, [outcome.doubt]))
            self.exhibit = self.exhibit or outcome.exhibit
            self.sampled += not outcome.doubt
            self._report(f"MCMC and bridge ({self.sampled} of {min(wanted, len(order))})")
            if self.sampled == wanted:
                break

    def _stress(self) -> None:
        """Each claim here has passed on ordinary inputs. A gap that is steady under rounding is
        still wrong algebra, but only if no example shows the claim to be losing digits."""
        derivation = self.derivation
        strategy = derivation.stress_inputs
        if strategy is None:
            built_in = derivation.inputs is getattr(derivation.family, "inputs", None)
            strategy = stressed(derivation.inputs, per_row(derivation, self.examples), built_in)
        examples = generate(derivation, strategy, self.options.seed, self.options.examples)[0]
        examples = [example for example in examples if is_possible(derivation, example)]
        steady: dict[str, tuple[Example, Failure]] = {}
        for done, (example, outcome) in enumerate(self._examine("stress", examples), 1):
            self._report(f"stress ({done} of {len(examples)})")
            for name in self._standing():
                finding, tally = outcome.findings[name], self.tallies[name]
                assert not isinstance(finding, str)
                self.failed_in[name] = "stress"
                if finding.failure and finding.failure.reason != "precision":
                    steady.setdefault(name, (example, finding.failure))
                elif finding.failure:
                    tally.failure = example, finding.failure
                else:
                    tally.stressed += bool(finding.settled)
        for name, failure in steady.items():
            self.tallies[name].failure = self.tallies[name].failure or failure

    def _conclude(self, name: str) -> ClaimResult:
        tally = self.tallies[name]
        if tally.failure:
            return self._explain(name, tally)
        shortfall = self._shortfall(tally)
        return ClaimResult(
            name,
            "inconclusive" if shortfall else "pass",
            tally.ordered_routes(),
            len(tally.skipped),
            tally.stressed,
            message=shortfall,
        )

    def _shortfall(self, tally: Tally) -> str | None:
        if len(self.examples) < self.needed:
            return (
                f"`applies` accepted {len(self.examples)} examples, and a pass needs {self.needed}"
            )
        doubts = self.doubts + tally.doubts
        cause = f"; most often {doubts.most_common(1)[0][0]}" if doubts else ""
        settled, attempted = tally.fewest_settled(), self.sampled + self.doubts.total()
        needed = min(self.needed, self.options.sampled or self.needed)
        if not self.options.samples and 10 * len(tally.open) > len(self.examples):
            return f"the exact route left {len(tally.open)} examples open, so it needs sampling"
        if settled < needed:
            if tally.skipped:
                cause = f"; on {len(tally.skipped)} it does not exist, or its tails are too heavy"
            return f"{settled} examples were resolved, and a pass needs {needed}{cause}"
        if tally.disputed:
            return f"it looks wrong on {tally.disputed} examples, whose reruns could not be trusted"
        if 2 * doubts.total() > attempted:
            return f"{doubts.total()} of {attempted} sampled examples were unresolved{cause}"
        if self.options.profile == "stress" and tally.stressed < self.needed:
            return f"only {tally.stressed} stress examples had an exact reference"
        return None

    def _explain(self, name: str, tally: Tally) -> ClaimResult:
        assert tally.failure is not None
        self._report(f"shrinking the counterexample to {name}")
        derivation, options = self.derivation, self.options
        check, phase = CHECKS[name], self.failed_in[name]
        case, failure = minimise(derivation, check, *tally.failure, phase, options)
        counterexample = present(case, check, failure, options)
        if "inference" in case.memo:
            from validation.search import sampled

            with suppress(sampled.Unresolved):
                shown = sampled.exhibit(case)
                self.sampled = max(self.sampled, 1)
                if name == next(n for n, t in self.tallies.items() if t.failure):
                    self.exhibit = shown
        explainable = phase != "stress" and self.examples[-1].batch
        return ClaimResult(
            name,
            "fail",
            tally.ordered_routes(),
            len(tally.skipped),
            reason=failure.reason,
            message=failure.message,
            counterexample=counterexample,
            hint=hint(case, check, failure.part, phase, options) if explainable else None,
        )

    def _report(self, stage: str) -> None:
        self.progress(f"{self.derivation.source}: {stage}")
