"""`PatternSchema`: what the cells of a pattern compare."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from pyclobe.data.names import find_anchor_index, find_name_index, generate_default_names
from pyclobe.errors import InsufficientDataError
from pyclobe.ordinal.rule import Rule
from pyclobe.utils.messages import format_argument, format_list

_ANCHOR_RELATIVE_TOLERANCE = 1e-6


@dataclass(frozen=True)
class PatternSchema:
    """What the cells of a pattern compare. A field that is None is unknown.

    Attributes:
        k: The number of stimuli, including the anchor.
        stimuli: Their names, in order.
        rule: The rule that maps a pair of values to a cell.
        anchor: The value of the stimulus "anchor".
        is_order_explicit: False if pyclobe sorted the stimuli, so that the user may not know their
            order, and nothing may be matched with them by position.
    """

    k: int
    stimuli: tuple[str, ...] | None = None
    rule: Rule | None = None
    anchor: float | None = None
    is_order_explicit: bool = True

    @property
    def names(self) -> tuple[str, ...]:
        """The stimulus names, or s1, s2, ... if they are unknown."""
        return self.stimuli or generate_default_names(self.k)

    @property
    def anchor_index(self) -> int | None:
        """The index of the anchor, if its value is known."""
        return None if self.anchor is None else find_anchor_index(self.stimuli)

    @property
    def measured_indices(self) -> list[int]:
        """The indices of all stimuli but an anchor of known value."""
        anchor_index = self.anchor_index
        return [index for index in range(self.k) if index != anchor_index]

    @property
    def measured_names(self) -> list[str]:
        """The names at `measured_indices`."""
        return [self.names[index] for index in self.measured_indices]

    def require_rule(self, purpose: str) -> Rule:
        """Return the rule, which `purpose` requires."""
        if self.rule is None:
            raise InsufficientDataError(
                f"{purpose} requires the rule behind the people's patterns, which is unknown",
                f"pass {format_argument('thresholds')}",
            )
        return self.rule

    def select_stimuli(self, indices: Sequence[int]) -> Self:
        """Return the schema of the stimuli at `indices`, in that order."""
        return replace(
            self,
            k=len(indices),
            stimuli=self.stimuli and tuple(self.stimuli[index] for index in indices),
            anchor=self.anchor if self.anchor_index in indices else None,
            is_order_explicit=True,
        )

    def check_order_is_explicit(self, name: str, unnamed: str) -> None:
        """Raise unless `unnamed`, which has no stimulus names, may be matched by position."""
        if not self.is_order_explicit:
            raise ValueError(
                f"{unnamed} has no stimulus names, and those of {name} were only sorted, so the "
                "two orders may differ; name its columns, or state their order, as in "
                f"{format_argument('stimuli', self.measured_names)}"
            )


def find_permutation(target: Sequence[str], stimuli: Sequence[str]) -> list[int] | None:
    """Return the index in `stimuli` of each name in `target`, or None if the two sets differ."""
    if target == stimuli:
        return list(range(len(target)))
    order = [index for name in target if (index := find_name_index(name, stimuli)) is not None]
    return order if len(target) == len(set(order)) == len(stimuli) else None


def merge_schemas(schemas: Mapping[str, PatternSchema]) -> PatternSchema:
    """Return the first known value of each field. Raise if two schemas conflict.

    The keys of `schemas` name them in error messages.
    """
    first_name, first = next(iter(schemas.items()))
    named = [(name, schema) for name, schema in schemas.items() if schema.stimuli]
    rules = [(name, schema.rule) for name, schema in schemas.items() if schema.rule]
    anchors = [(name, s.anchor) for name, s in schemas.items() if s.anchor is not None]
    for name, schema in named[1:]:
        _check_same_stimuli(named[0][0], named[0][1].names, name, schema.names)
    for name, schema in schemas.items():
        if schema.k != first.k:
            raise ValueError(f"{first_name} has {first.k} stimuli, but {name} has {schema.k}")
    for name, rule in rules[1:]:
        if not rule.agrees_with(rules[0][1]):
            raise ValueError(
                f"the rules differ: {rules[0][0]} uses {rules[0][1]}, but {name} uses {rule}; "
                "make both with the same thresholds and ordering"
            )
    for name, anchor in anchors[1:]:
        if not math.isclose(anchor, anchors[0][1], rel_tol=_ANCHOR_RELATIVE_TOLERANCE):
            raise ValueError(
                f"the anchors differ: {anchors[0][0]} has {anchors[0][1]:g}, but {name} has "
                f"{anchor:g}; make both with the same anchor"
            )
    reference = named[0][1] if named else first
    return PatternSchema(
        first.k,
        reference.stimuli,
        rules[0][1] if rules else None,
        anchors[0][1] if anchors else None,
        reference.is_order_explicit,
    )


def _check_same_stimuli(
    first_name: str, first: Sequence[str], name: str, other: Sequence[str]
) -> None:
    if find_permutation(first, other) is not None:
        return
    message = (
        f"the stimuli differ: {first_name} has {format_list(first, 20)}, "
        f"but {name} has {format_list(other, 20)}"
    )
    if (find_anchor_index(first) is None) != (find_anchor_index(other) is None):
        message += (
            "; finished patterns cannot gain an anchor, so give compare the raw outputs or their "
            f"path, or read them with {format_argument('anchor')}"
        )
    raise ValueError(message)


def check_positional_matching(schemas: Mapping[str, PatternSchema]) -> None:
    """Raise unless there is one explicit order in which to match the schemas that lack names.

    A later schema is matched with the first named one. The first is matched with all the others.
    """
    named = [(name, schema) for name, schema in schemas.items() if schema.stimuli]
    if not named or len(named) == len(schemas):
        return
    unnamed = next(name for name, schema in schemas.items() if not schema.stimuli)
    first_name, first = named[0]
    first.check_order_is_explicit(first_name, unnamed)
    for name, other in named[1:] if unnamed == next(iter(schemas)) else ():
        if find_permutation(first.names, other.names) not in (None, list(range(first.k))):
            raise ValueError(
                f"{unnamed} has no stimulus names, so it cannot be matched with both {first_name} "
                f"({format_list(first.names)}) and {name} ({format_list(other.names)}); "
                "name its columns"
            )
