"""Models with discrete, collapsed or improper parameters: what a check of one costs.

Usage: python benchmarks/latent.py [runs [NAME ...] | rows [COUNT ...]]     (default: both parts)
"""

import statistics
import sys
import time

from printing import header, row
from speed import BASELINE, CROSSCHECK, ROOT, timed

FOLDER = ROOT / "tests/validation/verify/derivations/latent"
REPEATS = 3


def warm(*command):
    """The median seconds and the peak MB, once a first run has filled the caches."""
    timed(*command)
    return timed(*command, repeats=REPEATS)


def runs(*names):
    """The default run of each right derivation, beside a script that calls pm.sample once."""
    script, _ = warm(sys.executable, "-c", BASELINE)
    print(f"\nThe script takes {script:.2f} s.")
    header("derivation", "seconds", "scripts", "MB")

    def show(label, seconds, memory):
        row(label, f"{seconds:.2f}", f"{seconds / script:.2f}", f"{memory:.0f}")

    measured = []
    for path in [FOLDER / f"{name}.py" for name in names] or sorted(FOLDER.glob("*.py")):
        measured.append(warm(CROSSCHECK, "verify", "--seed", "1", str(path)))
        show(path.stem, *measured[-1])
    for label, summary in {"median": statistics.median, "worst": max}.items():
        show(f"**{label}**", *map(summary, zip(*measured, strict=True)))


def rows(*counts):
    """One example of a mixture's four conditionals, by the exact route."""
    import numpy as np

    from validation.derivation.loader import load
    from validation.search.options import Options
    from validation.search.trial import Trial

    derivation, rng = load(FOLDER / "mixture_gibbs.py"), np.random.default_rng(0)
    fixed = {"alpha": [1.0, 2.0, 3.5], "m": 0.5, "v": 6.0, "a": 3.0, "b": 2.5}

    def seconds(count):
        y = rng.normal(rng.choice([-3.0, 0.5, 4.0], count))
        trial = Trial(derivation, derivation.admit({"y": y} | fixed), Options())
        start = time.perf_counter()
        finding = trial.outcome(["conditionals"]).findings["conditionals"]
        assert finding.settled, finding
        assert not finding.failure, finding
        assert not finding.open, finding
        return time.perf_counter() - start

    seconds(10)  # The first example builds the model's graphs.
    header("rows", "seconds", "ms for each row")
    for count in map(int, counts or (100, 1_000, 10_000)):
        median = statistics.median(seconds(count) for _ in range(REPEATS))
        row(f"{count:,}", f"{median:.2f}", f"{1e3 * median / count:.2f}")


if __name__ == "__main__":
    parts = {"runs": runs, "rows": rows}
    for name, *arguments in [sys.argv[1:]] if sys.argv[1:] else [[name] for name in parts]:
        parts[name](*arguments)
