"""Inference of the universal set from the design behind people's patterns."""

import numpy as np

from pyclobe.data.people import People
from pyclobe.errors import InsufficientDataError
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.universal_set import (
    UniversalSet,
    check_observed_are_possible,
    check_universal_size,
    find_possible,
    get_universal_size,
    to_universal,
)
from pyclobe.universal.scales import Scales
from pyclobe.universal.universe import Universe, UniverseDefinition, define_universe
from pyclobe.utils.messages import format_argument, format_count

_MAX_GRID_LENGTH = 5000


def resolve_universal(human: PatternData, universal: object) -> UniversalSet | int:
    """Convert `universal`, or infer it if it is None, and check that it contains `human`."""
    resolved = infer_universe(human) if universal is None else to_universal(universal)
    check_observed_are_possible(find_possible(resolved, human))
    check_universal_size(get_universal_size(resolved), human.n, "the models")
    return resolved


def get_universal_origin(universal: UniversalSet | int) -> str:
    """Return a phrase that says where `universal` came from."""
    return universal.description if isinstance(universal, Universe) else "as given"


def describe_universal(universal: UniversalSet | int) -> str:
    """Return a sentence that says which universal set was used."""
    size = format_count(get_universal_size(universal), "pattern")
    return f"Universal set: {size}, {get_universal_origin(universal)}."


def infer_universe(human: PatternData) -> Universe:
    """Return the universal set that the rule, anchor and trial counts of `human` imply.

    Raises:
        InsufficientDataError: If they do not determine it.
    """
    if human.schema.rule is None:
        raise InsufficientDataError(
            f"the rule behind the people's patterns is unknown, so {format_argument('thresholds')} "
            f"or {format_argument('universal')} is needed"
        )
    universe = Universe(define_universe(human.schema, human.provenance.trial_counts))
    if human.provenance.trial_counts is None:
        _check_grid_is_fine(human, universe)
    return universe


def _check_grid_is_fine(human: PatternData, unrestricted: Universe) -> None:
    """Raise if the values lie on a grid that allows fewer patterns. It may not be the design's."""
    schema = human.schema
    if (grid := human.provenance.find_grid(schema)) is None:
        return
    # A range that is long enough to separate all the stimuli represents an unbounded grid.
    steps, is_bounded = grid
    length = steps if is_bounded else (unrestricted.rule.upper * steps + 2) * schema.k
    if length > _MAX_GRID_LENGTH:
        return
    scales = [np.arange(int(length) + 1) / steps] * schema.k
    if is_bounded and schema.anchor_index is not None:
        scales[schema.anchor_index] = np.array([schema.anchor])
    restricted = Universe(UniverseDefinition(schema, Scales(scales)))
    if restricted.n < unrestricted.n:
        grid_name = f"multiples of 1/{steps}" if steps > 1 else "whole numbers"
        argument = format_argument("universal", restricted.n)
        if is_bounded and not isinstance(human.provenance.values, People):
            argument = format_argument("trials", steps)
        raise InsufficientDataError(
            f"the people's values are all {grid_name}, which allow only {restricted.n} of the "
            f"{unrestricted.n} patterns",
            f"say {argument} if no other values were possible, or "
            f"{format_argument('universal', unrestricted.n)} if they were",
        )
