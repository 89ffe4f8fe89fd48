"""Which examples go through MCMC and the bridge, and when enough of them have."""

from collections.abc import Collection

from validation.judge.tally import Tally
from validation.search.examples import Example, least_symmetric_first
from validation.search.options import USUALLY_SAMPLED, Options
from validation.search.trial import Outcome

_PATIENCE = 3  # Where draws are a second look, they stop once untrusted ones lead by so many.


class Schedule:
    """First whatever the exact route left open, and then the least symmetric of the rest."""

    def __init__(
        self, examples: list[Example], tallies: Collection[Tally], options: Options
    ) -> None:
        places = {id(example): index for index, example in enumerate(examples)}
        self._open = set().union(*(tally.open for tally in tallies))
        if "exact" not in options.routes:
            self._open = set(places.values())
        order = (places[id(example)] for example in least_symmetric_first(examples))
        self.order = sorted(order, key=lambda index: index not in self._open)
        self._open -= set().union(*(tally.too_large for tally in tallies))
        self._usual = options.sampled is None
        self.wanted = options.sampled or max(USUALLY_SAMPLED, len(self._open))
        self.trusted, self._spent = 0, 0.0
        self.doubts: list[str] = []  # One for each example whose draws could not be trusted.
        self.untried: str | None = None  # Why the sampler could not take some example at all.

    def record(self, outcome: Outcome) -> None:
        self._spent += outcome.burden
        if not outcome.burden:
            self.untried = outcome.doubt
        elif outcome.doubt:
            self.doubts.append(outcome.doubt)
        else:
            self.trusted += 1

    def is_done(self, example: int, decided: bool, needed: int) -> bool:
        """Once a run is ``decided``, a few of a slow model's examples do for the usual number."""
        untrusted, second_look = len(self.doubts), decided and example not in self._open
        if self.trusted == self.wanted or self.trusted + untrusted == 2 * self.wanted:
            return True
        if untrusted >= self.trusted + (_PATIENCE if second_look else max(needed, _PATIENCE)):
            return True
        return self._usual and second_look and self._spent >= self.wanted + untrusted

    @property
    def first_doubt(self) -> str | None:
        return next(iter(self.doubts), self.untried)
