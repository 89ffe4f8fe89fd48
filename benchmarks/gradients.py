"""The compiled log density and gradient beside PyMC's own, on every distribution that it exports.

Usage: python benchmarks/gradients.py [NAME ...]
"""

import runpy
import sys
import warnings
from pathlib import Path

import numpy as np
from printing import header, row

TESTS = Path(__file__).parents[1] / "tests/validation/model/test_every_distribution.py"


def largest_gap(found, expected):
    return float(np.max(np.abs(found - expected) / np.maximum(1, np.abs(expected))))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tests, gaps, without = runpy.run_path(str(TESTS)), {}, []
    for name in sys.argv[1:] or tests["MODELS"]:
        density, x, points = tests["build"](name)
        try:
            slopes = tests["by_pymc"](density, points, gradient=True)
        except Exception:
            without.append(name)
            continue
        heights = tests["by_pymc"](density, points)
        inside = np.isfinite(heights) & np.isfinite(slopes).all(axis=1)
        values, gradients = tests["by_compiler"](density, x[inside])
        gaps[name] = largest_gap(values, heights[inside]), largest_gap(gradients, slopes[inside])
        print(name, *gaps[name], file=sys.stderr)
    header("models", "largest gap in the density", "in the gradient", "PyMC has no gradient")
    worst = np.array(list(gaps.values())).max(axis=0)
    row(str(len(gaps)), *(f"{gap:.1e}" for gap in worst), ", ".join(without))
