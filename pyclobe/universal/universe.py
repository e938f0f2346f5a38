"""`Universe`: the size and the members of a universal set, without its enumeration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Number

import numpy as np
import torch
from torch import Tensor

from pyclobe.data.names import (
    find_name_indices,
    generate_default_names,
    insert_anchor_name,
    validate_names,
)
from pyclobe.errors import InsufficientDataError
from pyclobe.ordinal.alignment import find_stimulus_order, permute_stimuli
from pyclobe.ordinal.pattern_set import Patterns, to_pattern_data
from pyclobe.ordinal.provenance import TrialCounts
from pyclobe.ordinal.rule import Thresholds, to_rule
from pyclobe.ordinal.schema import PatternSchema, check_positional_matching, merge_schemas
from pyclobe.ordinal.triangle import is_semiorder, read_cells
from pyclobe.universal.assignments import CHUNK_SIZE, compute_feasibility, enumerate_general_keys
from pyclobe.universal.counting import fubini, semiorders
from pyclobe.universal.scales import Scales, validate_length
from pyclobe.universal.unlabelled_orders import count_anchored_patterns, count_patterns, find_orders
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.messages import format_argument, format_count, format_list, format_trial_range
from pyclobe.utils.types import Ordering, Trials
from pyclobe.utils.validation import to_list, validate_integer, validate_optional_float

_MAX_TOTAL_TRIALS = 100_000


@dataclass(frozen=True, eq=False)
class UniverseDefinition:
    """A schema that has a rule, and each stimulus's scale. No scales means any real values."""

    schema: PatternSchema
    scales: Scales | None
    description: str = "those possible on the scales given"


@expand_docstring
class Universe:
    """A universal set: every pattern that a design makes possible.

    `compare` derives it from the people, so you rarely need to create one. `pattern in universe`
    tests a pattern.

    Args:
        stimuli: The names of the stimuli, or their number, not counting the anchor.
        thresholds: {thresholds}
        ordering: {ordering}
        inclusive: {inclusive}
        trials: The number of trials behind each proportion, as `12`, or by stimulus as
            `{"A": 12, "B": [5, 6]}`, where a list gives all the numbers that occur. By default,
            a stimulus can take any value.
        anchor: {anchor}

    Attributes:
        k: The number of stimuli, with the anchor.
        description: What the set is, in a few words.

    Examples:
        >>> import pyclobe as pc
        >>> pc.Universe(5, 0.125)
        2371 patterns: all semiorders of 5 stimuli
        >>> pc.Universe(4, 0.125, trials=12, anchor=0.5)
        2083 patterns: those possible with 12 trials per stimulus and an anchor of 0.5
        >>> pc.imac([0.0, 0.5, 1.0], 0.1) in pc.Universe(3, 0.1, trials=1)
        False
    """

    def __init__(
        self,
        stimuli: int | Sequence[str] | UniverseDefinition,
        thresholds: Thresholds = None,
        ordering: Ordering = "semiorder",
        *,
        inclusive: bool = False,
        trials: Trials | None = None,
        anchor: float | None = None,
    ) -> None:
        if isinstance(stimuli, UniverseDefinition):
            definition = stimuli
        else:
            rule = to_rule(thresholds, ordering, inclusive)
            anchor = validate_optional_float(anchor, "anchor")
            is_count = isinstance(stimuli, Number)
            names = generate_default_names(validate_length(stimuli)) if is_count else stimuli
            names = insert_anchor_name(validate_names(names), anchor)
            schema = PatternSchema(len(names), names, rule, anchor)
            definition = define_universe(
                schema, None if trials is None else validate_trial_counts(trials, schema)
            )
            if is_count:
                definition = replace(definition, schema=PatternSchema(schema.k, rule=rule))
        self.definition = definition
        self.k, self.stimuli = definition.schema.k, definition.schema.stimuli
        self.rule = definition.schema.require_rule("a universal set")
        self.description = definition.description

    @cached_property
    def n(self) -> int:
        """The number of patterns."""
        return count_universe(self, torch.device("cpu"), CHUNK_SIZE)

    def contains(self, patterns: Patterns) -> Tensor:
        """Test which of `patterns` are possible.

        Args:
            patterns: A pattern set, or matrices.

        Returns:
            A boolean tensor, with a value for each pattern.
        """
        data, scales = to_pattern_data(patterns, "patterns"), self.definition.scales
        schemas = {"the universal set": self.definition.schema, "the patterns": data.schema}
        schema, matrices = merge_schemas(schemas), data.matrices
        if (order := find_stimulus_order(schema, data.schema)) is not None:
            matrices = permute_stimuli(matrices, order, self.rule, "the patterns")
        check_positional_matching(schemas)
        cells = read_cells(matrices)
        is_possible = (cells == cells.sign()).all(1)
        if self.rule.is_symmetric:  # a fast filter; an intransitive pattern converges slowly
            is_possible &= is_semiorder(matrices, is_weak=scales is None and self.rule.upper == 0)
        if scales is not None and self.k > 1:
            rows = is_possible.nonzero().flatten()
            is_possible[rows] = compute_feasibility(
                scales.values, self.rule, scales.dtype, matrices[rows]
            )
        return is_possible

    def __contains__(self, pattern: Patterns) -> bool:
        return bool(self.contains(pattern).all())

    def __repr__(self) -> str:
        return f"{format_count(self.n, 'pattern')}: {self.description}"


