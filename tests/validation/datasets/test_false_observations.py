"""Codes, footers, comments and merged cells are not taken for observations."""

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from validation.datasets.files import DataFile
from validation.datasets.footers import find_footer
from validation.datasets.formulas import read_regressions
from validation.errors import InputError

RNG = np.random.default_rng(1)
DATA = pd.DataFrame(
    {"g": list("abc" * 4), "x": RNG.integers(2000, 9000, 12), "y": RNG.normal(20, 3, 12).round(1)}
)
TEXT = DATA.to_csv(index=False)


def rows(path, **options):
    return len(read_regressions(DataFile(path, **options), ["y ~ x + C(g)"])[0].frame)


def with_y(*values):
    return TEXT + "".join(f"a,{4100 + 37 * i},{y}\n" for i, y in enumerate(values))


@pytest.mark.parametrize(
    "codes", [(-999, -998), (-999, -888), (-99, -98), (997, 998, 999), (98, 99), (777, 888)]
)
def test_codes_do_not_hide_each_other(write, codes):
    path, declared = write(with_y(*codes)), list(map(str, codes))
    for some in ([], declared[1:]):
        with pytest.raises(InputError, match=r"row 14, column 'y'.*looks like a code"):
            rows(path, missing=some, drop_missing=True)
    assert rows(path, missing=declared, drop_missing=True) == 12


def test_a_small_code_does_not_hide_a_large_one(write):
    with pytest.raises(InputError, match="row 15, column 'x'"):
        rows(write(TEXT + "a,-1,20.5\nb,-999,21.5\n"))


@pytest.mark.parametrize("values", [(88,), (60, 97, 98, 99)])
def test_a_long_tail_is_no_code(write, values):
    assert rows(write(with_y(*values))) == 12 + len(values)


def footer(statistics, labels):
    table = DATA[["x", "y"]].agg(statistics).set_axis(labels)
    return TEXT + table.to_csv(header=False, float_format="%.2f")


@pytest.mark.parametrize(
    "statistics",
    ["count sum", "count mean", "std mean", "count mean std", "median", "std", "sem", "min max"],
)
def test_a_footer_is_found_whatever_its_labels(write, statistics):
    names = statistics.split()
    path = write(footer(names, list("甲乙丙")[: len(names)]))
    with pytest.raises(InputError, match="in row 14, which looks like a summary"):
        rows(path)
    assert rows(path, as_is=True) == 12 + len(names)


def test_a_repeated_extreme_needs_its_label(write):
    text = "g,x,y\n" + "".join(f"a,{i * 1.37:.2f},{i**2 + 0.13}\n" for i in range(1, 10))
    assert rows(write(text + "b,12.33,81.13\n")) == 10
    with pytest.raises(InputError, match="the maxima of the rows above in row 11"):
        rows(write(text + "Max,12.33,81.13\n"))


def test_sound_tables_have_no_footer():
    """At the stated 1 in 10,000, more than 1 of these 400 would come up once in 1,000 seeds."""
    rng, refused = np.random.default_rng(0), 0
    for _ in range(80):
        shape = rng.integers(5, 60), rng.integers(1, 4)
        for values in (
            rng.normal(size=shape).round(2),
            rng.poisson(2, shape),
            rng.lognormal(2, 2, shape).round(),
            np.sort(rng.normal(50, 9, shape).round(), axis=0),
            np.indices(shape)[0],
        ):
            numbers = pd.DataFrame(values, dtype=float)
            cells, rarity = numbers.astype("str"), np.ones(len(numbers))
            refused += find_footer(cells, numbers, numbers.columns, rarity) is not None
    assert refused <= 1


@pytest.mark.parametrize("separator", [",", " "])
def test_a_row_that_may_be_a_comment_is_refused(write, separator):
    path = write(TEXT.replace("\nb", "\n#b", 1).replace(",", separator))
    with pytest.raises(InputError, match="row 3, starts with #"):
        rows(path)
    assert rows(path, as_is=True) == 12


def test_other_hash_signs_are_no_comments(write):
    assert rows(write(DATA.assign(g="#" + DATA["g"]))) == 12
    assert rows(write(TEXT + "#N/A,4100,20.5\n# the end\n"), drop_missing=True) == 12


def test_merged_cells_are_not_dropped_as_missing(tmp_path):
    book, path = Workbook(), tmp_path / "data.xlsx"
    for row in [list(DATA), *DATA.to_numpy().tolist()]:
        book.active.append(row)
    book.active.merge_cells("A2:A4")
    book.save(path)
    with pytest.raises(InputError, match=r"row 3, column 'g'.*is merged.*Unmerge"):
        rows(path, drop_missing=True)
