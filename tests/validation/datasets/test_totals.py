"""Summary rows are found by their numbers, and observations are not taken for them."""

import numpy as np
import pandas as pd
import pytest

from validation.datasets.files import DataFile
from validation.datasets.formulas import read_regressions
from validation.datasets.totals import find_summary
from validation.errors import InputError


def survey(rows=12):
    rng = np.random.default_rng(0)
    sites = np.resize(["north", "south", "east"], rows)
    return pd.DataFrame({"y": rng.gamma(9, 2, rows), "x": rng.normal(50, 9, rows), "site": sites})


def summary(frame, how, **cells):
    return pd.DataFrame([{**frame[["y", "x"]].agg(how), "site": "全体", **cells}])


DATA, LONG = survey(), survey(9000)
WITH_A_SUMMARY = {
    "sums last": ([DATA, summary(DATA, "sum")], 14),
    "sums first": ([summary(DATA, "sum"), DATA], 2),
    "sums sorted in": ([DATA[:5], summary(DATA, "sum"), DATA[5:]], 7),
    "sums with a common label": ([DATA, summary(DATA, "sum", site="north")], 14),
    "a sum beside a rate": ([DATA, summary(DATA, "sum", x=47.11)], 14),
    "means, then deviations": ([DATA, summary(DATA, "mean"), summary(DATA, "std")], 14),
    "means sorted in": ([DATA[:5], summary(DATA, "mean"), DATA[5:]], 7),
    "a subtotal": ([DATA[:6], summary(DATA[:6], "sum"), DATA[6:]], 8),
    "a subtotal in a long file": ([LONG[:4000], summary(LONG[:4000], "sum"), LONG[4000:]], 4002),
    "the total of filtered rows": ([DATA[:6], summary(DATA, "sum", site="Total")], 8),
}


@pytest.mark.parametrize("digits", ["%.2f", None])
@pytest.mark.parametrize(("parts", "row"), WITH_A_SUMMARY.values(), ids=list(WITH_A_SUMMARY))
def test_a_summary_is_refused_with_its_row(write, parts, row, digits):
    frame = pd.concat(parts, ignore_index=True)
    path = write(frame.to_csv(float_format=digits))
    with pytest.raises(InputError, match=f"in row {row}, which looks like a summary"):
        read_regressions(DataFile(path, drop_missing=True), ["y ~ x"])
    assert len(read_regressions(DataFile(path, as_is=True), ["y ~ x"])[0].frame) == len(frame)


def test_three_small_rows_are_enough(write):
    with pytest.raises(InputError, match="the sums of the rows above in row 5"):
        read_regressions(DataFile(write("g,y,x\na,1,2\nb,3,4\nc,5,7\nd,9,13\n")), ["y ~ x"])


OBSERVATIONS = {
    "a straight line": {"y": np.arange(0, 22, 2.0), "x": np.arange(11)},
    "doubling doses": {"y": 1.5 * 2 ** np.arange(11), "x": 2 ** np.arange(11)},
    "a centre point": {"y": [5.1, 7.3, 6.2, 9.8, 8.4], "x": [150, 200, 150, 200, 175]},
    "a category": {"y": [1, 7, 2], "x": [5, 3, 9], "g": ["poor", "above average", "average"]},
}


@pytest.mark.parametrize("columns", OBSERVATIONS.values(), ids=list(OBSERVATIONS))
def test_a_regular_design_is_no_summary(write, columns):
    table, _ = read_regressions(DataFile(write(columns)), ["y ~ x"])
    assert table.frame["y"].tolist() == list(columns["y"])


def test_random_tables_are_seldom_refused():
    """At the stated 1 in 1,000, more than 3 of these 300 would come up once in 4,000 seeds."""
    rng, refused = np.random.default_rng(0), 0
    for _ in range(100):
        shape = rng.integers(4, 60), rng.integers(1, 4)
        for values in (
            rng.normal(size=shape).round(2),
            rng.poisson(2, shape),
            rng.lognormal(2, 2, shape).round(),
        ):
            numbers = pd.DataFrame(values, dtype=float)
            refused += find_summary(numbers.astype("str"), numbers, numbers.columns) is not None
    assert refused <= 3
