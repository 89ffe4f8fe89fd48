"""Put off Ctrl-C and SIGTERM while a library starts threads or processes."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Deliver these signals when the block ends, by which time its caller can stop what it began.

    Only Python's own handlers raise in the middle of other code, and only in the main thread.
    """
    stops = (signal.SIGINT, signal.SIGTERM)
    in_main = threading.current_thread() is threading.main_thread()
    raising = [each for each in stops if in_main and callable(signal.getsignal(each))]
    received: list[int] = []
    usual = {
        each: signal.signal(each, lambda number, _: received.append(number)) for each in raising
    }
    try:
        yield
    finally:
        for each, handler in usual.items():
            signal.signal(each, handler)
        if received:
            signal.raise_signal(received[0])
