import bz2
import gzip
import lzma
import pickle
import zipfile
from io import BytesIO, TextIOWrapper

import pandas as pd
import pytest
from openpyxl import Workbook

from validation.datasets import limits
from validation.datasets.files import DataFile
from validation.datasets.formulas import build_design, read_regressions
from validation.errors import InputError

CLEAN = "y,x,site\n1200.5,0.25,Le Mans\n-3.75,2,Nîmes\n8,1.125,Le Mans\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = [1200.5, -3.75, 8], [[1, 0.25, 0], [1, 2, 1], [1, 1.125, 0]]


ROW_NAMES = """"y" "x" "site"
"7" 1200.5 0.25 "Le Mans"
"2" -3.75 2 "Nîmes"
"3" 8 1.125 "Le Mans"
"""
UNQUOTED_ROW_NAMES = "y;x;site\n1;1200.5;0.25;Le Mans\n2;-3.75;2;Nîmes\n3;8;1.125;Le Mans\n"
ALIGNED = """     y      x  site
1200.5   0.25  "Le Mans"
 -3.75 \t    2  Nîmes
     8  1.125  "Le Mans"
"""


def read(path, formula="y ~ x + site", **options):
    table, (model,) = read_regressions(DataFile(path, **options), [formula])
    design = build_design(model, table)
    return design.y.tolist(), design.X.tolist()


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1200", "1.200"),
    "thousands spaces": SEMICOLONS.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "typeset minus": CLEAN.replace("-", "−"),
    "padded, quoted, capital header": CLEAN.replace("y,x,site", ' "Y" , "X",Site '),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Yield, by site, in 2024, final\nResponse,y\n\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "trailing separators": CLEAN.replace("s\n", "s,\n"),
    "no-break space in a label": CLEAN.replace("Le Mans", "Le\u00a0Mans", 1),
    "an unused column with gaps": CLEAN.replace("site", "site,note"),
    "write.table": ROW_NAMES,
    "write.table with commas": ROW_NAMES.replace(" ", ",").replace("Le,", "Le "),
    "write.table without quotes": UNQUOTED_ROW_NAMES.replace(";", "\t"),
    "a separator after every row": CLEAN.replace("s\n", "s,\n").replace("\n", "\r"),
    "aligned": ALIGNED,
    "aligned, with a title that names the columns": "Fit of y on x by site\n" + ALIGNED,
    "aligned, with the header as a comment": "#" + ALIGNED,
    "the header as a comment": "# " + CLEAN,
    "notes below": CLEAN + "Source: survey,,\n\nProvisional\n",
    "decomposed accents": CLEAN.replace("î", "i\u0302"),
    "a remark of two lines": CLEAN.replace("site", "site,note")
    .replace("s\n", "s,\n")
    .replace("Nîmes,", 'Nîmes,"wet, cold,\nand, worse, late"'),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=list(SAVED_AS))
def test_reads_a_file_as_it_was_saved(write, text):
    assert read(write(text)) == EXPECTED


