"""Migration of archive format 1, which stored Python's class and field names, to format 2."""

from typing import cast

import numpy as np
from torch import Tensor

from pyclobe.data.names import find_anchor_index
from pyclobe.io.archive_records import Record, map_records

_EMITTER_NAMES = {
    "fresh": "boundary",
    "mixed": "crossover",
    "nudged": "target_mutation",
    "walked": "mutation",
    "aimed": "surrogate_newton",
    "scattered": "surrogate_mutation",
}
_TABLE_KEYS = "values stimuli ids id_column:id total_rows:total"
_SAMPLE_AGGREGATE: dict[str, object] = {"aggregate": "sample"}

# For each class whose fields only change their names: its tag, its keys, and any new values.
_RENAMES: dict[str, tuple[str, str, dict[str, object]]] = {
    "Rule": ("rule", "upper lower ordering inclusive slack", {}),
    "Results": ("value_table", _TABLE_KEYS, {}),
    "People": (
        "people",
        f"{_TABLE_KEYS} trial_counts are_proportions is_order_explicit:order_is_chosen notes "
        "arguments",
        {},
    ),
    "Scales": ("scales", "values dtype", {}),
    "Format": ("parse_options", "names sheet encoding decimal", {}),
    "Surrogate": (
        "surrogate",
        "sizes weights moments center:centre scale step_count:steps",
        {"embeddings": np.zeros((1, 0), np.float32)},
    ),
    "Comparison": ("comparison", "table scores:_scores", {}),
    "SplitHalf": ("split_half", "table weight human universal notes", _SAMPLE_AGGREGATE),
    "Replication": (
        "replication",
        "alpha alpha_interval beta beta_interval gdistance gdistance_interval human "
        "universal weight notes",
        _SAMPLE_AGGREGATE,
    ),
    "Ceilings": ("ceilings", "table notes", {}),
    "Recovery": ("recovery", "table people repeats notes", {}),
    "Sweep": ("sweep", "table", {"notes": ()}),
    "GroupComparison": ("group_comparison", "statistic p table sizes", {}),
    "Discovery": ("discovery", "fresh total discount weight capacity:room", {}),
    "Forecast": (
        "forecast",
        "rows patterns unseen unseen_interval good_turing level universal method fits:_fits "
        "count_values:_sizes count_frequencies:_repeats",
        {},
    ),
}


def migrate_format_1(value: object) -> object:
    """Return `value`, with each of its records in format 2."""
    return map_records(value, _migrate_record)


def _migrate_record(old: Record) -> Record:
    """Migrate a record whose children are migrated. Some stay as they are, for their parent."""
    if old.tag in _RENAMES:
        tag, keys, new_values = _RENAMES[old.tag]
        return Record(tag, old.select_keys(keys) | new_values)
    match old.tag:
        case "PatternSet":
            return Record("pattern_set", {"data": _migrate_pattern_data(old)})
        case "OrderingsResult":
            return Record("orderings", {"data": _migrate_pattern_data(old)})
        case "BrutesResult":
            return Record(
                "brutes", {"data": _migrate_pattern_data(old)} | old.select_keys("permutations")
            )
        case "PatternsResult":
            rows = old.select_keys("pattern ids has_row_order:is_in_order")
            return Record("patterns", {"data": _migrate_pattern_data(old)} | rows)
        case "Exploration":
            return Record(
                "exploration",
                old.select_keys("scheduler:_run history interrupted") | {"meets_tolerance": None},
            )
        case "Universe":
            schema = old.select_keys("k stimuli rule") | {
                "anchor": _find_anchor(old),
                "is_order_explicit": True,
            }
            definition = old.select_keys("scales description") | {
                "schema": Record("schema", schema)
            }
            return Record("universe", {"definition": Record("universe_definition", definition)})
        case "Space":
            return _migrate_space(old)
        case "Scores":
            return _migrate_scores(old)
        case "Run":
            return _migrate_run(old)
    return old


def _migrate_pattern_data(old: Record) -> Record:
    k = old.get_value("inequality_matrices", Tensor).shape[1]
    schema = old.select_keys("stimuli rule anchor is_order_explicit:order_is_chosen") | {"k": k}
    provenance = old.select_keys(
        "are_counts_independent:independent failed_count:failed trial_counts:trials "
        "witnesses outlook notes values:results"
    )
    parts = {
        "schema": Record("schema", schema),
        "provenance": Record("provenance", provenance | {"grid": None, "search": None}),
    }
    return Record("pattern_data", old.select_keys("matrices:inequality_matrices counts") | parts)


