import bz2
import gzip
import lzma
from compression import zstd

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import pyclobe as pc
from pyclobe.io.batch import ParseOptions
from pyclobe.io.formats import text as text_format
from pyclobe.io.formats.text import stream_text

CLEAN = "ppt,A,B\np1,0.25,1200.5\np2,NA,3\np3,1,-4e-12\n"
EXPECTED = pl.DataFrame({"ppt": ["p1", "p2", "p3"], "A": [0.25, None, 1], "B": [1200.5, 3, -4e-12]})


def write(directory, content, name="table.csv"):
    (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory / name


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("0.25", '"0,25"'),
        CLEAN.replace("NA", "").strip(),
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n\n,,\n"),
        "Experiment 1, test phase\n\n" + CLEAN,
        "Results,,\n,,\n" + CLEAN,
        CLEAN.replace(",", "   "),
        CLEAN.replace("p3", "ppt,A,B\np3"),
        CLEAN.encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";"),
    ],
)
def test_text_variants_equal_clean_file(tmp_path, text):
    assert pc.read_table(write(tmp_path, text)).equals(EXPECTED)


def test_other_formats(tmp_path):
    EXPECTED.write_parquet(tmp_path / "[1].parquet")
    with xlsxwriter.Workbook(tmp_path / "t.XLSX") as book:
        book.add_worksheet("empty")
        sheet = book.add_worksheet()
        rows = [
            ["Title"],
            [],
            EXPECTED.columns,
            EXPECTED.row(0),
            [],
            ["p2", "NA", 3],
            EXPECTED.row(2),
        ]
        for i, row in enumerate(rows):
            sheet.write_row(i + 1, 1, row)
    packed = write(tmp_path, gzip.compress(CLEAN.encode()), "t.csv.gz")
    for path in [tmp_path / "[1].parquet", tmp_path / "t.XLSX", packed]:
        assert pc.read_table(path).equals(EXPECTED)


def test_text_and_boolean_columns_may_start_with_null(tmp_path):
    table = pc.read_table(write(tmp_path, "n,said,ok\n1,,NA\n2,yes,TRUE\n3,no,false\n"))
    assert table.rows() == [(1, None, None), (2, "yes", True), (3, "no", False)]


def test_header_of_numbers_is_not_taken_for_a_row(tmp_path):
    assert pc.read_table(write(tmp_path, "1,2\n5,6\n"), names=["1", "2"]).rows() == [(5, 6)]


def test_preserves_row_names_and_zero_padded_ids(tmp_path):
    table = pc.read_table(write(tmp_path, '"","id","1","2"\n"1",007,0.5,1\n"2",07,0.25,0\n'))
    assert table.to_dicts()[1] == {"rownames": 2, "id": "07", "1": 0.25, "2": 0}


@pytest.mark.parametrize("top", ["A,B\n", "0,1,2\n", ""])
def test_short_header_is_never_shifted(tmp_path, top):
    path = write(tmp_path, f"{top}1,0.5,0.25\n2,0.75,0.5\n")
    with pytest.raises(ValueError, match="has 3 fields; give the name of every column"):
        pc.read_table(path)
    assert pc.read_table(path, names=["id", "A", "B"]).rows() == [(1, 0.5, 0.25), (2, 0.75, 0.5)]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "empty"),
        (CLEAN + "\nMean:,1,2", "t.csv", "row 6, 'Mean:', looks like a summary"),
        (CLEAN + "p4,0.", "t.csv", "row 5 has 2 fields"),
        ("A,B\n" + "1,2\n" * 300 + "1,2,3\n", "t.csv", "row 302 has 3 fields"),
        (CLEAN + "Mittelwert,1,2", "t.csv", "'Mittelwert', looks like"),
        (CLEAN + "Group mean,1,2", "t.csv", "'Group mean', looks like"),
        ("ppt,A,B\n1,0.2,0.5\n2,0.4,1\n,0.3,0.75\n", "t.csv", "row 4 looks like a summary"),
        ('A,B\n1,"2\n3,4\n', "t.csv", "quote opens in row 2"),
        ("a,b,c\nx,y,1\nx,y,2\nb,a,c\ny,x,3\n", "t.csv", "row 4 is a header with other columns"),
        ("A,Bä\n1,2\n".encode("cp1252"), "t.csv", "not UTF-8.*encoding="),
        (gzip.compress(CLEAN.encode())[:-9], "t.csv.gz", "ended before"),
        (CLEAN, "t.parquet", "as a Parquet file"),
        (CLEAN, "t.xlsx", "as a spreadsheet"),
        (CLEAN, "t.rds", "as an R data file"),
    ],
)
def test_invalid_file_error_is_one_line(tmp_path, content, name, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}") as caught:
        pc.read_table(write(tmp_path, content, name))
    assert "\n" not in str(caught.value)


