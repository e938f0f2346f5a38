"""Trial files as experiment software writes them."""

import json
from pathlib import Path

import polars as pl
import pytest

import pyclobe as pc

EXPORTS = Path(__file__).parents[1] / "data" / "exports"
CASES = {case.pop("name"): case for case in json.loads((EXPORTS / "cases.json").read_text())}
REMEDIES = {"eprime-log": "E-DataAid", "r-unmarked-latin1": "encoding='windows-1252'"}
ROLES = {"stimulus": "cue", "response": "said", "target": "y"}
SESSION = "".join(f"p1,{cue},{said}\n" for cue, said in zip("AABBAB", "ynyyyn", strict=True))


def read_values(case, source=None, **more):
    options = {key: value for key, value in case.items() if key not in ("path", "note", "expected")}
    read = pc.means if "measure" in case else pc.proportions
    people = read(EXPORTS / case["path"] if source is None else source, **options | more)
    return {
        (str(id).removesuffix(".0"), name): v
        for id, *row in people.table.rows()
        for name, v in zip(people.stimuli, row, strict=True)
    }


def expected(case):
    return pytest.approx(
        {(id, name): v for id, row in case["expected"].items() for name, v in row.items()}
    )


@pytest.mark.parametrize("name", sorted(set(CASES) - set(REMEDIES)))
def test_from_the_files_and_from_their_table(name):
    case = CASES[name]
    assert read_values(case) == expected(case)
    table = pc.read_table(EXPORTS / case["path"], names=case.get("names"))
    assert read_values(case, table) == expected(case)


@pytest.mark.parametrize("name", REMEDIES)
def test_unsupported_export_error_names_the_remedy(name):
    with pytest.raises(ValueError, match=REMEDIES[name]):
        read_values(CASES[name])


def test_explicit_encoding_reads_unmarked_text():
    case = CASES["r-unmarked-latin1"]
    assert read_values(case, encoding="windows-1252") == expected(case)


def test_glob_and_list_equal_directory():
    case, directory = CASES["folder"], EXPORTS / "folder"
    assert (
        read_values(case, f"{directory}/run_*.csv")
        == read_values(case, [*directory.iterdir()])
        == expected(case)
    )


def test_files_may_differ_in_order_type_and_format(tmp_path):
    (tmp_path / "a.csv").write_text("ppt,cue,said\n1,10,y\n1,2,n\n")
    (tmp_path / "b.tsv").write_text("Said\textra\tCue\tppt\nn\tx\t10\t2\ny\tx\t2\t2\n")
    pl.DataFrame({"ppt": [1.0, 3.0, 3.0], "cue": [2, 2, 10], "said": "y"}).write_parquet(
        tmp_path / "c.parquet"
    )
    (tmp_path / "aborted.csv").write_text("")
    (tmp_path / "ages.csv").write_text("ppt,age\n1,30\n")
    with pytest.warns(UserWarning, match="2 files .* 'ages.csv', 'aborted.csv'"):
        people = pc.proportions(tmp_path, **ROLES)
    assert people.table.rows() == [(1, 0.5, 1), (2, 1, 0), (3, 1, 1)]
    assert people.stimuli == ("2", "10")


def test_labels_keep_their_spelling_and_numeric_responses_do_not(tmp_path):
    (tmp_path / "t.csv").write_text(
        "ppt,cue,said\n1.1,1.1,1\n1.1,1.10,none\n1.10,1.1,none\n1.10,1.10,1.0\n"
    )
    people = pc.proportions(tmp_path / "t.csv", **ROLES | {"target": "1.0"})
    assert people.table.to_dict(as_series=False) == {
        "ppt": ["1.1", "1.10"],
        "1.1": [1, 0],
        "1.10": [0, 1],
    }


def test_only_the_measure_of_the_chosen_rows_must_be_numbers(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(
            f'part,cue,rt,x\ntest,A,5,"1,234"\n{name},A,slow,1.5\n'
        )
    options = {"participant": "file", "stimulus": "cue", "measure": "rt"}
    assert pc.means(tmp_path, **options, where={"part": "test"}).table["A"].to_list() == [5, 5]
    with pytest.raises(ValueError, match="b.csv: row 3 has the text 'slow' in column 'rt'"):
        pc.means(tmp_path, **options, where={"part": ["test", "b"]})


@pytest.mark.parametrize(
    ("name", "text", "participant"),
    [
        ("p - Copy.csv", "ppt,cue,said\n" + SESSION, "file"),
        ("all.csv", "ppt,cue,said\np2,A,y\np2,B,n\n" + SESSION, "ppt"),
        ("later/p.csv", "ppt,cue,said\np2,A,y\np2,B,n\n", "file"),
        ("p.txt", "ppt,cue,said\np1,A,y\n", "ppt"),
    ],
)
def test_rejects_duplicate_participant_files(tmp_path, name, text, participant):
    (tmp_path / "later").mkdir()
    (tmp_path / "p.csv").write_text("ppt,cue,said\n" + SESSION)
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match="counted twice") as error:
        pc.proportions(tmp_path, participant=participant, **ROLES)
    assert all(str(tmp_path / file) in str(error.value) for file in ("p.csv", name))


def test_second_session_is_pooled(tmp_path):
    (tmp_path / "day1.csv").write_text("ppt,cue,said\n" + SESSION)
    (tmp_path / "day2.csv").write_text("ppt,cue,said\n" + SESSION.replace("y", "n"))
    assert pc.proportions(tmp_path, **ROLES).trials.row(0) == ("p1", 6, 6)
