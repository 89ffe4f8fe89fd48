"""What a report says, apart from how it looks. The terminal and the page both show these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from validation.results import ClaimResult, DerivationResult, Verdict

if TYPE_CHECKING:
    from validation.datasets.comparison import Comparison
    from validation.datasets.selection import Selection


@dataclass(frozen=True)
class Heading:
    text: str
    is_failure: bool = False


@dataclass(frozen=True)
class Line:
    """The ``label`` goes first, in bold."""

    text: str
    label: str = ""
    tone: Literal["plain", "note", "strong", "warning"] = "plain"


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class TableRow:
    label: str
    cells: Sequence[str]
    verdict: Verdict | None = None
    is_best: bool = False


@dataclass(frozen=True)
class Table:
    """The first header is that of the rows' labels. Only a page has room for a ``legend``."""

    headers: Sequence[str]
    rows: Sequence[TableRow]
    align: Literal["left", "right"] = "right"
    legend: str = ""


@dataclass(frozen=True)
class Definition:
    """The model, which only a page shows: as formulas, or as its author's code."""

    text: str
    is_code: bool = False


@dataclass(frozen=True, eq=False)
class FailureFigure:
    derivation: DerivationResult
    claim: ClaimResult


@dataclass(frozen=True, eq=False)
class BothWaysFigures:
    """The analytic answer beside the draws, on ``inputs`` that are written out."""

    heading: str
    result: "DerivationResult | Comparison"
    most_parameters: int
    inputs: str = ""


@dataclass(frozen=True, eq=False)
class OccamFigure:
    selection: "Selection"


type Figures = FailureFigure | BothWaysFigures | OccamFigure
type Block = Heading | Line | Code | Table | Definition | Figures


@dataclass(frozen=True)
class Section:
    title: str
    verdict: Verdict | None
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Description:
    """`verify` has a section for each derivation, and the other commands have one."""

    sections: Sequence[Section]
    verdict: Verdict | None
    seed: int | None = None
