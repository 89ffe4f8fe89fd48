"""A derivation on one example, by MCMC and the bridge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from validation.claims import CLAIMS
from validation.claims.comparison import Examination
from validation.errors import TooLarge, Unavailable
from validation.estimators import thresholds
from validation.judge.chance import by_chance
from validation.judge.finding import Finding
from validation.model.density import Density, take
from validation.model.example import Model
from validation.model.probes import WALKERS
from validation.reference.base import Reference
from validation.reference.elimination import Elimination
from validation.reference.summed import sampling_density
from validation.search.options import USUALLY_SAMPLED
from validation.search.restarts import restarts
from validation.search.trial import Outcome, Question, Trial
from validation.supervision import quietly

if TYPE_CHECKING:
    from validation.reference.inference import Inference


@dataclass(frozen=True, eq=False)
class SampledTrial(Trial):
    """The sampler is loaded only when it is needed."""

    for_show: bool = False  # The verdict is in, and the numbers are wanted for its report.

    def outcome(self, claims: Sequence[str]) -> Outcome:
        with quietly():
            burden = 0.0
            try:
                burden = self._density.burden
                exhibit = self.inference.exhibit(self.inputs)
            except Unavailable as doubt:
                findings = dict.fromkeys(claims, Finding(doubt=doubt.with_traceback(None)))
                burden *= not isinstance(doubt, TooLarge)
                return Outcome(
                    findings, self.derivation.usage.idle(), doubt=str(doubt), burden=burden
                )
        outcome = replace(super().outcome(claims), exhibit=exhibit, burden=burden)
        # They refer back to this trial, so the draws would otherwise wait for a collection.
        vars(self).pop("_inference")
        return outcome

    @property
    def inference(self) -> "Inference":
        """The draws that every claim shares. They owe nothing to any claim or closed form."""
        return self._inference("sampling")

    @cached_property
    def _inference(self) -> Callable[[str], "Inference"]:
        from validation.reference.inference import infer

        @cache
        def attempt(purpose: str) -> "Inference | Unavailable":
            settled = self.earlier and not any(each.open for each in self.earlier.values())
            needed = self.options.needs_draws or not (settled or self.for_show)
            try:
                density = self._density
                if not needed and density.burden > USUALLY_SAMPLED / 2:
                    raise TooLarge("the discrete parameters are slow to sum out for sampling")
                starts = restarts(self.model, {}, 2) if needed else None
                return infer(density, self._seed(purpose), starts=starts, patient=needed)
            except Unavailable as doubt:
                return doubt.with_traceback(None)

        def inference(purpose: str) -> "Inference":
            if isinstance(found := attempt(purpose), Unavailable):
                raise type(found)(*found.args)
            return found

        return inference

    @cached_property
    def _density(self) -> Density:
        return sampling_density(self.model)

    def _seed(self, purpose: str) -> int:
        return int(self.model.rng(purpose).integers(2**63))

    def references(self, inference: "Inference", alone: bool = False) -> list[Reference]:
        """If they are ``alone``, with no exact route beside them, they look harder."""
        from validation.reference.sampled import Sampled

        rehearse = partial(self._inference, "rehearsal") if alone else None
        routes = (route for route in ("mcmc", "bridge") if route in self.options.routes)
        every_row = alone or self.for_show
        return [Sampled(inference, route, self.exact, rehearse, every_row) for route in routes]

    def examine(
        self, question: Question, inference: "Inference | None" = None
    ) -> list[Examination]:
        claim, answer, known = CLAIMS[question.claim], self.answer(question), self._known(question)
        found = []
        for reference in self.references(
            inference or self.inference, alone=known.open and not self.for_show
        ):
            each = claim.examine(answer, reference, question.part)
            existing = {p: c for p, c in each.comparisons.items() if p not in known.absent}
            found.append(replace(each, comparisons=existing))
        return found

    def _known(self, question: Question) -> Finding:
        if question.claim in self.earlier or self.for_show or "exact" not in self.options.routes:
            return self.earlier.get(question.claim, Finding())
        return super()._judge(question, confirm=False)

    def _judge(self, question: Question, confirm: bool) -> Finding:
        from validation.reference.inference import infer

        claim, known = CLAIMS[question.claim], self._known(question)
        if known.parts and known.parts == known.absent:
            return Finding()
        try:
            first = self.examine(question)
        except Unavailable as doubt:
            return Finding(doubt=doubt.with_traceback(None))
        at_draws = Finding()
        if claim.at_points and "mcmc" in self.options.routes:
            at_draws = self._exactly(question, self._at_draws, _by_mcmc, confirm)
            if at_draws.failure:
                return at_draws

        def rerun(effort: int) -> list[Examination]:
            mass = claim.mass(self.answer(question), self.exact, 2 * effort)
            starts = restarts(self.model, mass, 2 * effort, self.exact)
            seed = self._seed(f"{claim.name} {effort}")
            return self.examine(question, infer(self._density, seed, effort, starts))

        efforts = thresholds.EFFORTS[1:] if confirm else ()
        return at_draws | by_chance(first, rerun, self.options.examples, efforts)

    @cached_property
    def _at_draws(self) -> Reference:
        """The exact route again, at points that NUTS drew."""
        sample = self.inference.mcmc
        spaced = take(sample.points, slice(None, None, len(sample.estimator.x) // WALKERS))
        return _by_mcmc(self.model.probed_at({n: spaced[n] for n in self.model.layout.parameters}))


def _by_mcmc(model: Model, shift: float = 0.0) -> Reference:
    reference = Elimination(model, shift=shift)
    reference.route = "mcmc"
    return reference
