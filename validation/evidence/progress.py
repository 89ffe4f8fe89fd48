"""A line on stderr that shows a long call to be alive. A short call prints nothing."""

import sys
import time
from typing import Self

import numpy as np

from validation.estimators.bridge import LogDensity

_QUIET_SECONDS = 3.0
_PART = 4096  # Points between looks at the clock.


class Progress:
    def __init__(self, shown: bool) -> None:
        self._start, self._count, self._open_line = time.monotonic(), 0, False
        self._next = _QUIET_SECONDS if shown else np.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._open_line:
            print(file=sys.stderr)

    def counting(self, logp: LogDensity) -> LogDensity:
        def counted(x: np.ndarray) -> np.ndarray:
            parts = []
            for start in range(0, len(x), _PART):
                parts.append(logp(x[start : start + _PART]))
                self._advance(len(parts[-1]))
            return np.concatenate([*parts, []])

        return counted

    def _advance(self, points: int) -> None:
        self._count += points
        if (seconds := time.monotonic() - self._start) < self._next:
            return
        text = f"Bridge sampling: {self._count:,} evaluations in {seconds:.0f} s"
        # A terminal or a notebook redraws one line. A log gets a new one, ever less often.
        self._open_line = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._next = seconds + 1 if self._open_line else 2 * seconds
        print(f"\r{text}" if self._open_line else f"{text}\n", end="", file=sys.stderr, flush=True)
