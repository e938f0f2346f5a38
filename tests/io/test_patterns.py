import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

import brute_force
import pyclobe as pc
import pyclobe_rcompat as rc
from pyclobe.io.formats import parquet, text as text_format

DATA = Path(__file__).parents[1] / "data"
RUN = DATA / "psp-run"
RUN_COLUMNS = ["iteration", "anchor", "A", "B", "BC", "C", "pattern"]
OUTPUTS = pl.DataFrame(np.random.default_rng(1).random((600, 4)), list("ABCD"))
STORED = pc.PatternSet(
    torch.tensor(brute_force.matrices([(1, 1, 0), (-1, 0, 1)], 3), dtype=torch.int8),
    counts=torch.tensor([5, 2]),
    stimuli=("=1+1", "B, b", "ç"),
    rule=pc.Rule(0.2, -0.1, inclusive=True),
    failed=3,
)


def count_patterns(found):
    return dict(
        zip(brute_force.cells(found.inequality_matrices), found.counts.tolist(), strict=True)
    )


def test_four_files_of_a_run_give_the_same_185_patterns():
    outputs = pc.read_patterns(RUN / "toy_continuous.csv", 0.125, names=RUN_COLUMNS)
    assert (outputs.n, outputs.stimuli) == (185, tuple(RUN_COLUMNS[1:-1]))
    counted = count_patterns(outputs)
    counted[next(iter(counted))] += 1  # psp's count of its first pattern is one above its rows
    for name in ["toy_pspGlobal.rds", "toy_keys_colmajor.csv"]:
        assert count_patterns(pc.read_patterns(RUN / name)) == counted
    cube = pc.read_patterns(RUN / "TOY_4.p001.RData")
    assert set(brute_force.cells(cube.inequality_matrices)) == set(counted)
    five = pc.read_patterns(RUN / "toy_5x5x5_ambiguous.rds")
    assert torch.equal(five.inequality_matrices, cube.inequality_matrices[:5])


def test_saved_psp_run_and_its_arrays(tmp_path):
    import psp

    control = {
        "init": [[0.5] * 3],
        "lower": [0] * 3,
        "upper": [1] * 3,
        "radius": 0.4,
        "iterations": 20,
    }
    run = psp.PSP(
        torch.square, partial(pc.imac, thresholds=0.1), control, True, tmp_path / "run", quiet=True
    )
    expected = count_patterns(pc.PatternSet(run.ordinal_patterns, counts=run.ordinal_counts))
    for source in [tmp_path, tmp_path / "run", tmp_path / "*.csv"]:
        assert count_patterns(pc.read_patterns(source, 0.1)) == expected
    np.savez(tmp_path / "run.npz", **{name: np.asarray(value) for name, value in run.items()})
    assert count_patterns(pc.read_patterns(tmp_path / "run.npz")) == expected


@pytest.mark.parametrize("name", ["runs.csv", "runs.parquet"])
def test_streaming_equals_single_pass(tmp_path, monkeypatch, name):
    monkeypatch.setattr(text_format, "_HEAD_BYTES", 500)
    monkeypatch.setattr(text_format, "_BLOCK_BYTES", 3000)
    monkeypatch.setattr(text_format, "_FIELDS_PER_BATCH", 200)
    monkeypatch.setattr(parquet, "_ROWS_PER_BATCH", 70)
    failures = pl.DataFrame([[np.nan] * 4, [0.5, None, 0.5, 0.5]], OUTPUTS.schema, orient="row")
    table = pl.concat([OUTPUTS[:300], failures, OUTPUTS[300:]]).with_row_index("Iteration")
    (table.write_csv if name.endswith("csv") else table.write_parquet)(tmp_path / name)
    found = pc.read_patterns(tmp_path / name, 0.1, anchor=0.5)
    expected = pc.patterns(OUTPUTS.select(pl.lit(0.5).alias("anchor"), pl.all()), 0.1)
    assert list(count_patterns(found).items()) == list(count_patterns(expected).items())
    assert (found.failed, found.stimuli) == (2, expected.stimuli)


