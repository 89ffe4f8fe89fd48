"""How many times a log density may be evaluated."""

import time

import numpy as np

from validation.estimators.bridge import LogDensity

_SECONDS = 12.0
_SECONDS_AN_OPERATION = 1.2e-9
_CLOCK_MARGIN = 4  # No machine is this much slower than the count of operations foretells.
_TIMEABLE = 1e-5  # Seconds a point, below which the cost of the call itself may be all that shows.
_USUAL_LEAST = 8192  # The count overstates large matrix algebra, which LAPACK does fast.
_LEAST = 2048  # Fewer points would give no estimate at all.


def affordable(logp: LogDensity, draws: np.ndarray, operations: int) -> int:
    """The count of ``operations`` decides, so that a seed gives one result on any machine.

    It cannot see into a scan, a solver or an author's own code. So a few points are timed too, and
    where they prove far slower, the clock decides, in coarse steps.
    """
    for size in (4, 256):  # A larger batch spreads the cost of the call, if there is time for it.
        start = time.thread_time()
        logp(draws[:size])
        seconds = time.thread_time() - start
        if seconds > _SECONDS / 2000:
            break
    measured = 4.0 ** np.round(np.log2(max(seconds / size, 1e-12)) / 2)
    counted = max(_USUAL_LEAST, _SECONDS / (max(operations, 1) * _SECONDS_AN_OPERATION))
    if measured > _TIMEABLE and measured * counted > _CLOCK_MARGIN * _SECONDS:
        return max(_LEAST, int(_SECONDS / measured))
    return int(counted)
