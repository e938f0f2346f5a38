"""The column chooser, which decides from names which column is the id and which are stimuli."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pyclobe.data.names import find_name_index, normalize_name, resolve_names
from pyclobe.errors import DoubtfulColumnError
from pyclobe.utils.messages import format_argument, format_list

type ColumnKind = Literal["text", "integer", "real"]

_PARTICIPANT_NAMES = r"id|pid|(ppt|participant|subject|subj|person)[ _.]?(id|nr|no|number|code)?"
_ROW_LABEL_NAMES = r"row[ _.]?names?|unnamed: 0|\.\.\.1|"
_METADATA_NAMES = rf"{_PARTICIPANT_NAMES}|{_ROW_LABEL_NAMES}|iteration|index|pattern"
_COUNTER_NAMES = r"trial|run|row"
_AMBIGUOUS_NAMES = (
    rf"{_COUNTER_NAMES}|sub|seed|age|sex|gender|group|sona|prolific|worker|session|block|code"
    r"|cond(ition)?|list|order|version|(rep|iter|sim|trial|run)[ _.]?(nr|no|number)|rep|iter|sim"
    r"|.+[ _.]id|.+ \(\d+\)"
)
_MAX_LISTED_COLUMNS = 12


@dataclass(frozen=True)
class ColumnSelection:
    """What the caller has said about the columns of a table.

    Attributes:
        id: The column that identifies the rows.
        stimuli: The stimulus columns, in order.
        reference_stimuli: The stimuli on the other side of a comparison. An ambiguous column is a
            stimulus if and only if it is among them.
    """

    id: str | None = None
    stimuli: Sequence[str] | None = None
    reference_stimuli: Sequence[str] | None = None


DEFAULT_SELECTION = ColumnSelection()


class ColumnChoice[Name](NamedTuple):
    """The id column, if there is one, and the stimulus columns, as the table spells them."""

    id: Name | None
    stimuli: list[Name]


def _matches_name(pattern: str, name: object) -> bool:
    return re.fullmatch(pattern, normalize_name(name)) is not None


def is_metadata_column(name: object) -> bool:
    """Return True for the names that programs give to ids and counters."""
    return _matches_name(f"{_METADATA_NAMES}|{_COUNTER_NAMES}", name)


def is_participant_column(name: object) -> bool:
    """Return True for the names that programs give to participant ids."""
    return _matches_name(_PARTICIPANT_NAMES, name)


def find_participant_column[Name](
    columns: Sequence[Name], explicit_name: str | None, owner: str, argument: str
) -> Name | None:
    """Return the column `explicit_name`, or else the only one with a participant id's name."""
    if explicit_name is not None:
        return resolve_names([explicit_name], columns, owner)[0]
    candidates = list(filter(is_participant_column, columns))
    if len(candidates) > 1:
        raise ValueError(
            f"in {owner}, {format_list(candidates)} could each name the people; say which with "
            f"{format_argument(argument, candidates[-1])}"
        )
    return candidates[0] if candidates else None


def choose_columns[Name](
    columns: Sequence[Name],
    get_kind: Callable[[Name], ColumnKind],
    owner: str,
    selection: ColumnSelection,
) -> ColumnChoice[Name]:
    """Choose the id and stimulus columns of the table that error messages call `owner`.

    Raises:
        DoubtfulColumnError: If `selection` does not say what an ambiguous column is.
    """
    id_column = None if selection.id is None else resolve_names([selection.id], columns, owner)[0]
    if selection.stimuli is not None:
        stimuli = resolve_names(selection.stimuli, columns, owner)
        ids = [name for name in columns if name not in stimuli and is_participant_column(name)]
        return ColumnChoice(ids[-1] if ids and id_column is None else id_column, stimuli)

    kinds = {name: get_kind(name) for name in columns if name != id_column}
    stimuli = _choose_stimuli(kinds, owner, selection.reference_stimuli)
    if not stimuli:
        raise ValueError(f"{owner} has no stimulus columns among {format_list(columns)}")
    if id_column is None:
        others = [name for name in columns if name not in stimuli]
        id_column = find_participant_column(others, None, owner, "id")
    return ColumnChoice(id_column, stimuli)


def _choose_stimuli[Name](
    kinds: Mapping[Name, ColumnKind], owner: str, reference_stimuli: Sequence[str] | None
) -> list[Name]:
    numeric = [name for name, kind in kinds.items() if kind != "text"]
    candidates = [n for n in kinds if kinds[n] == "real" or not _matches_name(_METADATA_NAMES, n)]
    plain = [
        name
        for name in numeric
        if not (_matches_name(_METADATA_NAMES, name) or _matches_name(_AMBIGUOUS_NAMES, name))
    ]
    if reference_stimuli:
        shared = [n for n in numeric if find_name_index(n, reference_stimuli) is not None]
        return [name for name in numeric if name in plain or name in shared]
    if ambiguous := [name for name in candidates if name not in plain]:
        name, listed = ambiguous[0], [str(n) for n in plain[:_MAX_LISTED_COLUMNS]]
        problem, advice = "holds text, not numbers", ""
        if name in numeric:
            including = [str(n) for n in candidates if n in plain or n == name]
            problem = "is named like an id or a counter, but could be a stimulus"
            advice = f"if it is one, pass {format_argument('columns', including)}; "
        raise DoubtfulColumnError(
            f"column {name!r} of {owner} {problem}; {advice}if it identifies the rows, pass "
            f"{format_argument('id', name)}; to leave it out, pass "
            f"{format_argument('columns', listed)}",
            column=name,
        )
    return plain
