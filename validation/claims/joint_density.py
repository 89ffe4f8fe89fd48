"""The density of all the parameters together: `posterior_logpdf`, which is normalised,
`posterior_log_kernel`, which need not be, and `log_joint`, which is that of the data too."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from validation.claims import formulas, slices
from validation.claims.answer import Answer, numbers
from validation.claims.base import Claim
from validation.claims.comparison import Comparison, show_point
from validation.claims.evidence import refuse_doubts
from validation.errors import InputError, Unavailable
from validation.model.density import Points, varied
from validation.model.example import Model
from validation.model.landmarks import Wall
from validation.model.probes import NEGLIGIBLE
from validation.reference.base import Reference, Term
from validation.reference.estimate import Estimate
from validation.results import Curve


class JointDensity(Claim):
    name = "posterior_logpdf"
    other_names: tuple[str, ...] = ("log_posterior",)
    at_points = True
    keeps_constants = True
    quantity = "log density"

    def extras(self, model: Model) -> Sequence[str]:
        return list(model.arguments)

    def refuse(self, answer: Answer, models: Sequence[Model], vouched: bool) -> None:
        """Leaving a parameter out is right only where the density is flat in it."""
        model = answer.model
        taken = {model.arguments[name] for name in answer.asked()}
        with suppress(Unavailable):
            heights = {
                name: model.log_joint(varied(model.probes, {name: model.probes[name]}))
                for name in model.parameters
                if name not in taken
            }
            missing = [
                name for name, each in heights.items() if np.ptp(each[each > -np.inf]) > 1e-6
            ]
            if missing and taken:
                raise InputError(
                    f"{self.name} is the joint density, which also depends on "
                    f"{', '.join(missing)}. If it is meant with those integrated out, "
                    f"write `collapsed = {[*model.collapsed, *missing]}` in the file"
                )

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        """Without the evidence, only the shape can be checked, and the bridge does the rest."""
        model = reference.model
        points, remote = formulas.points_to_try(
            model, model.parameters if reference.is_exact else ()
        )
        kept = {name: points[name] for name in model.parameters}
        theirs, proportional = self._reference(reference, kept)
        yield formulas.beside_density(
            partial(self._at, answer, points),
            kept,
            theirs,
            remote,
            proportional=proportional,
            settles=not (proportional and self.keeps_constants),
            quantity=self.quantity,
        )
        for wall in (
            model.landmarks.walls if reference.route == "exact" and not model.collapsed else ()
        ):
            yield from self._past_wall(answer, model, wall)

    def _past_wall(self, answer: Answer, model: Model, wall: Wall) -> Iterator[Comparison]:
        """A formula need not say where it ends. If it does, by -inf, it must be right."""
        moving = np.arange(model.layout.size) == wall.column
        x = np.where(moving, wall.outside[:, None], model.layout.flatten(model.probes)[0])
        points, last = model.layout.unflatten(x), len(x) - 1
        at = partial(self._at, answer, points)
        first, furthest = slices.traced(at, [0, last])
        if not np.isfinite(first) or furthest != -np.inf:
            return
        ours = slices.traced(at, range(len(x)))
        if np.fmin(first, ours[np.argmax(ours == -np.inf) - 1]) > -NEGLIGIBLE:  # Not an underflow.
            yield Comparison.of_numbers(
                lambda _: f"log density at {show_point(points, 0)}",
                ours[:1],
                Estimate.exactly([-np.inf]),
                settles=False,
            )

    def _at(self, answer: Answer, points: Points, index: int) -> float:
        return numbers(answer.at(points, index), self.name).item()

    def picture(
        self, part: str, answer: Answer, exact: Reference, sampled: Sequence[Reference]
    ) -> Curve | None:
        curves = []
        for line in slices.slices(exact.model):
            ours = slices.traced(partial(self._at, answer, line.points), range(slices.POINTS))
            kept = {name: line.points[name] for name in exact.model.parameters}
            theirs, proportional = self._reference(exact, kept)
            if proportional:
                curves.append(slices.scaled(line, "joint", ours, theirs.value))
            else:
                heights = np.exp([ours, theirs.value])
                curves.append(Curve(line.label, "joint density", line.x, *heights))
        return slices.clearest(curves)

    def _reference(self, reference: Reference, points: Points) -> tuple[Estimate, bool]:
        """The density, and whether it is known only up to a constant."""
        term = Term(reference.model.parameters)
        with suppress(Unavailable):
            if self.keeps_constants:
                return reference.log_density(term, points)[:, 0], False
        return reference.log_density(term._replace(up_to_constant=True), points)[:, 0], True


class PosteriorKernel(JointDensity):
    name = "posterior_log_kernel"
    other_names = ("log_kernel", "unnormalised_log_posterior")
    keeps_constants = False


class LogJoint(JointDensity):
    name = "log_joint"
    other_names = ("log_joint_density",)
    quantity = "log joint density"

    def refuse(self, answer: Answer, models: Sequence[Model], vouched: bool) -> None:
        if not vouched:
            refuse_doubts(answer.model.doubts(), self.name)
        super().refuse(answer, models, vouched)

    def _reference(self, reference: Reference, points: Points) -> tuple[Estimate, bool]:
        return reference.log_joint(points), False
