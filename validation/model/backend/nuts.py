"""NUTS draws, from nutpie."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from validation.model.backend.compiler import WALL, CompiledDensity
from validation.model.backend.graphs import Graphs
from validation.model.backend.interrupts import interrupts_held
from validation.model.backend.sampler import CompiledPyMCModel, nutpie
from validation.model.density import Density

_STOPPING_SECONDS = 30  # A chain stops within one draw. This only rules out waiting for ever.
_BUSIEST = 10  # Times the limit, on the clock, for chains that have stopped using the processor.

_compiled: WeakKeyDictionary[Graphs, CompiledDensity] = WeakKeyDictionary()


class SamplingError(RuntimeError):
    """The sampler gave no draws."""


@dataclass(frozen=True)
class Chains:
    x: np.ndarray  # Unconstrained draws: chain, draw, coordinate.
    divergences: int


def compile_once(graphs: Graphs) -> CompiledDensity:
    if graphs not in _compiled:
        _compiled[graphs] = CompiledDensity(graphs.sampling_logp, graphs.unconstrained)
    return _compiled[graphs]


def sample(
    density: Density,
    starts: np.ndarray,
    seed: int,
    *,
    draws: int,
    tune: int,
    target_accept: float,
    timeout: float,
) -> Chains:
    """Run chains from ``starts``, and stop them after ``timeout`` seconds' work on two cores."""
    if density.graphs.discrete and not density.summation:
        raise SamplingError("the discrete parameters have not been summed out")
    # Each chain picks a start by its own seed, so the draws do not depend on the threads' order.
    model = compile_once(density.graphs).for_nutpie(
        density.data,
        density.shapes,
        lambda chain: starts[chain % len(starts)].copy(),
        density.summation,
    )
    try:
        with _running(
            model,
            draws=draws,
            tune=tune,
            chains=len(starts),
            seed=seed,
            adaptation="low_rank",
            target_accept=target_accept,
        ) as sampler:
            values, statistics = _finished(sampler, timeout).get_arrow_trace()
    except TimeoutError:
        raise SamplingError("the sampler stalled, and was stopped") from None
    except BaseException as error:  # A panic in Rust is no ordinary exception.
        if not isinstance(error, RuntimeError) and type(error).__name__ != "PanicException":
            raise
        raise SamplingError("the sampler found no point with a usable gradient") from None
    x = [pa.array(chain.column("x")).flatten().to_numpy() for chain in values]
    # A path that ends at the edge of the support is only rejected: it biases nothing.
    divergences = sum(
        f"code: {WALL}" not in message
        for chain in statistics
        for message in pa.array(chain.column("divergence_message"))[tune:].drop_null().to_pylist()
    )
    return Chains(np.reshape(x, (len(starts), tune + draws, -1))[:, tune:], divergences)


def _finished(sampler: Any, timeout: float) -> Any:
    """The limit counts the processor's time, or a busy machine would change a verdict."""
    limit, deadline = time.process_time() + 2 * timeout, time.monotonic() + _BUSIEST * timeout
    while True:
        try:
            return sampler.wait(timeout=min(timeout, 1))
        except TimeoutError:
            if time.process_time() > limit or time.monotonic() > deadline:
                raise


@contextmanager
def _running(model: CompiledPyMCModel, **settings: Any) -> Iterator[Any]:
    """Start the chains, and let none outlive the block.

    A chain calls Python for its start, which is a segfault once Python has shut down. nutpie
    abandons its threads in two cases: when an interrupt comes before it has returned their handle,
    and when one chain fails while others run.
    """
    unused = sys.getrefcount(model.initial_point_func)

    def stop() -> None:
        deadline = time.monotonic() + _STOPPING_SECONDS
        with interrupts_held():
            sampler.cancel()
            # The last thread gives up its reference. That takes effect at the next call to nutpie.
            while (
                sys.getrefcount(model.initial_point_func) > unused and time.monotonic() < deadline
            ):
                time.sleep(0.001)
                sampler.cancel()

    with ExitStack() as stack:
        with interrupts_held():
            sampler = nutpie.sample(
                model, **settings, progress_bar=False, return_raw_trace=True, blocking=False
            )
            stack.callback(stop)
        yield sampler
