"""Time empirical Bayes beside scikit-learn, and the data commands on large files.

python benchmarks/selection.py [empirical] [select] [compare]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from printing import header, row
from threadpoolctl import threadpool_limits

from closedform.selection import empirical_bayes


def empirical() -> None:
    from sklearn.linear_model import BayesianRidge

    def fastest(call: Callable[[], object], size: int) -> float:
        return min(timeit.repeat(call, number=1, repeat=max(2, min(200, 10**7 // size))))

    header("rows × columns", "ours, ms", "BayesianRidge, ms", "times faster", "α, β differ by")
    ridge = BayesianRidge(fit_intercept=False, alpha_1=0, alpha_2=0, lambda_1=0, lambda_2=0)
    for n, k in [(100, 5), (1_000, 20), (10_000, 50), (100_000, 200)]:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n, k))
        y = X @ rng.normal(size=k) + rng.normal(size=n)
        with threadpool_limits(1):
            found = empirical_bayes(X, y)
            ours = fastest(lambda X=X, y=y: empirical_bayes(X, y), n * k)
            theirs = fastest(lambda X=X, y=y: ridge.fit(X, y), n * k)
        gap = max(abs(found.alpha / ridge.lambda_ - 1), abs(found.beta / ridge.alpha_ - 1))
        times = f"{1e3 * ours:.2f}", f"{1e3 * theirs:.2f}", f"{theirs / ours:.1f}"
        row(f"{n:,} × {k}", *times, f"{gap:.0e}")


def select() -> None:
    header("`select`, ten models: rows", "seconds", "peak MB", "chosen")
    for n in (100_000, 1_000_000):
        result, *cost = _command(n, "select", "--formula", "y ~ x", "--max-order", "9")
        row(f"{n:,}", *cost, f"`{result['models'][0]['formula']}`")


def compare() -> None:
    header("`compare`: rows", "seconds", "peak MB", "verdict", "bridge - closed form")
    result, *cost = _command(100_000, "compare", "--formula", "y ~ poly(x, 3)")
    evidence = result["log_evidence"]
    gap = f"{evidence['bridge'] - evidence['closed_form']:.4f} ± {evidence['standard_error']:.4f}"
    row("100,000", *cost, result["verdict"], gap)


def _command(rows: int, name: str, *options: str) -> tuple[dict, str, str]:
    """Run a command on noisy cubic data, and return its JSON, time and peak memory."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, rows)
    y = 1 - x + 0.5 * x**2 + 0.8 * x**3 + rng.normal(size=rows)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cubic.csv")
        np.savetxt(path, np.c_[y, x], fmt="%.9g", delimiter=",", header="y,x", comments="")
        call = [Path(sys.executable).with_name("crosscheck"), name, path, *options, "--json"]
        start = time.perf_counter()
        with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            result = json.load(process.stdout)
            peak = os.wait4(process.pid, 0)[2].ru_maxrss
        seconds = time.perf_counter() - start
    if "error" in result:
        sys.exit(result["error"])
    return result, f"{seconds:.1f}", f"{peak / (1e6 if sys.platform == 'darwin' else 1e3):.0f}"


if __name__ == "__main__":
    # A child's peak memory counts its parent's, so the largest arrays come last.
    for part in (select, compare, empirical):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
