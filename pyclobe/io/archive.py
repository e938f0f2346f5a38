"""Archives: pyclobe's objects as bytes, for checkpoints and R results. Loading runs no code.

An archive is an .npz file. Its array "json" describes the value, and refers to the other arrays.
An object is stored as a fixed tag and fixed keys, which are independent of its Python names.
"""

import datetime
import io
import json
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path, PurePath
from typing import cast

import numpy as np
import polars as pl
import torch
from torch import Tensor

from pyclobe.io.archive_migration import migrate_format_1
from pyclobe.io.archive_records import Record, map_records
from pyclobe.utils.messages import format_list, format_value

FORMAT_VERSION = 2


type Json = bool | int | float | str | list[Json] | dict[str, Json] | None


class StoredType:
    """The mapping between a class and its state in an archive.

    Args:
        tag: The name of the type in an archive.
        cls: The class.
        keys: The keys of its state, separated by spaces. `key:name` stores the attribute `name`
            under `key`, which is how a renamed attribute keeps its key.
        construct: Takes each attribute as a keyword argument. By default it is `cls`.
    """

    def __init__(
        self, tag: str, cls: type, keys: str, construct: Callable[..., object] | None = None
    ) -> None:
        self.tag, self.cls, self._construct = tag, cls, construct or cls
        self.attributes = {key.partition(":")[0]: key.rpartition(":")[2] for key in keys.split()}

    def to_state(self, value: object) -> dict[str, object]:
        """Return the state of `value`."""
        return {key: getattr(value, name) for key, name in self.attributes.items()}

    def from_state(self, state: Mapping[str, object]) -> object:
        """Construct an object from a state that has exactly the expected keys."""
        if differing := sorted(state.keys() ^ self.attributes.keys()):
            raise ValueError(
                f"its {self.tag} has the missing or unknown key {format_list(differing)}"
            )
        return self._construct(**{name: state[key] for key, name in self.attributes.items()})


def dump_archive(value: object, stored_types: Iterable[StoredType]) -> bytes:
    """Serialize scalars, containers, arrays, tables and instances of `stored_types`."""
    types = {stored_type.cls: stored_type for stored_type in stored_types}
    arrays: dict[int, tuple[object, np.ndarray]] = {}  # by id, so that a shared one is stored once

    def store_array(owner: object, array: np.ndarray) -> str:
        arrays.setdefault(id(owner), (owner, array))
        return names.setdefault(id(owner), str(len(names)))

    def encode(item: object) -> Json:
        if stored_type := types.get(type(item)):
            state = {key: encode(part) for key, part in stored_type.to_state(item).items()}
            return {"object": [stored_type.tag, state]}
        match item:
            case np.generic():
                return encode(item.item())
            case None | bool() | int() | float() | str():
                return item
            case list() | tuple():
                return {"list" if isinstance(item, list) else "tuple": list(map(encode, item))}
            case Mapping():
                return {"pairs": [[encode(key), encode(part)] for key, part in item.items()]}
            case np.ndarray():
                return {"array": store_array(item, item)}
            case Tensor():
                exact = item.float() if item.dtype == torch.bfloat16 else item
                return {"tensor": store_array(item, exact.numpy(force=True))}
            case torch.dtype():
                return {"dtype": str(item).removeprefix("torch.")}
            case pl.DataFrame():
                buffer = np.frombuffer(item.write_ipc(None).getbuffer(), np.uint8)
                return {"table": store_array(item, buffer)}
            case PurePath():
                return {"path": str(item)}
            case datetime.date():
                return {
                    "datetime" if isinstance(item, datetime.datetime) else "date": item.isoformat()
                }
        raise TypeError(f"a value of type {type(item).__name__} cannot be stored in an archive")

    names: dict[int, str] = {}
    text = json.dumps({"format": FORMAT_VERSION, "value": encode(value)})
    members = {names[key]: array for key, (_, array) in arrays.items()}
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, json=np.frombuffer(text.encode(), np.uint8), **members)
    return file.getvalue()


def load_archive(data: bytes, stored_types: Iterable[StoredType]) -> object:
    """Deserialize an archive of any format version up to `FORMAT_VERSION`."""
    types = {stored_type.tag: stored_type for stored_type in stored_types}
    members = np.load(io.BytesIO(data), allow_pickle=False)
    load_array = cache(members.__getitem__)

    def decode(item: Json) -> object:
        match item:
            case {"array": str(name)}:
                return load_array(name)
            case {"tensor": str(name)}:
                return torch.from_numpy(load_array(name))
            case {"dtype": str(name)} if isinstance(
                dtype := getattr(torch, name, None), torch.dtype
            ):
                return dtype
            case {"table": str(name)}:
                return pl.read_ipc(load_array(name).tobytes())
            case {"path": str(text)}:
                return Path(text)
            case {"date": str(text)}:
                return datetime.date.fromisoformat(text)
            case {"datetime": str(text)}:
                return datetime.datetime.fromisoformat(text)
            case {"list": list(parts)}:
                return list(map(decode, parts))
            case {"tuple": list(parts)}:
                return tuple(map(decode, parts))
            case {"pairs": list(pairs)}:
                return {decode(key): decode(part) for key, part in cast(list[list[Json]], pairs)}
            case {"dict": dict(parts)}:  # format 1, whose keys are all text
                return {key: decode(part) for key, part in parts.items()}
            case {"object": [str(tag), dict(parts)]}:
                return Record(tag, {key: decode(part) for key, part in parts.items()})
            case dict() | list():
                raise ValueError(f"it has the unknown entry {format_value(item)}")
        return item

    def construct(record: Record) -> object:
        if record.tag not in types:
            raise ValueError(f"it has an object of the unknown type {record.tag!r}")
        return types[record.tag].from_state(record.state)

    content = json.loads(members["json"].tobytes())
    if content["format"] > FORMAT_VERSION:
        raise ValueError(f"it is in format {content['format']}, which needs a newer pyclobe")
    value = decode(content["value"])
    return map_records(migrate_format_1(value) if content["format"] == 1 else value, construct)
