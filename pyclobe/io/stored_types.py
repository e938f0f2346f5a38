"""The stored form of the classes that checkpoints and R results share.

Tags and keys are the file format: changing one requires a new format version and a migration.
"""

from pyclobe.data.grids import ValueGrid
from pyclobe.data.people import People
from pyclobe.data.value_table import ValueTable
from pyclobe.io.archive import StoredType
from pyclobe.io.batch import ParseOptions
from pyclobe.ordinal.discretization import PatternsResult
from pyclobe.ordinal.participant_patterns import ParticipantPatterns
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.provenance import Provenance, SearchRecord
from pyclobe.ordinal.rule import Rule
from pyclobe.ordinal.schema import PatternSchema
from pyclobe.universal.enumeration import BrutesResult, OrderingsResult
from pyclobe.universal.scales import Scales
from pyclobe.universal.universe import Universe, UniverseDefinition

_TABLE_KEYS = "values stimuli ids id_column total_rows"

BASE_STORED_TYPES = (
    StoredType("rule", Rule, "upper lower ordering inclusive slack"),
    StoredType("schema", PatternSchema, "k stimuli rule anchor is_order_explicit"),
    StoredType("grid", ValueGrid, "steps is_unit_interval"),
    StoredType("value_table", ValueTable, _TABLE_KEYS),
    StoredType(
        "people",
        People,
        f"{_TABLE_KEYS} trial_counts are_proportions is_order_explicit notes arguments",
    ),
    StoredType(
        "provenance",
        Provenance,
        "are_counts_independent failed_count trial_counts witnesses outlook notes values "
        "grid search",
    ),
    StoredType("search_record", SearchRecord, "evaluations bounds first_seen"),
    StoredType("pattern_data", PatternData, "matrices schema counts provenance"),
    StoredType("pattern_set", PatternSet, "data", lambda data: PatternSet(data)),
    StoredType("orderings", OrderingsResult, "data", lambda data: OrderingsResult(data)),
    StoredType(
        "brutes",
        BrutesResult,
        "data permutations",
        lambda data, permutations: BrutesResult(data.n, data, permutations),
    ),
    StoredType(
        "patterns",
        PatternsResult,
        "data pattern ids has_row_order",
        lambda data, **rows: PatternsResult(data, **rows),
    ),
    StoredType("participant_patterns", ParticipantPatterns, "pattern_sets"),
    StoredType("scales", Scales, "values dtype"),
    StoredType("universe_definition", UniverseDefinition, "schema scales description"),
    StoredType("universe", Universe, "definition", lambda definition: Universe(definition)),
    StoredType("parse_options", ParseOptions, "names sheet encoding decimal"),
)
