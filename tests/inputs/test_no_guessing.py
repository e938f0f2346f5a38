"""File names and column values never decide what data mean."""

import numpy as np
import polars as pl
import pytest

import pyclobe as pc
from demo_study import DEMO, FINISHED, HUMAN, OUTPUTS

RNG = np.random.default_rng(1)


def test_file_name_does_not_make_a_psp_run(tmp_path):
    DEMO.table.write_csv(tmp_path / "ratings_continuous.csv")
    result = pc.compare(tmp_path / "ratings_continuous.csv", OUTPUTS, thresholds=0.125, trials=12)
    assert result.table.equals(pc.compare(HUMAN, OUTPUTS).table)


@pytest.mark.parametrize("row_count", [9, 10, 50])
def test_constant_column_is_an_anchor_only_by_name(row_count, tmp_path):
    people = {"chance": [0.5] * row_count} | dict(
        zip("AB", RNG.integers(0, 3, (2, row_count)) / 2, strict=True)
    )
    models = {"m": {"chance": [0.5], "A": [1], "B": [0]}}
    with pytest.raises(pc.DoubtfulColumnError, match="anchor=0.5"):
        pc.compare(people, models, thresholds=0.1, trials=2)
    trials = dict.fromkeys(people, 2)
    result = pc.compare(people, models, thresholds=0.1, trials=trials)
    assert result.universal == 13
    pc.write_patterns(result.human, tmp_path / "p.csv")
    assert pc.compare(tmp_path / "p.csv", models).table.equals(result.table)


def test_anchored_patterns_with_trials_round_trip(tmp_path):
    result = pc.compare(DEMO.table, OUTPUTS, thresholds=0.125, trials=12)
    pc.write_patterns(result.human, tmp_path / "p.csv")
    assert pc.compare(tmp_path / "p.csv", OUTPUTS).table.equals(result.table)


@pytest.mark.parametrize("name", ["order", "list"])
def test_advice_for_ambiguous_name_keeps_the_stimulus(name):
    with pytest.raises(
        pc.DoubtfulColumnError, match=rf"if it is one, pass columns=\['A', '{name}'\]"
    ):
        pc.patterns({"A": [0.5], name: [0.7]}, 0.1)


def test_rising_ratings_are_a_stimulus():
    assert pc.patterns({"X": range(1, 9), "A": [4] * 8}, 0.5).stimuli == ("X", "A")


@pytest.mark.parametrize("human", [HUMAN, HUMAN.select(["anchor", "A", "B", "C"])])
def test_selected_columns_apply_to_every_analysis(human):
    result = pc.compare(human, OUTPUTS, columns=["A", "B", "C"])
    assert result.sweep([0.125]).table["universal"].unique().to_list() == [result.universal]
    assert result.people["ppt"].to_list() == list(DEMO.ids)
    assert len(result.ceilings().table) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"thresholds": 0.125, "universal": 5000}, "universal"),
        ({"thresholds": (0.2, -0.1)}, "Rule"),
    ],
)
def test_sweep_does_not_drop_universal_or_asymmetric_rule(options, message):
    with pytest.raises(ValueError, match=message):
        pc.compare(DEMO, OUTPUTS, **options).sweep([0.1, 0.2])


def test_sweep_rejects_finished_patterns_in_a_file(tmp_path):
    pc.write_patterns(FINISHED, tmp_path / "m.csv")
    with pytest.raises(ValueError, match="finished patterns"):
        pc.sweep(DEMO, {"m": tmp_path / "m.csv"}, [0.05, 0.3])


def test_sweep_rejects_merged_search():
    search = pc.explore(
        pc.demo.attention, pc.demo.BOUNDS["attention"], like=HUMAN, evaluations=300, seed=1
    )
    with pytest.raises(pc.errors.InsufficientDataError):
        pc.sweep(DEMO, {"m": search | pc.patterns(OUTPUTS["anything"], 0.125)}, [0.05, 0.3])


@pytest.mark.parametrize("row_count", [1000, 140_000])
def test_sweep_keeps_failed_runs_and_all_rows(row_count):
    outputs = np.vstack([RNG.random((row_count, 4)), np.full((50, 4), np.nan)])
    with pytest.warns(pc.errors.SkippedInputWarning):
        swept, expected = (pc.compare(DEMO, {"m": outputs}, thresholds=t) for t in (0.125, 0.2))
    assert swept.sweep([0.2]).table[expected.table.columns].equals(expected.table)
    assert expected.table["failed"].item() == 50


@pytest.mark.parametrize("row_count", [1000, 140_000])
def test_sweep_never_uses_a_changed_file(tmp_path, row_count):
    def write_outputs():
        pl.DataFrame(RNG.random((row_count, 4)), pc.demo.STIMULI).write_parquet(
            tmp_path / "m.parquet"
        )

    write_outputs()
    result = pc.compare(HUMAN, tmp_path / "m.parquet")
    expected = result.sweep([0.2])
    write_outputs()
    if row_count == 1000:  # the comparison retains the rows
        assert result.sweep([0.2]) == expected
    else:
        with pytest.raises(ValueError, match="have changed"):
            result.sweep([0.2])


def test_pattern_file_remembers_the_grid(tmp_path):
    pc.write_patterns(pc.patterns(DEMO.table, 0.125, id="ppt"), tmp_path / "p.csv")
    with pytest.raises(ValueError, match="trials=12"):
        pc.compare(tmp_path / "p.csv", OUTPUTS)


def test_rejects_repeated_id_among_many_people(tmp_path):
    table = pl.DataFrame(RNG.random((140_000, 2)), ["A", "B"]).with_columns(
        ppt=pl.int_range(140_000) % 139_999
    )
    table.write_parquet(tmp_path / "p.parquet")
    for human in [table, tmp_path / "p.parquet", pc.patterns(table, 0.1, id="ppt")]:
        with pytest.raises(ValueError, match="repeats the id 0"):
            pc.compare(human, {"m": [[1, 0]]}, thresholds=0.1)
