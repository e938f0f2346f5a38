import pandas as pd
import polars as pl
import pytest

import pyclobe as pc

TRIALS = {
    "who": ["q", "q", "q", "q", "p", "p", "p"],
    "cue": ["B", "A", "A", "A", "A", "B ", "B"],
    "said": ["no", "Yes ", "none", None, "no", "yes", "no"],
    "rt": [300, 400, None, 500, 600, 700, 900],
}
NAMES = {"participant": "who", "stimulus": "cue"}


def shares(trials=TRIALS, **options):
    return pc.proportions(trials, **NAMES, **{"response": "said", "target": "yes"} | options).table


@pytest.mark.parametrize("table", [dict, pl.DataFrame, pd.DataFrame])
def test_timeouts_count_in_the_denominator(table):
    found = shares(table(TRIALS), anchor=0.5)
    assert found.columns == ["who", "anchor", "A", "B"]
    assert found.rows() == [("q", 0.5, 1 / 3, 0), ("p", 0.5, 0, 0.5)]


def test_excluded_responses_and_chosen_stimuli():
    assert shares(exclude=["none"], stimuli=["A"]).rows() == [("q", 0.5), ("p", 0)]
    assert shares(exclude=["none", None], stimuli=["b", "A"]).row(0, named=True) == {
        "who": "q",
        "b": 0,
        "A": 1,
    }


def test_means_skip_missing_measures():
    assert pc.means(TRIALS, **NAMES, measure="rt").table.rows() == [
        ("q", 450, 300),
        ("p", 600, 800),
    ]


def test_numeric_codes():
    trials = {"who": [7, 7, 7], "cue": [10, 2, 2], "said": [1.0, 0.0, 1.0]}
    assert shares(trials, target=1).to_dicts() == [{"who": 7, "2": 0.5, "10": 1}]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: shares(pl.DataFrame(TRIALS)[1:]), "stimulus 'B' to count for 'q'"),
        (lambda: shares(target="yse"), "no trial has the target value 'yse'"),
        (lambda: shares(exclude="timeout"), "exclude value 'timeout'.* holds 'no', 'Yes '"),
        (lambda: shares(where={"who": "r"}), "where value 'r'"),
        (lambda: shares(stimuli=["A", "C"]), "no stimulus 'C'"),
        (lambda: shares(response="answer"), "no column 'answer'"),
        (lambda: shares(TRIALS | {"cue": list("BAaAABB")}, stimuli=["A"]), "also spelled 'a'"),
        (lambda: shares(TRIALS | {"who": [None, *"qqqppp"]}), "'who' is empty in row 0"),
        (
            lambda: pc.means(TRIALS, **NAMES, measure="said"),
            "row 0 .* 'no' in column 'said', not a number",
        ),
    ],
)
def test_rejects_invalid_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_real_experiment(real_people):
    table = real_people.to_polars()
    assert (len(real_people.ids), real_people.n) == (354, 90)
    assert table.filter(pl.col("label").str.contains("but"))["count"].sum() == 26


def test_one_value_or_any_spelling_of_missing_can_be_excluded():
    assert shares(exclude=None).equals(shares(exclude="NA"))
    assert shares(exclude=None).row(0) == ("q", 0.5, 0)
    timed = TRIALS | {"rt": [300, 400, -1, 500, 600, 700, -1]}
    people = pc.means(timed, **NAMES, measure="rt", exclude=-1)
    assert people.table.rows() == [("q", 450, 300), ("p", 600, 700)]
    assert people.trials.rows() == [("q", 2, 1), ("p", 1, 1)]


def test_rejects_ambiguous_participant_columns():
    trials = {"id": [1, 1], "ppt": [1, 2], "cue": ["A", "A"], "rt": [1, 2]}
    with pytest.raises(ValueError, match="'id', 'ppt' could each name the people"):
        pc.means(trials, stimulus="cue", measure="rt")


def test_compound_cues_are_joined_in_sorted_order():
    trials = {
        "ppt": [1] * 4,
        "left": ["B", "A", "C", None],
        "right": ["A", "B", "", None],
        "rt": [1, 3, 5, 9],
    }
    people = pc.means(trials, stimulus=["left", "right"], measure="rt")
    assert people.table.to_dicts() == [{"ppt": 1, "AB": 2, "C": 5}]
    assert people.notes == ("Left out 1 row that had no stimulus.",)


def test_people_are_filtered_and_selected_with_their_trials():
    people = pc.proportions(TRIALS, **NAMES, response="said", target="yes", anchor=0.5)
    assert people.filter(pl.col("B") > 0) == people.filter(["p"]) == people.filter([False, True])
    assert people.filter(["p"]).select(["B"]).trials.to_dicts() == [
        {"who": "p", "anchor": 0, "B": 2}
    ]
    assert pc.patterns(people, 0.1, id="who").ids == ("q", "p")
    with pytest.raises(ValueError, match="unknown participant id 'r'"):
        people.filter(["r"])


def test_unusual_numbers_of_trials_are_named():
    trials = pc.read_table(pc.demo.TRIALS)
    few = trials.filter(ppt="p009").gather_every(12)
    trials = pl.concat([trials.filter(pl.col("ppt") != "p009"), trials.filter(ppt="p005"), few])
    people = pc.proportions(trials, stimulus="stimulus", response="response", target="rare")
    result = pc.compare(people, {"m": pc.demo.MODELS["attention"]}, thresholds=0.125)
    assert "1 to 24 trials" in repr(people)
    for shown in (people, result):
        assert "is 48 in all, but p005 has 96, p009 has 4." in " ".join(repr(shown).split())


def test_normalizes_typed_responses_and_numbers(tmp_path):
    assert shares(TRIALS | {"said": ["no", "Yes.", "\uff59\uff45\uff53", "yes", *"nny"]}).row(
        0
    ) == ("q", 1, 0)
    for text in ['"1,200.5"\nq,A,"1,000"', '"1.200,5"\nq,A,1.000', "1\xa0200.5\nq,A,1 000"]:
        (tmp_path / "t.csv").write_text(f"who,cue,rt\nq,A,{text}\n", "utf-8")
        assert pc.means(tmp_path / "t.csv", **NAMES, measure="rt").table["A"].item() == 1100.25
