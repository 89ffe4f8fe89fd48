from io import StringIO

import pytest
from rich.console import Console

from validation.report.terminal import show
from validation.results import ClaimResult, DerivationResult, Result, Route


@pytest.mark.parametrize(
    ("width", "table"),
    [
        (80, ["  resolution (examples)  exact", "  [bold]posterior        1e-08 nats (100)"]),
        (40, ["  resolution (examples)", "    exact", "  [bold]posterior", "    1e-08 nats (100)"]),
    ],
)
def test_a_table_keeps_its_text_whole_on_a_narrow_terminal(width, table):
    claim = ClaimResult("[bold]posterior", "pass", {"exact": Route(1e-8, 1e-8, "nats", 100)})
    result = Result((DerivationResult("mine.py", "pass", claims=(claim,)),), seed=0)
    console = Console(file=StringIO(), width=width, height=25, force_terminal=True, record=True)
    show(result, console)
    assert console.export_text().splitlines()[2:-2] == table
