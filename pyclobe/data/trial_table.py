"""`TrialTable`: trials whose columns have roles, and the indexing of participants and stimuli."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from pyclobe.data.columns import find_participant_column
from pyclobe.data.names import (
    find_name_index,
    find_name_indices,
    normalize_name,
    resolve_names,
    to_label,
)
from pyclobe.data.text import (
    NUMBER_PATTERN,
    DecimalMark,
    find_matching_values,
    infer_column_type,
    is_missing,
    to_labels,
)
from pyclobe.utils.messages import format_argument, format_count, format_list

_FIELD_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class TrialColumns:
    """The columns of a table of trials, by role.

    Attributes:
        participant: The id column, or None to find it by its name.
        stimulus: The columns whose values are joined into a stimulus name.
        measures: Any further columns, by the name of their role.
        where: The values that a row must have to be kept, by column.
    """

    participant: str | None
    stimulus: Sequence[str]
    measures: Mapping[str, str]
    where: Mapping[str, Sequence[object]]

    def resolve_roles[Name](self, columns: Sequence[Name], owner: str) -> dict[str, Name]:
        """Map each role to its column among `columns`."""
        participant = find_participant_column(columns, self.participant, owner, "participant")
        if participant is None:
            raise ValueError(
                f"say with {format_argument('participant')} which of {format_list(columns, 20)} "
                "identifies the participant"
            )
        roles = {f"stimulus {i}": name for i, name in enumerate(self.stimulus)}
        roles |= {**self.measures, **{f"where {name}": name for name in self.where}}
        resolved = {role: resolve_names([name], columns, owner)[0] for role, name in roles.items()}
        return {"participant": participant} | resolved


@dataclass(frozen=True)
class TrialTable:
    """Trials in `table`, whose columns are named by `TrialColumns.resolve_roles`.

    Attributes:
        locate_row: Formats the origin of a row of `table` for an error message.
        has_text_ids: Whether the ids were read as text, so that they may really be integers.
    """

    table: pl.DataFrame
    columns: TrialColumns
    id_column: str
    locate_row: Callable[[int], str]
    decimal: DecimalMark
    notes: tuple[str, ...] = ()
    has_text_ids: bool = False


class IndexedTrials(NamedTuple):
    """Trials with the index columns "row", "participant" and "stimulus", and their labels."""

    table: pl.DataFrame
    ids: list[object]
    stimuli: list[str]
    notes: list[str]


def index_trials(trials: TrialTable, stimuli: Sequence[object] | None) -> IndexedTrials:
    """Apply `where`, keep the trials of `stimuli` or of all stimuli, and index them."""
    table, notes = trials.table.with_row_index("row"), list(trials.notes)
    for name, values in trials.columns.where.items():
        table = table.filter(match_values(table[f"where {name}"], values, name, "where"))
    indices, names = _index_stimuli(table, trials.columns.stimulus, stimuli)
    if skipped_count := indices.null_count():
        notes.append(f"Left out {format_count(skipped_count, 'row')} that had no stimulus.")
    table = table.with_columns(stimulus=indices).filter(pl.col("stimulus").is_not_null())
    participants, ids = _index_participants(table, trials)
    table = table.with_columns(participant=participants).filter(pl.col("stimulus") >= 0)
    return IndexedTrials(table, ids, names, notes)


def match_values(
    column: pl.Series, values: Sequence[object], name: str, argument: str
) -> pl.Series:
    """Return whether each row of `column` matches one of `values`. Each value must occur."""
    if not values:
        return pl.repeat(False, len(column), eager=True)
    text = to_labels(column)
    present, selected = text.unique(maintain_order=True).to_list(), []
    for value in values:
        if not (matches := find_matching_values(value, present)):
            raise ValueError(
                f"no trial has the {argument} value {format_list([value])}; "
                f"column {name!r} holds {format_list(present, 12)}"
            )
        selected += matches
    return text.is_in(pl.Series(selected, dtype=pl.String).implode(), nulls_equal=True)


def _index_stimuli(
    table: pl.DataFrame, columns: Sequence[str], stimuli: Sequence[object] | None
) -> tuple[pl.Series, list[str]]:
    """Return each row's stimulus index (-1 if not requested, null if absent), and the names."""
    parts = [to_labels(table[f"stimulus {i}"]).fill_null("") for i in range(len(columns))]
    joined = pl.select(pl.concat_str(parts, separator=_FIELD_SEPARATOR)).to_series()
    explicit_names = [] if stimuli is None else list(map(to_label, stimuli))

    def join_cues(fields: str) -> str:
        cues = map(to_label, fields.split(_FIELD_SEPARATOR))
        return "".join(sorted(cue for cue in cues if cue in explicit_names or not is_missing(cue)))

    name_of_fields = {fields: join_cues(fields) for fields in joined.unique().to_list()}
    present = sorted(set(name_of_fields.values()) - {""})
    if not present:
        raise ValueError(f"no trial names a stimulus in {format_list(columns)}")
    if all(NUMBER_PATTERN.fullmatch(name) and "," not in name for name in present):
        present.sort(key=lambda name: float(name.replace("\u2212", "-")))
    names = explicit_names or present
    spellings = [_match_spelling(name, present) for name in names]
    positions = find_name_indices(spellings, present, "trials", "stimulus")
    index_of_name = {present[position]: index for index, position in enumerate(positions)}
    selected = {normalize_name(name): name for name in index_of_name}
    for name in present:
        variant = selected.get(normalize_name(name), name)
        if variant != name and not (explicit_names and name in index_of_name):
            raise ValueError(
                f"the stimulus {variant!r} is also spelled {name!r} in trials; use one "
                f"spelling, or list both in {format_argument('stimuli')} if they differ"
            )
    indices = [index_of_name.get(name, -1) if name else None for name in name_of_fields.values()]
    return joined.replace_strict(list(name_of_fields), indices, return_dtype=pl.Int64), names


def _match_spelling(name: str, present: list[str]) -> str:
    """Return the only stimulus that is the same number, such as 0.50 for 0.5, or else `name`."""
    if find_name_index(name, present) is not None:
        return name
    matches = find_matching_values(name, present)
    return matches[0] if len(matches) == 1 else name


def _index_participants(table: pl.DataFrame, trials: TrialTable) -> tuple[pl.Series, list[object]]:
    """Return each row's participant index, in order of first appearance, and the ids."""
    column = table["participant"]
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        column = column.cast(pl.String).str.strip_chars()
    ids = column.unique(maintain_order=True)
    missing_ids = ids.filter(pl.Series([is_missing(id) for id in ids], dtype=pl.Boolean))
    if len(missing_ids):
        row = table["row"].filter(column.is_in(missing_ids.implode(), nulls_equal=True))[0]
        raise ValueError(
            f"column {trials.id_column!r} is empty in {trials.locate_row(row)}, which is a trial; "
            f"if each person has a file, say {format_argument('participant', 'file')}"
        )
    indices = column.replace_strict(ids, pl.int_range(len(ids), eager=True), return_dtype=pl.Int64)
    if trials.has_text_ids:
        inferred = infer_column_type(to_labels(ids), trials.decimal)
        ids = inferred if inferred.dtype.is_integer() else ids
    return indices, ids.to_list()