@pytest.mark.parametrize(
    ("row", "message"),
    [("0.5,0.5", "has 2 fields"), ("1,2,3,4,5", "has 5 fields"), ("1,x,3,4", "has the text")],
)
def test_error_names_row_in_later_block(tmp_path, monkeypatch, row, message):
    monkeypatch.setattr(text_format, "_FIELDS_PER_BATCH", 2000)
    lines = OUTPUTS.sample(9000, with_replacement=True, seed=1).write_csv().splitlines()
    (tmp_path / "t.csv").write_text("\n".join([*lines[:5001], row, *lines[5001:]]))
    with pytest.raises(ValueError, match=f"row 5002 {message}"):
        pc.read_patterns(tmp_path / "t.csv", 0.1)


@pytest.mark.parametrize(
    "text",
    [
        "A,B,C\n0.9,0.5,0.1\nNA,NA,NA\n\n,,\nNaN,NaN,NaN\n",
        "A_vs_B,A_vs_C,B_vs_C,count\n1,1,1,1\n99,99,99,2\n",
        "A vs. B,A vs. C,B vs. C,N\n1,1,1,1\n99,99,99,2\n",
        "b_VS_c,a_vs_c,a_vs_b\n1,1,1\n99,99,99\n1,NA,NA\n",
        'key\n"1,1,1"\n"99,99,99"\n"NA,1,1"\n',
    ],
)
def test_failed_runs_are_counted_apart(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    found = pc.read_patterns(tmp_path / "t.csv", 0.1)
    assert (count_patterns(found), found.failed) == ({(1, 1, 1): 1}, 2)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("sona,A,B\n4711,0.5,0.7\n815,0.3,0.1\n", {}, "'sona' .* is named like"),
        ("A,B\n0.5,0.7\n0.3,oops\n", {}, "row 3 has the text 'oops' in column 'B'"),
        ("A,B\n", {}, "no rows"),
        ("A,B,\n1,0.5,0.2\n", {}, "column 3 has no name"),
        (
            "A_vs_B,upper,lower,ordering,inclusive,pyclobe_format\n1,0.1,-0.1,semiorder,FALSCH,1\n",
            {},
            "'FALSCH'",
        ),
        ("walk,run,jump\n0.5,0.7,0.1\n", {}, "'run' .* could be a stimulus"),
        ("A,B,C\n1,2,\n3,4,\n", {}, "all 2 runs failed"),
        ("A,B\n0.5,0.7\n", {"thresholds": None}, "thresholds are needed"),
        ("anchor,B\n0.4,0.7\n", {"anchor": 0.5}, "not 0.5"),
        ("A_vs_B,A_vs_C\n1,1\n", {}, "lacks 'B_vs_C'"),
        ("A_vs_B,A_vs_C,B_vs_C\n1,5,0\n", {}, "must be -1, 0 or 1"),
        ("A_vs_B\n1\n", {"columns": ["A", "C"]}, "stimuli differ"),
        ("A_vs_B,pyclobe_format\n1,4\n", {}, "newer pyclobe"),
        ('key\n"1,1,1"\n"1,1,1"\n"1,0"\n', {}, "key in row 4"),
    ],
)
def test_rejects_invalid_input(tmp_path, text, options, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        pc.read_patterns(tmp_path / "t.csv", **{"thresholds": 0.1} | options)


def test_rejects_psp_parameter_file():
    with pytest.raises(ValueError, match="outputs are in toy_continuous.csv"):
        pc.read_patterns(RUN / "toy_parameters.csv", 0.125)


@pytest.mark.parametrize("name", ["p.csv", "p.csv.gz", "p.parquet"])
@pytest.mark.parametrize("found", [STORED, pc.PatternSet(STORED.inequality_matrices, failed=3)])
def test_pattern_files_round_trip(tmp_path, name, found):
    pc.write_patterns(found, tmp_path / name)
    again = pc.read_patterns(tmp_path / name)
    assert (again, again.stimuli, again.rule) == (found, found.stimuli, found.rule)


@pytest.mark.parametrize("name", ["patterns.csv", "patterns.parquet"])
def test_format_1_opens(name):
    found = pc.read_patterns(DATA / "format-1" / name)
    assert (found, found.stimuli, found.rule) == (STORED, STORED.stimuli, STORED.rule)
    with pytest.raises(ValueError, match="rules differ"):
        pc.read_patterns(DATA / "format-1" / name, 0.2)


def test_escapes_formulas_and_writes_atomically(tmp_path, monkeypatch):
    pc.write_patterns(STORED, tmp_path / "p.csv")
    before = (tmp_path / "p.csv").read_text("utf-8")
    assert before.startswith("\"'=1+1_vs_B, b\",'=1+1_vs_ç,")

    def fail(table, path, **options):
        path.write_text("half")
        raise OSError("disk full")

    monkeypatch.setattr(pl.DataFrame, "write_csv", fail)
    with pytest.raises(OSError, match="disk full"):
        pc.write_patterns(pc.orderings(3), tmp_path / "p.csv")
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [before]


@pytest.fixture
def directory(tmp_path):
    for i, part in enumerate(OUTPUTS.iter_slices(100)):
        part.select(OUTPUTS.columns[:: -1 if i % 2 else 1]).write_csv(tmp_path / f"p{i}.csv")
    (tmp_path / "._p0.csv").write_text("hidden")
    return tmp_path


@pytest.mark.parametrize(
    "start", [None, *sorted({"spawn", multiprocessing.get_all_start_methods()[0]})]
)
def test_executors_give_the_serial_result(directory, start):
    serial = pc.read_patterns(directory, 0.1)
    assert count_patterns(serial) == count_patterns(pc.patterns(OUTPUTS, 0.1))
    context = start and multiprocessing.get_context(start)
    with (
        ProcessPoolExecutor(2, context) if start else ThreadPoolExecutor(3) as pool,
        pytest.warns(UserWarning, match="one by one") if start == "fork" else nullcontext(),
    ):
        assert pc.read_patterns(directory, 0.1, executor=pool) == serial


def test_dask_cluster_gives_the_serial_result(directory, dask_executor):
    found = pc.read_patterns(directory, 0.1, executor=dask_executor)
    assert found == pc.read_patterns(directory, 0.1)


def test_each_real_person_has_the_expected_pattern(study_files):
    trials = pc.read_table(study_files / "ibre" / "trials.csv.gz").filter(phase="test")
    names = {"participant": "ppt", "stimulus": "abstim", "response": "abresp", "target": "rare"}
    people = pc.proportions(trials, **names, stimuli=["A", "B", "BC", "C"], anchor=0.5)
    found = pc.patterns(people, 0.125, id="ppt")
    expected = pc.read_table(study_files / "ibre" / "expected_patterns.csv")
    assert list(found.ids) == expected["ppt"].to_list()
    assert found.cells()[found.pattern.numpy()].equals(expected.drop("ppt"))


def test_file_that_the_first_release_wrote_opens():
    stored = pc.read_patterns(DATA / "format-1" / "psp-run.csv.gz")
    assert stored == pc.read_patterns(RUN / "toy_continuous.csv", 0.125, names=RUN_COLUMNS)
    assert (stored.n, stored.stimuli, stored.rule) == (
        185,
        tuple(RUN_COLUMNS[1:-1]),
        pc.Rule(0.125),
    )


def test_format_2_opens():
    people, search = (pc.read_patterns(DATA / "format-2" / n) for n in ("people.csv", "search.csv"))
    assert (people.anchor, people.trials[:2], people.data.schema.is_order_explicit) == (
        0.5,
        ((), (12,)),
        False,
    )
    assert pc.compare(people, pc.demo.MODELS).universal == 2083
    assert search.parameters("s1 > s2") == dict(
        zip("xy", search["s1 > s2"].witnesses.row(0)[2:], strict=True)
    )
    assert (search.independent, "evaluations" in search.outlook) == (False, True)


def test_streaming_preserves_large_counts_names_and_failures(tmp_path, monkeypatch):
    monkeypatch.setattr(text_format, "_HEAD_BYTES", 600)
    monkeypatch.setattr(text_format, "_FIELDS_PER_BATCH", 200)
    counts = torch.ones(183, dtype=torch.int64).index_fill(0, torch.tensor([0, 99]), 2**61 + 1)
    all_patterns = pc.orderings(4).inequality_matrices
    saved = pc.PatternSet(all_patterns, counts=counts, stimuli=("^a.*$", "^b", "c$", "*"), failed=5)
    pc.write_patterns(saved, tmp_path / "p.csv")
    assert pc.read_patterns(tmp_path / "p.csv") == saved
    (tmp_path / "raw.csv").write_text("^a.*$,*\n0.9,0.1\n")
    assert pc.read_patterns(tmp_path / "raw.csv", 0.1).labels() == ["^a.*$ > *"]


@pytest.mark.parametrize(
    "text", ["A_vs_B,weight\n1,0.25\n0,0.75\n", "ppt,n,A_vs_B\np1,12,1\np2,12,0\n"]
)
def test_column_that_might_be_a_weight_leaves_the_counts_unknown(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert pc.read_patterns(tmp_path / "t.csv").counts is None


@pytest.mark.parametrize(
    ("dtype", "digits", "steps"),
    [(torch.float32, 17, 10), (torch.float32, 8, 10), (torch.float64, 6, 12)],
)
@pytest.mark.parametrize("name", ["._continuous.csv", "renamed.csv"])
def test_rounded_psp_run_gives_its_own_patterns(tmp_path, dtype, digits, steps, name):
    draws = np.random.default_rng(1).integers(0, steps + 1, (3000, 4))
    outputs = (torch.tensor(draws, dtype=dtype) / steps).tolist()
    own = pc.patterns(draws, 1)
    rows = (
        f"0,{','.join(f'{v:.{digits}g}' for v in row)},{i}"
        for row, i in zip(outputs, own.pattern, strict=True)
    )
    (tmp_path / name).write_text("\n".join(["iteration,A,B,C,D,pattern", *rows]))
    run = pc.read_patterns(tmp_path, 1 / steps)
    assert (count_patterns(run), run.independent) == (count_patterns(own), False)
    with pytest.raises(ValueError, match=f"not the {own.n} in its column 'pattern'"):
        pc.read_patterns(tmp_path, 2 / steps)


def test_psp_prefix_takes_precedence_over_directory(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run_continuous.csv").write_text("iteration,A,B,pattern\n0,0.9,0.1,0\n")
    assert pc.read_patterns(tmp_path / "run", 0.1).labels() == ["A > B"]


def test_reads_directory_recursively_and_reports_skipped_files(directory, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (directory / "p1.csv").rename(elsewhere / "p1.dat")
    (directory / "p2.csv").rename(directory / "p2.txt")
    (directory / "linked").symlink_to(elsewhere)
    (elsewhere / "back").symlink_to(directory)
    (directory / "run.log").write_text("started")
    with pytest.warns(UserWarning, match="2 files .* '._p0.csv', 'run.log'"):
        read = pc.read_patterns(directory, 0.1, columns=OUTPUTS.columns)
    assert count_patterns(read) == count_patterns(pc.patterns(OUTPUTS, 0.1))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("p0.csv.gz", lambda path: OUTPUTS[:100].write_csv(path, compression="gzip")),
        ("p0 - Copy.csv", OUTPUTS[:100].write_csv),
        ("again.parquet", OUTPUTS[:100].write_parquet),
        ("result.rds", lambda path: rc.write_rds(path, pc.patterns(OUTPUTS[:100], 0.1))),
        ("out.csv", lambda path: pc.write_patterns(pc.patterns(OUTPUTS, 0.1), path)),
    ],
)
def test_rejects_duplicate_runs(directory, name, write):
    write(directory / name)
    with pytest.raises(ValueError, match="counted twice") as error:
        pc.read_patterns(directory, 0.1)
    assert name in str(error.value)
    assert "p0.csv " in str(error.value)
