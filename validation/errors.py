"""What can stand in the way of a comparison. Each leads to another verdict."""

import os
from traceback import extract_tb
from typing import Literal

type Reason = Literal["wrong", "raised", "nan", "precision", "hung"]


class InputError(ValueError):
    """Something that the caller gave cannot be used. The message names the cause."""


class Broken(Exception):
    """A claim fails before any number is compared: it raised, say, or has the wrong shape."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Undefined(Exception):
    """The model shows that what a claim describes does not exist on this example."""


class Unavailable(Exception):
    """A route has no value that can be trusted on this example. The message says why."""


class TooLarge(Unavailable):
    """A route could settle a smaller example. The message says what there is too much of."""


class NotConverged(Unavailable):
    """An integral that was within reach has no value. It may be infinite."""


class SeveralModes(Unavailable):
    """The chains disagree, as they do when some have found a mode that the others missed."""


def describe(error: BaseException, function: object) -> str:
    """Name an exception from users' code, with its last line in ``function``'s file."""
    file = getattr(getattr(function, "__code__", function), "co_filename", None)
    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == file]
    summary = str(error).strip().partition("\n")[0].rstrip(".")
    where = f" on line {lines[-1]}" if lines else ""
    return f"{type(error).__name__}{where}: {summary}".removesuffix(": ")


def explain(error: Exception) -> str:
    """One message for any exception, so that a crash is never taken for a wrong formula."""
    if isinstance(error, InputError):
        return str(error)
    if os.environ.get("CROSSCHECK_TRACEBACK"):
        raise error
    cause = describe(error, None)
    return f"crosscheck itself failed with {cause}. Set CROSSCHECK_TRACEBACK=1 to see where"
