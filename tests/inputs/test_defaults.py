"""Defaults follow from what the data are known to mean; what is unknown and matters is refused."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import psp
import pytest
import torch

import pyclobe as pc

DEMO = pc.demo.people()
HUMAN = pc.patterns(DEMO, 0.125)
OUTPUTS = pc.read_table(pc.demo.MODELS["attention"])
REAL = {"stimulus": "abstim", "response": "abresp", "target": "rare", "anchor": 0.5}
REAL |= {"stimuli": ["A", "B", "BC", "C"], "where": {"phase": "test"}}


def compute_ranking(human, model, **options):
    return pc.compare(human, {"m": model}, **options).table


def test_default_universal_set_follows_from_the_trials(real_trials, real_people):
    assert pc.compare(real_people, {"m": OUTPUTS}).universal == 2083
    first = real_trials.group_by("ppt", "phase", "abstim", maintain_order=True).head(2)
    result = pc.compare(pc.proportions(first, **REAL), {"m": OUTPUTS}, thresholds=0.125)
    assert result.universal == pc.split_half(result.human, splits=2).universal == 81
    assert "Universal set: 81 patterns, those possible with 2 trials" in repr(result)


def test_real_study_without_its_time_outs(real_trials, study_files, tmp_path):
    real_trials.with_columns(pl.col("abresp").replace("none", "NA")).write_csv(tmp_path / "t.csv")
    people = pc.proportions(tmp_path / "t.csv", **REAL, exclude="NA")
    result = pc.compare(
        people, study_files / "ibre" / "oscar_outputs.csv.gz", 2371, thresholds=0.125
    )
    assert result.table["gdistance"].item() == pytest.approx(0.1303, abs=5e-5)


def test_with_one_trial_a_model_that_can_do_anything_has_a_beta_of_one():
    trials = {"ppt": [1] * 3 + [2] * 3, "cue": list("ABC") * 2, "said": [1, 0, 0, 1, 1, 0]}
    people = pc.proportions(trials, stimulus="cue", response="said", target=1, stimuli=list("ABC"))
    models = {"anything": list(product([0, 1], repeat=3)), "narrow": [[1, 0, 0], [1, 1, 0]]}
    table = pc.compare(pc.patterns(people, 0.1), models).table
    assert table["model", "beta"].rows() == [("narrow", 0), ("anything", 1)]


@pytest.mark.parametrize("decimals", [15, 3, 2])
def test_table_on_a_grid_requires_trials_or_universal(tmp_path, decimals):
    table = DEMO.table.with_columns(pl.col(pl.Float64).round(decimals))
    table.write_csv(tmp_path / "people.csv")
    for human in [
        pc.patterns(table, 0.125, id="ppt"),
        pc.read_patterns(tmp_path / "people.csv", 0.125),
    ]:
        with pytest.raises(ValueError, match="trials=12 .* universal=2371"):
            compute_ranking(human, OUTPUTS)
        with pytest.raises(ValueError, match="trials=12"):
            pc.split_half(human)
        with pytest.raises(ValueError, match="no proportion of 20 trials"):
            compute_ranking(human, OUTPUTS, trials=20)
        assert compute_ranking(human, OUTPUTS, trials=12).equals(compute_ranking(HUMAN, OUTPUTS))
        assert pc.compare(human, {"m": OUTPUTS}, 2371).universal == 2371


def test_ratings_in_whole_numbers_are_a_grid_too():
    human = pc.patterns({"A": [7, 2], "B": [3, 2], "C": [1, 5]}, 0.5)
    with pytest.raises(ValueError, match="universal=13 .* universal=19"):
        compute_ranking(human, [[1, 2, 3]])
    assert pc.compare(pc.patterns([[451, 500, 620]], 50), {"m": [[1, 2, 3]]}).universal == 19


def test_positional_matching_requires_explicit_order():
    trials = {"ppt": [1] * 3, "cue": [10, 2, 1], "rt": [100.5, 201, 302.25]}
    options = {"stimulus": "cue", "measure": "rt"}
    by_sorting, as_chosen = (
        pc.patterns(pc.means(trials, **options, stimuli=s), 9) for s in (None, [10, 2, 1])
    )
    row = [[100, 200, 300]]
    assert compute_ranking(by_sorting, pd.DataFrame(row, columns=[10, 2, 1]))["alpha"].item() == 1
    for unnamed in [row, pd.DataFrame(row), pc.patterns(row, 9), pc.imac(row, 9)]:
        assert compute_ranking(as_chosen, unnamed)["alpha"].item() == 1
        with pytest.raises(ValueError, match=r"only sorted.*stimuli=\['1', '2', '10'\]"):
            compute_ranking(by_sorting, unnamed)


def test_unnamed_people_cannot_match_two_orders():
    models = {"first": {"A": [0.9], "B": [0.1]}, "second": {"B": [0.1], "A": [0.9]}}
    with pytest.raises(ValueError, match="cannot be matched with both"):
        pc.compare(pc.patterns([[0.9, 0.1]], 0.1), models)


def test_outputs_gain_sample_anchor_and_reject_another(tmp_path):
    bare, wrong = OUTPUTS.drop("anchor"), OUTPUTS.with_columns(anchor=0.0)
    bare.write_csv(tmp_path / "bare.csv")
    wrong.write_csv(tmp_path / "wrong.csv")
    for model in [bare, bare.to_numpy(), OUTPUTS.to_numpy(), tmp_path / "bare.csv"]:
        assert compute_ranking(HUMAN, model).equals(compute_ranking(HUMAN, OUTPUTS))
    for model in [wrong, wrong.to_numpy(), pc.patterns(wrong, 0.125), tmp_path / "wrong.csv"]:
        with pytest.raises(ValueError, match=r"anchor.* 0\b"):
            compute_ranking(HUMAN, model)


@pytest.mark.parametrize(
    "extra",
    [
        {"sub": [101, 104]},
        {"seed": [3, 9]},
        {"age": [19, 22], "group": [1, 2]},
        {"sona": [48211, 815]},
        {"code": [48211, 90015]},
    ],
    ids=str,
)
def test_ambiguous_column_is_resolved_by_reference_stimuli(tmp_path, extra):
    stimuli = {"A": [450, 480], "B": [500, 470], "C": [620, 690]}
    table = pl.DataFrame(extra | stimuli)
    table.write_csv(path := tmp_path / "t.csv")
    for read, source in [(pc.patterns, table), (pc.read_patterns, path)]:
        with pytest.raises(pc.DoubtfulColumnError, match=next(iter(extra))):
            read(source, 25)
        assert compute_ranking(source, stimuli, thresholds=25)["gdistance"].item() == 0
        assert compute_ranking(pc.patterns(stimuli, 25), source)["gdistance"].item() == 0


def test_stimuli_may_have_metadata_names(tmp_path):
    (tmp_path / "ratings.csv").write_text("ppt,walk,run,jump\n1,3,5,2\n2,4,1,7\n")
    (tmp_path / "things.csv").write_text("ppt,key,door,cup\n1,1,0,0\n2,0,1,1\n")
    with pytest.raises(ValueError, match="'run' .* could be a stimulus"):
        pc.read_patterns(tmp_path / "ratings.csv", 0.5)
    assert pc.read_patterns(tmp_path / "ratings.csv", 0.5, columns=["run", "jump"]).n == 2
    assert pc.read_patterns(tmp_path / "things.csv", 0.5).stimuli == ("key", "door", "cup")


@pytest.mark.parametrize(
    ("row", "message"),
    [("2,NA,0.1", "missing value"), ("1,0.2,0.1", "repeats the id 1"), (",0.7,0.1", "no id")],
)
def test_rejects_missing_values_and_duplicate_ids(tmp_path, row, message):
    (tmp_path / "people.csv").write_text(f"ppt,A,B\n1,0.9,0.1\n{row}\n")
    with pytest.raises(ValueError, match=message):
        compute_ranking(pc.read_patterns(tmp_path / "people.csv", 0.1), [[0.9, 0.1]])


def test_psp_result_keeps_counts_and_notes_unknown_rule():
    run = psp.PSPResult(pc.imac(OUTPUTS[:1], 0.25), torch.tensor([7]), 1)
    result = pc.compare(HUMAN, {"m": run})
    assert result.models["m"].counts.tolist() == [7]
    assert "m: Its rule is not recorded, and was assumed" in repr(result)


def test_rejects_outputs_ambiguous_with_a_matrix():
    with pytest.raises(ValueError, match="one finished pattern, or the raw outputs"):
        compute_ranking(pc.patterns([[0.9, 0.1]], 0.1), [[2, 1], [2, 2]])


def test_counts_only_sample_has_null_ids():
    counted = pc.PatternSet(pc.imac([[0.9, 0.1], [0, 0]], 0.1), counts=[2, 1], rule=0.1)
    assert pc.compare(counted, {"m": np.eye(2)[:1]}).people["id", "m"].rows() == [
        (None, True)
    ] * 2 + [(None, False)]
