"""A browser, for the tests of lessons and reports."""

import shutil
from urllib.parse import urlsplit

import pytest

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]

# Lays each figure out at the size that the page gives it, and returns its labels' boxes in pixels.
LABELS = """images => images.map(image => {
    const holder = document.body.appendChild(document.createElement("div"));
    holder.attachShadow({mode: "open"}).innerHTML =
        decodeURIComponent(image.src.slice(image.src.indexOf(",") + 1));
    const svg = holder.shadowRoot.querySelector("svg");
    svg.setAttribute("width", image.width);
    svg.setAttribute("height", image.height);
    const frame = svg.getBoundingClientRect(), scale = svg.getScreenCTM().a;
    const labels = [...svg.querySelectorAll("text")].map(text => {
        const box = text.getBoundingClientRect();
        const size = parseFloat(getComputedStyle(text.querySelector("tspan") ?? text).fontSize);
        return {
            text: text.textContent.trim(), size: size * scale,
            left: box.left - frame.left, right: box.right - frame.left,
            top: box.top - frame.top, bottom: box.bottom - frame.top,
        };
    });
    holder.remove();
    return {width: frame.width, height: frame.height, labels};
})"""

# What reaches past the screen, unless it is KaTeX's hidden copy of a formula.
OVERFLOWING = """all => all
    .filter(each => each.getBoundingClientRect().right > innerWidth)
    .filter(each => !each.closest(".katex-mathml"))
    .map(each => each.textContent)"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def phone(browser):
    """Open an address on a screen of 390 px. A request to anywhere else is blocked, and fails."""
    context, strays = browser.new_context(viewport={"width": 390, "height": 844}), []
    context.set_default_timeout(180_000)

    def open_page(address):
        page = context.new_page()
        page.route(
            lambda url: urlsplit(url)[:2] != urlsplit(address)[:2],
            lambda route: (strays.append(route.request.url), route.abort()),
        )
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert strays == []


@pytest.fixture
def readable():
    """Check that a page fits its screen and that its figures can be read. Return their labels."""

    def overlap(one, other):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
        return across > 1 and down > one["size"] / 3  # A box is taller than its letters.

    def check(page):
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert page.locator("math > *, .katex .base, table").evaluate_all(OVERFLOWING) == []
        figures = page.locator("img[src^='data:image/svg']").evaluate_all(LABELS)
        for figure in figures:
            for index, label in enumerate(figure["labels"]):
                assert label["size"] >= 10, label
                assert -1 < label["left"] < label["right"] < figure["width"] + 1, label
                assert -2 < label["top"] < label["bottom"] < figure["height"] + 2, label
                assert not [each for each in figure["labels"][:index] if overlap(label, each)], (
                    label
                )
        return [label["text"] for figure in figures for label in figure["labels"]]

    return check
