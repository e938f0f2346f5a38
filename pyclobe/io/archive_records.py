"""`Record`: a stored object after decoding, and before its construction."""

from collections.abc import Callable
from dataclasses import dataclass

from pyclobe.utils.messages import format_list


@dataclass(frozen=True)
class Record:
    """The tag and the state of a stored object."""

    tag: str
    state: dict[str, object]

    def get_value[T](self, key: str, expected_type: type[T]) -> T:
        """Return the value of `key`, which must be an instance of `expected_type`."""
        if not isinstance(value := self.state.get(key), expected_type):
            raise ValueError(
                f"its {self.tag} has no {expected_type.__name__} under the key {key!r}"
            )
        return value

    def select_keys(self, keys: str) -> dict[str, object]:
        """Return part of the state. `keys` is separated by spaces, and `new:old` renames a key."""
        pairs = [(key.partition(":")[0], key.rpartition(":")[2]) for key in keys.split()]
        if missing := [old for _, old in pairs if old not in self.state]:
            raise ValueError(f"its {self.tag} has the missing key {format_list(missing)}")
        return {new: self.state[old] for new, old in pairs}


def map_records(value: object, function: Callable[[Record], object]) -> object:
    """Apply `function` to every record in nested containers, innermost first."""
    match value:
        case Record():
            state = {key: map_records(item, function) for key, item in value.state.items()}
            return function(Record(value.tag, state))
        case dict():
            return {key: map_records(item, function) for key, item in value.items()}
        case list() | tuple():
            return type(value)(map_records(item, function) for item in value)
    return value
