"""Examples from Hypothesis: generate them, order them for sampling, and shrink one that fails."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count, zip_longest
from typing import Any

import hypothesis
import numpy as np
from hypothesis import HealthCheck, Phase

from validation.derivation.definition import Derivation
from validation.errors import InputError, describe
from validation.inputs import digest, normalise
from validation.results import Inputs
from validation.search.provider import BACKEND, SEED
from validation.strategies.blocks import Strategy

_BATCH = 125  # Hypothesis's memory grows with a run, so long searches are made of short ones.


@dataclass(frozen=True)
class Batch:
    """One run of Hypothesis, which can be repeated."""

    strategy: Strategy
    seed: int
    size: int


@dataclass(frozen=True)
class Example:
    inputs: Inputs
    batch: Batch | None = None  # None if it was pinned or remembered, and cannot be shrunk.


class _Stop(BaseException):
    """Ends a run of Hypothesis, which takes any ordinary exception for a failure."""


def generate(
    derivation: Derivation, strategy: Strategy, seed: int, wanted: int
) -> tuple[list[Example], int]:
    """Return distinct examples to which the derivation applies, and the number that were tried."""
    found: list[Example] = []
    seen: set[int] = set()
    for index in count():
        batch = Batch(strategy, seed * 1_000_003 + index, min(_BATCH, wanted + 10))
        drawn: list[Any] = []
        _run(batch, drawn.append, [Phase.generate])
        before = len(seen)
        for example in drawn:
            if len(found) < wanted and (key := digest(normalise(example))) not in seen:
                seen.add(key)
                if (inputs := derivation.admit(example)) is not None:
                    found.append(Example(inputs, batch))
        if len(found) == wanted or len(seen) == before or len(seen) >= 10 * wanted:
            break
    return found, len(seen)


def shrink(
    derivation: Derivation,
    example: Example,
    fails: Callable[[Inputs], bool],
    spent: Callable[[], bool],
) -> Inputs:
    """Return the simplest example that Hypothesis finds to fail, before the effort is ``spent``."""
    if example.batch is None:
        return example.inputs
    verdicts: dict[int, bool] = {}
    smallest, target = example.inputs, digest(example.inputs)

    def test(drawn: Any) -> None:
        nonlocal smallest
        if (inputs := derivation.admit(drawn)) is None:
            return
        key = digest(inputs)
        if not verdicts and key != target:  # The run is being repeated, up to the failure.
            return
        if key not in verdicts:
            if verdicts and spent():
                raise _Stop
            verdicts[key] = key == target or fails(inputs)
        if verdicts[key]:
            smallest = inputs
            raise AssertionError

    with suppress(_Stop, InputError):
        _run(example.batch, test, [Phase.generate, Phase.shrink])
    return smallest


def _run(batch: Batch, test: Callable[[Any], None], phases: list[Phase]) -> None:
    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        backend=BACKEND,
        max_examples=batch.size,
        phases=phases,
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )

    @hypothesis.seed(batch.seed)
    @settings
    @hypothesis.given(batch.strategy)
    def run(example: Any) -> None:
        test(example)

    SEED.set(batch.seed)
    try:
        run()
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"drawing from `inputs` raised {describe(error, None)}") from None


def least_symmetric_first(examples: list[Example]) -> list[Example]:
    """Take the best of each size in turn, so that n = 1 and n < k are sampled too."""
    by_size = defaultdict(list)
    for example in sorted(examples, key=lambda e: -_asymmetry(e.inputs)):
        shapes = (np.minimum(np.shape(value), 4).tobytes() for value in example.inputs.values())
        by_size[tuple(shapes)].append(example)
    turns: Iterator[Example | None] = chain.from_iterable(zip_longest(*by_size.values()))
    return sorted(filter(None, turns), key=lambda example: example.batch is not None)


def _asymmetry(inputs: Inputs) -> float:
    """The share of values that are neither 0 nor 1, that are fractional, and that are distinct."""
    arrays = [np.ravel(value) for value in inputs.values() if np.size(value)]
    everything = np.concatenate(arrays)
    generic = [np.mean((a != 0) & (a != 1)) + np.mean(a != a.round()) / 2 for a in arrays]
    return float(np.mean(generic) + len(np.unique(everything)) / len(everything) / 2)