FAULTS = {
    CLEAN.replace("0.25", ""): "row 2, column 'x': the empty cell is a missing value",
    "Title\n\n" + CLEAN.replace("-3.75", "NA"): "row 5, column 'y': 'NA' is a missing value",
    CLEAN.replace("1.125", "1.l25"): "row 4, column 'x': '1.l25' is not a number",
    CLEAN.replace("1.125", "1e999"): "row 4, column 'x': '1e999' is not a number",
    CLEAN.replace("site\n", "site\nkg,m,\n"): "row 2, column 'y': 'kg' is not a number",
    "y,x,site\n1,5%,a\n2,7%,b\n": "row 2, column 'x': '5%' is not a number",
    CLEAN.replace("Nîmes", "le mans"): "row 3, column 'site'.* only in case",
    CLEAN.replace(".", ","): "row 2, has 5 cells, but the header in row 1 has 3",
    CLEAN.replace("Nîmes", '"Nîmes'): "row 3, has a misplaced or unclosed quote",
    "y;x;site\n1.200;2;a\n3;4;b\n": "'1.200' could hold a decimal or thousands mark",
    'y,x,site\n"1,200",2,a\n3,4,b\n': "'1,200' could hold a decimal or thousands mark",
    "id,y,x,site\n1,2,3,a\nTotal,2,3,a\n": "'Total' in row 3",
    CLEAN.replace("x", "dose"): "no column 'x'. Its columns, in row 1, are: 'y', 'dose', 'site'",
    CLEAN.replace("site", "site,x"): "2 columns named 'x'",
    "1,2,3\n4,5,6\n": "needs a row of column names",
    "y,x,site\n": "no data below its header",
    "\n": "is empty",
    CLEAN.replace("y,", "y, kg,"): "row 2, has 3 cells, but the header in row 1 has 4",
    CLEAN.replace("-3.75,", ""): "row 3, has 2 cells, but the header in row 1 has 3",
    CLEAN.replace("-3.75,2,Nîmes", "2,Le Mans,"): "row 3, has a label one column too far",
    "y,x,site,z\n1.5,2,a,3,\n2.5,a,4,\n3.5,1,b,5,\n": "row 3, has 4 cells, but most rows have 5",
    "site,y,x,note\na,5,2,\nb,1,200,3,\na,7,4,\n": "row 3, has 5 cells",
    "y;x;site;note\n1;5;2;a;\n2;7;3;b;\n": "Either they start with row names",
    "id;y;x;site\n1;5;2;7;a\n2;7;3;9;b\n": "row 2, has 5 cells",
    "x,y,site\n1,5,25,a\n2,7,75,b\n": "row 2, has 4 cells",
    ALIGNED.replace('"', "", 2): "row 2, has 4 cells.* a space",
    'y,x,site\n1,2,a\n3,4,"\n5,7,b\n6,9,"\n': "row 3, has a quote that runs over the next rows",
    CLEAN.replace("\n-", "\nSecond day\n-"): "row 3, has only 1 cell",
    CLEAN + "\ny,x,site,z\n1,2,a,3\n": "row 6, has 4 cells",
    "y\tx\tsite\n1.200\t2\ta\n3.450\t4\tb\n": "row 2.*could hold a decimal or thousands mark",
    "y,x,site\n950,2,a\n1.234,4,b\n": "row 3.*could hold a decimal or thousands mark",
    "y,x,site\n5,2,a\n1.200,4,b\n": "row 3.*could hold a decimal or thousands mark",
    "y,x,site\n5,2,02134\n1,4,10001\n": r"'02134' starts with a zero.*C\(site\)",
    CLEAN.replace("Nîmes", "None"): "'None' may be a missing value",
}


@pytest.mark.parametrize(("text", "message"), FAULTS.items(), ids=list(FAULTS.values()))
def test_names_the_fault(write, text, message):
    with pytest.raises(InputError, match=message):
        read(write(text))


@pytest.mark.parametrize(("decimal", "value"), [("point", 1.2), ("comma", 1200)])
def test_an_option_settles_the_decimal_mark(write, decimal, value):
    assert read(write("y;x\n1.200;2\n"), "y ~ x", decimal=decimal)[0] == [value]


def test_closing_text_may_be_left_off(write):
    assert read(write(CLEAN.replace(",Nîmes", "")), "y ~ x")[0] == EXPECTED[0]


def test_one_column_keeps_its_decimal_commas(write):
    assert read(write("y\n1,5\n2,25\n"), "y ~ 1")[0] == [1.5, 2.25]


@pytest.mark.parametrize(
    ("text", "y"),
    [
        ("y\tx\tz\n950\t1\t0,5\n1.200\t2\t7\n", [950, 1200]),
        ("y\tx\tz\n950\t1\t0.5\n1.200\t2\t7\n", [950, 1.2]),
        ("y,x\n1.950,1\n1.200,2\n", [1.95, 1.2]),
        ("y,x\nTRUE,1\nfalse,2\n", [1, 0]),
    ],
)
def test_numbers_that_the_rest_of_the_file_settles(write, text, y):
    assert read(write(text), "y ~ x")[0] == y


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_excels_encodings_need_no_option(write, encoding):
    path = write(CLEAN.replace("x", "µg"), encoding=encoding)
    assert read(path, "y ~ µg + site") == EXPECTED


def test_the_only_accent_may_come_last(write):
    path = write("y,x,site\n" + "1.5,2.5,a\n" * 30_000 + "3,4,é\n", encoding="cp1252")
    table, _ = read_regressions(DataFile(path), ["y ~ site"])
    assert list(table.frame["site"].cat.categories) == ["a", "é"]


def test_any_other_encoding_must_be_named(write):
    path = write(CLEAN.replace("site", "город").replace("î", "i"), encoding="cp1251")
    with pytest.raises(InputError, match="--encoding"):
        read(path, "y ~ x + город")
    assert read(path, "y ~ x + город", encoding="cp1251") == EXPECTED


FRAME = pd.read_csv(BytesIO(CLEAN.encode()))
PACKED = {
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "parquet": FRAME.set_axis([7, 2, 3]).to_parquet(),
    "saved index": FRAME.reset_index(names="Unnamed: 0").to_csv().encode(),
}


