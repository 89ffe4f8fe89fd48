"""Stand a plain identifier in for each column that a formula names.

formulaic hands the inside of a call to Python, where `Sepal.Length` is an attribute, `yield` is a
keyword, µ turns into μ, and a column named `C` hides the function. An alias has none of these
troubles, and it is the same however the name was spelt.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from validation.datasets.cells import as_written
from validation.datasets.files import Header

_TOKEN = re.compile(
    r"""`(?P<ticked>[^`]+)`
    | \bQ\(\s*(?P<quote>["'])(?P<quoted>.+?)(?P=quote)\s*\)
    | "[^"]*" | '[^']*' | %in%
    | (?<![)\]])(?P<word>(?:[\w.]|[^\s\x00-\x7f])++)(?:(?P<call>\()|(?P<keyword>\s*=(?!=)))?
    """,
    re.VERBOSE,
)
_NUMBER = re.compile(r"\.|(\d+\.?\d*|\.\d+)([eE]\d*)?")
_METHOD = re.compile(r"(\.str|\.cat)?\.\w+$")
_ALIAS = re.compile(r"_column(\d+)_")

_PYTHON = ("and", "or", "not", "in", "is", "if", "else", "True", "False", "None")
_MODULES = ("np", "contr")
_TYPES = ("int", "float", "Treatment", "Sum", "Helmert", "Diff", "Poly")


@dataclass(frozen=True, slots=True)
class Aliases:
    numbers: Mapping[str, int]
    """Each spelling of a column, and the number in its alias."""
    names: Mapping[int, str]

    @classmethod
    def provisional(cls, formula: str) -> "Aliases":
        """Enough to check a formula's syntax before any file is read."""
        names = dict(enumerate(name for name in mentioned([formula]) if name not in _PYTHON))
        return cls({name: number for number, name in names.items()}, names)

    @classmethod
    def of(cls, header: Header, formulas: Iterable[str]) -> "Aliases":
        """Number columns by position. Each keeps the first spelling that a formula gives it."""
        numbers = {
            name: header.position(name)
            for name in mentioned(formulas)
            if name in header.names
            or (name not in _PYTHON and (header.matches(name) or not _is_library(name)))
        }
        spelt = {position: name for name, position in reversed(numbers.items())}
        return cls(numbers, dict(enumerate(header.names)) | spelt)

    def hide(self, formula: str) -> str:
        def replace(token: re.Match[str]) -> str:
            if (name := _column(token)) not in self.numbers:
                return token[0]
            return alias(self.numbers[name]) + (token[0][len(name) :] if token["word"] else "")

        return _TOKEN.sub(replace, unicodedata.normalize("NFC", formula))

    def show(self, code: str) -> str:
        """Write code as a user would."""
        return _ALIAS.sub(lambda match: as_written(self.names[int(match[1])]), code)

    def label(self, coefficient: str) -> str:
        """Name a column of the design. Outside a call, a name needs no backticks."""
        bare = re.compile(f"(?:^|(?<=:)){_ALIAS.pattern}")
        return self.show(bare.sub(lambda match: self.names[int(match[1])], coefficient))

    def columns(self, code: str) -> dict[str, str]:
        """Return the name and the alias of each column in some code."""
        return {self.names[int(match[1])]: match[0] for match in _ALIAS.finditer(code)}


def alias(number: int) -> str:
    return f"_column{number}_"


def mentioned(formulas: Iterable[str]) -> list[str]:
    """Return the words that may name columns."""
    texts = (unicodedata.normalize("NFC", formula) for formula in formulas)
    names = (_column(token) for text in texts for token in _TOKEN.finditer(text))
    return list(dict.fromkeys(filter(None, names)))


def _column(token: re.Match[str]) -> str:
    """Return the name in a token, or "" for a function, a number, a string or a keyword."""
    if not (word := token["word"]):
        return token["ticked"] or token["quoted"] or ""
    if token["keyword"] or _NUMBER.fullmatch(word):
        return ""
    if token["call"]:
        return _METHOD.sub("", word) if "." in word and not _is_library(word) else ""
    return word


def _is_library(word: str) -> bool:
    return word in _TYPES or word.partition(".")[0] in _MODULES
