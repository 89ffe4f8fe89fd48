"""Each kind of result as blocks. A fact that is added here is in the terminal and on the page."""

from typing import TYPE_CHECKING, cast

from validation.report.blocks import Description
from validation.report.descriptions.comparison import describe_comparison
from validation.report.descriptions.selection import describe_selection
from validation.report.descriptions.verification import describe_verification
from validation.results import Result

if TYPE_CHECKING:
    from validation.datasets.comparison import Comparison
    from validation.datasets.selection import Selection

type Reportable = Result | Comparison | Selection


def describe(result: Reportable) -> Description:
    """The classes of `datasets` are not imported to tell them apart, since they load slowly."""
    if isinstance(result, Result):
        return describe_verification(result)
    if hasattr(result, "models"):
        return describe_selection(cast("Selection", result))
    return describe_comparison(result)