def _find_anchor(universe: Record) -> float | None:
    index = find_anchor_index(cast(tuple[str, ...] | None, universe.state["stimuli"]))
    if index is None or universe.state["scales"] is None:
        return None
    scale = universe.get_value("scales", Record).get_value("values", list)[index]
    return float(scale[0]) if len(scale) == 1 else None


def _migrate_scores(old: Record) -> Record:
    """Keep the inputs of the comparison. The fits, which format 1 also stored, follow from them."""
    options = old.select_keys("parsing:format") | {
        "per_participant": None,
        "requires_outputs": False,
    }
    sources = []
    for name, fit in old.get_value("fits", dict).items():
        state = {
            "name": name,
            "pattern_sets": fit.get_value("sets", tuple),
            "is_per_participant": len(fit.get_value("sets", tuple)) > 1,
            "options": Record("model_options", options),
            "paths": old.get_value("paths", dict).get(name),
        }
        sources.append(Record("model_source", state))
    universal = old.state["universe"]
    new_values = {
        "sample": Record("sample", old.select_keys("patterns:human")),
        "sources": sources,
        "is_universal_explicit": not (
            isinstance(universal, Record) and universal.tag == "universe"
        ),
    }
    return Record(
        "scores", old.select_keys("universal:universe weight") | new_values | _SAMPLE_AGGREGATE
    )


def _migrate_run(old: Record) -> Record:
    """Convert a search to one with a participant axis of length 1."""

    def add_participants(tag: str, state: dict[str, object]) -> Record:
        row_count = len(cast(np.ndarray, state["outputs"]))
        return Record(tag, state | {"participants": np.zeros(row_count, np.int64)})

    search = old.get_value("search", Record)
    like = old.get_value("like", Record).get_value("data", Record)
    found = search.get_value("found", Record).select_keys(
        "points outputs cells counts uniform_counts first_seen"
    )
    targets = search.get_value("targets", Record).select_keys(
        "points outputs cells distances attempt_counts:tries is_observed:is_human"
    )
    uniform_outputs = search.get_value("uniform_outputs", np.ndarray)
    uniform: dict[str, object] = {"outputs": uniform_outputs}
    archive = {
        "geometry": Record(
            "geometry", search.select_keys("rule k dtype") | {"participant_count": 1}
        ),
        "found": add_participants("found_patterns", found),
        "targets": add_participants("target_patterns", targets),
        "uniform": add_participants(
            "evaluations", uniform | {"points": np.zeros((len(uniform_outputs), 0))}
        ),
        "uniform_draws": search.get_value("uniform_draws", int),
        "failed_counts": np.array([search.get_value("failed", int)]),
    }
    config = old.select_keys("space seed") | {
        "schema": Record(
            "schema", like.get_value("schema", Record).state | search.select_keys("rule k")
        ),
        "observed": like.state["matrices"],
        "participant_ids": None,
        "observed_indices": None,
        "initial_points": np.zeros((0, 0)),
    }
    yields = search.get_value("yields", dict)
    state = {
        "config": Record("search_config", config),
        "archive": Record("pattern_archive", archive),
        "recent": add_participants(
            "evaluations", search.select_keys("points:recent_points outputs:recent_outputs")
        ),
        "embeddings": np.zeros((1, 0), np.float32),
        "neighbors": np.zeros((1, 0), np.int64),
        "noise": None,
        "initial_count": 0,
        "last_success": old.get_value("evaluations", int),
        "emitter_statistics": {
            new: tuple(yields[name]) for name, new in _EMITTER_NAMES.items() if name in yields
        },
    }
    return Record(
        "scheduler", state | old.select_keys("evaluations") | search.select_keys("surrogate")
    )


def _migrate_space(old: Record) -> Record:
    """Keep the linear scales, on which the stored points lie."""
    columns = (old.get_value(key, tuple) for key in ("names", "lows", "highs"))
    states = (
        {"name": name, "low": low, "high": high, "scale": "linear", "log_weight": 0.0}
        for name, low, high in zip(*columns, strict=True)
    )
    return Record(
        "parameter_space", {"ranges": tuple(Record("parameter_range", state) for state in states)}
    )
