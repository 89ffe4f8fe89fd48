"""NUTS draws, from nutpie."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import nutpie
import pyarrow as pa

from validation.model.backend.compiler import WALL, CompiledDensity
from validation.model.backend.graphs import Graphs
from validation.model.density import Density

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
    """Run chains from ``starts``, and stop them if they take more than ``timeout`` seconds."""
    # Each chain picks a start by its own seed, so the draws do not depend on the threads' order.
    model = compile_once(density.graphs).for_nutpie(
        density.data, density.shapes, lambda chain: starts[chain % len(starts)].copy()
    )
    sampler = nutpie.sample(
        model,
        draws=draws,
        tune=tune,
        chains=len(starts),
        seed=seed,
        adaptation="low_rank",
        target_accept=target_accept,
        progress_bar=False,
        return_raw_trace=True,
        blocking=False,
    )
    try:
        values, statistics = sampler.wait(timeout=timeout).get_arrow_trace()
    except KeyboardInterrupt:
        sampler.cancel()
        raise
    except TimeoutError:
        sampler.cancel()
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
