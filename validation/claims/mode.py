"""`posterior_mode`: no point may have a higher density."""

from collections.abc import Iterator, Sequence

import numpy as np

from validation.claims.answer import Answer
from validation.claims.base import ValuePerParameter
from validation.claims.comparison import Comparison, show_point
from validation.distributions import element
from validation.errors import Broken, Unavailable
from validation.model.density import Points, varied
from validation.reference.base import Reference
from validation.reference.estimate import Estimate
from validation.reference.summit import Summit


class Mode(ValuePerParameter):
    name = "posterior_mode"
    at_points = True

    def keys(self, reference: Reference) -> Sequence[str]:
        return reference.model.parameters

    def require(self, part: str, reference: Reference) -> None:
        if reference.mode() is None:
            reference.summit.highest()

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        if not reference.is_exact:
            raise Unavailable("a sample has no mode")
        claimed = self.values(answer, reference)
        if (known := reference.mode()) is None:
            yield _beside_rivals(part, claimed, reference.summit)
            return
        away = np.abs(reference.typical(part) - known[part])
        yield Comparison.of_numbers(
            lambda i: f"mode of {element(part, claimed[part].shape[1:], i)}",
            claimed[part].ravel(),
            Estimate.exactly(known[part].ravel()),
            unit="spread",
            scale=np.median(away, axis=0).ravel(),
        )


def _beside_rivals(part: str, claimed: Points, summit: Summit) -> Comparison:
    """The claim suggests where to look, and the model says whether anything there is higher."""
    highest = summit.highest()
    if np.isnan(claimed[part]).any():
        raise Broken("nan", f"the claimed mode of {part} is NaN")
    whole = len(claimed) == len(summit.model.parameters)
    if not whole and not summit.is_sharp:
        raise Unavailable("the mode of the parameters that the claim leaves out was not found")
    point = varied(highest, claimed)
    rival = summit.best_near(point)
    here, there = summit.height(point), summit.height(rival)
    kept = [{name: each[name] for name in summit.model.parameters} for each in (point, rival)]
    return Comparison.of_numbers(
        lambda _: (
            f"log joint density at {show_point(kept[0], 0)}, "
            f"beside that at {show_point(kept[1], 0)}"
        ),
        here.value,
        Estimate(np.maximum(there.value, here.value), there.error),
    )
