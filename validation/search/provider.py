"""A Hypothesis backend whose examples reach the ends of their ranges in every run.

Hypothesis's own backend favours short lists and near copies of earlier examples, and mixes in
constants from whatever modules are loaded, which would undo the seed. It still does the shrinking.
"""

import math
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from random import Random
from typing import Any, NamedTuple

from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

BACKEND = "crosscheck"
SEED = ContextVar("seed", default=0)  # Hypothesis makes the provider, and gives it no arguments.

_LONGEST = (
    200  # Elements that a list with no stated limit may reach, and the widest range of a size.
)
_SIZES = (
    4  # Sizes come first in a strategy, so this many of the first small integers count as such.
)


class Mood(NamedTuple):
    growth: float | None  # The chance that a list goes on, or None for the strategy's own.
    ends: float  # The chance that a number is at an end of its range.
    largest: bool = False  # Whether sizes are at their greatest.


_PLAIN = Mood(None, 0.04)
# In turn. Most examples are small, which is quick and makes a counterexample easy to find.
_MOODS = (
    _PLAIN,
    Mood(1.0, 0.04, largest=True),
    _PLAIN,
    Mood(None, 0.6),
    _PLAIN,
    Mood(0.95, 0.04),
    Mood(0.4, 0.04),
    _PLAIN,
    Mood(0.4, 0.6, largest=True),
    _PLAIN,
)


class Provider(PrimitiveProvider):
    def __init__(self, conjecturedata: Any, /) -> None:
        super().__init__(conjecturedata)
        self._random, self._examples = Random(SEED.get()), 0
        self._mood, self._sizes, self._grown = _PLAIN, 0, 0

    def per_test_case_context_manager(self) -> AbstractContextManager[None]:
        self._mood, self._sizes, self._grown = _MOODS[self._examples % len(_MOODS)], 0, 0
        self._examples += 1
        return nullcontext()

    def draw_boolean(self, p: float = 0.5) -> bool:
        """A list asks whether to go on with a chance above a half, and a coin with a half."""
        if 0.5 < p < 1 and self._mood.growth is not None and self._grown < _LONGEST:
            self._grown += 1
            p = self._mood.growth
        return self._random.random() < p

    def draw_integer(
        self,
        min_value: int | None = None,
        max_value: int | None = None,
        *,
        weights: dict[int, float] | None = None,
        shrink_towards: int = 0,
    ) -> int:
        random = self._random
        if min_value is None or max_value is None:
            step = int(10 ** random.uniform(0, 3)) - 1
            if min_value is not None:
                return min_value + step
            return step * random.choice((-1, 1)) if max_value is None else max_value - step
        if self._mood.largest and max_value - min_value <= _LONGEST and self._sizes < _SIZES:
            self._sizes += 1
            return max_value
        if random.random() < self._mood.ends:
            # The building blocks keep their least and greatest numbers in the last two places.
            return random.choice((min_value, max_value, max(min_value, max_value - 1)))
        return random.randint(min_value, max_value)

    def draw_float(
        self,
        *,
        min_value: float = -math.inf,
        max_value: float = math.inf,
        allow_nan: bool = True,
        smallest_nonzero_magnitude: float,
    ) -> float:
        random, size = self._random, 10 ** self._random.uniform(-2, 3)
        if max_value - min_value > 1e300:  # No range was stated, so go by orders of magnitude.
            nearest = min(max(0.0, min_value), max_value)
            value = nearest + size * random.choice((-1, 1))
            value = value if min_value <= value <= max_value else 2 * nearest - value
        elif random.random() < self._mood.ends:
            value = random.choice((min_value, max_value, 0.0))
        elif min_value > 0 and random.random() < 0.5:
            value = math.exp(random.uniform(math.log(min_value), math.log(max_value)))
        else:
            value = random.uniform(min_value, max_value)
        rounded = round(value, random.choice((0, 1, 2, 17, 17)))
        value = (
            rounded if min_value <= rounded <= max_value else min(max(value, min_value), max_value)
        )
        return (
            value + 0.0
            if abs(value) >= smallest_nonzero_magnitude
            else min(max(0.0, min_value), max_value)
        )

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 10**10) -> str:
        length = (
            self._random.randint(min_size, min(max_size, min_size + 8)) if len(intervals) else 0
        )
        return "".join(
            chr(intervals[self._random.randrange(len(intervals))]) for _ in range(length)
        )

    def draw_bytes(self, min_size: int = 0, max_size: int = 10**10) -> bytes:
        return self._random.randbytes(self._random.randint(min_size, min(max_size, min_size + 8)))


AVAILABLE_PROVIDERS[BACKEND] = Provider
