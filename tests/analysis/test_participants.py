import html
import math
from collections import Counter
from functools import partial

import numpy as np
import polars as pl
import pytest

import pyclobe as pc
import pyclobe_rcompat as rc
from demo_study import HUMAN


def test_scores_dict_of_models_per_participant():
    people = {"ppt": ["a", "b", "c"], "A": [0.9, 0.1, 0.9], "B": [0.5, 0.5, 0.1]}
    own = {
        "a": [[0.9, 0.1], [0, 0]],
        "b": [[0.9, 0.1]],
        "c": pc.patterns([[0.9, 0.1], [0.1, 0.9]], 0.1),
    }
    result = pc.compare(people, {"m": own}, thresholds=0.1)
    assert result.table["patterns", "alpha", "beta"].row(0) == (3, 2 / 3, 1 / 3)
    assert result.people["m"].to_list() == [True, False, True]
    assert result.misses("m")["label", "count"].rows() == [("B > A", 1)]
    with pytest.raises(ValueError, match="no entry for participant id 'b'"):
        pc.compare(people, {"m": {"a": own["a"], "c": own["c"]}}, thresholds=0.1)


@pytest.fixture(scope="module")
def searches():
    models = [pc.models.NNCAG, pc.models.DeltaRule]
    arguments = {"stimuli": pc.demo.STIMULI, "target": "rare"}
    return {
        model.__name__: pc.explore(
            model(pc.demo.schedule(), **arguments), like=HUMAN, evaluations=200, seed=1
        )
        for model in models
    }


@pytest.mark.parametrize("weight", [0.2, 0.5])
def test_participant_aggregate_is_the_mean_of_each_participants_g(searches, weight):
    pooled = searches["NNCAG"].pooled
    result = pc.compare(
        HUMAN, searches | {"pooled": pooled}, weight=weight, aggregate="participant"
    )
    for row in result.table.rows(named=True):
        distances = []
        for id, index in zip(HUMAN.ids, HUMAN.pattern.tolist(), strict=True):
            patterns = searches[row["model"]][id] if row["model"] in searches else pooled
            alpha = HUMAN[index] in patterns
            beta = pc.gdistance(HUMAN, patterns, result.universe).beta
            distances.append(math.sqrt(weight * (1 - alpha) ** 2 + (1 - weight) * beta**2))
        assert row["gdistance"] == pytest.approx(np.mean(distances))
        assert row["gdistance_low"] < row["gdistance"] < row["gdistance_high"]
    assert (result.aggregate, result.per_participant) == ("participant", list(searches))
    assert pc.compare(HUMAN, searches).aggregate == "sample"


def test_misses_has_the_nearest_pattern_of_the_participants_own_set(searches):
    result, search = pc.compare(HUMAN, searches), searches["NNCAG"]
    expected = Counter(
        (label, pc.pattern_distance(HUMAN[label], search[id]).min().item())
        for id, label in result.people.remove("NNCAG")["ppt", "pattern"].rows()
    )
    counts = result.misses("NNCAG").group_by("label", "distance").agg(pl.sum("count"))
    assert {(label, distance): count for label, distance, count in counts.rows()} == expected
    assert counts["distance"].min() > 0


def test_ceilings_recovery_and_report_accept_searches(searches, tmp_path):
    result = pc.compare(HUMAN, searches, aggregate="participant")
    ceilings = result.ceilings().table
    assert ceilings.filter(model="DeltaRule")["p"].item() < 1e-6
    recovery = pc.recovery(
        searches, like=HUMAN, trials=5000, repeats=10, seed=1, aggregate="participant"
    )
    assert recovery.table.filter(source="NNCAG", winner="NNCAG")["share"].item() == 1
    result.report(tmp_path / "r.html")
    page = html.unescape((tmp_path / "r.html").read_text("utf-8"))
    assert f"{ceilings['ceiling'][0]:.3f}" in page
    assert "mean of each participant's own g" in page
    assert "aggregate='participant'" in page


@pytest.mark.parametrize("form", ["directory", "rds", "table", "file"])
def test_parts_named_by_id_are_never_pooled_silently(form, tmp_path):
    people = {"ppt": ["p1", "p2"], "A": [0.93, 0.11], "B": [0.52, 0.57]}
    table = pl.DataFrame({"ppt": ["p2", "p1"], "A": [0.9, 0.1], "B": [0.5, 0.5]})
    parts = {id: table.filter(ppt=id).drop("ppt") for id in table["ppt"]}
    model = {
        "directory": tmp_path,
        "rds": tmp_path / "m.rds",
        "table": table,
        "file": tmp_path / "m.csv",
    }[form]
    if form == "directory":
        for id, part in parts.items():
            part.write_csv(tmp_path / f"{id}.csv")
    elif form == "rds":
        rc.write_rds(model, {id: pc.imac(part, 0.1) for id, part in parts.items()})
    elif form == "file":
        table.write_csv(model)
    compare = partial(pc.compare, people, {"m": model}, thresholds=0.1)
    assert [compare(per_participant=flag).table["alpha"].item() for flag in (True, False)] == [0, 1]
    if form == "file":
        assert "were pooled; per_participant=True" in compare().notes[-1]
    else:
        with pytest.raises(ValueError, match="per_participant=True"):
            compare()


def test_rejects_unknown_aggregate():
    with pytest.raises(ValueError, match="'sample' or 'participant'"):
        pc.compare(HUMAN, pc.demo.MODELS, aggregate="mean")
