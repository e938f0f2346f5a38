import pandas as pd
import polars as pl
import pytest

import pyclobe as pc
from pyclobe.data.cues import CueCoding

TRIALS = {
    "ppt": ["b", "a", "b", "a", "b"],
    "block": [2, 1, 1, 1, 1],
    "trial": [1, 10, 2, 9, 1],
    "shown": ["AB", "AC", "AC", "AB", "AB"],
    "correct": ["x", "Y", "y", "x", "y"],
}
OPTIONS = {"stimulus": "shown", "cues": ["A", "B", "C"], "outcome": {"AB": "x", "AC": "y"}}


def read_orders(trials=TRIALS, **options):
    schedule = pc.read_schedule(trials, **OPTIONS | options)
    rows = zip(schedule.ids, schedule.orders.tolist(), strict=True)
    return {id: ["".join(schedule.trial_types[i]) for i in row if i >= 0] for id, row in rows}


def test_trials_are_in_row_order_by_default():
    assert read_orders() == {"b": ["ABx", "ACy", "ABx"], "a": ["ACy", "ABx"]}


def test_order_columns_sort_numerically_and_outcomes_come_from_a_column(tmp_path):
    pl.DataFrame(TRIALS).write_csv(tmp_path / "t.csv", separator=";")
    for trials in [pd.DataFrame(TRIALS), tmp_path / "t.csv"]:
        orders = read_orders(trials, order=["block", "trial"], outcome="correct")
        assert orders == {"b": ["ABY", "ACY", "ABx"], "a": ["ABx", "ACY"]}


@pytest.mark.parametrize(
    ("cues", "stimulus", "expected"),
    [
        (["A", "B", "C"], "ca", [1, 0, 1]),
        (["tone", "light", "ton"], "light + tone", [1, 1, 0]),
        (["A1", "A10", "B"], "A10B", [0, 1, 1]),
        (["a", "A", "b"], "Ab", [0, 1, 1]),
        ({"first": ["red", "round"], "second": ["blue"]}, "Second", [0, 0, 1]),
    ],
)
def test_parses_cues(cues, stimulus, expected):
    assert CueCoding.from_argument(cues).encode_stimuli([stimulus]).flatten().tolist() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cues": ["A", "B"]}, "'AC' cannot be spelled"),
        ({"cues": ["A", "B", "C", "AB"]}, "more than one way"),
        ({"cues": {"AB": ["A", "B"]}}, "cues has no stimulus 'AC'"),
        ({"outcome": {"AB": "x"}}, "no entry for the stimulus 'AC'"),
        ({"outcome": {"AB": "x", "AC": None}}, "row 1 .* has no outcome"),
        ({"order": "trial"}, "repeats for participant id 'b'"),
        ({"order": "correct"}, "not a number"),
    ],
)
def test_rejects_invalid_input(options, message):
    with pytest.raises(ValueError, match=message):
        read_orders(**options)


def test_participant_in_several_files_requires_order(tmp_path):
    for block in (1, 2):
        pl.DataFrame(TRIALS).filter(block=block).write_csv(tmp_path / f"{3 - block}.csv")
    with pytest.raises(ValueError, match="'b' has trials in several files.* order="):
        read_orders(tmp_path)
    assert read_orders(tmp_path, order=["block", "trial"]) == read_orders(order=["block", "trial"])
