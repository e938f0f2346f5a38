import polars as pl
import pytest

import pyclobe as pc
from demo_study import HUMAN, OUTPUTS


def test_recovery_shows_that_noise_favours_a_flexible_model():
    def compute_recovery_rate(**design):
        table = pc.recovery(OUTPUTS, like=HUMAN, repeats=30, seed=1, **design).table
        assert table.group_by("source").agg(pl.sum("share"))["share"].to_list() == pytest.approx(
            [1] * 3
        )
        return table.filter(source="association", winner="association")["share"].item()

    assert compute_recovery_rate() < 0.2
    assert compute_recovery_rate(trials=20_000, people=200) == 1
