"""A result as one page that needs no network and runs no script. Matplotlib loads on first use."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from validation.report.output import write_output

if TYPE_CHECKING:
    from validation.report.descriptions import Reportable


def write_page(
    result: "Reportable", path: str | Path, progress: Callable[[str], None] = lambda _: None
) -> None:
    """Write the page whole, or leave ``path`` as it was."""
    progress("Drawing the report")
    from validation.report.html.pages import as_page

    write_output(Path(path), as_page(result))
