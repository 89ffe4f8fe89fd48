import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from validation.cli import app
from validation.lessons import find, launch

COMMAND = [sys.executable, "-c", "from validation.cli import main; main()", "lesson"]


def run(*arguments):
    return CliRunner().invoke(app, ["lesson", *arguments], catch_exceptions=False)


@pytest.fixture
def marimo():
    pytest.importorskip("marimo")


def test_listing_imports_nothing_heavy():
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:]],
        capture_output=True,
        text=True,
        check=True,
    )
    assert re.findall(r"(?m)^\d", shown.stdout) == list("12345678")
    assert not re.search(r"\b(marimo|numpy|matplotlib|jinja2)\b", shown.stderr)


def test_a_lesson_is_found_by_number_or_name():
    assert find("6") == find("empirical-bayes") == find("Empirical_Bayes")


@pytest.mark.parametrize("options", [[], ["--export", "lesson.html"]])
def test_without_marimo_it_says_how_to_add_it(options, monkeypatch):
    monkeypatch.setitem(sys.modules, "marimo", None)
    result = run("1", *options)
    assert result.exit_code == 2
    assert 'pip install ".[lessons]"' in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["9"], "there is no lesson '9'"),
        (["--export", "a.html"], "name the lesson"),
        (["1", "--export", "a.pdf"], "must end in"),
        (["1", "--export", "missing/a.html"], "cannot write"),
        (["1", "--export", "mine.py"], "it exists"),
    ],
)
def test_bad_requests(arguments, message, marimo):
    Path("mine.py").write_text("mine")
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_the_jupyter_export_runs_from_the_top(marimo, capsys):
    assert run("2", "--export", "a.ipynb").exit_code == 0
    cells, names = json.loads(Path("a.ipynb").read_text())["cells"], {}
    assert any(
        "# Learning a mean" in "".join(c["source"]) for c in cells if c["cell_type"] == "markdown"
    )
    *code, last = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    exec("\n".join(code), names)
    assert "Replace each" in eval(last, names)._repr_html_()


def test_the_marimo_export_is_the_notebook(marimo):
    assert run("2", "--export", "a.py").exit_code == 0
    assert Path("a.py").read_bytes() == find("2").path.read_bytes()


def test_a_failed_export_leaves_the_older_file(marimo, monkeypatch):
    Path("broken.py").write_text(
        "import marimo\napp = marimo.App()\n@app.cell\ndef _():\n    1 / 0\n"
    )
    Path("a.html").write_text("older")
    broken = launch.Lesson(1, "broken", "", Path("broken.py").resolve())
    monkeypatch.setattr("validation.lessons.find", lambda _: broken)
    result = run("1", "--export", "a.html")
    assert result.exit_code == 2
    assert "could not export" in result.stderr
    assert Path("a.html").read_text() == "older"
