"""The pages, as the commands write them and a browser shows them."""

import json
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from typer.testing import CliRunner

import validation
from validation.catalogue import FAMILIES
from validation.cli import app
from validation.report.html import pages, write_page
from validation.report.html.mathematics import typeset

MARKUP = "<script>alert(1)<script> $x^$"
LONG = "Mean_Concentration_Of_Particulate_Matter_{}_Measured_At_The_Roadside_In_Winter"
SCROLLING = "all => all.filter(each => each.scrollWidth > each.clientWidth).map(t => t.innerText)"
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
def visit(phone, readable):
    """Open page.html, check what every page promises, and return it with its figures by kind."""

    def load():
        page = phone(Path("page.html").resolve().as_uri())
        assert Path("page.html").stat().st_size < 2_000_000
        assert page.locator("script, details").count() == 0
        assert page.locator(".fault").all_inner_texts() == []
        images = page.locator("img").evaluate_all("all => all.map(i => [i.naturalWidth, i.alt])")
        assert all(width > 100 and len(alt) > 10 for width, alt in images)
        assert page.locator(".scroll").evaluate_all(SCROLLING) == []
        readable(page)
        kinds = page.locator("figure").evaluate_all("all => all.map(f => f.className)")
        return page, Counter(kinds)

    return load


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
    assert "μ∼N(m,v)" in page.text_content("h1 + .model")
    assert figures == {"posterior": 1, **BOTH_WAYS}
    assert "ECDF difference" in lettering(page)


def test_the_example_that_is_drawn_has_several_rows_and_dimensions(visit):
    run("verify", "closedform:mvn_known_covariance", "--examples=20", "--claim=log_evidence")
    page, figures = visit()
    assert figures["posterior"] > 1
    assert re.search(r"Y = \[\[.*,.*\],\n", page.inner_text("pre"))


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
    assert "left out" not in page.inner_text("main")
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
    assert words(MARKUP) in words(lettering(page))
    assert data in page.inner_text("main")


def test_counts_with_their_trials_get_a_band(visit):
    pd.DataFrame({"won": [1, 4, 2], "played": [5, 9, 3]}).to_csv("games.csv", index=False)
    Path("prior.toml").write_text("a = 2\nb = 1")
    columns = ["--column=won", "--column=played"]
    run("compare", "games.csv", *columns, "--family=beta_binomial", "--prior=prior.toml")
    assert visit()[1] == {"posterior": 1, **BOTH_WAYS}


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
    split = [f"{best[name]:.2f}" for name in ("log_best_fit", "log_occam_factor")]
    cells = page.locator(".best").first.locator("td").all_inner_texts()
    assert cells[2:] == [f"{best['log_evidence']:.3f}", *split]


@pytest.mark.parametrize(
    ("weights", "reasons"),
    [
        (["1000", "1"], ["weights are 1000 and 1", "the data alone favour y ~ x"]),
        (["1", "0"], ["weights are 1 and 0, which rules the second out"]),
    ],
)
def test_weights_are_given_as_the_reason_for_a_winner(weights, reasons, visit):
    x, noise = np.random.default_rng(0).normal(size=(2, 30))
    pd.DataFrame({"y": x + noise, "x": x}).to_csv("d.csv", index=False)
    options = [f"--weight={each}" for each in weights]
    result = run("select", "d.csv", "--formula=y ~ 1", "--formula=y ~ x", *options, "--json")
    assert [model["weight"] for model in json.loads(result.stdout)["models"]] == [
        *map(float, weights)
    ]
    page = visit()[0]
    assert page.inner_text("h1") == "y ~ 1"
    assert page.locator("[data-header='prior weight']").all_inner_texts() == weights
    assert all(reason in page.inner_text("main") for reason in reasons)


@pytest.fixture
def long_names():
    """Two predictors whose names differ only in the middle, and a response far from zero."""
    x, z, noise = np.random.default_rng(0).normal(size=(3, 60))
    names = [LONG.format(each) for each in ("Total", "Fine", "Coarse")]
    columns = dict(zip(names, [1e6 + x + z + noise, x, z], strict=True))
    pd.DataFrame(columns).to_csv("long.csv", index=False)
    return names


