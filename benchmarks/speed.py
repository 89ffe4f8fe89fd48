"""A check beside the usual way: rebuild the model, and call pm.sample with 4 chains of 1,000.

Usage: python benchmarks/speed.py [examples] [runs] [scale]     (default: all three parts)
"""

import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

ROOT = Path(__file__).parents[1]
CROSSCHECK = str(Path(sys.executable).with_name("crosscheck"))
RIGHT, WRONG = "examples/regression.py", "examples/misprint_evidence.py"
OWN = "examples/own_model.py"
BASELINE = """
import numpy as np, pymc as pm
rng = np.random.default_rng(0)
X = rng.normal(size=(10, 3)); y = X @ [1, 2, 3] + rng.normal(size=10)
with pm.Model():
    sigma2 = pm.InverseGamma("sigma2", 2, 1)
    beta = pm.MvNormal("beta", np.zeros(3), sigma2 * (np.eye(3) + 0.5))
    pm.Normal("y", X @ beta, sigma2**0.5, observed=y)
    pm.sample(1000, chains=4, progressbar=False, random_seed=0)
"""


def table(*headers):
    print("\n|", " | ".join(headers), "|\n" + "| --- " * len(headers) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def examples(*families):
    """One more example through all three routes, with the model already compiled on both sides."""
    import numpy as np
    import pymc as pm

    from validation.catalogue import FAMILIES
    from validation.claims import CLAIMS
    from validation.derivation.loader import load
    from validation.inputs import arguments
    from validation.parallel import spreading
    from validation.search.examples import generate, least_symmetric_first
    from validation.search.options import Options
    from validation.search.sampled_trial import SampledTrial
    from validation.search.trial import Question, Trial
    from validation.supervision import quietly

    def usual_regression(X, y, m, V, a, b):
        sigma2 = pm.InverseGamma("sigma2", a, b)
        pm.Normal("y", X @ pm.MvNormal("beta", m, sigma2 * V), sigma2**0.5, observed=y)

    logging.disable(logging.ERROR)
    warnings.simplefilter("ignore")
    table("model", "ours, ms", "pm.sample, ms", "ratio", "our error", "its error")
    sources = [*(f"closedform:{name}" for name in families or FAMILIES), ROOT / OWN]
    for source, written in [
        ("closedform:linear_regression", usual_regression),
        *((s, None) for s in sources),
    ]:
        derivation, claims = load(source), ["posterior", "log_evidence", "predictive"]
        derivation = replace(derivation, is_closedform=False)  # As a user's file would be checked.
        found = least_symmetric_first(generate(derivation, derivation.inputs, 77, 100)[0])[:20]
        SampledTrial(derivation, found[0].inputs, Options()).outcome(claims)
        with spreading():
            start = time.perf_counter()
            for example in found:
                exact = Trial(derivation, example.inputs, Options()).outcome(claims)
                SampledTrial(derivation, example.inputs, Options(), exact.findings).outcome(claims)
            ours = (time.perf_counter() - start) / len(found)
        model = written or derivation.own_model or derivation.family.twin
        seconds, errors = [], []
        for seed, example in enumerate([found[0], *found[:3]]):  # The first call fills the cache.
            trial = SampledTrial(derivation, example.inputs, Options())
            start = time.perf_counter()
            with pm.Model():
                model(**arguments(model, "model", trial.model.values))
                trace = pm.sample(1000, chains=4, progressbar=False, random_seed=seed)
            seconds.append(time.perf_counter() - start)
            # The error is that of P(first element ≤ its median), which always exists.
            name = trial.model.parameters[0]
            marginals = CLAIMS["posterior"].marginals(
                trial.answer(Question("posterior")), trial.exact
            )
            margin = next(marginals[name].margins(np.array([0.5])))
            draws = trace.posterior[name].to_numpy()
            theirs = margin.of(draws.reshape(4000, *draws.shape[2:])) <= margin.quantiles
            with quietly():
                points = trial.inference.weighted
            below = margin.of(points.points[name]) <= margin.quantiles
            errors.append([points.estimator.weights @ below - 0.5, theirs.mean() - 0.5])
        usual, rmse = np.mean(seconds[1:]), np.sqrt(np.mean(np.square(errors), axis=0))
        label = derivation.family.name if derivation.family else "an own model"
        label += ", as usually written" * bool(written)
        row(label, f"{1e3 * ours:.0f}", f"{1e3 * usual:.0f}", f"{usual / ours:.0f}", *rmse.round(4))


def timed(*command, cache=None, repeats=1):
    """Return the median seconds and the peak memory in MB."""
    environment = os.environ | ({"PYTENSOR_FLAGS": f"base_compiledir={cache}"} if cache else {})
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _, status, usage = os.wait4(
            subprocess.Popen(command, env=environment, cwd=ROOT, **quiet).pid, 0
        )
        seconds.append(time.perf_counter() - start)
        assert os.waitstatus_to_exitcode(status) == (WRONG in command), command
    return statistics.median(seconds), usage.ru_maxrss / 1024


def runs():
    """Whole processes, each beside its yardstick."""
    python, verify = (sys.executable, "-c"), (CROSSCHECK, "verify", "--seed", "1")
    table("run", "seconds", "MB", "yardstick", "seconds", "ratio")

    def show(label, ours, yardstick, theirs):
        row(
            label,
            f"{ours[0]:.2f}",
            f"{ours[1]:.0f}",
            yardstick,
            f"{theirs[0]:.2f}",
            f"{ours[0] / theirs[0]:.2f}",
        )

    with tempfile.TemporaryDirectory() as mine, tempfile.TemporaryDirectory() as usual:
        for state, repeats in (("cold", 1), ("warm", 3)):
            script = timed(*python, BASELINE, cache=usual, repeats=repeats)
            show(
                f"`verify`, {state}",
                timed(*verify, RIGHT, cache=mine, repeats=repeats),
                "the script",
                script,
            )
        timed(*verify, OWN, cache=mine)
        test = (sys.executable, "-m", "pytest", "examples/test_regression.py")
        for label, command in {
            "`verify`, own model": (*verify, OWN),
            "`verify`, failing": (*verify, WRONG),
            "`validation.verify`": (
                *python,
                f"import validation; assert validation.verify('{RIGHT}')",
            ),
            "`claim_tests` in pytest": test,
        }.items():
            show(f"{label}, warm", timed(*command, cache=mine), "the script", script)
    pymc = timed(*python, "import pymc", repeats=5)
    for label, command in {
        "`verify --sampled 0`": (*verify, RIGHT, "--sampled", "0"),
        "the same, failing and shrinking": (*verify, WRONG, "--sampled", "0"),
        "the same, own model": (*verify, OWN, "--sampled", "0"),
        "`crosscheck --help`": (CROSSCHECK, "--help"),
        "`import validation`": (*python, "import validation"),
    }.items():
        show(label, timed(*command, repeats=5), "`import pymc`", pymc)


def scale():
    """Ten and fifty times the usual number of examples."""
    table("examples", "sampled", "workers", "seconds", "MB")
    for count, sampled, workers in ((100, 20, 1), (1000, 200, 1), (1000, 200, 2), (5000, 1000, 1)):
        options = f"--examples {count} --sampled {sampled} --workers {workers} --seed 2".split()
        seconds, memory = timed(CROSSCHECK, "verify", RIGHT, *options)
        row(count, sampled, workers, f"{seconds:.1f}", f"{memory:.0f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["runs", "scale", "examples"]:
        {"examples": examples, "runs": runs, "scale": scale}[part]()
