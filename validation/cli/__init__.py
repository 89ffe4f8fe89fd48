"""The `crosscheck` command. Each command imports what it needs when it runs."""

import gc
import signal
import sys
import traceback

import typer

from validation.cli import data, families, lessons, verify
from validation.cli.common import EXIT_CODES
from validation.cli.signals import Interruption
from validation.cli.streams import guard
from validation.errors import explain

_CLOSED_PIPE = 141  # What a shell reports for a program that SIGPIPE ends.

app = typer.Typer(
    help="Check Bayesian formulas against exact integration, MCMC and bridge sampling.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    verify.verify,
    families.new,
    families.families,
    data.compare,
    data.select,
    lessons.lesson,
):
    app.command()(command)


def main() -> None:
    # Imports make many objects and little garbage. Collecting less often, and not at exit,
    # saves a fifth of a short run.
    gc.set_threshold(100_000)
    stdout, stderr = guard("stdout"), guard("stderr")
    interruption = Interruption()
    code = _run(interruption)
    sys.stdout.flush()
    if interruption.signal and code:  # Ctrl-C is how a lesson ends well.
        code = 128 + interruption.signal
    elif isinstance(stdout.error, BrokenPipeError):
        code = _CLOSED_PIPE
    elif stdout.error:
        print(f"Error: cannot write the output: {stdout.error.strerror}", file=sys.stderr)
        code = EXIT_CODES["error"]
    elif stderr.error and code == EXIT_CODES["fail"]:
        code = EXIT_CODES["error"]  # In a worker, a claim that prints may have raised for this.
    gc.freeze()
    sys.exit(code)


def _run(interruption: Interruption) -> int | str | None:
    """Python exits with 1 after an exception, and here that means a wrong formula."""
    try:
        interruption.install()
        return app()
    except SystemExit as ending:
        return ending.code
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        try:
            print(f"Error: {explain(error)}", file=sys.stderr)
        except Exception:  # It was asked to show where.
            traceback.print_exc()
        return EXIT_CODES["error"]
    finally:
        interruption.start_cleaning_up()
