"""Fill a template for each kind of result. Jinja escapes everything that goes in."""

from math import isfinite
from typing import TYPE_CHECKING, Any

import jinja2
from matplotlib import style

from validation.catalogue import FAMILIES
from validation.plots.scenes import scene
from validation.report import tables, terminal
from validation.report.html.figures import Gallery
from validation.report.html.mathematics import typeset
from validation.results import ROUTES, Result

if TYPE_CHECKING:
    from validation.datasets.comparison import Comparison
    from validation.datasets.selection import Selection

type Reportable = Result | Comparison | Selection

_BUDGET = 1_700_000  # Bytes. The rest of 2 MB is for the last figure, and for captions.
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("validation.report.html"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"terminal": terminal, "tables": tables, "ROUTES": ROUTES}
_TEMPLATES.filters["typeset"] = typeset
_TEMPLATES.globals |= {"FAMILIES": FAMILIES, "isfinite": isfinite}


def as_page(result: Reportable) -> str:
    """Return the page for what `verify`, `compare` or `select` returned."""
    with style.context("default"):  # The layout must not depend on a user's own settings.
        text = _render(result, Gallery(room=0))
        return _render(result, Gallery(room=_BUDGET - len(text.encode())))


def _render(result: Reportable, gallery: Gallery) -> str:
    parts: dict[str, Any]
    if isinstance(result, Result):
        name, parts = "verify", _verification(result, gallery)
    elif hasattr(result, "models"):
        name, parts = "select", {"picture": gallery.occam(result)}  # type: ignore[arg-type]
    else:
        name, parts = "compare", {"pictures": gallery.side_by_side(scene(result), 8)}
    template = _TEMPLATES.get_template(f"{name}.html")
    return template.render(result=result, left_out=gallery.left_out, **parts)


def _verification(result: Result, gallery: Gallery) -> dict[str, Any]:
    """Failures are drawn first, in case there is no room for everything."""
    found = result.derivations
    failures = [
        {claim.name: gallery.failure(each, claim) for claim in each.claims if claim.counterexample}
        for each in found
    ]
    most = 8 if len(found) <= 4 else 2
    pictures = [gallery.side_by_side(scene(each), most) if each.exhibit else [] for each in found]
    return {"sections": list(zip(found, failures, pictures, strict=True))}
