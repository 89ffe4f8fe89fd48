from pathlib import Path
from textwrap import dedent

import pytest

import validation
from validation.reference.eliminate.plans import Planner

MEAN = """
import numpy as np
from scipy import stats
family = "normal_known_variance"
def _right(y, m, v, sigma2):
    variance = 1 / (1 / v + len(y) / sigma2)
    return variance * (m / v + y.sum() / sigma2), variance
"""
COUNTS = """
import numpy as np, pymc as pm
from hypothesis import strategies as st
from scipy import stats
from scipy.special import gammaln
from validation.strategies import counts, datasets, positives
inputs = datasets({"y": counts()}, a=positives(0.5), b=positives())
def model(y, a, b):
    pm.Poisson("y", pm.Gamma("rate", a, b), observed=y)
def _right(y, a, b):
    return stats.gamma(a + y.sum(), scale=1 / (b + len(y)))
def _evidence(y, a, b):
    shape = a + y.sum()
    gammas = gammaln(shape) - gammaln(a) - gammaln(y + 1).sum()
    return gammas + a * np.log(b) - shape * np.log(b + len(y))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Runs remember their counterexamples in the working folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_elimination(monkeypatch):
    """Make a small model stand for a larger one, whose evidence only the bridge can give."""

    def only_for_nothing(_, columns):
        return iter([] if len(columns) else [[]])

    monkeypatch.setattr(Planner, "_candidates", only_for_nothing)


@pytest.fixture
def root():
    return Path(__file__).parents[3]


@pytest.fixture
def faulty(root):
    """The source of a wrong derivation, from its entry in a faults.toml."""

    def edit(fault):
        name = f"{fault['base']}.py"
        (path,) = [
            *Path(__file__).parent.glob(f"derivations/*/{name}"),
            *root.glob(f"examples/{name}"),
        ]
        source = path.read_text()
        assert source.count(fault["old"]) == 1
        return source.replace(fault["old"], fault["new"])

    return edit


@pytest.fixture
def write(tmp_path):
    """Save a derivation. `on` starts it with a family ("mean") or an own model ("counts")."""

    def save(source, on=None, name="mine.py"):
        path = tmp_path / name
        path.write_text({"mean": MEAN, "counts": COUNTS, None: ""}[on] + dedent(source), "utf-8")
        return path

    return save


@pytest.fixture
def check(write):
    """Verify a derivation's source, and return its one result."""

    def run(source, on=None, **options):
        (found,) = validation.verify(write(source, on), **{"seed": 0} | options).derivations
        return found

    return run
