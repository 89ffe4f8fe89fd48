"""The pages, as the commands write them and a browser shows them."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import validation
from validation.catalogue import FAMILIES
from validation.cli import app
from validation.report.html import pages
from validation.report.html.mathematics import typeset

MARKUP = "<script>alert(1)<script> $x^$"
BOTH_WAYS = {"predictive": 1, "bridge": 1, "trace": 1}
HEAD = 'from scipy import stats\nfamily = "normal_known_variance"\n'
RIGHT = """
def posterior(y, n, m, v, sigma2):
    precision = 1 / v + n / sigma2
    return {"mu": stats.norm((m / v + y.sum() / sigma2) / precision, precision**-0.5)}
"""
ALL_WRONG = """
def posterior(m, v): return {"mu": stats.norm(m, v**0.5)}
def posterior_hyperparameters(v): return {"v": v}
def posterior_mean(m): return {"mu": m}
def posterior_variance(v): return {"mu": v}
def posterior_mode(m): return {"mu": m}
def posterior_logpdf(mu): return -mu**2
def log_evidence(): return 0.0
def predictive(m): return stats.norm(m)
def predictive_logpdf(y_new): return -y_new**2
conditionals = posterior
"""
OWN = """
import pymc as pm
from scipy import stats
from validation.strategies import counts, datasets, positives

inputs = datasets({"y": counts()}, a=positives(1))

def model(y, a):  # <script>
    pm.Poisson("y", pm.Gamma("<script>", a, 1), observed=y)

def posterior(y, n, a):
    return {"<script>": stats.gamma(a + y.sum(), scale=1 / (1 + n))}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def visit(browser):
    """Open page.html, check what every page promises, and return it with its figures by kind."""
    page, events = browser.new_page(), []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda found: events.append(getattr(found, "url", found)))

    def load():
        address = Path("page.html").resolve().as_uri()
        page.goto(address)
        assert [each for each in events if not str(each).startswith("data:")] == [address]
        assert Path("page.html").stat().st_size < 2_000_000
        assert page.locator("script").count() == 0
        assert page.locator(".fault").all_inner_texts() == []
        images = page.locator("img").evaluate_all("all => all.map(i => [i.naturalWidth, i.alt])")
        assert all(width > 100 and len(alt) > 10 for width, alt in images)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page, Counter(
            page.locator("figure").evaluate_all("all => all.map(f => f.className)")
        )

    yield load
    page.close()


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    x = rng.normal(size=30)
    columns = {"y": x + rng.normal(size=30), MARKUP: x, "g": np.resize(["a", "b"], 30)}
    pd.DataFrame(columns).to_csv("<script>.csv", index=False)
    return "<script>.csv"


def run(*arguments):
    return CliRunner().invoke(app, [*arguments, "--html", "page.html"], catch_exceptions=False)


def verify(*options, **files):
    for name, text in files.items():
        Path(name).write_text(text)
    return run("verify", *files, "--examples", "8", "--sampled", "1", *options)


def lettering(page):
    """All the text inside the figures."""
    sources = page.locator("figure img").evaluate_all("all => all.map(i => i.src)")
    drawings = (ElementTree.fromstring(unquote(each.partition(",")[2])) for each in sources)
    return " ".join(text for drawing in drawings for text in drawing.itertext())


def test_a_pass_opens_with_the_verdict_and_the_model(visit):
    result = verify("--json", **{"<script>.py": HEAD + RIGHT})
    assert json.loads(result.stdout)["verdict"] == "pass"
    page, figures = visit()
    assert page.inner_text("h1") == "PASS <script>.py"
    assert "μ~N(m,v)" in page.text_content("h1 + .model").replace("∼", "~")
    assert figures == {"posterior": 1, **BOTH_WAYS}
    assert "ECDF difference" in lettering(page)


def test_every_claim_can_fail(visit):
    assert verify(wrong=HEAD + ALL_WRONG).exit_code == 1
    assert visit()[1] == {"counterexample": 10, "posterior": 1, **BOTH_WAYS}


def test_an_own_model_is_shown_as_its_code(visit):
    assert verify(own=OWN).exit_code == 0
    page, figures = visit()
    assert "def model(y, a):  # <script>" in page.inner_text("h1 + pre")
    assert figures == {"posterior": 1, **BOTH_WAYS}
    assert "claimed CDF of <script>" in lettering(page)


def test_several_files_with_no_sampling(visit):
    result = verify(
        *("--sampled", "0"),
        right=HEAD + RIGHT,
        wrong=HEAD + "def log_evidence(): return 0.0",
        raises=HEAD + f"def log_evidence(): print({MARKUP!r}); raise KeyError({MARKUP!r})",
        nan=HEAD + "def log_evidence(): return float('nan')",
        narrow=HEAD + RIGHT + "def applies(): return False",
        broken=f"raise KeyError({MARKUP!r})",
    )
    assert result.exit_code == 2
    page, figures = visit()
    verdicts = page.locator("nav .verdict").all_inner_texts()
    assert verdicts == ["PASS", "FAIL", "FAIL", "FAIL", "INCONCLUSIVE", "ERROR"]
    assert figures == {"counterexample": 1}
    assert page.inner_text("#d3").count(MARKUP) == 2
    assert MARKUP in page.inner_text("#d6")


