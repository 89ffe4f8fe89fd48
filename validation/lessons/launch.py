"""Hand a lesson to marimo, to serve or to export."""

import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from validation.errors import InputError
from validation.lessons import Lesson
from validation.report.output import check_output, write_output

_REPLACEABLE = (".html", ".ipynb")  # A marimo notebook may hold a teacher's changes.


def require(*modules: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise InputError(
            f"this needs {' and '.join(missing)}. "
            'Run `pip install ".[lessons]"` in the folder of bayes-crosscheck'
        )


def serve(lesson: Lesson, port: int | None, browser: bool) -> int:
    """Serve until interrupted. An exercise runs what is typed, so the address carries a token."""
    options = ["--host", "127.0.0.1", "--token", "--no-sandbox", *["--headless"] * (not browser)]
    options += ["--port", str(port)] if port else []
    with TemporaryDirectory() as folder, _marimo(["run", *options], lesson, folder) as server:
        previous = signal.signal(signal.SIGTERM, lambda *_: server.terminate())
        try:
            return server.wait()
        except KeyboardInterrupt:
            server.terminate()
            server.wait()
            return 0
        finally:
            signal.signal(signal.SIGTERM, previous)


def export(lesson: Lesson, path: Path) -> None:
    """The suffix chooses a page, a Jupyter notebook, or a copy of the marimo notebook."""
    suffix = path.suffix.lower()
    if suffix not in (*_REPLACEABLE, ".py"):
        raise InputError(f"cannot export to {path}: the name must end in .html, .ipynb or .py")
    require("marimo", *["nbformat"] * (suffix == ".ipynb"))
    check_output(path, replaceable=_REPLACEABLE)
    if suffix == ".html":
        from validation.lessons.handout import as_handout

        write_output(path, as_handout(lesson))
    elif suffix == ".ipynb":
        write_output(path, _as_jupyter(lesson))
    else:
        write_output(path, lesson.path.read_text(encoding="utf-8"))


def _as_jupyter(lesson: Lesson) -> str:
    with TemporaryDirectory() as folder:
        made = Path(folder, "export.ipynb")
        arguments = ["export", "ipynb", "--sort", "top-down", "--no-sandbox", "--output", str(made)]
        with _marimo(arguments, lesson, folder, subprocess.PIPE) as process:
            said = process.communicate()[0].decode(errors="replace").strip()
        if process.returncode or not made.exists():
            raise InputError(f"could not export {lesson.name}: {said[-1000:]}")
        return made.read_text(encoding="utf-8")


def _marimo(
    arguments: list[str], lesson: Lesson, folder: str, output: int | None = None
) -> subprocess.Popen[bytes]:
    """Work on a copy, since marimo and Hypothesis keep caches beside a notebook."""
    copy = shutil.copy(lesson.path, folder)
    return subprocess.Popen(
        [sys.executable, "-m", "marimo", *arguments, copy],
        cwd=folder,
        stdout=output,
        stderr=output and subprocess.STDOUT,
    )
