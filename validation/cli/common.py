"""What every command shares: options, progress, error handling and exit codes."""

import json
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from validation.errors import explain

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a report as a page.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]

EXIT_CODES = {"pass": 0, "fail": 1, "error": 2, "inconclusive": 3}


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps({"schema_version": 1, **document}, allow_nan=False, indent=1))


@contextmanager
def working(as_json: bool = False) -> Iterator[Callable[[str], None]]:
    """Do a command's work, yielding a function that shows progress on standard error.

    Inside, the libraries are silent and whatever users' code prints goes to standard error.
    An exception becomes one message and exit code 2, so that a crash never looks like a `fail`.
    """
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), _stdout_to_stderr():
            if console.is_terminal:
                with console.status("Starting") as status:
                    yield lambda message: status.update(Text(message))
            else:
                yield _print_stages()
    except Exception as error:
        message = explain(error)
        if as_json:
            print_json({"verdict": "error", "error": message})
        print(f"Error: {message}", file=sys.stderr)
        raise typer.Exit(EXIT_CODES["error"]) from None
    finally:
        logging.disable(logging.NOTSET)


def _print_stages() -> Callable[[str], None]:
    """Progress for a log: each stage once, without the counts in brackets after it."""
    seen = set()

    def show(message: str) -> None:
        if (stage := message.partition(" (")[0]) not in seen:
            seen.add(stage)
            print(stage, file=sys.stderr, flush=True)

    return show


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Redirect the descriptor too, which covers compiled code and child processes."""
    stdout, saved = sys.stdout, os.dup(1)
    stdout.flush()
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    try:
        yield
    finally:
        stdout.flush()
        sys.stdout = stdout
        os.dup2(saved, 1)
        os.close(saved)
