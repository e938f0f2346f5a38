"""pyclobe's own pattern files: their metadata columns, and `write_patterns`."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from pyclobe.data.grids import ValueGrid
from pyclobe.data.names import normalize_name, to_label
from pyclobe.errors import FileError
from pyclobe.io.batch import Batch
from pyclobe.io.files import get_suffix, write_atomically
from pyclobe.io.formats.parquet import PARQUET_SUFFIXES
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.pattern_set import PartitioningResult, Patterns, PatternSet, to_pattern_set
from pyclobe.ordinal.provenance import Provenance, SearchRecord
from pyclobe.ordinal.rule import Rule
from pyclobe.ordinal.schema import PatternSchema
from pyclobe.utils.messages import format_list
from pyclobe.utils.types import PathLike

PAIR_SEPARATOR = re.compile("_vs_", re.IGNORECASE)

PARTICIPANT_COLUMN = "participant"

_SINGLE_SET_VERSION, _PARTICIPANT_VERSION = 2, 3
_VERSION_COLUMN = "pyclobe_format"
_FIRST_SEEN_COLUMN = "first_seen"
_WITNESS_PREFIX = "witness_"
_FORMULA_PREFIXES = ("=", "+", "-", "@", "'")
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


def write_patterns(patterns: Patterns | Mapping[object, PatternSet], path: PathLike) -> None:
    """Save a pattern set for `read_patterns`.

    The counts, names, rule, anchor, numbers of trials and a search's witnesses are saved. Which
    person showed which pattern is not.

    Args:
        patterns: A pattern set, matrices, or a pattern set for each participant.
        path: A .csv, .csv.gz or .parquet file. It is replaced only once the new one is complete.

    Returns:
        Nothing.

    Examples:
        >>> import pyclobe as pc
        >>> pc.write_patterns(pc.orderings(3), "semiorders.csv")
        >>> pc.read_patterns("semiorders.csv")
        PatternSet: 19 patterns of 3 stimuli
    """
    is_parquet, name = get_suffix(path) in PARQUET_SUFFIXES, Path(path).name.lower()
    if not (is_parquet or name.endswith((".csv", ".csv.gz"))):
        raise ValueError(f"path must end in .csv, .csv.gz or .parquet, got {str(path)!r}")
    if isinstance(patterns, Mapping) and not isinstance(patterns, PartitioningResult):
        table = _build_participant_table(patterns)
    else:
        table = _build_table(to_pattern_set(patterns, "patterns"))
    with write_atomically(path) as temporary_path:
        if is_parquet:
            table.write_parquet(temporary_path)
        else:
            table.write_csv(
                temporary_path, compression="gzip" if name.endswith(".gz") else "uncompressed"
            )


def _build_table(patterns: PatternSet) -> pl.DataFrame:
    if patterns.k < 2 or not patterns.n:
        raise ValueError("a pattern file needs at least one pattern, of at least two stimuli")
    witnesses = [] if patterns.witnesses is None else patterns.witnesses.get_columns()
    names = [*patterns.names, *(column.name for column in witnesses)]
    if invalid := [n for n in names if PAIR_SEPARATOR.search(f"_{n}_") or n != n.strip() or not n]:
        raise ValueError(
            f"names cannot hold '_vs_', or start or end in a space: {format_list(invalid)}"
        )
    columns = [column.alias(_escape_formula(column.name)) for column in patterns.cells()]
    if patterns.counts is not None:
        columns.append(pl.Series("count", patterns.counts.cpu().numpy()))
    if search := patterns.data.provenance.search:
        columns.append(pl.Series(_FIRST_SEEN_COLUMN, search.first_seen))
    columns += [column.alias(_WITNESS_PREFIX + column.name) for column in witnesses]
    metadata = {
        name: value for name, value in _build_metadata(patterns.data).items() if value is not None
    }
    return pl.DataFrame(columns).with_columns(
        pl.lit(value).alias(name) for name, value in metadata.items()
    )


def _build_participant_table(pattern_sets: Mapping[object, PatternSet]) -> pl.DataFrame:
    if empty_ids := [id for id, patterns in pattern_sets.items() if not len(patterns)]:
        raise ValueError(f"patterns has no pattern for participant id {format_list(empty_ids)}")
    tables = [
        _build_table(to_pattern_set(patterns, "patterns")).with_columns(
            pl.lit(_escape_formula(to_label(id))).alias(PARTICIPANT_COLUMN),
            pl.lit(_PARTICIPANT_VERSION).alias(_VERSION_COLUMN),
        )
        for id, patterns in pattern_sets.items()
    ]
    return pl.concat(tables, how="diagonal_relaxed")


def _escape_formula(text: str) -> str:
    """Keep a spreadsheet from evaluating text such as =A1."""
    return f"'{text}" if text.startswith(_FORMULA_PREFIXES) else text


def _build_metadata(data: PatternData) -> dict[str, object]:
    """Return the value of each constant column, or None if the column is left out."""
    schema, provenance, rule = data.schema, data.provenance, data.schema.rule
    grid = None if provenance.trial_counts else provenance.find_grid(schema)
    return {
        "named": schema.stimuli is not None,
        "failed": provenance.failed_count,
        "upper": rule and rule.upper,
        "lower": rule and rule.lower,
        "ordering": rule and rule.ordering,
        "inclusive": rule and rule.inclusive,
        "anchor": schema.anchor,
        "trials": provenance.trial_counts and json.dumps(provenance.trial_counts),
        "grid": grid and json.dumps(grid),
        "evaluations": provenance.search and provenance.search.evaluations,
        "bounds": provenance.search and _escape_formula(provenance.search.bounds),
        "outlook": provenance.outlook,
        "independent": None if provenance.are_counts_independent else False,
        "order_is_chosen": None if schema.is_order_explicit else False,
        _VERSION_COLUMN: _SINGLE_SET_VERSION,
    }


class PatternFileMetadata:
    """The constant columns of a table. All have their defaults unless `write_patterns` wrote it."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        columns = {
            normalize_name(c.name).replace(" ", "_"): c.name for c in batch.table if c.count()
        }
        self.is_pattern_file = _VERSION_COLUMN in columns
        self._columns = columns if self.is_pattern_file and len(batch.table) else {}
        if (version := self._read_number(_VERSION_COLUMN) or 1) > _PARTICIPANT_VERSION:
            raise FileError(f"{batch.path}: is in format {version:g}, which needs a newer pyclobe")
        self.has_participants = version == _PARTICIPANT_VERSION

    def read_schema(self, k: int, stimuli: tuple[str, ...] | None) -> PatternSchema:
        """Return the schema of cells whose column names gave `stimuli`."""
        rule = None
        if ordering := self._read_text("ordering"):
            bounds = self._read_number("upper"), self._read_number("lower")
            rule = Rule(*bounds, normalize_name(ordering), self._read_boolean("inclusive", False))
        stimuli = stimuli if self._read_boolean("named", True) else None
        is_order_explicit = self._read_boolean("order_is_chosen", True)
        return PatternSchema(k, stimuli, rule, self._read_number("anchor"), is_order_explicit)

    def read_provenance(self) -> Provenance:
        """Return the recorded provenance."""
        witnesses = [
            self._batch.parse_column(name).alias(name[len(_WITNESS_PREFIX) :])
            for name in self._batch.table.columns
            if self._columns
            and normalize_name(name).startswith(_WITNESS_PREFIX)
            and not PAIR_SEPARATOR.search(name)
        ]
        trials, grid = self._read_text("trials"), self._read_text("grid")
        return Provenance(
            are_counts_independent=self._read_boolean("independent", True),
            failed_count=int(self._read_number("failed") or 0),
            trial_counts=tuple(map(tuple, json.loads(trials))) if trials else None,
            witnesses=pl.DataFrame(witnesses) if witnesses else None,
            outlook=self._read_text("outlook"),
            search=self._read_search_record(),
            grid=ValueGrid(*json.loads(grid.lower())) if grid else None,
        )

    def _read_search_record(self) -> SearchRecord | None:
        evaluations, name = self._read_number("evaluations"), self._columns.get(_FIRST_SEEN_COLUMN)
        if evaluations is None or name is None:
            return None
        first_seen = self._batch.parse_column(name).fill_null(evaluations).cast(pl.Int64).to_numpy()
        return SearchRecord(
            int(evaluations), (self._read_text("bounds") or "").removeprefix("'"), first_seen
        )

    def _read_constant(self, column: pl.Series) -> str:
        if column.n_unique() > 1 or column.has_nulls():
            raise FileError(
                f"{self._batch.path}: column {column.name!r} must be the same in every row"
            )
        return str(column[0])

    def _read_text(self, key: str) -> str | None:
        name = self._columns.get(key)
        return name and self._read_constant(self._batch.table.get_column(name))

    def _read_number(self, key: str) -> float | None:
        if (name := self._columns.get(key)) is None:
            return None
        return float(self._read_constant(self._batch.parse_column(name).alias(name)))

    def _read_boolean(self, key: str, default: bool) -> bool:
        if (text := self._read_text(key)) is None:
            return default
        if normalize_name(text) not in _BOOLEANS:
            raise FileError(
                f"{self._batch.path}: column {key!r} holds {text!r}; write true or false"
            )
        return _BOOLEANS[normalize_name(text)]
