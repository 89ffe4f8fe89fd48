"""Time each lesson's sliders in a browser, from a key press to the redrawn figure.

python benchmarks/lessons.py
"""

import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

from playwright.sync_api import Page, sync_playwright

from validation.lessons import NOTEBOOKS, lessons
from validation.lessons.kit import SAMPLES_AGAIN

LIMIT = 0.5  # Seconds, for a slider that needs no sampling.
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]

# Resolves with the seconds from the next key press until a figure is new, decoded and painted.
WATCH = """() => {
    const figures = () => [...document.querySelectorAll("img[src^='data:image/svg']")];
    const before = new Set(figures().map(image => image.src));
    let start;
    addEventListener("keydown", () => start = performance.now(), {once: true, capture: true});
    window.redrawn = null;
    const look = () => {
        if (figures().some(image => image.complete && !before.has(image.src)))
            requestAnimationFrame(() => window.redrawn = (performance.now() - start) / 1000);
        else requestAnimationFrame(look);
    };
    look();
}"""


@contextmanager
def server() -> Iterator[str]:
    """One server for all the lessons, so that the libraries are imported once."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as folder:
        shutil.copytree(NOTEBOOKS, folder, dirs_exist_ok=True)
        command = [sys.executable, "-m", "marimo", "-q", "run", ".", "--headless", "--no-sandbox"]
        with subprocess.Popen([*command, "--port", str(port)], cwd=folder) as process:
            try:
                while process.poll() is None:
                    with socket.socket() as client:
                        if client.connect_ex(("127.0.0.1", port)) == 0:
                            break
                    sleep(0.1)
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()


def responses(page: Page) -> dict[bool, list[float]]:
    """Move every slider a step and back. The times are keyed by whether the slider samples."""
    times: dict[bool, list[float]] = {False: [], True: []}
    for slider in page.locator("marimo-slider").all():
        samples = SAMPLES_AGAIN in (slider.get_attribute("data-label") or "")
        for key in ("ArrowRight", "ArrowLeft"):
            slider.get_by_role("slider").focus()
            page.evaluate(WATCH)
            page.keyboard.press(key)
            times[samples].append(page.wait_for_function("window.redrawn").json_value())
    return times


def main() -> None:
    print("| lesson | opens in | sliders | median | slowest | with sampling |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    slowest = 0.0
    with server() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for lesson in lessons():
            page, start = browser.new_page(), perf_counter()
            page.goto(f"{address}/?file={lesson.path.name}")
            page.get_by_text("Show the answer").last.wait_for(timeout=120_000)
            opening, times = perf_counter() - start, responses(page)
            cheap, sampling = times[False], f"{max(times[True]):.2f} s" if times[True] else "-"
            slowest = max(slowest, *cheap)
            print(
                f"| {lesson.number} {lesson.name} | {opening:.1f} s | {len(cheap) // 2} "
                f"| {median(cheap):.2f} s | {max(cheap):.2f} s | {sampling} |",
                flush=True,
            )
            page.close()
    print(
        f"\nThe slowest slider that needs no sampling took {slowest:.2f} s; the limit is {LIMIT}."
    )
    sys.exit(slowest > LIMIT)


if __name__ == "__main__":
    main()
