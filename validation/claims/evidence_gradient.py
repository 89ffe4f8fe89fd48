"""`log_evidence_gradient`: the derivatives of log p(data) in some of the inputs."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from validation.claims.answer import Answer, numbers
from validation.claims.base import Claim
from validation.claims.comparison import Comparison, show
from validation.distributions import element
from validation.errors import Unavailable
from validation.reference.base import Reference
from validation.reference.estimate import Estimate
from validation.reference.slopes import SHARE

_MOST_ALONE = 3  # A larger input is moved in two random directions, which meet every element.
_SMALLEST_SCALE = 0.2  # Of an input near 0, which is as likely a location as a tiny variance.
_SHORTER = (1, 0.15, 1e-3)  # Steps that are tried in turn, until one is sharp.
_SHARP = 1e-8


class LogEvidenceGradient(Claim):
    name = "log_evidence_gradient"
    other_names = ("evidence_gradient",)

    def parts(self, answer: Answer, reference: Reference) -> Iterable[str]:
        return answer.keyed(answer(), reference.model.inputs)

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        value = np.asarray(reference.model.inputs[part])
        claimed = numbers(answer()[part], part, value.shape)
        labels, directions = zip(*_directions(part, value, rng), strict=True)
        found = [_slope(reference, part, direction) for direction in directions]
        theirs = Estimate(np.hstack([e.value for e in found]), np.hstack([e.error for e in found]))
        yield Comparison.of_numbers(
            lambda i: f"derivative of the log evidence in {labels[i]}",
            np.array([claimed[d.ravel() != 0] @ d[d != 0] for d in directions]),
            theirs,
            unit="relative",
            scale=np.fmax(1, np.fmax.reduce(np.abs(theirs.value))),
        )


def _directions(
    name: str, value: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray]]:
    """A symmetric matrix stays symmetric, and probabilities keep their sum."""
    symmetric = value.ndim == 2 and value.size > 1 and np.array_equal(value, value.T)
    sums_to_one = value.size > 1 and (value >= 0).all() and np.allclose(value.sum(axis=-1), 1)
    if value.size <= _MOST_ALONE and not sums_to_one:
        for index, axis in enumerate(np.eye(value.size)):
            yield element(name, value.shape, index), axis.reshape(value.shape)
        return
    for _ in range(2):
        direction = rng.choice([-1, 1], value.shape) * rng.uniform(0.3, 1, value.shape).round(2)
        direction = direction + direction.T if symmetric else direction
        for along in ((0, 1) if symmetric else (-1,)) if sums_to_one else ():
            direction = direction - direction.mean(axis=along, keepdims=True)
        yield f"{name}, along {show(direction)}", direction


def _slope(reference: Reference, name: str, direction: np.ndarray) -> Estimate:
    moving = np.abs(reference.model.inputs[name])[direction != 0]
    found = []
    for share in _SHORTER:
        step = SHARE * share * max(np.median(moving), _SMALLEST_SCALE)
        with suppress(Unavailable, ValueError):  # A step may leave the input's range.
            each = reference.evidence_slope(name, step * direction)
            if np.isfinite(each.value).all():
                found.append(Estimate(each.value / step, each.error / step))
                sharp = found[-1].error < _SHARP * max(1, abs(found[-1].value[0]))
                if sharp or not reference.is_exact or found[-1].error > found[0].error:
                    break
    if not found:
        reference.log_evidence()  # If that is what is lacking, it says why.
        raise Unavailable(f"the evidence could not be followed as {name} moves")
    return min(found, key=lambda each: each.error[0])
