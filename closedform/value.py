"""Immutable dataclasses whose fields may be arrays."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from closedform import checks


@dataclass(frozen=True, eq=False)
class Value:
    """An immutable value, compared by its fields.

    Beside its fields a subclass may keep private roots. ``__post_init__`` derives them from the
    fields, so ``dataclasses.replace`` renews them, and pickling carries them along. The fields'
    arrays are read-only, so the two cannot drift apart.
    """

    @classmethod
    def _assemble(cls, **state: Any) -> Self:
        """Return an instance with these fields and roots, which are trusted to agree."""
        value = object.__new__(cls)
        value.__setstate__(state)
        return value

    def _set(self, **state: Any) -> None:
        self.__setstate__(state)

    def _require_real(self, *names: str) -> None:
        for name in names:
            vars(self)[name] = checks.real(name, getattr(self, name))

    def _require_positive(self, *names: str) -> None:
        for name in names:
            vars(self)[name] = checks.positive(name, getattr(self, name))

    def _require_shapes(self, *names: str) -> None:
        self._require_positive(*names)
        for name in names:
            checks.at_most(name, getattr(self, name), checks.LARGEST_SHAPE)

    def __setstate__(self, state: dict[str, Any]) -> None:
        for item in state.values():
            if isinstance(item, np.ndarray):
                item.setflags(write=False)
        vars(self).update(state)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Any, ...]:
        items = (getattr(self, field.name) for field in fields(self))
        return tuple((*x.shape, *x.flat) if isinstance(x, np.ndarray) else x for x in items)
