"""Tables in JSON and JSON lines."""

import json
import re
from collections.abc import Iterator

import polars as pl

_START_PATTERN = re.compile(r'[\s\[]*\{\s*["}]')
_SEPARATOR_PATTERN = re.compile(r"[\s,]*")


def is_json(text: str) -> bool:
    """Return True if `text` starts with a JSON object, or with a list of objects."""
    return _START_PATTERN.match(text) is not None


def parse_json_table(text: str) -> pl.DataFrame:
    """Parse concatenated JSON values into a row per record. Numbers stay text."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    records: list[dict[str, object]] = []
    position = 0
    while (separator := _SEPARATOR_PATTERN.match(text, position)) and separator.end() < len(text):
        value, position = decoder.raw_decode(text, separator.end())
        records += _iterate_records(value)
    names = dict.fromkeys(name for record in records for name in record)
    return pl.DataFrame(
        [pl.Series(n, [_to_text(r.get(n)) for r in records], pl.String) for n in names]
    )


def _iterate_records(value: object) -> Iterator[dict[str, object]]:
    if isinstance(value, list):
        for item in value:
            yield from [item] if isinstance(item, dict) else _iterate_records(item)
    elif isinstance(value, dict):
        lists = {name: item for name, item in value.items() if isinstance(item, list)}
        nested = [n for n, item in lists.items() if item and all(isinstance(r, dict) for r in item)]
        if len(nested) == 1:  # a list of trials, and metadata that applies to all of them
            shared = {name: item for name, item in value.items() if name not in nested}
            yield from (shared | record for record in lists[nested[0]])
        elif len(lists) == len(value) and len(set(map(len, lists.values()))) == 1:  # columns
            yield from (
                dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)
            )
        else:
            yield value


def _to_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value or None
    return json.dumps(value, ensure_ascii=False)
