"""Code that ignores its `rng`: `np.random.*`, and SciPy's `rvs()` with no generator.

This is the one place that touches SciPy's private attributes.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import RLock
from typing import Any

import numpy as np

from validation.samplers import laws
from validation.samplers.generator import Steered

_GLOBAL = np.random.normal.__self__  # type: ignore[attr-defined]
_ONE_AT_A_TIME = RLock()  # The state belongs to the process, and so do the patches.
_SHARED = (*laws.CONTINUOUS, *laws.DISCRETE)
_SHARED += ("bytes", "choice", "dirichlet", "multinomial", "permutation", "shuffle")


class _Legacy(np.random.RandomState):
    """The older interface, on a steered generator."""

    def __init__(self, steered: Steered) -> None:
        super().__init__(0)
        methods: dict[str, Callable[..., Any]] = {name: getattr(steered, name) for name in _SHARED}
        methods |= dict.fromkeys(("random_sample", "ranf", "sample"), steered.random)
        methods |= {
            "rand": lambda *shape: steered.random(shape or None),
            "randn": lambda *shape: steered.standard_normal(shape or None),
            "randint": steered.integers,
            "random_integers": lambda low, high=None, size=None: steered.integers(
                1 if high is None else low, low if high is None else high, size, endpoint=True
            ),
            "multivariate_normal": steered.multivariate_normal,
        }
        self.methods = methods
        vars(self).update(methods)


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """Seed NumPy's and Python's global generators, and afterwards leave them as they were."""
    with _ONE_AT_A_TIME:
        numpys, pythons = np.random.get_state(legacy=False), random.getstate()
        np.random.seed(rng.integers(2**32))
        random.seed(int(rng.integers(2**32)))
        try:
            yield
        finally:
            np.random.set_state(numpys)
            random.setstate(pythons)


@contextmanager
def redirected(steered: Steered, namespace: dict[str, Any]) -> Iterator[None]:
    """Send draws from NumPy's global generator to ``steered``. ``namespace`` is the author's
    module, which may have imported them by name."""
    from scipy.stats._distn_infrastructure import rv_generic
    from scipy.stats._multivariate import multi_rv_generic

    legacy = _Legacy(steered)

    def get(distribution: Any) -> Any:
        stored = vars(distribution)["_random_state"]
        return legacy if stored is _GLOBAL else stored

    def store(distribution: Any, state: Any) -> None:
        vars(distribution)["_random_state"] = _GLOBAL if state is legacy else state

    with _ONE_AT_A_TIME, ExitStack() as undo:
        originals = {id(getattr(np.random, name)): name for name in legacy.methods}
        for names in (namespace, vars(np.random)):
            for key, value in list(names.items()):
                if id(value) in originals:
                    undo.callback(names.__setitem__, key, value)
                    names[key] = legacy.methods[originals[id(value)]]
        # Each of SciPy's distributions stored the global generator when it was made.
        for kind in (rv_generic, multi_rv_generic):
            kind._random_state = property(get, store)
            undo.callback(delattr, kind, "_random_state")
        yield
