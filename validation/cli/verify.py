"""`crosscheck verify`."""

from typing import Annotated

import typer

from validation.cli.common import EXIT_CODES, Html, Json, print_json, working
from validation.report.html import write_page
from validation.report.output import check_output


def verify(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...", help="Derivations. With none, check closedform itself."
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(help="Fix the run. Without it, the last counterexamples are tried first."),
    ] = None,
    examples: Annotated[int, typer.Option(help="How many examples to generate.")] = 100,
    sampled: Annotated[
        int | None,
        typer.Option(
            help="How many also go through MCMC and the bridge. "
            "[default: 20, and any that the exact route cannot settle]"
        ),
    ] = None,
    profile: Annotated[
        str, typer.Option(metavar="default|stress", help="Stress adds ill-conditioned inputs.")
    ] = "default",
    claim: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Check only this claim.")
    ] = None,
    workers: Annotated[int, typer.Option(help="How many processes to use.")] = 1,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster.")
    ] = None,
    as_json: Json = False,
    html: Html = None,
) -> None:
    """Check the claims in derivation files. A derivation is Python, and gets run.

    Exits with 0 for a pass, 1 for a fail, 2 for an error and 3 if inconclusive.
    """
    with working(as_json) as progress:
        check_output(html, files or ())
        progress("Loading")
        from validation import api

        result = api.verify(
            *files or (),
            seed=seed,
            examples=examples,
            sampled=sampled,
            profile=profile,
            claims=claim or (),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
        if html:
            write_page(result, html, progress)
    if as_json:
        from validation.report.document import as_document

        print_json(as_document(result))
    else:
        from rich.console import Console

        from validation.report.terminal import show

        show(result, Console())
    raise typer.Exit(EXIT_CODES[result.verdict])
