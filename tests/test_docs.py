"""The manual's examples run. A Python block that starts with a file name is saved under it."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
NOT_RUN = re.compile(
    r"pip |uv |crosscheck lesson \w+\s+#|.* mine\.py"
)  # Installs, servers, blanks.


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("examples").symlink_to(ROOT / "examples")
    text, names, output = page.read_text("utf-8"), {}, ""
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if file := re.match(r"# (\w+\.py)\n", block):
            Path(file[1]).write_text(block)
        elif block.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
            names = test.globs
        elif language == "python":
            exec(block, names)
        elif language == "sh":
            for line in (line for line in block.splitlines() if not NOT_RUN.match(line)):
                done = subprocess.run(
                    shlex.split(line, comments=True), capture_output=True, text=True
                )
                assert done.returncode == line.endswith("exits with 1"), done.stdout + done.stderr
                output = done.stdout
        elif "Hint:" in block:
            assert block[block.index("Hint:") :].splitlines()[0] in output
        elif block.startswith("FAIL"):
            assert block.partition("is wrong")[2].split() == output.split("is wrong")[1].split()