def test_every_family_on_one_page(visit):
    assert (
        run("verify", "--examples", "2", "--sampled", "1", "--claim", "log_evidence").exit_code == 0
    )
    page, figures = visit()
    assert page.locator(".model").count() == len(FAMILIES)
    assert figures["bridge"] == figures["predictive"] == len(FAMILIES) <= figures["posterior"]


@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        (["--formula", f"y ~ `{MARKUP}`"], 3),
        (["--column", MARKUP], 2),
        (["--column", MARKUP, "--column", "y"], 4),  # The covariance has no analytic curve.
    ],
)
def test_compare(options, parameters, data, visit):
    assert run("compare", data, *options).exit_code == 0
    page, figures = visit()
    assert figures == {"posterior": parameters, **BOTH_WAYS}
    assert MARKUP in page.inner_text("h1")
    assert MARKUP in lettering(page)
    assert data in page.inner_text("main")


def test_a_band_with_no_numeric_covariate_says_where_it_is(data, visit):
    assert run("compare", data, "--formula", "y ~ g").exit_code == 0
    assert "with the band at g = a" in lettering(visit()[0])


def test_every_line_of_every_family_is_typeset():
    lines = [line for family in FAMILIES.values() for line in family.definition.splitlines()]
    assert [line for line in lines if "<math" not in typeset(line) or "\\" in typeset(line)] == []
    assert typeset("a < b") == "a &lt; b"


def test_select(data, visit):
    result = run("select", data, "--formula", "y ~ g", "--formula", f"y ~ `{MARKUP}`", "--json")
    best = json.loads(result.stdout)["models"][0]
    page, figures = visit()
    assert figures == {"occam": 1}
    assert MARKUP in page.inner_text("h1")
    assert MARKUP in lettering(page)
    split = [f"{best[name]:.2f}" for name in ("log_best_fit", "log_occam_factor", "log_evidence")]
    assert page.locator(".best td").all_inner_texts()[1:] == split


def test_a_long_page_gives_up_figures_but_no_verdicts():
    Path("wrong.py").write_text(HEAD + "def log_evidence(): return 0.0")
    result = validation.verify("wrong.py", examples=4, sampled=0)
    page = pages.as_page(replace(result, derivations=result.derivations * 1000))
    assert len(page.encode()) < 2_000_000
    assert page.count("log_evidence is wrong") == 1000
    assert 0 < page.count("<figure") < 1000
    assert "figures are left out" in page


def test_a_figure_that_breaks_does_not_cost_the_verdict(monkeypatch):
    monkeypatch.setattr(validation.plots, "counterexample", lambda *_, ax: 1 / 0)
    assert verify("--sampled", "0", wrong=HEAD + "def log_evidence(): return 0.0").exit_code == 1
    assert "figure failed: ZeroDivisionError" in Path("page.html").read_text()


@pytest.mark.parametrize("fault", ["drawing", "disk", "formula"])
def test_a_failed_run_leaves_the_older_page(fault, data, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    Path("page.html").write_text("older")
    if fault == "drawing":
        monkeypatch.setattr(pages, "as_page", full)
    if fault == "disk":
        monkeypatch.setattr("os.fsync", full)
    assert (
        run("select", data, "--formula", "y ~ h" if fault == "formula" else "y ~ g").exit_code == 2
    )
    assert Path("page.html").read_text() == "older"
    assert {path.name for path in Path().iterdir()} == {data, "page.html"}


@pytest.mark.parametrize("command", ["verify", "compare", "select"])
@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("input.html", "also an input"),
        ("link.html", "also an input"),
        ("notes.py", "only .html or .htm is replaced"),
        ("missing/page.html", "No such file"),
        (".", "not a file"),
    ],
)
def test_a_bad_path_is_refused_before_the_input_is_read(command, path, message):
    kept = {"input.html": "neither Python nor a table", "notes.py": "mine"}
    for name, text in kept.items():
        Path(name).write_text(text)
    Path("link.html").symlink_to("input.html")
    result = CliRunner().invoke(app, [command, "input.html", "--html", path])
    assert result.exit_code == 2
    assert result.stderr.startswith("Error: cannot write")
    assert message in result.stderr
    assert {name: Path(name).read_text() for name in kept} == kept


def test_a_page_replaces_an_older_one_through_a_link_and_keeps_its_mode(data):
    Path("real.html").touch(0o600)
    Path("page.html").symlink_to("real.html")
    assert run("select", data, "--formula", "y ~ g").exit_code == 0
    assert Path("real.html").read_text().endswith("</html>")
    assert Path("real.html").stat().st_mode & 0o777 == 0o600
