"""`posterior_mode`: no point may have a higher density."""

from collections.abc import Iterable, Iterator

import numpy as np

from validation.claims.case import Case
from validation.claims.comparison import Broken, Comparison, element, show_point
from validation.claims.moments import Values
from validation.derivation.definition import Undefined
from validation.model.exploration import maximise

_STEPS = np.concatenate([[0], 3.0 ** -np.arange(14), -(3.0 ** -np.arange(14))])


class Mode(Values):
    at_draws = True

    def keys(self, case: Case) -> Iterable[str]:
        return case.parameters

    def exact(self, case: Case) -> Iterator[Comparison]:
        if case.closed_form and "probes" not in case.choices:
            yield from self._beside_closed_form(case)
            return
        try:
            found = self._beside_rivals(case)
        except Broken:
            _highest(case)
            raise
        if found and not found[0].gap[0] > -case.tolerance:
            _highest(case)
        yield from found

    def _beside_rivals(self, case: Case) -> list[Comparison]:
        claimed = self.claimed(case)
        if any(np.isnan(value).any() for value in claimed.values()):
            raise Broken("nan", "the claimed mode is NaN")
        mode = {key: value.reshape(1, *case.shapes[key]) for key, value in claimed.items()}
        if len(mode) == len(case.parameters):
            points = _lines(case, mode)
        else:  # The model's own mode stands in for the rest, if it was truly found.
            found = _highest(case)
            around = case.density.joint(_lines(case, found))
            if not around.max() - around[0] < 1e-10:
                return []
            points = {key: np.concatenate([mode.get(key, v), v]) for key, v in found.items()}
        joint = case.density.joint(points)
        best = joint.argmax()
        here, there = (show_point({key: v[i] for key, v in points.items()}) for i in (0, best))
        return [
            Comparison(
                key,
                lambda _: f"log joint density at {here}, beside that at {there}",
                joint[:1],
                np.maximum(joint[best : best + 1], -1e300),
            )
            for key in claimed
        ]

    def _beside_closed_form(self, case: Case) -> Iterator[Comparison]:
        known = _closed_mode(case)
        for key, value in self.claimed(case).items():
            spread = case.closed_marginals[key].draw(9, case.rng("mode")) - known[key]
            yield Comparison(
                key,
                lambda i, key=key: f"mode of {element(key, case.shapes[key], i)}",  # type: ignore[misc]
                value,
                np.ravel(known[key]),
                "spread",
                np.median(np.abs(spread), axis=0).ravel(),
            )


def _lines(case: Case, point: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The point, then others on lines to the probes. These keep a simplex and a symmetry."""
    return {
        key: (v + np.multiply.outer(_STEPS, case.probes[key] - v)).reshape(-1, *v.shape[1:])
        for key, v in point.items()
    }


def _closed_mode(case: Case) -> dict[str, np.ndarray]:
    assert case.closed_form is not None
    try:
        return {key: np.array([value]) for key, value in case.closed_form[0].mode().items()}
    except ValueError:
        raise Undefined from None


def _highest(case: Case) -> dict[str, np.ndarray]:
    """The mode. There is none if the density rises without end, as a Gamma's of shape ½ does."""
    found = _closed_mode(case) if case.closed_form else maximise(case.density, case.probes)
    if found is None:
        raise Undefined
    return found
