import bz2
import csv
import gzip
import io
import lzma
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from bayesieve import SieveError, read_table
from bayesieve.io import sources
from bayesieve.io.values.spelling import TEXT


def example(rows=30, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "dose": rng.normal(0, 3000, rows).round(2),
            "site": pd.array(rng.choice(["Zürich", "a, b; c", 'say "hi"', "O'Neil"], rows), TEXT),
            "day": (pd.Timestamp("2021-03-13") + pd.to_timedelta(np.arange(rows) * 9, "D")).as_unit("us"),
            "size µm": rng.integers(1, 9000, rows).astype(float),
            "ill": rng.integers(2, size=rows).astype(float),
        }
    )
    table.loc[3, "dose"] = table.loc[4, "site"] = None
    return table


TABLE = example()
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
LINES = CLEAN.splitlines()


def read(tmp_path, content, **options):
    file = tmp_path / "table.csv"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(file, **options)


def spelled(**columns):
    return TABLE.assign(
        **{name: TABLE[name].map(spell, na_action="ignore") for name, spell in columns.items()}
    )


def workbook(**sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        for name, sheet in sheets.items():
            sheet.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return buffer.getvalue()


def old_workbook():
    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data")
    for i, row in enumerate([list(TABLE), *spelled(day=str).to_numpy().tolist()]):
        for j, cell in enumerate(row):
            sheet.write(i, j, "" if pd.isna(cell) else cell)
    book.save(buffer)
    return buffer.getvalue()


FORMS = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "european": TABLE.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "american": TABLE.to_csv(index=False, float_format="{:,.2f}".format, date_format="%m/%d/%y"),
    "european thousands": spelled(dose=lambda x: f"{x:_.2f}".replace(".", ",").replace("_", ".")).to_csv(
        index=False, sep=";"
    ),
    "accounting": spelled(dose=lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}").to_csv(index=False),
    "words": spelled(ill=lambda x: "TRUE" if x else "false").to_csv(
        index=False, na_rep="N/A", date_format="%b %d, %Y"
    ),
    "aligned": TABLE.to_csv(index=False, sep=" ", na_rep="NA").replace(" 20", "   20"),
    "spaces": TABLE.to_csv(index=False, sep="\0", quoting=csv.QUOTE_NONNUMERIC).replace("\0", ", "),
    "title": "Trial 7, results\nExported today\n\n" + CLEAN,
    "padded title": "Trial 7,,,,\n,,,,\n" + CLEAN + ",,,,\n\n",
    "sep line": "sep=|\n" + TABLE.to_csv(index=False, sep="|"),
    "empty columns": "\n".join(f",{line},," for line in LINES),
    "trailing separator": "\n".join([LINES[0], *(f"{line}," for line in LINES[1:])]),
    "comment and gap": "\n".join([*LINES[:9], "# moved lab", "", "  ", *LINES[9:]]),
    "totals": CLEAN + f"{TABLE['dose'].sum():.2f},Total,,{TABLE['size µm'].sum()},\n",
    "totals and means": f"{CLEAN},SUM,,,{TABLE['ill'].sum()}\n{TABLE['dose'].mean():.1f},Average:,,,\n",
    "units": "\n".join([LINES[0], "mg/kg,,(yyyy-mm-dd),µm,-", *LINES[1:]]),
    "joined": "".join(
        "\n".join(["\ufeffExport", LINES[0], "mg,,,µm,", *part, ""]) for part in (LINES[1:9], LINES[9:])
    ),
    "backslashes": TABLE.to_csv(
        index=False, doublequote=False, escapechar="\\", quoting=csv.QUOTE_NONNUMERIC
    ),
    "no byte-order mark": CLEAN.encode("utf-16-le"),
    "xz": lzma.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "parquet": TABLE.to_parquet(),
    "xlsx": workbook(notes=pd.DataFrame(), data=TABLE),
    "xls": old_workbook(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(tmp_path, form):
    pd.testing.assert_frame_equal(read(tmp_path, FORMS[form]), TABLE)


@given(
    seed=st.integers(0, 1000),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
    gap=st.sampled_from(["", "NA", "?", "NaN"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Results\n", "\nA study\n\n"]),
    order=st.permutations(list(TABLE)),
    rows=st.integers(8, 120),
)
def test_written_tables_read_back(
    tmp_path_factory, seed, separator, decimal, quoting, ending, gap, encoding, title, order, rows
):
    table = example(rows, seed)[order]
    written = table.to_csv(
        index=False, sep=separator, decimal=decimal, quoting=quoting, lineterminator=ending, na_rep=gap
    )
    pd.testing.assert_frame_equal(
        read(tmp_path_factory.mktemp("file"), (title + written).encode(encoding)), table
    )


def test_a_missing_header_and_options(tmp_path):
    table = read(
        tmp_path, "1,a,-200\n2,b,5.5\n3,a,-200.0\n", missing=["-200"], category=["1"], drop=["COLUMN2 "]
    )
    assert list(table.columns) == ["column1", "column3"]
    assert table["column1"].dtype == "category"
    assert table["column3"].isna().tolist() == [True, False, True]
    assert list(read(tmp_path, "1,2\n3,4\n", header=True).columns) == ["1", "2"]
    assert read(tmp_path, "a,b\nc,d\nx,y\n1,2\n", skip=2).to_dict("list") == {"x": [1], "y": [2]}


def test_names_that_repeat_or_are_absent(tmp_path):
    assert list(read(tmp_path, "a,a,\n1,2,3\n4,5,6\n").columns) == ["a", "a (2)", "Unnamed: 2"]
    assert list(read(tmp_path, "a b\nr1 1 2\nr2 3 4\n").columns) == ["Unnamed: 0", "a", "b"]


def with_line(number, line):
    return "\n".join([*LINES[: number - 1], line, *LINES[number:]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_line(12, "1,x,2021-01-01,2"), "4 field.* on line 12"),
        (CLEAN + "1,x,2021-01-01,2,0,extra", "6 field.* on line 32"),
        ("Title\n\n" + with_line(12, "high,x,2021-01-01,2,0"), '"dose" holds numbers, but "high" on line 14'),
        (with_line(7, '1,"two\nlines",2021-01-01,2,0\nlow,x,2021-01-01,2,0'), '"low" on line 9'),
        (with_line(5, "1,x,2021-02-31,2,0"), '"day" holds dates, but "2021-02-31" on line 5'),
        (with_line(5, "-inf,x,2021-01-01,2,0"), "infinite on line 5"),
        ("a,b,c\n" + "1,2,x\n" * 9 + '1,2,"x\n' + "1,2,x\n" * 9, "quote.* on line 11"),
        ("a;b\n1,234;1\n2,500;2\n", "decimal or a thousands mark"),
        ("a,b\n01/02/2024,1\n03/04/2024,2\n", "the day or the month"),
        (workbook(one=TABLE, two=TABLE), "several sheets: one, two"),
        ("a,b\n" + "".join(f"r{i},{i},{'x' * (i == 2)}\n" for i in range(9)), "one name too few on line 1"),
        ("", "is empty"),
        ("a,b\n", "no rows"),
        (gzip.compress(CLEAN.encode())[:-20], "cannot be read"),
        (TABLE.to_parquet()[:200] + b"PAR1", "damaged Parquet"),
        (b"PK\x03\x04 not a workbook", "not a readable Excel"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_faults_and_ambiguities_are_named(tmp_path, content, message):
    with pytest.raises(SieveError, match=message):
        read(tmp_path, content)


def test_options_settle_ambiguities(tmp_path):
    assert read(tmp_path, "a;b\n1,234;1\n2,500;2\n", decimal=",")["a"].tolist() == [1.234, 2.5]
    assert read(tmp_path, "a;b\n1.234;1\n2.500;2,5\n")["a"].tolist() == [1234, 2500]
    assert read(tmp_path, "a,b\n01/02/2024,1\n03/04/2024,2\n", day_first=True)["a"].dt.month.tolist() == [
        2,
        4,
    ]
    assert len(read(tmp_path, workbook(one=TABLE, two=TABLE[:5]), sheet="TWO")) == 5
    assert list(read(tmp_path, "доза,b\n1,2\n".encode("cp1251"), encoding="cp1251")) == ["доза", "b"]


@pytest.mark.parametrize("rows", [40, 60_000])
def test_the_size_of_a_file_changes_nothing(tmp_path, rows):
    lines = ["code;dose;note", *(f"{i % 7:03};{i % 977},5;n{i:032}" for i in range(rows))]
    lines[rows // 2 : rows // 2] = ["", lines[0], '005;"1.500,5";"two\r\nlines é"', "# moved", "006;<0,5;x"]
    table = read(tmp_path, "\r\n".join(lines).encode("cp1252"), category="code")
    assert len(table) == rows + 2
    middle = table[rows // 2 - 1 :][:2].to_dict("list")
    assert middle == {"code": ["005", "006"], "dose": [1500.5, 0.25], "note": ["two\r\nlines é", "x"]}


@given(st.text(st.characters(categories=["L", "S"], exclude_characters="|"), min_size=1, max_size=4))
def test_valid_utf8_is_never_read_as_anything_else(tmp_path_factory, name):
    assert list(read(tmp_path_factory.mktemp("file"), f"x{name},y\n1,2\n3,4\n")) == [f"x{name}", "y"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('"a"\t"b"\n"1"\t5\t1\n"2"\t6\t\n"3"\t7\t2\n', {"Unnamed: 0": [1, 2, 3], "a": [5, 6, 7]}),
        ('"a","b"\n"1",5,\n"2",6,\n', {"Unnamed: 0": [1, 2], "a": [5, 6]}),
        ("day,b\n1,5,\n2,6,\n", {"day": [1, 2], "b": [5, 6]}),
        ("w,h,n\nkilograms,cm,1\n60,150,2\n61,151,3\n", {"w": [60, 61], "n": [2, 3]}),
        ("a,b\n1.5,5,x\n2.5,6,\n3.5,7,y\n", {"a": [1.5, 2.5, 3.5], "b": [5, 6, 7]}),
        (",w,h\nunit,kg,cm\ns1,60,150\ns2,61,151\n", {"w": [60, 61], "h": [150, 151]}),
        ("unit,w\nkg,60\ng,61\nmg,62\n", {"unit": ["kg", "g", "mg"], "w": [60, 61, 62]}),
        ("a,b\n<LOD,BDL\n2,3\n4,5\n", {"a": [1, 2, 4], "b": [1.5, 3, 5]}),
        ("grade,n,y\nGood,1,2.5\nPoor,5,3.5\nAverage,3,4.5\n", {"n": [1, 5, 3]}),
        ("brand,n\nShell,1\nEsso,5\nTotal,3\n", {"n": [1, 5, 3]}),
        ("brand,n\nShell,1\nTotal,1\n", {"n": [1, 1]}),
        ("brand;n\nShell;1,5\nEsso;5\nTotal;6,5\n", {"n": [1.5, 5]}),
        ("sex,town\nf,Ely\nm,Rye\nsex,town\nf,Rye\n", {"sex": ["f", "m", "f"]}),
        ('path,n\n"C:\\a\\",1\n"C:\\b\\",2\n"C:\\c",3\n', {"path": ["C:\\a\\", "C:\\b\\", "C:\\c"]}),
        ("a,n\n" + '"x",1\n' * 200 + '"9\\" pie",2\n', {"a": ["x"] * 200 + ['9" pie']}),
        ('n, said\n1, "so, ""no"" then"\n2, "x"\n', {"said": ['so, "no" then', "x"]}),
    ],
    ids=lambda case: case[:25] if isinstance(case, str) else "",
)
def test_rows_that_are_no_data_and_real_ones_that_look_like_them(tmp_path, content, expected):
    assert read(tmp_path, content)[list(expected)].to_dict("list") == expected


def test_parquet_types_and_folders(tmp_path):
    built = [datetime(1620, 6, 1), datetime(2500, 1, 1), None]
    table = pa.table({"built": built, "hash": [b"\xff", b"a", None], "id": [2**60 + 1, 2**60 + 2, None]})
    parquet.write_table(table, tmp_path / "t", use_deprecated_int96_timestamps=True, store_schema=False)
    got = read_table(tmp_path / "t")[:2]
    assert [got["built"].dt.year.tolist(), got["hash"].tolist()] == [[1620, 2500], ["\\xff", "a"]]
    assert got["id"].tolist() == [2**60 + 1, 2**60 + 2]

    for site, columns in (("007", {"x": [1]}), ("08", {"x": [2.5], "later": [3]})):
        (folder := tmp_path / "parts" / f"site={site}").mkdir(parents=True)
        parquet.write_table(pa.table(columns), folder / "0.parquet")
    (tmp_path / "parts" / "_SUCCESS").touch()
    got = read_table(tmp_path / "parts", category=["site"]).fillna({"later": 0})
    assert got.to_dict("list") == {"x": [1, 2.5], "later": [0, 3], "site": ["007", "08"]}


def test_a_small_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "SMALL_FILE", 2**20)
    with pytest.raises(SieveError, match="once unpacked"):
        read(tmp_path, gzip.compress(b"0," * 2**23))


@given(st.binary(max_size=200) | st.text('ab1.,;"\n \t', max_size=60).map(str.encode))
def test_any_bytes_give_a_table_or_a_clear_error(tmp_path_factory, content):
    try:
        outcome = read(tmp_path_factory.mktemp("file"), content).size > 0
    except SieveError as error:
        outcome = len(str(error)) > 10
    assert outcome


def test_a_row_of_dashes_below_the_header_is_no_row_of_data(tmp_path):
    (tmp_path / "t.csv").write_text("id,dose,age\n,-,-\na,1.5,40\nb,-,50\n")
    table = read_table(tmp_path / "t.csv")
    assert list(table["id"]) == ["a", "b"]
    assert "dashes" in table.attrs["notes"][0]