def words(text):
    """In order and with no spaces, since each medium breaks its lines in its own places."""
    return re.sub(r"\s", "", text)


def assert_page_and_paper_say_it_all(page, terminal):
    shown = words(re.sub("PASS|FAIL|INCONCLUSIVE|ERROR", "", page.text_content("main")))
    for line in terminal.splitlines():
        if not line.startswith("Verdict:"):
            assert words(re.sub("^(PASS|FAIL) ", "", line)) in shown
    if not shutil.which("pdftotext"):
        pytest.skip("there is no pdftotext on PATH")
    page.pdf(path="page.pdf", format="A4", margin=dict.fromkeys(["left", "right"], "2cm"))
    paper = words(subprocess.check_output(["pdftotext", "-raw", "page.pdf", "-"], text=True))
    numbers = re.findall(r"-?\d+\.\d+(?:e-?\d+)?", terminal)
    assert len(numbers) > 3
    assert [number for number in numbers if number not in paper] == []


def test_compare_with_long_names_on_a_page_and_on_paper(long_names, visit):
    result = run("compare", "long.csv", "--formula", "{} ~ {} + {}".format(*long_names))
    page = visit()[0]
    assert all(name in words(lettering(page)) for name in long_names[1:])
    assert "V = [[" in result.stdout
    assert f"The new observation is at {long_names[1]} = " in result.stdout
    assert_page_and_paper_say_it_all(page, result.stdout)


def test_select_with_long_names_on_a_page_and_on_paper(long_names, visit):
    response, *predictors = long_names
    Path("prior.toml").write_text("m = 0\nV = 1.5e12\na = 2\nb = 1.25")
    options = [f"--formula={response} ~ {name}" for name in predictors]
    options += ["--prior=prior.toml", "--bridge", "--weight=2", "--weight=3"]
    result = run("select", "long.csv", *options)
    page = visit()[0]
    assert all(name in words(lettering(page)) for name in predictors)
    assert "b = 1.25" in result.stdout
    assert "±" in result.stdout
    assert_page_and_paper_say_it_all(page, result.stdout)


def test_files_of_one_name_with_skipped_and_stressed_examples(visit):
    for folder, text in {"a": RIGHT, "b": "def log_evidence(): return 0.25"}.items():
        Path(folder).mkdir()
        Path(folder, "mine.py").write_text(HEAD + text)
    result = validation.verify("a/mine.py", "b/mine.py", examples=4, sampled=0)
    right, wrong = result.derivations
    claim = replace(right.claims[0], skipped=3, stressed=7, message="a note")
    result = replace(result, derivations=(replace(right, claims=(claim,)), wrong))
    write_page(result, "page.html")
    page = visit()[0]
    assert page.locator("h2").all_inner_texts() == ["PASS a/mine.py", "FAIL b/mine.py"]
    assert all(each in repr(result) for each in ("skipped 3", "on 7 stress", "posterior: a note"))
    assert_page_and_paper_say_it_all(page, repr(result))


def test_the_model_and_the_claimed_curve_show_on_a_dark_page(visit):
    verify("--sampled", "0", wrong=HEAD + "def log_evidence(): return 0.0")
    page = visit()[0]
    page.emulate_media(color_scheme="dark")
    model, figure = (
        imread(BytesIO(page.locator(each).first.screenshot()))[..., :3].mean(axis=2)
        for each in (".model math", "figure img")
    )
    assert np.median(model) < 0.2 < 0.8 < model.max()
    assert figure.min() < 0.2 < 0.8 < np.median(figure)


def test_a_long_page_gives_up_figures_but_no_verdicts():
    Path("wrong.py").write_text(HEAD + "def log_evidence(): return 0.0")
    result = validation.verify("wrong.py", examples=4, sampled=0)
    page = pages.as_page(replace(result, derivations=result.derivations * 1000))
    assert sum(map(len, re.findall(r'src="[^"]*"', page))) < 2_000_000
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
