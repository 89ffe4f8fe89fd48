"""A `numpy.random.Generator` whose every variate is a quantile of noise from a tape."""

import inspect
import sys
from collections.abc import Callable, Mapping
from functools import cache
from math import prod
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
import scipy

from validation.samplers import laws
from validation.samplers.tape import Address, Call, Tape

MOST_NOISE = 400  # Numbers in one run. The work of an exact check grows with their square.
MOST_VALUES = 2000  # Of one discrete variate. Each is tried in turn.

_LIBRARIES = tuple(str(Path(file).parent) for file in (np.__file__, scipy.__file__, __file__))


class Overrun(BaseException):
    """Too much noise was asked for. No `Exception`, which a retrying loop might swallow."""


class Steered(np.random.Generator):
    """NumPy's own `multivariate_normal` calls `standard_normal`, and so is steered too. Code that
    goes to the bit generator gets other numbers on each run, which gives it away."""

    def __init__(self) -> None:
        super().__init__(np.random.PCG64(0))
        self.calls: dict[Address, Call] = {}

    def play(self, tape: Tape, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
        """Call a function, and leave its random calls in `calls`."""
        self._tape, self.calls, self._lap, self._used = tape, {}, 0, 0
        self._places: set[tuple[int, ...]] = set()
        return function(**arguments)

    def _noise(
        self,
        method: str,
        shape: tuple[int, ...],
        arguments: Mapping[str, Any],
        edges: Callable[[int], np.ndarray] | None = None,
    ) -> np.ndarray:
        frame: Any = sys._getframe(1)
        stack, line = [], None
        while frame and frame.f_code is not _PLAY:
            stack += [id(frame.f_code), frame.f_lasti]
            if line is None and not _is_library(frame.f_code.co_filename):
                line = frame.f_code.co_filename, frame.f_lineno
            frame = frame.f_back
        if (place := tuple(stack)) in self._places:
            self._lap, self._places = self._lap + 1, set()
        self._places.add(place)
        address = Address(place, self._lap, prod(shape))
        self._used += max(1, address.size)
        if self._used > MOST_NOISE:
            raise Overrun
        file, number = line or ("", 0)
        self.calls[address] = Call(method, arguments, file, number, edges)
        return self._tape.read(address).reshape(shape)

    def _pick(self, method: str, p: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Indices with the probabilities along the last axis of ``p``."""
        edges = p.cumsum(axis=-1)
        edges /= edges[..., -1:]

        def own(element: int) -> np.ndarray:
            return np.broadcast_to(edges, (*shape, p.shape[-1])).reshape(-1, p.shape[-1])[element]

        z = self._noise(method, shape, {"p": p}, own)
        return (edges <= laws.uniform(z)[..., None]).sum(axis=-1)

    def _count(self, method: str, arguments: Mapping[str, Any], shape: tuple[int, ...]) -> Any:
        if method == "binomial" and np.all(arguments["n"] == 1):
            return self._pick(method, np.stack([1 - arguments["p"], arguments["p"]], -1), shape)
        law, *shapes = laws.DISCRETE[method](**arguments)

        def edges(element: int) -> np.ndarray:
            own = [np.broadcast_to(each, shape).flat[element] for each in shapes]
            return law.cdf(np.arange(MOST_VALUES), *own)

        u = laws.uniform(self._noise(method, shape, arguments, edges))
        # SciPy finds a quantile of these by adding up every value below it.
        largest = law.cdf(MOST_VALUES, *shapes) if method in ("zipf", "logseries") else 1
        u = np.clip(u, laws.RAREST, largest - laws.RAREST)
        return np.asarray(law.ppf(u, *shapes)).astype(np.int64)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False
    ) -> Any:
        low, high = (0, low) if high is None else (low, high)
        width = np.asarray(high, dtype=float) - low + endpoint
        if width.max(initial=0) > MOST_VALUES:  # Most likely a seed for another generator.
            raise Overrun
        shape = _shape(size, width)

        def edges(element: int) -> np.ndarray:
            count = np.broadcast_to(width, shape).flat[element]
            return np.arange(1, count + 1) / count

        z = self._noise("integers", shape, {"low": low, "high": high}, edges)
        return (low + np.floor(laws.uniform(z) * width)).astype(dtype)[()]

    def bytes(self, length: Any) -> Any:
        return self.integers(256, size=length, dtype=np.uint8).tobytes()

    def spawn(self, n_children: int) -> list[Any]:
        """Every call has noise of its own, so one generator serves for independent ones."""
        return [self] * n_children

    def _distinct(self, among: int, count: int) -> np.ndarray:
        left = list(range(among))
        return np.array([left.pop(i) for i in self.integers(among - np.arange(count))], dtype=int)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        among, shape = np.shape(a)[axis] if np.ndim(a) else int(a), _shape(size)
        if p is None and replace:
            index = self.integers(among, size=shape)
        elif p is None and shuffle:
            index = self._distinct(among, prod(shape)).reshape(shape)
        elif p is None:  # The order is then neither random nor documented.
            raise Overrun
        elif replace:
            index = self._pick("choice", np.array(p, dtype=float), shape)
        else:
            left, index = np.array(p, dtype=float), np.empty(shape, dtype=int)
            for at in np.ndindex(shape):
                index[at] = self._pick("choice", left.copy(), ())
                left[index[at]] = 0
        return np.take(a, index, axis=axis) if np.ndim(a) else _plain(index, size)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        x = np.asarray(x) if np.ndim(x) else np.arange(x)
        return np.take(x, self._distinct(x.shape[axis], x.shape[axis]), axis=axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        is_array = isinstance(x, np.ndarray)
        x[:] = self.permutation(x, axis) if is_array else [x[i] for i in self.permutation(len(x))]

    def permuted(self, x: Any, *, axis: Any = None, out: Any = None) -> Any:
        if axis is None:
            return _into(out, self.permutation(np.ravel(x)).reshape(np.shape(x)))
        return _into(out, np.apply_along_axis(self.permutation, axis, x))

    def dirichlet(self, alpha: Any, size: Any = None) -> Any:
        alpha = np.array(alpha, dtype=float)
        shape = (*_shape(size), len(alpha) - 1)
        return laws.shares(self._noise("dirichlet", shape, {"alpha": alpha}), alpha)

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        p = np.array(pvals, dtype=float)
        p[..., -1] = np.maximum(0, 1 - p[..., :-1].sum(axis=-1))  # NumPy ignores the last one.
        shape = _shape(size, n, p[..., 0])
        if np.all(np.equal(n, 1)):
            return np.eye(p.shape[-1], dtype=np.int64)[self._pick("multinomial", p, shape)].copy()
        return self._deal(n, p, shape, lambda k, own, rest: self.binomial(k, own / (own + rest)))

    def multivariate_hypergeometric(
        self, colors: Any, nsample: int, size: Any = None, method: str = "marginals"
    ) -> Any:
        def draw(k: Any, own: Any, rest: Any) -> Any:
            return self.hypergeometric(own, rest, k)

        return self._deal(nsample, np.asarray(colors), _shape(size), draw)

    def _deal(
        self, n: Any, weights: np.ndarray, shape: tuple[int, ...], draw: Callable[..., Any]
    ) -> np.ndarray:
        """Counts by category, each drawn from what those before it left."""
        left, counts = np.broadcast_to(n, shape).astype(np.int64), []
        for j in range(weights.shape[-1] - 1):
            own, rest = weights[..., j], weights[..., j + 1 :].sum(axis=-1)
            counts.append(draw(left, own, np.where(own + rest > 0, rest, 1)))
            left = left - counts[-1]
        return np.stack([*counts, left], axis=-1)


_PLAY: CodeType = Steered.play.__code__


@cache
def _is_library(file: str) -> bool:
    return file.startswith(_LIBRARIES) or file.endswith(".pyx")


def _shape(size: Any, *arguments: Any) -> tuple[int, ...]:
    if size is None:
        return np.broadcast(0, *arguments).shape if arguments else ()
    return tuple(map(int, size)) if np.ndim(size) else (int(size),)


def _plain(values: Any, size: Any) -> Any:
    return np.asarray(values) if size is not None or np.ndim(values) else values.item()


def _into(out: np.ndarray | None, values: Any) -> Any:
    if out is None:
        return values
    out[...] = values
    return out


def _method(name: str) -> Callable[..., Any]:
    """The method for one of `laws`, which takes its arguments as NumPy's does."""
    is_count = name in laws.DISCRETE
    own = inspect.signature(laws.DISCRETE[name] if is_count else laws.CONTINUOUS[name]).parameters
    names = list(own)[0 if is_count else 1 :]
    defaults = {n: own[n].default for n in names}
    last = ("method", "out") if name == "standard_exponential" else ("out",)

    def method(self: Steered, *positional: Any, **named: Any) -> Any:
        given = defaults | dict(zip([*names, "size", "dtype", *last], positional, strict=False))
        given |= named
        arguments = {n: np.array(given[n], dtype=float) for n in names}
        out = given.get("out")
        size = given.get("size") if out is None else out.shape
        shape = _shape(size, *arguments.values())
        if is_count:
            return _plain(self._count(name, arguments, shape), size)
        values = laws.CONTINUOUS[name](self._noise(name, shape, arguments), **arguments)
        return _into(out, _plain(np.asarray(values, given.get("dtype", float)), size))

    return method


for _name in (*laws.CONTINUOUS, *laws.DISCRETE):
    setattr(Steered, _name, _method(_name))
