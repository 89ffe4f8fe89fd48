"""`crosscheck select` and `crosscheck compare`: the commands that read a data file."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from validation.cli.common import EXIT_CODES, Html, Json, Seed, print_json, working
from validation.report.html import write_page
from validation.report.output import check_output

Data = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="A table as text, xlsx or Parquet; - is standard input."),
]
Prior = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A TOML file to replace the default prior.")
]
DropMissing = Annotated[
    bool, typer.Option("--drop-missing", help="Leave out rows with a missing value.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
Missing = Annotated[
    list[str] | None,
    typer.Option(metavar="CODE", help="Also a missing value, such as -999. May repeat."),
]
AsIs = Annotated[
    bool,
    typer.Option("--as-is", help="Keep what looks like a summary row or a missing-value code."),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
]
Decimal = Annotated[
    Literal["point", "comma"] | None,
    typer.Option(help="The decimal mark, where the file leaves it in doubt."),
]


def select(
    data: Data,
    formula: Annotated[
        list[str] | None, typer.Option(help='A model, such as "y ~ x". Repeat for each one.')
    ] = None,
    max_order: Annotated[
        int | None,
        typer.Option(min=1, help="Try each formula's first term as a polynomial up to this order."),
    ] = None,
    prior: Prior = None,
    weight: Annotated[
        list[float] | None, typer.Option(help="A model's prior weight. Repeat for each one.")
    ] = None,
    bridge: Annotated[
        bool, typer.Option("--bridge", help="Confirm each evidence by bridge sampling.")
    ] = False,
    drop_missing: DropMissing = False,
    missing: Missing = None,
    as_is: AsIs = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    seed: Seed = 0,
    as_json: Json = False,
    html: Html = None,
) -> None:
    """Rank regression models by their evidence."""
    with working(as_json) as progress:
        check_output(html, [data, prior])
        from rich.console import Console

        from validation.datasets import selection
        from validation.datasets.files import DataFile
        from validation.report import document, terminal

        result = selection.select(
            DataFile(data, sheet, encoding, decimal, drop_missing, missing or (), as_is),
            formula or [],
            max_order=max_order,
            prior=prior,
            weights=weight or None,
            bridge=bridge,
            seed=seed,
            progress=progress,
        )
        if html:
            write_page(result, html, progress)
    if as_json:
        print_json(document.selection_document(result))
    else:
        terminal.show(result, Console())
    raise typer.Exit(EXIT_CODES[result.verdict or "pass"])


def compare(
    data: Data,
    formula: Annotated[str | None, typer.Option(help='A regression, such as "y ~ x".')] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The observations, for any other family. May repeat."),
    ] = None,
    family: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of `crosscheck families`.")
    ] = None,
    prior: Prior = None,
    empirical_bayes: Annotated[
        bool,
        typer.Option("--empirical-bayes", help="Use the prior and noise of highest evidence."),
    ] = False,
    drop_missing: DropMissing = False,
    missing: Missing = None,
    as_is: AsIs = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    seed: Seed = 0,
    as_json: Json = False,
    html: Html = None,
) -> None:
    """Set the closed form beside MCMC and bridge sampling, on your data."""
    with working(as_json) as progress:
        check_output(html, [data, prior])
        from rich.console import Console

        from validation.datasets import comparison
        from validation.datasets.files import DataFile
        from validation.report import document, terminal

        result = comparison.compare(
            DataFile(data, sheet, encoding, decimal, drop_missing, missing or (), as_is),
            formula,
            columns=column or [],
            family=family,
            prior=prior,
            empirical_bayes=empirical_bayes,
            seed=seed,
            progress=progress,
        )
        if html:
            write_page(result, html, progress)
    if as_json:
        print_json(document.comparison_document(result))
    else:
        terminal.show(result, Console())
    raise typer.Exit(EXIT_CODES[result.verdict])
