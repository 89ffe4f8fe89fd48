"""Run an author's code so that it can fail, or hang, without taking the run with it."""

import ctypes
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from warnings import catch_warnings

import numpy as np

from validation.errors import Broken, Undefined, describe

TIME_LIMIT = 30.0  # Seconds for one call. A run makes hundreds, so a slower one is of no use.


class _Overdue(BaseException):
    """No `Exception`, which the author's own ``except`` might swallow."""


@contextmanager
def supervised(name: str, function: object = None) -> Iterator[None]:
    """Turn what goes wrong inside into `Broken`, with its line in ``function``'s file."""
    try:
        with _deadline():
            yield
    except (Undefined, Broken):
        raise
    except _Overdue as error:
        where = describe(error, function).removeprefix(type(error).__name__)
        message = f"{name} was still running after {TIME_LIMIT:g} s, and was stopped{where}"
        raise Broken("hung", message) from None
    except (Exception, SystemExit) as error:
        raise Broken("raised", f"{name} raised {describe(error, function)}") from None


@contextmanager
def quietly() -> Iterator[None]:
    """Probes visit extreme values, at which users' formulas and the libraries warn."""
    with catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


@contextmanager
def _deadline() -> Iterator[None]:
    """A signal also ends a wait, but only the main thread gets signals."""
    if threading.current_thread() is threading.main_thread() and hasattr(signal, "setitimer"):
        handler = signal.signal(signal.SIGALRM, _interrupt)
        timer = signal.setitimer(signal.ITIMER_REAL, TIME_LIMIT, 0.1)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)
        return
    target = ctypes.c_ulong(threading.get_ident()), ctypes.py_object(_Overdue)
    watchdog = threading.Timer(TIME_LIMIT, ctypes.pythonapi.PyThreadState_SetAsyncExc, target)
    watchdog.start()
    try:
        yield
    finally:
        watchdog.cancel()


def _interrupt(*_: object) -> None:
    raise _Overdue