def test_blocks_split_only_between_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(text_format, "_HEAD_BYTES", 40)
    monkeypatch.setattr(text_format, "_BLOCK_BYTES", 7)
    monkeypatch.setattr(text_format, "_FIELDS_PER_BATCH", 8)
    for end in ("\n", "\r"):
        text = "note,A\n" + '"x,\ny\nz",1\n' * 20 + "\nw,0.5\n"
        parts = list(stream_text(write(tmp_path, text.replace("\n", end)), ParseOptions(), None))
        rows = [
            row
            for part in parts
            for row in zip(part.table["note"], part.parse_column("A"), strict=True)
        ]
        assert len(parts) > 5
        assert rows == [("x,\ny\nz", 1)] * 20 + [("w", 0.5)]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("id,x\n1.1,1\n1.10,2\n", {"id": ["1.1", "1.10"], "x": [1, 2]}),
        ('id,x\n"1,2",1\n"1,20",2\n', {"id": ["1,2", "1,20"], "x": [1, 2]}),
        (
            "ppt,cue,said,\np1,A,r,431\n",
            {"ppt": ["p1"], "cue": ["A"], "said": ["r"], "unnamed 4": [431]},
        ),
        ('{"a": "x;y;z", "b": 1}\n{"b": 2}\n', {"a": ["x;y;z", None], "b": [1, 2]}),
        ('{"id": "s", "data": [{"b": 1}, {"b": 2}]}', {"id": ["s", "s"], "b": [1, 2]}),
        ("Name,10,20\nann,0.5,1\n", {"Name": ["ann"], "10": [0.5], "20": [1]}),
        ("# A,B\n1.5e+00 2.0e+00\n", {"A": [1.5], "B": [2]}),
        ('"A" "B"\n"r1" 0.5 1\n', {"rownames": ["r1"], "A": [0.5], "B": [1]}),
        ('a,b\n5" disk,1\nc,2\n3" disk,3\n', {"a": ['5" disk', "c", '3" disk'], "b": [1, 2, 3]}),
        ('a,b\n5",1\nc,2\n3",3\n', {"a": ['5"', "c", '3"'], "b": [1, 2, 3]}),
        (
            "ppt,A,B\nAB,1,2\nCD,4,2\nSD,3,5\n",
            {"ppt": ["AB", "CD", "SD"], "A": [1, 4, 3], "B": [2, 2, 5]},
        ),
        ("A,B,A\n1,2,3\n", {"A (1)": [1], "B": [2], "A (2)": [3]}),
        ("A;B\n1.234;987\n", {"A": ["1.234"], "B": [987]}),
    ],
)
def test_preserves_every_column_and_value(tmp_path, text, columns):
    assert pc.read_table(write(tmp_path, text)).to_dict(as_series=False) == columns


@pytest.mark.parametrize(
    ("text", "mark", "label"),
    [
        ("A;B\n1.234;987\n", ",", "A > B"),
        ("A;B\n1.234;987\n", ".", "B > A"),
        ("A\tB\n1,200\t3\n", ".", "A > B"),
    ],
)
def test_ambiguous_decimal_mark_requires_argument(tmp_path, text, mark, label):
    with pytest.raises(ValueError, match="row 2 .*decimals or thousands.*decimal="):
        pc.read_patterns(write(tmp_path, text), 0.1)
    assert pc.read_patterns(write(tmp_path, text), 0.1, decimal=mark).labels() == [label]


def test_explicit_encoding(tmp_path):
    path = write(tmp_path, "A,Bä\n1,2\n".encode("cp1252"))
    assert pc.read_table(path, encoding="latin-1").columns == ["A", "Bä"]


def test_stray_space_in_the_last_cell_of_a_sheet_is_named(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["A", "B"])
        sheet.write("XFD1048576", " ")
    with pytest.raises(ValueError, match="reaches cell XFD1048576"):
        pc.read_table(tmp_path / "t.xlsx")


def test_spss_missing_values(tmp_path):
    import pyreadstat

    table = pl.DataFrame({"id": [1.0, 2.0], "rt": [-99.0, 500.0]})
    pyreadstat.write_sav(table, str(tmp_path / "t.sav"), missing_ranges={"rt": [-99]})
    assert pc.read_table(tmp_path / "t.sav").rows() == [(1, None), (2, 500)]


def test_matlab_structs_and_matrices(tmp_path):
    from scipy.io import savemat

    rows = np.array([("A", 1.5), ("B", 2.5)], [("cue", object), ("rt", object)])
    columns = {"cue": np.array(["A", "B"], object), "rt": [1.5, 2.5]}
    savemat(tmp_path / "t.mat", {"rows": rows, "columns": columns, "matrix": np.eye(2)})
    for sheet in ("rows", "columns"):
        assert pc.read_table(tmp_path / "t.mat", sheet=sheet).rows() == [("A", 1.5), ("B", 2.5)]
    assert pc.read_table(tmp_path / "t.mat", sheet="matrix", names=["a", "b"])["b"].to_list() == [
        0,
        1,
    ]
    with pytest.raises(ValueError, match="choose one"):
        pc.read_table(tmp_path / "t.mat")


@pytest.mark.parametrize(("suffix", "module"), [("bz2", bz2), ("xz", lzma), ("zst", zstd)])
def test_reads_compressed_text(tmp_path, suffix, module):
    write(tmp_path, module.compress(CLEAN.encode()), f"table.csv.{suffix}")
    assert pc.read_table(tmp_path).equals(EXPECTED.with_columns(file=pl.lit("table")))
