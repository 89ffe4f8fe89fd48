"""`posterior_logpdf`: the normalised density of all the parameters together."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from validation.claims import densities, slices
from validation.claims.answer import Answer, numbers
from validation.claims.base import Claim
from validation.claims.comparison import Comparison, show_point
from validation.errors import InputError, Unavailable
from validation.model.density import Points, count, varied
from validation.model.example import Model
from validation.model.landmarks import Wall
from validation.model.probes import NEGLIGIBLE
from validation.reference.base import Reference, Term
from validation.reference.estimate import Estimate
from validation.results import Curve

_UNDERFLOW = -500.0  # A right formula may give a log density below this as -inf.
_MOST_REMOTE = 6  # For each parameter. Each is one call of the claim.


class JointDensity(Claim):
    name = "posterior_logpdf"
    other_names = ("log_posterior",)
    at_points = True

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
        batches = [model.probes, *map(model.remote, model.parameters if reference.is_exact else ())]
        points = {n: np.concatenate([b[n][:_MOST_REMOTE] for b in batches]) for n in model.probes}
        remote = np.arange(count(points)) >= count(model.probes)
        theirs, proportional = _reference_density(reference, points)
        # Outside the support a formula need not hold, so it is not called there.
        heights = np.nan_to_num(theirs.value, nan=-np.inf, neginf=-np.inf)
        wanted = heights > np.where(remote, heights.max() - NEGLIGIBLE, -np.inf)
        ours = np.zeros(len(wanted))
        ours[wanted] = [
            self._at(answer, points, index) for index in np.flatnonzero(wanted).tolist()
        ]
        lowest = heights.max() + _UNDERFLOW if proportional else _UNDERFLOW
        wanted &= (ours > -np.inf) | (heights > lowest)
        kept = {name: points[name] for name in model.parameters}
        yield densities.log_densities(
            lambda row, _: show_point(kept, row),
            ours[:, None],
            Estimate(np.where(wanted, theirs.value, np.nan), theirs.error)[:, None],
            remote=remote[:, None],
            proportional=proportional,
            settles=not proportional,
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
            theirs, proportional = _reference_density(exact, line.points)
            if proportional:
                curves.append(slices.scaled(line, "joint", ours, theirs.value))
            else:
                heights = np.exp([ours, theirs.value])
                curves.append(Curve(line.label, "joint posterior density", line.x, *heights))
        return slices.clearest(curves)


def _reference_density(reference: Reference, points: Points) -> tuple[Estimate, bool]:
    """The density, and whether it is known only up to a constant."""
    term = Term(reference.model.parameters)
    kept = {name: points[name] for name in term.of}
    try:
        return reference.log_density(term, kept)[:, 0], False
    except Unavailable:
        return reference.log_density(term._replace(up_to_constant=True), kept)[:, 0], True
