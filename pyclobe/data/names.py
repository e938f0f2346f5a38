"""Matching of names: exactly, or else ignoring letter case and whitespace."""

import unicodedata
from collections.abc import Sequence
from numbers import Number

from pyclobe.utils.messages import format_list
from pyclobe.utils.validation import to_list

ANCHOR = "anchor"


def validate_names(stimuli: object) -> tuple[str, ...]:
    """Return the argument `stimuli` as a tuple of strings."""
    names = to_list(stimuli)
    if others := [name for name in names if not isinstance(name, str | Number)]:
        raise TypeError(f"stimuli must be names, such as A and B, got a {type(others[0]).__name__}")
    return tuple(map(str, names))


def generate_default_names(k: int) -> tuple[str, ...]:
    """Return the names s1, s2, ... of `k` unnamed stimuli."""
    return tuple(f"s{i + 1}" for i in range(k))


def normalize_name(name: object) -> str:
    """Normalize the Unicode form, whitespace and letter case of `name`."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()


def find_name_index(requested: object, available: Sequence[object]) -> int | None:
    """Return the index of an exact match, or of the only normalized match, or None."""
    if requested in available:
        return available.index(requested)
    matches = [
        i for i, name in enumerate(available) if normalize_name(name) == normalize_name(requested)
    ]
    return matches[0] if len(matches) == 1 else None


def find_name_indices(
    requested: Sequence[object], available: Sequence[object], owner: str, kind: str = "column"
) -> list[int]:
    """Return the index of each requested name. Raise if one is absent or requested twice."""
    if isinstance(requested, str):
        raise TypeError(f"expected a list of {kind} names, got the text {requested!r}")
    indices = [find_name_index(name, available) for name in requested]
    missing = [name for name, index in zip(requested, indices, strict=True) if index is None]
    if missing:
        raise ValueError(
            f"{owner} has no {kind} {format_list(missing)}, only {format_list(available, 20)}"
        )
    if len(set(indices)) < len(indices):
        raise ValueError(f"a {kind} of {owner} is requested twice in {format_list(requested, 20)}")
    return [index for index in indices if index is not None]


def resolve_names[T](requested: Sequence[object], available: Sequence[T], owner: str) -> list[T]:
    """Return the requested names as they are spelled in `available`."""
    return [available[index] for index in find_name_indices(requested, available, owner)]


def find_anchor_index(stimuli: Sequence[str] | None) -> int | None:
    """Return the index of the stimulus "anchor", or None."""
    return find_name_index(ANCHOR, stimuli or ())


def insert_anchor_name(stimuli: Sequence[str], anchor: float | None) -> tuple[str, ...]:
    """Prepend "anchor" to `stimuli`, if there is an anchor and they do not include it."""
    if anchor is not None and find_anchor_index(stimuli) is None:
        return (ANCHOR, *stimuli)
    return tuple(stimuli)


def to_label(value: object) -> str:
    """Return a canonical string for an id, stimulus or response, independent of its dtype."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return str(value).strip()
