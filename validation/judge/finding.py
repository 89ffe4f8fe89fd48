"""What one example says about one claim."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from validation.errors import Reason, TooLarge, Unavailable
from validation.results import Row


@dataclass(frozen=True)
class Failure:
    reason: Reason
    message: str | None = None
    part: str = ""
    route: str | None = None
    row: Row | None = None
    digits_lost: int | None = None


class Resolution(NamedTuple):
    """The smallest error in one part that one route would have seen."""

    route: str
    part: str
    size: float
    unit: str


@dataclass(frozen=True)
class Finding:
    """A part is settled if it has a resolution, and is otherwise absent or open."""

    parts: frozenset[str] = frozenset()
    resolutions: tuple[Resolution, ...] = ()
    absent: frozenset[str] = frozenset()
    failure: Failure | None = None
    doubt: Unavailable | None = None  # Why a part was left open.
    disputed: bool = False  # A part looks wrong, and nothing could confirm or clear it.

    @property
    def settled(self) -> frozenset[str]:
        return frozenset(each.part for each in self.resolutions)

    @property
    def open(self) -> bool:
        return not self.parts or not self.parts <= self.settled | self.absent

    @property
    def too_large(self) -> bool:
        return self.open and isinstance(self.doubt, TooLarge)

    def __or__(self, later: "Finding") -> "Finding":
        """Both findings. A part that either settles exists, and is no longer in dispute."""
        both = Finding(
            self.parts | later.parts,
            self.resolutions + later.resolutions,
            failure=self.failure or later.failure,
            doubt=self.doubt
            if self.too_large and not later.disputed
            else later.doubt or self.doubt,
            disputed=self.disputed or later.disputed,
        )
        return replace(both, absent=(self.absent | later.absent) - both.settled)