@pytest.mark.parametrize("data", PACKED.values(), ids=list(PACKED))
def test_a_format_is_known_by_its_bytes_in_a_file_or_a_pipe(tmp_path, monkeypatch, data):
    (tmp_path / "data").write_bytes(data)
    monkeypatch.setattr("sys.stdin", TextIOWrapper(BytesIO(data)))
    assert read(tmp_path / "data", "y ~ .") == read("-", "y ~ .") == EXPECTED


def test_parquet_keeps_its_categories_and_its_gaps(tmp_path):
    path = tmp_path / "data.parquet"
    FRAME.assign(site=pd.Categorical([10, 20, 10]), z=[1, None, 2]).to_parquet(path)
    assert read(path) == EXPECTED
    with pytest.raises(InputError, match="row 3, column 'z': the empty cell"):
        read(path, "y ~ z")


def zipped(name):
    with zipfile.ZipFile(data := BytesIO(), "w") as archive:
        archive.writestr(name, CLEAN)
    return data.getvalue()


NOT_READ = {
    "JSON file": FRAME.to_json(orient="records").encode(),
    "HTML or XML file": FRAME.to_html().encode(),
    "pickle file": pickle.dumps(FRAME),
    "R data": gzip.compress(b"X\n\0\0\0\3"),
    "SPSS file": b"$FL2@(#) IBM SPSS",
    "old Excel": bytes.fromhex("d0cf11e0a1b11ae1"),
    "OpenDocument": zipped("mimetype"),
    "zip": zipped("data.csv"),
    "binary file": bytes(range(256)),
    "cut short": PACKED["parquet"][:100],
    "ended before": PACKED["gzip"][:40],
}


@pytest.mark.parametrize(("message", "data"), NOT_READ.items(), ids=list(NOT_READ))
def test_a_format_that_is_not_read_is_named(tmp_path, message, data):
    (tmp_path / "data.csv").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "data.csv")


def test_the_limit_on_bytes_holds_after_unpacking(tmp_path, monkeypatch):
    (tmp_path / "data").write_bytes(gzip.compress(CLEAN.encode() * 100))
    monkeypatch.setattr(limits, "TEXT_BYTES", 1000)
    with pytest.raises(InputError, match="Too many bytes"):
        read(tmp_path / "data")


@pytest.mark.parametrize("column", ["Nîmes", "1.125"])
@pytest.mark.parametrize("marker", ["<NA>", "#NULL!", "#DIV/0!", ".a", "\\N", "NaT"])
def test_other_programs_missing_values(write, column, marker):
    with pytest.raises(InputError, match="is a missing value"):
        read(write(CLEAN.replace(column, marker)))


def test_a_code_for_a_missing_value_must_be_declared(write, columns, command):
    columns["x"][4] = -999
    arguments = ["select", write(columns), "--formula", "y ~ x", "--json"]
    assert "row 6, column 'x': '-999.0'" in command(*arguments).document["error"]
    assert command(*arguments, "--as-is").document["rows"] == 40
    assert command(*arguments, "--missing", -999, "--drop-missing").document["dropped_rows"] == [6]


@pytest.mark.parametrize(
    "labels",
    [["1.1", "1.10", "1.2"], ["1", "01", "001"], ["m²", "m2", "None"], [2**60, 2**60 + 1, 5]],
)
def test_labels_are_not_merged(write, labels):
    assert len(read(write({"y": [1, 5, 2], "g": labels}), "y ~ C(g)")[1][0]) == 3


def test_a_label_is_not_split(write):
    with pytest.raises(InputError, match=r"'1\.0' has two spellings"):
        read(write("y,g\n1,1\n5,1.0\n2,2\n"), "y ~ C(g)")
    assert read(write("y,g\n1,TRUE\n5,true\n2,False\n"), "y ~ g")[1] == [[1, 1], [1, 1], [1, 0]]


def test_workbook(tmp_path):
    book, path = Workbook(), tmp_path / "data.XLSX"
    book.active.append(["Notes"])
    sheet = book.create_sheet("Results")
    rows = [[1200.5, "0,25", "Le Mans"], [], [-3.75, 2, "Nîmes"], [8, 1.125, "Le Mans"]]
    for row in [["Title"], [], ["y", "x", "site"], *rows]:
        sheet.append([None, *row])
    book.save(path)
    assert read(path) == EXPECTED
    book.copy_worksheet(sheet)["B4"] = None
    book.save(path)
    with pytest.raises(InputError, match="several sheets: 'Results', 'Results Copy'"):
        read(path)
    assert read(path, sheet="Results") == EXPECTED
    with pytest.raises(InputError, match="row 4, column 'y'"):
        read(path, sheet="Results Copy")


