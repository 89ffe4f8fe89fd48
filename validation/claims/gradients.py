"""`gradients`: the derivatives of log p(data, parameters), on the natural scale."""

from collections.abc import Iterator

import numpy as np

from validation.claims.answer import Answer, numbers
from validation.claims.base import PerParameterAtPoints
from validation.claims.comparison import Comparison, show_point
from validation.claims.densities import at_each_site, some_sites
from validation.distributions import element
from validation.errors import InputError
from validation.model.density import Points, count, joined, take
from validation.model.example import Model
from validation.reference.base import Reference
from validation.reference.estimate import Estimate
from validation.reference.slopes import SHARE, STEPS, slope


class Gradients(PerParameterAtPoints):
    name = "gradients"
    other_names = ("gradient", "grad_log_joint")

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        model = reference.model
        term, shape = self.conditional(part, reference), model.shapes[part]
        if (kind := model.layout.parameters[model.arguments[part]].kind) != "elements":
            what = "is discrete" if kind == "integers" else "has elements that cannot move alone"
            raise InputError(f"{part} {what}, so it has no gradient")
        points = joined([model.probes, take(model.bases, slice(2, None))])
        probes = model.with_derived(points)
        sites, steps = some_sites(int(np.prod(shape)), rng), SHARE * _scales(model, part, points)
        rows = [i for i in range(count(probes)) if part in self.result(answer, probes, i)]
        ours, theirs = [], []
        for row in rows:
            ours.append(numbers(self.result(answer, probes, row)[part], part, shape)[sites])
            given = take({name: probes[name] for name in (*term.given, part)}, [row])
            values = given[part].ravel()[sites] + STEPS[:, None] * steps[row, sites]
            heights = at_each_site(values[..., None], sites, term, given, reference)
            theirs.append(slope(Estimate(heights.value.T, heights.error.T), steps[row, sites]))
        value, error = np.array([e.value for e in theirs]), np.array([e.error for e in theirs])
        shown = {name: probes[name] for name in model.parameters}
        yield Comparison(
            lambda row, column: (
                f"derivative in {element(part, shape, sites[column])} "
                f"at {show_point(shown, rows[row])}"
            ),
            np.array(ours),
            Estimate(value, error),
            unit="relative",
            scale=np.fmax(1, np.fmax.reduce(np.abs(value), axis=1, keepdims=True)),
        )


def _scales(model: Model, part: str, points: Points) -> np.ndarray:
    """For each point and element, a distance over which the density is smooth: about the probes'
    spread, and less near an end of the support."""
    source = model.arguments[part]
    x = model.layout.flatten(points)[:, columns := model.layout.parameters[source].columns]
    support = model.layout.support[columns]
    room = np.minimum(x - support.lower, support.upper - x)
    lengths = np.minimum(np.maximum(x.std(axis=0), 0.01 * np.abs(x)), room)
    if source == part:
        return lengths
    moved = points | {source: (x + SHARE * lengths).reshape(points[source].shape)}
    before, after = (model.density.derive(each)[part] for each in (points, moved))
    return np.abs(after - before).reshape(x.shape) / SHARE