def count_universe(universe: Universe, device: torch.device, chunk_size: int) -> int:
    """Count the patterns of `universe` by the fastest algorithm that applies."""
    k, rule, scales = universe.k, universe.rule, universe.definition.scales
    if scales is None:
        return fubini(k) if rule.upper == 0 else semiorders(k)
    if rule.is_symmetric and scales.are_identical():
        return count_patterns(find_orders(k, scales.find_first_ties(scales.values[0], rule)), k)
    index = min(range(k), key=lambda i: len(scales.values[i]))
    anchor, scale = scales.values[index], scales.values[index - 1]
    if rule.is_symmetric and len(anchor) == 1 and scales.are_identical(ignored_index=index):
        union = np.union1d(scale, anchor)
        first_ties = scales.find_first_ties(union, rule)
        position = union.searchsorted(anchor).item()
        return count_anchored_patterns(k - 1, first_ties, position, anchor in scale)
    return len(enumerate_general_keys(scales.values, rule, scales.dtype, device, chunk_size, False))


def define_universe(schema: PatternSchema, trial_counts: TrialCounts | None) -> UniverseDefinition:
    """Define the patterns of proportions of `trial_counts` trials, or of any values if None."""
    rule, schema = schema.require_rule("a universal set"), replace(schema, is_order_explicit=True)
    if trial_counts is None:
        if not rule.is_symmetric:
            raise InsufficientDataError(
                f"no formula counts the patterns of {rule}, so {format_argument('trials')} or "
                f"{format_argument('universal')} is needed",
                "brutes() lists those of any scale",
            )
        kind = "weak orderings" if rule.upper == 0 else "semiorders"
        description = f"all {kind} of {format_count(schema.k, 'stimulus', 'stimuli')}"
        return UniverseDefinition(replace(schema, anchor=None), None, description)

    if unknown := [schema.names[i] for i in schema.measured_indices if not trial_counts[i]]:
        raise InsufficientDataError(
            f"the stimulus {format_list(unknown)} has neither trials nor a known value",
            f"pass {format_argument('universal')}",
        )
    occurring = sorted({count for counts in trial_counts for count in counts})
    if sum(occurring) > _MAX_TOTAL_TRIALS:
        raise InsufficientDataError(
            f"{format_list(occurring)} trials are past the limit of {_MAX_TOTAL_TRIALS} in all",
            "so many allow nearly every semiorder, so give that number as "
            f"{format_argument('universal')}",
        )
    scales = {(): np.array([schema.anchor], float)} | {
        counts: np.unique(np.hstack([np.arange(count + 1) / count for count in counts]))
        for counts in set(trial_counts) - {()}
    }
    description = f"those possible with {format_trial_range(occurring[0], occurring[-1])}"
    if schema.anchor_index is not None:
        description += f" and an anchor of {schema.anchor:g}"
    return UniverseDefinition(
        schema, Scales([scales[counts] for counts in trial_counts]), description
    )


def validate_trial_counts(trials: object, schema: PatternSchema) -> TrialCounts:
    """Convert the argument `trials` for the stimuli of `schema`."""
    if not (names := schema.measured_names):
        raise ValueError("trials need at least one stimulus that varies")
    if isinstance(trials, Mapping):
        if len(trials) != len(names):
            raise ValueError(f"trials must be one number, or one for each of {format_list(names)}")
        entries = list(trials.values())
        indices = find_name_indices(names, list(trials), "trials", "stimulus")
        counts = [to_list(entries[index]) for index in indices]
    else:
        counts = [[trials]] * len(names)
    validated = [tuple(sorted({validate_integer(n, "trials", 1) for n in row})) for row in counts]
    if schema.anchor_index is not None:
        validated.insert(schema.anchor_index, ())
    return tuple(validated)