def test_a_row_with_only_its_label_has_missing_values(tmp_path):
    book, path = Workbook(), tmp_path / "data.xlsx"
    for row in [["site", "y", "x"], ["a", 1, 2], [], ["b"], ["c", 5, 3], ["d"], ["Source: me"]]:
        book.active.append(row)
    book.save(path)
    table, _ = read_regressions(DataFile(path, drop_missing=True), ["y ~ x"])
    assert (len(table.frame), table.dropped_rows) == (2, (4, 6))


def test_a_dropped_row_leaves_every_model(write):
    file = DataFile(write("y,x,z\n1,2,3\n4,5,\n7,8,9\n"), drop_missing=True)
    table, models = read_regressions(file, ["y ~ x", "y ~ z"])
    assert table.dropped_rows == (3,)
    assert [build_design(model, table).y.tolist() for model in models] == [[1, 7], [1, 7]]


@pytest.mark.parametrize(
    ("header", "formula", "X"),
    [
        ("y,dose (mg),g", "y ~ 0 + center(`dose (mg)`)", [[-1], [1]]),
        ("y,Sepal.Length,g", "y ~ 0 + Sepal.Length", [[2], [4]]),
        ("y,scale,g", "y ~ 0 + I(scale**2)", [[4], [16]]),
        ("y,Sepal.Length,g", "y ~ 0 + log2(Sepal.Length)", [[1], [2]]),
        ("y,x.1,g", "y ~ 0 + sqrt(x.1 * x.1)", [[2], [4]]),
        ("y,x,g", "y ~ 0 + exp10(x)", [[100], [10_000]]),
        ("y,yield,g", "y ~ 0 + abs(-yield)", [[2], [4]]),
        ("y,µg,g", "y ~ 0 + I(µg)", [[2], [4]]),
        ("y,gro\u0308ße,g", "y ~ 0 + größe", [[2], [4]]),
        ("y,I,C", "y ~ I(I**2) + C(C)", [[1, 4, 0], [1, 16, 1]]),
        ("y,Diff,g", "y ~ 0 + I(Diff - Diff.mean())", [[-1], [1]]),
        ("y,it's,g", "y ~ 0 + center(`it's`)", [[-1], [1]]),
        ("y.1,x,", "I(y.1) ~ 0 + .", [[2], [4]]),
        ("y,x,g", "y ~ C(g)", [[1, 0], [1, 1]]),
        ("Y,x,g", "y ~ . - g + C(g)", [[1, 2, 0], [1, 4, 1]]),
    ],
)
def test_formulas_find_their_columns(write, header, formula, X):
    assert read(write(f"{header}\n1,2,1a\n3,4,2b\n"), formula) == ([1, 3], X)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y = x", "formula 'y = x'"),
        ("x + site", "response ~ terms"),
        ("y ~ (x", "Cannot parse"),
        ("y ~ 0", "has no terms"),
        ("y ~ logg(x)", "Cannot evaluate.*logg"),
        ("y ~ log(site)", "'site' holds text"),
        ("log(y) ~ x", r"row 3: log\(y\) is nan"),
        ("y ~ lag(x)", r"row 2: lag\(x\) is nan"),
        ("y ~ x + x^2", r"Write I\(x\*\*2\) for the power, or poly\(x, 2\)"),
        ("y ~ log(x)**3", r"Write I\(log\(x\)\*\*3\)"),
        ("y ~ x * X", r"Write I\(x\*\*2\)"),
        ("y ~ I(x^2)", r"Write I\(x\*\*2\)"),
        ("y - x ~ site", "subtracts nothing"),
        ("y ~ (x + site)^40", "Too many interactions"),
        ("y ~ poly(x, 1000)", "Too many coefficients"),
        ("site ~ x", "'Le Mans' is not a number"),
    ],
)
def test_names_the_fault_in_a_formula(write, formula, message):
    with pytest.raises(InputError, match=message):
        read(write(CLEAN), formula)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("TEXT_BYTES", 10, "Too many bytes"),
        ("ROWS", 2, "more than 2 rows"),
        ("COEFFICIENTS", 2, "Too many coefficients"),
        ("CELLS", 10, "Too many rows times coefficients"),
    ],
)
def test_refuses_what_is_too_large_before_building_it(write, monkeypatch, limit, value, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=message):
        read_regressions(DataFile(write(CLEAN)), ["y ~ C(x) + site"])


@pytest.mark.parametrize(
    ("width", "formula"),
    [(3000, "y ~ ."), (100, "y ~ .^2"), (30, "y ~ " + "*".join(f"x{i}" for i in range(1, 30)))],
    ids=["columns", "pairs", "products"],
)
def test_too_many_terms_are_refused_before_a_cell_is_read(write, width, formula):
    header = ",".join(["y", *(f"x{i}" for i in range(1, width))])
    with pytest.raises(InputError, match="Too many terms"):
        read(write(f"{header}\n"), formula)
