"""Reading of the patterns in one file, whether it holds raw values or finished patterns."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

import polars as pl

from pyclobe.data.columns import DEFAULT_SELECTION, ColumnSelection, is_participant_column
from pyclobe.data.names import insert_anchor_name, to_label
from pyclobe.data.text import infer_column_type, to_labels
from pyclobe.data.value_table import MAX_RETAINED_ROWS, ValueTable
from pyclobe.errors import FileError, InsufficientDataError
from pyclobe.io.batch import Batch, FallbackNames, ParseOptions
from pyclobe.io.cell_columns import extract_patterns, has_pattern_columns
from pyclobe.io.pattern_files import PatternFileMetadata
from pyclobe.io.psp_runs import PspRunVerifier, read_pattern_numbers
from pyclobe.io.registry import stream_contents
from pyclobe.io.sources import find_psp_outputs
from pyclobe.io.summary_rows import check_no_summary_rows
from pyclobe.io.value_columns import choose_value_columns, extract_values
from pyclobe.ordinal import keys
from pyclobe.ordinal.merging import merge_patterns
from pyclobe.ordinal.outputs import discretize_outputs
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.rule import Rule
from pyclobe.ordinal.schema import PatternSchema, merge_schemas
from pyclobe.utils.messages import format_argument, format_list, select_message
from pyclobe.utils.parallelism import limit_torch_threads
from pyclobe.utils.progress import track_progress


@dataclass(frozen=True)
class ReadOptions:
    """The caller's options for turning files and tables into patterns.

    Attributes:
        are_people: Whether each row is a person. All rows are then retained, and must be complete.
        splits_participants: Whether to group the rows of a table by its participant column.
        requires_outputs: Whether `rule` may differ from the one that the file was made with.
            Finished patterns are then an error, and a psp run is not verified.
    """

    rule: Rule | None = None
    selection: ColumnSelection = DEFAULT_SELECTION
    anchor: float | None = None
    parsing: ParseOptions = field(default_factory=ParseOptions)
    are_people: bool = False
    splits_participants: bool = False
    requires_outputs: bool = False


class FilePatterns(NamedTuple):
    """The patterns of a file.

    Attributes:
        data: All of its patterns.
        groups: The patterns of each named array or each participant, if it has several.
        is_pattern_file: Whether `write_patterns` wrote it. Any groups are then participants.
    """

    path: Path
    data: PatternData
    groups: Mapping[str, PatternData]
    is_pattern_file: bool = False


def create_finished_patterns_error(name: str) -> InsufficientDataError:
    """Create the error for finished patterns that would have to be discretized by another rule."""
    return InsufficientDataError(
        f"a sweep needs raw outputs or their path, but {name} is finished patterns"
    )


def read_file_patterns(path: Path, options: ReadOptions) -> FilePatterns:
    """Read the unique patterns in one file. A table is streamed, unless its rows are grouped."""
    if outputs := find_psp_outputs(path):
        raise FileError(f"{path}: holds a run's parameters; its outputs are in {outputs.name}")
    contents = stream_contents(path, options.parsing, options.selection.id)
    # polars parses ahead on every core, and torch's threads would spin while waiting for one.
    with limit_torch_threads(1):
        if isinstance(first := next(contents), list):
            parts = [
                (name, _check_finished(path, _apply_names(path, data, options.parsing), options))
                for name, data in first
            ]
            groups = dict(parts) if len(dict(parts)) == len(parts) else {}
            return FilePatterns(
                path, merge_pattern_stream((str(path), data) for _, data in parts), groups
            )
        batches = track_progress(chain([first], cast(Iterator[Batch], contents)), None, path.name)
        metadata, groups = PatternFileMetadata(first), {}
        id_columns = list(filter(is_participant_column, first.table.columns))
        if id_columns and (metadata.has_participants or options.splits_participants):
            for label, group in _group_rows(
                batches, id_columns[-1], metadata.is_pattern_file
            ).items():
                groups[label] = _read_table(group[0], group, options)
            data = merge_pattern_stream((str(path), part) for part in groups.values())
        else:
            data = _read_table(first, batches, options)
    if not data.n and not data.provenance.failed_count:
        raise FileError(f"{path}: holds no rows")
    return FilePatterns(path, data, groups, metadata.is_pattern_file)


def _group_rows(
    batches: Iterable[Batch], id_column: str, is_escaped: bool
) -> dict[str, list[Batch]]:
    groups: dict[str, list[Batch]] = {}
    for batch in batches:
        ids = to_labels(batch.table.get_column(id_column))
        rows = pl.DataFrame(
            {"id": ids.str.strip_prefix("'") if is_escaped else ids}
        ).with_row_index()
        # Numbers are parsed here, once, and not for each group.
        table = pl.DataFrame([infer_column_type(column, batch.decimal) for column in batch.table])
        for label, indices in rows.group_by("id", maintain_order=True).agg("index").rows():
            group = replace(batch, table=table[indices], row_numbers=batch.row_numbers[indices])
            groups.setdefault(to_label(label), []).append(group)
    return groups


def _read_table(first: Batch, batches: Iterable[Batch], options: ReadOptions) -> PatternData:
    if has_pattern_columns(first, options.selection.stimuli):
        return _check_finished(
            Path(first.path), _read_cells(first, batches, options.selection.id), options
        )
    return _read_values(first, batches, options)


def merge_pattern_stream(
    parts: Iterable[tuple[str, PatternData]], keep_all_rows: bool = False
) -> PatternData:
    """Merge a stream of sets, each with the name that error messages give it."""

    def merge_buffer(buffer: list[tuple[str, PatternData]]) -> tuple[str, PatternData]:
        sets: dict[str, PatternData] = {}
        for index, (name, data) in enumerate(buffer):
            sets[f"{name} ({index})" if name in sets else name] = data
        return buffer[0][0], merge_patterns(sets, keep_all_rows)

    return keys.merge_stream(parts, merge_buffer, lambda part: part[1].n)[1]


def _read_cells(first: Batch, batches: Iterable[Batch], id_column: str | None) -> PatternData:
    # Every batch of a pattern file repeats the number of failed runs, which counts only once.
    def extract_batch(batch: Batch) -> tuple[str, PatternData]:
        data = extract_patterns(batch, id_column)
        if batch is not first:
            recorded_count = PatternFileMetadata(batch).read_provenance().failed_count
            data = data.replace_provenance(
                failed_count=data.provenance.failed_count - recorded_count
            )
        return str(batch.path), data

    return merge_pattern_stream(map(extract_batch, batches))


def _read_values(first: Batch, batches: Iterable[Batch], options: ReadOptions) -> PatternData:
    path, selection = Path(first.path), options.selection
    check_no_summary_rows(first, is_complete=len(first.table) <= MAX_RETAINED_ROWS)
    choice = choose_value_columns(first, selection, options.anchor)
    if (rule := options.rule) is None:
        raise FileError(
            f"{path}: holds raw results, so thresholds are needed, such as "
            + select_message(format_argument("thresholds", 0.1), shell="--threshold 0.1, or --weak")
        )
    is_psp_run = read_pattern_numbers(first) is not None
    verifier = PspRunVerifier(path, rule) if is_psp_run and not options.requires_outputs else None

    def discretize_batches() -> Iterator[tuple[str, PatternData]]:
        row_count = 0
        for batch in batches:
            if batch is not first:
                check_no_summary_rows(batch, is_complete=False)
            row_count += len(batch.table)
            with_ids = options.are_people or row_count <= MAX_RETAINED_ROWS
            table = extract_values(batch, choice, selection.stimuli, options.anchor, with_ids)
            if options.are_people:
                _check_complete_rows(batch, table)
            if verifier is None:
                data = discretize_outputs(table, rule, str(path))
            elif (numbers := read_pattern_numbers(batch)) is not None:
                data = verifier.add_rows(table, numbers)
            else:
                raise FileError(
                    f"{path}: is a psp run, but its column 'pattern' has an empty field"
                )
            yield str(path), data.replace_provenance(values=table) if options.are_people else data

    data = merge_pattern_stream(discretize_batches(), keep_all_rows=options.are_people)
    data = verifier.correct_patterns(data) if verifier and data.n else data
    return data.replace_provenance(are_counts_independent=not is_psp_run)


def _check_complete_rows(batch: Batch, table: ValueTable) -> None:
    for row, column in table.values.isnan().nonzero()[:1].tolist():
        raise FileError(
            f"{batch.path}: row {batch.row_numbers[row]} has no value for "
            f"{(table.stimuli or ())[column]!r}; fill it in, or leave that person out"
        )


def _apply_names(path: Path, data: PatternData, options: ParseOptions) -> PatternData:
    names, k = options.get_names(data.schema.stimuli is not None), data.schema.k
    if names is None or (len(names) != k and isinstance(names, FallbackNames)):
        return data
    if len(names) != k:
        raise FileError(f"{path}: has {k} stimuli, but the names given are {format_list(names)}")
    return replace(data, schema=replace(data.schema, stimuli=tuple(names)))


def _check_finished(path: Path, data: PatternData, options: ReadOptions) -> PatternData:
    """Check finished patterns against `options`, and complete their schema from it."""
    if options.requires_outputs:
        raise create_finished_patterns_error(str(path))
    stimuli = options.selection.stimuli and insert_anchor_name(
        options.selection.stimuli, options.anchor
    )
    requested = PatternSchema(
        len(stimuli or data.schema.names),
        tuple(stimuli) if stimuli else None,
        options.rule,
        options.anchor,
    )
    merged = merge_schemas({str(path): data.schema, "the analysis": requested})
    return replace(data, schema=replace(data.schema, rule=merged.rule, anchor=merged.anchor))
