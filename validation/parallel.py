"""Spread calls over local processes, or over a Dask cluster, through joblib."""

import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import batched
from threading import Lock, Thread
from typing import Any
from warnings import catch_warnings

from threadpoolctl import threadpool_limits

from validation.errors import InputError
from validation.model.backend.interrupts import interrupts_held
from validation.runner import Spread, in_turn

MOST_WORKERS = 256

_WATCH_SECONDS = 0.2  # Soon enough to look immediate, and too seldom to cost anything.
_LOCK = Lock()


@contextmanager
def spreading(workers: int = 1, scheduler: str | None = None) -> Iterator[Spread]:
    """Yield a lazy ``map``. Its results come in order, each once, even if a Dask worker dies."""
    if not isinstance(workers, int) or not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS}, got {workers!r}")
    # The matrices are tiny, and one thread gives the same rounding in every process.
    with threadpool_limits(1):
        if scheduler:
            with _client(scheduler) as client:
                yield partial(_in_parallel, {"backend": "dask", "n_jobs": -1, "client": client})
        elif workers > 1:
            local = {"backend": "loky", "n_jobs": workers, "inner_max_num_threads": 1}
            tied = {"initializer": _end_with_parent, "initargs": (os.getpid(),)}
            yield partial(_in_parallel, local | tied)
        else:
            yield in_turn


def _in_parallel(
    config: dict[str, Any], function: Callable[..., Any], calls: Iterable[tuple[Any, ...]]
) -> Iterator[Any]:
    """Calls go in short rounds, so that a caller who stops early leaves nothing to be killed."""
    import joblib

    with joblib.parallel_config(**config), ExitStack() as stack:
        # An interrupt while loky starts would leave locks and processes that nothing owns.
        with interrupts_held():
            parallel = stack.enter_context(joblib.Parallel(batch_size=1, return_as="generator"))
        for batch in batched(calls, 10 * joblib.effective_n_jobs(config["n_jobs"])):
            with catch_warnings(action="ignore"), ExitStack() as this_round:
                with interrupts_held(), _children_deaf_to_ctrl_c():
                    pending = parallel(
                        joblib.delayed(_alone)(function, *arguments) for arguments in batch
                    )
                    this_round.callback(pending.close)
                results = list(pending)
            yield from results


@contextmanager
def _children_deaf_to_ctrl_c() -> Iterator[None]:
    """A terminal signals the workers too, and each would print a traceback. Their parent ends them.

    A blocked signal stays so in a new process, from before its first import.
    """
    if os.name != "posix":
        yield
        return
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _end_with_parent(parent: int) -> None:
    """A parent that is killed cannot stop its workers. On POSIX they are then given another."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        signal.raise_signal(signal.SIGKILL)

    if os.name == "posix":
        Thread(target=watch, daemon=True).start()


def _alone(function: Callable[..., Any], *arguments: Any) -> Any:
    """A Dask worker may have several threads, and PyMC's model context is not safe in them."""
    with _LOCK:
        return function(*arguments)


def _client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'a scheduler needs Dask: pip install ".[cluster]" in the project\'s folder'
        ) from None
    try:
        return Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
