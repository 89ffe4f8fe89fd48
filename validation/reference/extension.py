"""Whether a model with one more row is the same model, extended. A predictive needs it to be.

It is not if the prior looks at the design, as a g-prior does, or if the data are centred inside
the model. p(data and one more row) / p(data) would then compare two different models.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from validation.errors import InputError, Unavailable
from validation.model.example import Model
from validation.model.new_row import NewRow
from validation.reference.eliminate.closed import Closed
from validation.reference.eliminate.gaussian import Gaussian
from validation.reference.estimate import Estimate

_EXAMPLES = 6


def refuse_unless_extended(models: Sequence[Model]) -> None:
    signs = set()
    for model in models[:_EXAMPLES]:
        new = NewRow(model)
        with suppress(Unavailable):
            longer = new.added(new.plausible(model.rng("extension"))[1])
            if changed := _changed(model, longer):
                raise InputError(
                    f"one more row of {new.observed} would change the density of {changed!r}, so "
                    "the model defines no predictive. Compute what depends on all the rows in "
                    "`inputs`, and pass it to the model as a fixed value"
                )
        if not model.template.observes_directly:
            signs |= _directions(new)
    if len(signs) > 1:
        raise InputError(
            "a predictive is about the input, and the model observes a function of it that is not "
            "one-to-one. Compute that function in `inputs`, and observe the result"
        )


def _directions(new: NewRow) -> set[float]:
    """Whether the observed function rises or falls, at each row. Rounding does neither."""
    if new.discrete:
        return {0, 1} if new.seen.dtype.kind == "f" and (new.seen % 1).any() else set()
    signs = {np.linalg.slogdet(new.jacobian(row)).sign for row in new.seen[:12]}
    return {0, 1} if signs == {0} else {sign for sign in signs if sign**2 == 1}


def _changed(model: Model, longer: Model) -> str | None:
    """The first variable whose density, at the same values, is not what it was."""
    points = longer.probes
    shapes = {name: model.shapes[name] for name in points}
    old = {name: v[:, *map(slice, shapes[name])] for name, v in points.items()}
    before, after = model.density.terms(old), longer.density.terms(points)
    for name, was in before.items():
        now = after[name][:, *map(slice, was.shape[1:])]
        if np.allclose(now, was, rtol=1e-9, atol=1e-9, equal_nan=True):
            continue
        if after[name].shape != was.shape:
            return name
        # One term for all the rows must change. A parameter's may only by taking in more elements.
        if name in points:
            grown = points[name].shape != old[name].shape
            if not grown or not _is_margin(longer, name, shapes[name], was):
                return name
    return None


def _is_margin(longer: Model, name: str, shape: tuple[int, ...], was: np.ndarray) -> bool:
    """A joint prior that has grown, as a Gaussian process does, has the old one as a margin."""
    layout = longer.layout
    columns = layout.parameters[name].columns.reshape(layout.parameters[name].shape)
    added = np.setdiff1d(columns, columns[*map(slice, shape)])

    def term(x: np.ndarray) -> Estimate:
        values = longer.density.terms(layout.unflatten(x))[name]
        return Estimate.exactly(values.reshape(len(x), -1).sum(axis=1))

    x, form = layout.flatten(longer.probes), Gaussian(np.eye(len(added)))
    found = Closed(form, added, form.start(x[:, added])).integrate(term, x)
    gaps = np.abs(found.value - was.reshape(len(x), -1).sum(axis=1))
    return not (gaps > 1e-6 + 10 * found.error).any()
