import json
import zipfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pyclobe as pc
from pyclobe.io.archive import StoredType, dump_archive, load_archive
from pyclobe_rcompat.frontend.result_types import STORED_TYPES

ARCHIVES = zipfile.Path(Path(__file__).parents[1] / "data" / "archive-1" / "results.zip")
EXPECTED = json.loads((ARCHIVES / "expected.json").read_text())


def load_stored(name):
    return load_archive((ARCHIVES / f"{name}.npz").read_bytes(), STORED_TYPES)


def round_floats(value):
    return json.loads(
        json.dumps(value), parse_float=lambda text: f"{float(text):.10g}", parse_constant=str
    )


def to_json_value(value):
    if isinstance(value, pl.DataFrame):
        value = value.drop("is_decisive", strict=False).to_dict(as_series=False)
    return json.loads(
        json.dumps(
            value, default=lambda item: item.tolist() if hasattr(item, "tolist") else repr(item)
        )
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_format_1_loads_with_its_values_and_round_trips(name):
    migrated = load_stored(name)
    for value in [migrated, load_archive(dump_archive(migrated, STORED_TYPES), STORED_TYPES)]:
        actual = {"type": type(value).__name__}
        if isinstance(value, pc.Forecast):
            actual["new_patterns"] = list(value.new_patterns(100))
        actual |= {
            key: to_json_value(getattr(value, key)) for key in EXPECTED[name].keys() - actual.keys()
        }
        assert round_floats(actual) == round_floats(EXPECTED[name])


def test_migrated_comparison_supports_further_analyses():
    result = load_stored("comparison")
    assert_frame_equal(result.ceilings().table, load_stored("ceilings").table)


def test_migrated_checkpoint_resumes_without_repeating_evaluations(tmp_path):
    (tmp_path / "c").write_bytes((ARCHIVES / "checkpoint.npz").read_bytes())
    options = {"like": pc.patterns(pc.demo.people(), 0.125), "checkpoint": tmp_path / "c"}
    stored = pc.explore(pc.demo.attention, pc.demo.BOUNDS["attention"], evaluations=450, **options)
    resumed = pc.explore(pc.demo.attention, pc.demo.BOUNDS["attention"], evaluations=900, **options)
    assert stored.volumes["volume"].sum() == pytest.approx(1)
    assert (stored in resumed, resumed.counts.sum(), resumed.n > stored.n) == (True, 900, True)


def test_rejects_missing_key_and_unknown_type():
    data = dump_archive(pc.Rule(0.1), [StoredType("rule", pc.Rule, "upper lower")])
    with pytest.raises(ValueError, match="missing or unknown key 'inclusive'"):
        load_archive(data, STORED_TYPES)
    with pytest.raises(ValueError, match="unknown type 'rule'"):
        load_archive(data, [])
    with pytest.raises(TypeError, match="Rule cannot be stored"):
        dump_archive(pc.Rule(0.1), [])
