"""nutpie, loaded without ArviZ's plots. They take a tenth of a run, and go unused."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any


class _StandIn(ModuleType):
    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Tools that list modules ask these of every one.
            raise AttributeError(name)
        self.withdraw()
        return getattr(import_module(self.__name__), name)


@contextmanager
def _deferring(name: str) -> Iterator[None]:
    """Code that imports the module inside the block loads it only when it first uses it."""
    sys.modules.setdefault(name, stand_in := _StandIn(name))
    try:
        yield
    finally:
        stand_in.withdraw()


with _deferring("arviz"):
    import nutpie
    from nutpie.compile_pymc import CompiledPyMCModel, address_as_void_pointer

__all__ = ["CompiledPyMCModel", "address_as_void_pointer", "nutpie"]
