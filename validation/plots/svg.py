"""A figure as an image that a page can hold."""

from io import StringIO
from urllib.parse import quote
from warnings import catch_warnings, filterwarnings

from matplotlib import rc_context
from matplotlib.figure import Figure

_SETTINGS = {
    "svg.fonttype": "none",  # The browser sets the text, and so has the letters of any script.
    "svg.hashsalt": "",  # The same figure gives the same bytes.
}


def data_uri(figure: Figure) -> str:
    """The figure brings its own white ground, so that it can be read on a dark page."""
    stream = StringIO()
    with rc_context(_SETTINGS), catch_warnings():  # type: ignore[arg-type]
        filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(stream, format="svg", facecolor="white", metadata={"Date": None})
    return "data:image/svg+xml," + quote(stream.getvalue(), safe=" /:;=,()")
