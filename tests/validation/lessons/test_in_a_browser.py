"""Lessons as a student meets them: served, or as a handout."""

import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from validation.lessons import launch, lessons

kit = pytest.importorskip("validation.lessons.kit")

COMMAND = [sys.executable, "-c", "from validation.cli import main; main()", "lesson"]
MISPRINT, MENDED = "-n / 2 * np.log(np.pi)", "-n / 2 * np.log(2 * np.pi)"


@contextmanager
def serving(name, folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*COMMAND, name, "--no-browser", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as process:
        try:
            address = next(m[0] for line in process.stdout if (m := re.search(r"http://\S+", line)))
            (server,) = psutil.Process(process.pid).children()
            while server.is_running() and not listening(server):
                psutil.wait_procs([server], timeout=0.1)
            yield address, process
        finally:
            process.terminate()
            process.communicate()


def listening(server):
    return {each.laddr.ip for each in server.net_connections() if each.status == "LISTEN"}


@pytest.fixture(scope="module")
def misprints(tmp_path_factory):
    with serving("misprints", tmp_path_factory.mktemp("served")) as (address, _):
        yield address


def editors(page, count=3):
    """They are named once their script has started."""
    found = page.get_by_label("Your answer")
    found.nth(count - 1).wait_for()
    return found.all()


def mark(page, code, index=0):
    editors(page, index + 1)[index].fill(code)
    page.get_by_role("button", name="Mark it").nth(index).click()
    return verdicts(page).inner_text()


def verdicts(page):
    return page.locator("[data-verdict-of]:visible")


def test_typing_stays_on_a_slow_machine_and_after_a_reload(misprints, phone):
    page = phone(misprints)
    first, second, _ = editors(page)
    starter = first.input_value()
    first.fill(starter.replace(MISPRINT, MENDED))
    second.fill("")
    throttle = page.context.new_cdp_session(page)
    throttle.send("Emulation.setCPUThrottlingRate", {"rate": 6})
    page.keyboard.type("def f(x):\nreturn '<b>' + \"x\" * 10")
    throttle.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    work = [starter.replace(MISPRINT, MENDED), "def f(x):\n    return '<b>' + \"x\" * 10"]
    assert [first.input_value(), second.input_value()] == work
    page.reload()
    assert [each.input_value() for each in editors(page)[:2]] == work
    page.get_by_role("button", name="Mark it").first.click()
    assert verdicts(page).inner_text().startswith("Correct.")
    page.get_by_role("button", name="Start again").first.click()
    assert first.input_value() == starter
    assert verdicts(page).count() == 0


def test_one_mark_after_another_on_a_phone(misprints, phone, readable):
    page = phone(misprints)
    starter = editors(page)[2].input_value()
    endless = "while True:\n    try:\n        while True: pass\n    except: pass"
    assert re.search(r"still running after 4 seconds, near line \d", mark(page, endless, 2))
    assert "made Python stop" in mark(page, "import os; os._exit(0)", 2)
    assert "KeyError on line 1: '<b>'" in mark(page, "raise KeyError('<b>')", 2)
    verdict = mark(page, starter, 2)
    assert re.search(r"yours\s+\S+\s+right\s+\S+\s+by the bridge", verdict)
    assert "Hint: yours - (the right value) = (nd/2) log 2π" in verdict
    assert "as printed" in readable(page)


def test_a_server_is_local_and_its_last_verdict_is_not_shown_for_other_code(phone, readable):
    with serving("gaussians", Path()) as (address, process):
        page = phone(address)
        (editor,) = editors(page, 1)
        code = editor.input_value()
        for line in kit.ANSWERS["gaussians"]:
            code = code.replace(f"{line.split()[0]} = ...", line)
        assert mark(page, code).startswith("Correct.")
        assert "marginal" in readable(page)
        assert "access_token=" in address
        family = psutil.Process(process.pid).children(recursive=True)
        assert listening(family[0]) == {"127.0.0.1"}
    assert psutil.wait_procs(family, timeout=180)[1] == []
    assert list(Path().iterdir()) == []
    editor.fill(code.replace("n * inv", "inv"), force=True)
    page.get_by_role("button", name="Mark it").click(force=True)
    assert verdicts(page).count() == 0


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.name)
def test_a_handout_needs_no_network_and_has_no_dead_controls(lesson, phone, readable):
    launch.export(lesson, Path("handout.html"))
    page = phone(Path("handout.html").resolve().as_uri())
    assert len(readable(page)) > 20
    assert page.locator("script, input, button, textarea").count() == 0
    assert "<marimo-" not in page.content()
    assert not re.search(r"\\[a-z]|\$", page.inner_text("main")), "some TeX was not typeset"
    assert page.locator("math").count() > 0
    assert 'family = "' in page.inner_text("main")
