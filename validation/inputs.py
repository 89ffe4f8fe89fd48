"""One example's values: their types, their identity, and how functions ask for them."""

import inspect
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from functools import lru_cache
from hashlib import sha256
from typing import Any

import numpy as np

from validation.errors import InputError
from validation.results import Inputs


def normalise(example: Any) -> Inputs:
    """Return floats, ints and arrays of those."""
    if not isinstance(example, Mapping) or not all(isinstance(name, str) for name in example):
        raise InputError(f"an example must be a dict from names to values, got {example!r:.80}")
    return {name: _number_or_array(name, value) for name, value in example.items()}


def _number_or_array(name: str, value: Any) -> Any:
    try:
        array = np.array(value)
    except ValueError:
        raise InputError(f"the input {name!r} has rows of different lengths") from None
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise InputError(f"the input {name!r} must hold finite numbers, got {value!r:.80}")
    array = array.astype(float if array.dtype.kind == "f" else np.int64)
    return array if array.ndim else array.item()


def digest(inputs: Inputs) -> int:
    """A number that depends on the example alone, so that it can seed the example's sampler."""
    hasher = sha256()
    for name in sorted(inputs):
        array = np.ascontiguousarray(inputs[name])
        hasher.update(f"{name}{array.shape}{array.dtype.kind}".encode())
        hasher.update(array)
    return int.from_bytes(hasher.digest()[:8])


def plain(inputs: Inputs) -> dict[str, Any]:
    """Return lists for arrays, which both JSON and Python source can hold."""
    return {name: np.asarray(value).tolist() for name, value in inputs.items()}


def with_sizes(inputs: Inputs, observed: str = "y") -> Inputs:
    """Add n, k and d, where the example has them and does not define them itself."""
    shapes = {name: np.shape(value) for name, value in inputs.items()}
    lengths = [shapes[name][0] for name in (observed, "y", "Y", *inputs) if shapes.get(name)]
    sizes = {"n": lengths[0]} if lengths else {}
    for size, name in (("k", "X"), ("d", "Y"), ("d", observed)):
        if len(shape := shapes.get(name, ())) == 2:
            sizes[size] = shape[1]
    return sizes | inputs


@lru_cache(maxsize=256)
def _signature(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters


def wanted(function: Callable[..., Any], name: str, available: Collection[str]) -> list[str]:
    """Return the names that a function asks for. One with ``**kwargs`` asks for them all."""
    parameters = _signature(function).values()
    for p in parameters:
        if p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL):
            raise InputError(f"{name} must take its arguments by name, and {p} is positional")
        if p.kind != p.VAR_KEYWORD and p.default is p.empty and p.name not in available:
            raise InputError(f"{name} asks for {unknown('argument', p.name, available)}")
    if any(p.kind == p.VAR_KEYWORD for p in parameters):
        return list(available)
    return [p.name for p in parameters if p.name in available]


def arguments(function: Callable[..., Any], name: str, values: Inputs) -> Inputs:
    """Return the function's own copies of what it asks for."""
    chosen = {key: values[key] for key in wanted(function, name, values)}
    return {key: v.copy() if isinstance(v, np.ndarray) else v for key, v in chosen.items()}


def unknown(kind: str, name: object, known: Collection[str]) -> str:
    """The end of a message about a name that is not one of those ``known``."""
    lowered = {option.lower(): option for option in known}
    close = get_close_matches(str(name).lower(), lowered, n=1)
    guess = f" Did you mean {lowered[close[0]]!r}?" if close else ""
    return f"the unknown {kind} {name!r}.{guess} The choices are: {', '.join(known)}"


def nudge(values: Mapping[str, Any], size: float, seed: int) -> dict[str, Any]:
    """Change every float by up to the share ``size``. Equal ones stay equal, so symmetries hold."""

    def moved(value: Any) -> Any:
        if (array := np.asarray(value)).dtype.kind != "f":
            return value
        bits = np.array(array, ndmin=1, dtype=float).view(np.uint64) + np.uint64(seed)
        for _ in range(2):
            bits = (bits ^ bits >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
        result = array * (1 + size * (bits / 2.0**64).reshape(array.shape))
        return result if result.ndim else float(result)

    return {name: moved(value) for name, value in values.items()}


def ranges(examples: Collection[Inputs]) -> dict[str, tuple[float, float]]:
    """The least and the greatest number that each name has in any of the examples."""
    found: dict[str, tuple[float, float]] = {}
    for name, value in (pair for example in examples for pair in example.items()):
        if np.size(value):
            ends = [np.min(value).item(), np.max(value).item(), *found.get(name, ())]
            found[name] = min(ends), max(ends)
    return found
