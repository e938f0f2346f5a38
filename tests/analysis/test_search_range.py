import numpy as np
import pytest

import pyclobe as pc
from demo_study import DEMO, FINISHED, HUMAN, OUTPUTS

BOUNDS = pc.demo.BOUNDS["attention"]


def draw_outputs(count):
    return pc.demo.attention(
        np.random.default_rng(count).uniform(*np.array([*BOUNDS.values()]).T, (count, 5))
    )


def run_search(evaluations):
    return pc.explore(pc.demo.attention, BOUNDS, like=HUMAN, evaluations=evaluations, seed=1)


@pytest.mark.parametrize("create_model", [draw_outputs, run_search])
def test_model_never_beats_itself_by_more_evaluations(create_model):
    result = pc.compare(HUMAN, {"long": create_model(2000), "short": create_model(200)}, weight=0.9)
    rows = result.table.rows_by_key("model", named=True, unique=True)
    assert (rows["short"]["evaluations"], rows["long"]["evaluations"]) == (200, 2000)
    assert rows["short"]["search_low"] <= rows["long"]["gdistance"] <= rows["short"]["search_high"]
    assert result.contrasts["gdistance_high", "is_decisive"].row(0) < (0, True)
    assert not result.contrasts["is_decisive"].item()
    assert "within search error" in result.verdict
    assert result.verdict.endswith('Run more evaluations of "short".')


def test_large_lead_is_decisive():
    result = pc.compare(HUMAN, {name: OUTPUTS[name] for name in ("attention", "association")})
    assert result.contrasts["is_decisive"].item()
    assert "beyond sampling noise and search error" in result.verdict


def test_dict_of_unfinished_searches_is_not_decisive():
    human = pc.patterns(DEMO.filter(DEMO.ids[:30]), 0.125)
    searches = {"long": run_search(2000), "short": run_search(30)}
    result = pc.compare(
        human, {name: dict.fromkeys(human.ids, search) for name, search in searches.items()}
    )
    expected = pc.compare(human, searches).table
    columns = "evaluations", "search_low"
    np.testing.assert_allclose(result.table[columns], expected[columns], atol=0.05)
    assert "beyond" not in result.verdict


def test_finished_patterns_are_assumed_complete(tmp_path):
    FINISHED.cells().rename(lambda name: name.replace("s", "x").replace("_vx_", "_vs_")).write_csv(
        tmp_path / "m.csv"
    )
    listed = pc.read_patterns(tmp_path / "m.csv")
    for model in [FINISHED, pc.PatternSet(listed.inequality_matrices, counts=listed.counts)]:
        result = pc.compare(HUMAN, {"m": model})
        assert result.table["evaluations", "search_low", "search_high"].row(0) == (None,) * 3
        assert 'assumes that the patterns of "m" are complete' in result.verdict


def test_search_range_and_bounds_survive_a_file_and_reach_the_report(tmp_path):
    pc.write_patterns(search := run_search(700), tmp_path / "m.csv")
    result = pc.compare(HUMAN, tmp_path / "m.csv")
    assert result.table.equals(pc.compare(HUMAN, {"m": search}).table)
    result.report(tmp_path / "r.html")
    assert "m was searched with 700 evaluations (bias -0.7 to 0.7, a 0 to 2," in (
        tmp_path / "r.html"
    ).read_text("utf-8")


def test_notes_that_ranges_do_not_overlap():
    people = {"A": [451.5, 512.25], "B": [600.5, 480.75]}
    notes = pc.compare(
        people,
        {"seconds": {"A": [0.45], "B": [0.6]}, "ms": {"A": [450], "B": [600]}},
        thresholds=20,
    ).notes
    assert [note.split(":")[0] for note in notes if "do not overlap" in note] == ["seconds"]
