"""Verdicts, as immutable data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from validation.errors import Reason

type Verdict = Literal["pass", "fail", "error", "inconclusive"]
type Inputs = dict[str, Any]  # One example: data and fixed values, as numbers and arrays.

ROUTES = ("exact", "mcmc", "bridge")
STATISTICAL = "statistical"  # The route of a sampler's code that cannot be checked exactly.


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    order: list[Verdict] = ["error", "fail", "inconclusive", "pass"]
    return min(verdicts, key=order.index)


class Measured(NamedTuple):
    value: float
    standard_error: float


@dataclass(frozen=True)
class Row:
    """One quantity as the claim has it, beside each route that has a value for it."""

    quantity: str
    claimed: float
    exact: float | None = None
    mcmc: Measured | None = None
    bridge: Measured | None = None

    @property
    def reference(self) -> float | None:
        """The sharpest of the routes' values."""
        sampled = self.bridge or self.mcmc
        return sampled.value if self.exact is None and sampled else self.exact


@dataclass(frozen=True, eq=False)
class Curve:
    """A claim as a function of one number, beside the reference."""

    x_label: str
    y_label: str
    x: Any
    claimed: Any
    exact: Any


@dataclass(frozen=True, eq=False)
class Marginal:
    """One number's draws, by chain and draw, and its quantiles at the levels that plots use."""

    label: str
    draws: Any
    exact: Any = None
    claimed: Any = None


@dataclass(frozen=True)
class Counterexample:
    """The first of the ``rows`` decided the verdict. A claim that raised has none."""

    inputs: Inputs
    rows: tuple[Row, ...] = ()
    route: str | None = None
    digits_lost: int | None = None
    printed: str = ""
    picture: Curve | Marginal | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Route:
    """The smallest difference that a route would have seen on every one of its ``examples``,
    and on the best of them. If it settled only some parts of the claim, ``parts`` names them."""

    resolution: float
    finest: float
    unit: str
    examples: int
    parts: tuple[str, ...] = ()


@dataclass(frozen=True)
class ClaimResult:
    name: str
    verdict: Verdict
    routes: Mapping[str, Route] = field(default_factory=dict)
    skipped: int = 0  # Examples on which the claimed moment or mode does not exist.
    stressed: int = 0  # Stress examples on which the claim kept its digits.
    reason: Reason | None = None
    message: str | None = None
    counterexample: Counterexample | None = None
    hint: str | None = None
    too_large: int = 0  # Examples that no route could settle for their size.
    notes: tuple[str, ...] = ()  # What a pass rests on, where that is less than usual.


@dataclass(frozen=True)
class Exhibit:
    """One example, for plots: the counterexample, or else the largest that was sampled."""

    inputs: Inputs
    draws: Mapping[str, Any]  # Each parameter's array, by chain and draw.
    log_evidence: Measured
    log_ratios: Any  # The bridge's log importance ratios, by replicate and point.

    def to_arviz(self) -> Any:
        """Return the draws as ArviZ's ``DataTree``."""
        from arviz_base import from_dict

        return from_dict({"posterior": dict(self.draws)})


@dataclass(frozen=True, eq=False)
class Overlay:
    """What the claims say on the exhibit, kept so that a plot need not run them again."""

    quantiles: Mapping[str, Any] = field(default_factory=dict)  # By each number's label.
    log_evidence: float | None = None
    band: Any = None  # Predictive quantiles, by level and by row of the data.
    exact_log_evidence: float | None = None


@dataclass(frozen=True)
class DerivationResult:
    source: str
    verdict: Verdict
    model: str = ""
    claims: tuple[ClaimResult, ...] = ()
    examples: int = 0
    sampled: int = 0  # Examples whose chains and bridge could be trusted.
    unresolved: int = 0  # Examples whose chains or bridge could not.
    error: str | None = None
    unchecked: tuple[str, ...] = ()  # Public functions of the file that never ran.
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # Of settled examples.
    exhibit: Exhibit | None = field(default=None, repr=False, compare=False)
    overlay: Overlay = field(default_factory=Overlay, repr=False, compare=False)
    derivation: Any = field(default=None, repr=False, compare=False)  # For plots of its model.

    def to_arviz(self) -> Any:
        """Return the exhibit's draws as ArviZ's ``DataTree``."""
        if self.exhibit is None:
            raise ValueError(f"no example of {self.source} was sampled")
        return self.exhibit.to_arviz()


@dataclass(frozen=True)
class Result:
    derivations: tuple[DerivationResult, ...]
    seed: int

    @property
    def verdict(self) -> Verdict:
        return worst(derivation.verdict for derivation in self.derivations)

    def __bool__(self) -> bool:
        """Only a pass is true, so that ``assert verify(...)`` means what it says."""
        return self.verdict == "pass"
