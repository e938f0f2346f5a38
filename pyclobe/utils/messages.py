"""Formatting of messages for the caller's front end: Python, R or the command line."""

import json
import reprlib
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

type Frontend = Literal["python", "r", "shell"]

current_frontend: ContextVar[Frontend] = ContextVar("current_frontend", default="python")

_FLAGS = {"columns": "stimuli", "participant": "id", "thresholds": "threshold", "bounds": "bound"}


class Code(str):
    """Source code, which `format_literal` does not quote."""

    __slots__ = ()


@contextmanager
def use_frontend(frontend: Frontend) -> Iterator[None]:
    """Format messages and printed results for `frontend` inside the block."""
    with current_frontend.set(frontend):
        yield


def select_message(python: str, r: str | None = None, shell: str | None = None) -> str:
    """Return the variant for the current front end, or else the one for Python."""
    variant = {"r": r, "shell": shell}.get(current_frontend.get())
    return python if variant is None else variant


def format_argument(name: str, value: object = ...) -> str:
    """Format an argument as the caller types it: `trials=12`, `trials = 12` or `--trials 12`."""
    if current_frontend.get() == "shell":
        flag = _FLAGS.get(name, name).replace("_", "-")
        if value is ... or isinstance(value, bool):
            return f"--no-{flag}" if value is False else f"--{flag}"
        items = value if isinstance(value, list | tuple) else [value]
        if isinstance(value, dict):
            items = [f"{key}={item}" for key, item in value.items()]
        return f"--{flag} {shlex.quote(','.join(map(str, items)))}"
    if value is ...:
        return select_message(f"{name}=", f"`{name}`")
    return f"{name}{select_message('=', ' = ')}{format_literal(value)}"


def format_literal(value: object) -> str:
    """Format a scalar, list or dict as source code in the caller's language."""
    is_r = current_frontend.get() == "r"
    match value:
        case Code():
            return str(value)
        case dict():
            separator = " = " if is_r else ": "
            pairs = (separator.join(map(format_literal, pair)) for pair in value.items())
            return select_message("{{{}}}", "list({})").format(", ".join(pairs))
        case list() | tuple():
            return select_message("[{}]", "c({})").format(", ".join(map(format_literal, value)))
        case bool() if is_r:
            return str(value).upper()
        case None if is_r:
            return "NULL"
        case float() if is_r:
            return "NA" if value != value else repr(value).removesuffix(".0").replace("inf", "Inf")
    return json.dumps(value, ensure_ascii=False, default=str) if is_r else repr(value)


def format_value(value: object) -> str:
    """Format a value that the caller passed, truncated for an error message."""
    if current_frontend.get() != "r":
        return reprlib.repr(value)
    items = value.ravel().tolist() if hasattr(value, "ravel") else value
    if isinstance(items, list | tuple):
        return f"c({format_list(items)})" if len(items) != 1 else format_value(items[0])
    return format_literal(items) if isinstance(items, int | float | str | None) else "a list"


def get_index_base() -> int:
    """Return the index of the first item for the caller: 0 in Python, and otherwise 1."""
    return 0 if current_frontend.get() == "python" else 1


def format_indices(noun: str, indices: Sequence[int], max_count: int = 5) -> str:
    """Format 0-based `indices` in the caller's index base, as in "rows 2, 5"."""
    base = get_index_base()
    text = f"{pluralize(noun, len(indices))} {format_list([i + base for i in indices], max_count)}"
    return text if base else f"{text} (counting from 0)"


def format_list(items: Sequence[object], max_count: int = 8) -> str:
    """Format the first `max_count` items, and the number of the others."""
    missing = select_message("None", "NA", "NA")
    text = ", ".join(missing if item is None else repr(item) for item in items[:max_count])
    return text if len(items) <= max_count else f"{text} and {len(items) - max_count:,} more"


def pluralize(noun: str, count: int, plural: str | None = None) -> str:
    """Return the form of `noun` for `count` items."""
    return noun if count == 1 else plural or f"{noun}s"


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Format a count with its noun, as in "1 pattern" or "3 people"."""
    return f"{count} {pluralize(noun, count, plural)}"


def format_sentence(clause: str) -> str:
    """Capitalize the first letter only, and add a full stop."""
    return f"{clause[0].upper()}{clause[1:]}."


def format_trial_range(low: int, high: int) -> str:
    """Format a range of trial counts, as in "8 to 12 trials per stimulus"."""
    text = f"{format_count(high, 'trial')} per stimulus"
    return f"{low} to {text}" if low < high else text
