"""What went into a result, written out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from validation.inputs import plain
from validation.report.blocks import Line
from validation.results import Counterexample

_MOST_NUMBERS = 200  # Of one array. A generated example has fewer, and so is given whole.
_MOST_DROPPED = 10


def pinned(counterexample: Counterexample) -> str:
    """Python to paste into the derivation, so that every run starts with this example."""
    values = ", ".join(
        f"{name!r}: {value!r}" for name, value in plain(counterexample.inputs).items()
    )
    return "pinned = [{" + values.replace("'", '"') + "}]"


def assignments(values: Mapping[str, Any]) -> str:
    def assignment(prefix: str, value: Any) -> str:
        return prefix + np.array2string(
            np.asarray(value, dtype=float),
            separator=", ",
            prefix=prefix,
            formatter={"all": "{:.6g}".format},
            threshold=_MOST_NUMBERS,
        )

    return "\n".join(assignment(f"{name} = ", value) for name, value in values.items())


def rows_used(source: str, rows: int, dropped: Sequence[int]) -> Line:
    text = f"{source}: {rows:,} rows"
    if dropped:
        listed = ", ".join(map(str, dropped[:_MOST_DROPPED]))
        listed += ", …" * (len(dropped) > _MOST_DROPPED)
        text += f", after dropping {len(dropped):,} with a missing value (row {listed})"
    return Line(text)
