"""Formulas as MathML, which a browser sets as text: in the page's colours, and with no script."""

import tomllib
from pathlib import Path

from latex2mathml.converter import convert
from markupsafe import Markup

_IN_TEX = tomllib.loads(Path(__file__).with_name("models.toml").read_text(encoding="utf-8"))


def mathml(tex: str, *, displayed: bool = False) -> Markup:
    """Only for the project's own TeX: the converter does not escape what it is given."""
    tex = tex.replace(r"\sim ", r"\thicksim ")  # Its own \sim is a letter, with no room around it.
    return Markup(convert(tex, display="block" if displayed else "inline"))


def typeset(line: str) -> Markup:
    """A line of a model's definition. One that `models.toml` lacks stays as it is written."""
    if line not in _IN_TEX:
        return Markup.escape(line)
    pieces = enumerate(_IN_TEX[line].split("$"))
    return Markup().join(mathml(piece) if index % 2 else piece for index, piece in pieces)
