"""A result's description as a page, with its figures."""

from matplotlib import style

from validation.report.blocks import BothWaysFigures, FailureFigure, OccamFigure
from validation.report.descriptions import Reportable, describe
from validation.report.html.figures import Gallery
from validation.report.html.mathematics import typeset
from validation.report.html.templating import render

_FIGURE_BYTES = 1_700_000  # Room for every family, on a page of under 2 MB.


def as_page(result: Reportable) -> str:
    """Return the page for what `verify`, `compare` or `select` returned."""
    description, gallery = describe(result), Gallery(room=_FIGURE_BYTES)
    blocks = [block for section in description.sections for block in section.blocks]
    kinds = (FailureFigure, OccamFigure, BothWaysFigures)  # In the order that they get room.
    with style.context("default"):  # The layout must not depend on a user's own settings.
        pictures = {
            block: gallery.pictures(block)
            for kind in kinds
            for block in blocks
            if isinstance(block, kind)
        }
    return render(
        "report.html",
        description=description,
        pictures=pictures,
        left_out=gallery.left_out,
        typeset=typeset,
    )
