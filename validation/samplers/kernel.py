"""A sampler as a deterministic function of a state and a tape."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from typing import Any

import numpy as np

from validation.errors import Broken, InputError
from validation.samplers.generator import MOST_NOISE, Overrun, Steered
from validation.samplers.global_state import redirected, seeded
from validation.samplers.program import Program
from validation.samplers.tape import Address, Call, Tape, Unsteerable
from validation.supervision import supervised

_SAME = 1e-12  # Values closer than this share differ by rounding, as after exp(log(x)).


class Stuck(Unsteerable):
    """Steering made the code hang, so it is not to be tried again."""


class Kernel:
    """Chosen noise may be far less likely than any that the code will meet. So an exception here
    is no fault: the result is then NaN."""

    def __init__(self, program: Program) -> None:
        self.program, self.target, self.chart = program, program.target, program.target.chart
        self.runs = 0
        self._steered = Steered()
        self._start: tuple[bytes, dict[str, Any], np.ndarray] = b"", {}, np.empty(0)

    @contextmanager
    def steering(self) -> Iterator["Kernel"]:
        """It may be called only inside this."""
        namespace = getattr(inspect.unwrap(self.program.answer.function), "__globals__", {})
        rng = self.program.model.rng("steering")
        with seeded(rng), redirected(self._steered, namespace), redirect_stdout(StringIO()):
            yield self

    @property
    def calls(self) -> dict[Address, Call]:
        """Those of the last run, in order."""
        return self._steered.calls

    def __call__(self, start: np.ndarray, tape: Tape) -> np.ndarray:
        program, chart = self.program, self.chart
        if (key := start.tobytes()) != self._start[0]:
            point = chart.points(start[None])
            given = program.parameters(point)[0] | {"rng": self._steered}
            self._start = key, given, chart.states(point)[0]
        _, given, seen = self._start
        self.runs += 1
        end = seen.copy()
        try:
            with supervised(program.name):
                result = self._steered.play(tape, program.answer.function, program.arguments(given))
            for name, values in program.read(result).items():
                end[chart.spans[name]] = chart.coordinates(name, values)[0]
        except Overrun:
            raise Unsteerable(f"it draws over {MOST_NOISE} numbers, or a seed") from None
        except (Broken, InputError, KeyError, np.linalg.LinAlgError) as error:
            if isinstance(error, Broken) and error.reason == "hung":
                raise Stuck("it does not end on the noise that was chosen") from None
            return np.full(len(start), np.nan)
        return np.where(self.differ(end, seen), end, start)

    def differ(self, a: np.ndarray, b: np.ndarray, among: Any = ...) -> np.ndarray:
        """By coordinate, of whole states or of their coordinates ``among``. NaN differs."""
        return ~(abs(a - b) <= _SAME * (abs(b) + self.chart.curved[among]))
