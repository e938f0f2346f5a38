"""The registry of results in R: the attributes that R shows, and the stored form of each class.

Tags and keys are the format of saved R results: changing one requires a migration.
"""

import pyclobe as pc
from pyclobe.analysis.scores import Scores
from pyclobe.data.cues import CueCoding
from pyclobe.forecasting.discovery import Discovery
from pyclobe.inputs.model_source import ModelOptions, ModelSource
from pyclobe.inputs.sample import Sample
from pyclobe.io.archive import StoredType
from pyclobe.search.checkpoint import SEARCH_STORED_TYPES

_INTERVALS = "alpha alpha_interval beta beta_interval gdistance gdistance_interval"
_SEARCH_KEYS = "scheduler history interrupted meets_tolerance"

R_FIELDS: dict[type, str] = {
    pc.People: "table trials stimuli anchor notes",
    pc.Rule: "upper lower ordering inclusive",
    pc.Universe: "n k description",
    pc.PatternSet: "stimuli anchor failed ids witnesses",
    pc.PatternsResult: "",
    pc.Exploration: "volumes evaluations history interrupted converged noisy outlook",
    pc.ParticipantPatterns: "pooled",
    pc.ParticipantExploration: "evaluations history interrupted converged noisy",
    pc.Schedule: "ids cues outcomes notes",
    pc.models.Model: "bounds participants stimuli target",
    pc.Comparison: (
        "contrasts people crossovers verdict universal weight notes aggregate per_participant"
    ),
    pc.SplitHalf: "universal weight",
    pc.Replication: f"{_INTERVALS} universal weight",
    pc.Ceilings: "notes",
    pc.Recovery: "people repeats",
    pc.Sweep: "",
    pc.GroupComparison: "statistic p sizes",
    pc.Forecast: "rows patterns method",
}
"""The attributes that each class adds to those of its base classes."""

STORED_TYPES = (
    *SEARCH_STORED_TYPES,
    StoredType("exploration", pc.Exploration, _SEARCH_KEYS),
    StoredType("participant_exploration", pc.ParticipantExploration, _SEARCH_KEYS),
    StoredType("cue_coding", CueCoding, "cues compounds"),
    StoredType("schedule", pc.Schedule, "ids coding trial_types orders notes"),
    *(
        StoredType(f"model_{name}", cls, "schedule stimuli target")
        for name, cls in pc.models.BUILT_IN.items()
    ),
    StoredType("sample", Sample, "patterns"),
    StoredType("model_options", ModelOptions, "parsing per_participant requires_outputs"),
    StoredType("model_source", ModelSource, "name pattern_sets is_per_participant options paths"),
    StoredType("scores", Scores, "sample sources universal is_universal_explicit weight aggregate"),
    StoredType("comparison", pc.Comparison, "table scores"),
    StoredType("split_half", pc.SplitHalf, "table weight human universal notes aggregate"),
    StoredType(
        "replication", pc.Replication, f"{_INTERVALS} human universal weight notes aggregate"
    ),
    StoredType("ceilings", pc.Ceilings, "table notes"),
    StoredType("recovery", pc.Recovery, "table people repeats notes"),
    StoredType("sweep", pc.Sweep, "table notes"),
    StoredType("group_comparison", pc.GroupComparison, "statistic p table sizes"),
    StoredType("discovery", Discovery, "fresh:new_block_weight total discount weight capacity"),
    StoredType(
        "forecast",
        pc.Forecast,
        "rows patterns unseen unseen_interval good_turing level universal method fits "
        "count_values count_frequencies",
    ),
)
