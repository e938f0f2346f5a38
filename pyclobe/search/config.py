"""`SearchConfig`: the validated arguments that stay fixed during a search."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from pyclobe.data.names import find_anchor_index, insert_anchor_name, to_label, validate_names
from pyclobe.data.people import People
from pyclobe.ordinal.alignment import align_matrices
from pyclobe.ordinal.discretization import PatternsResult, patterns
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.rule import Rule, Thresholds
from pyclobe.ordinal.schema import PatternSchema, merge_schemas
from pyclobe.search.space import ParameterSpace
from pyclobe.utils.messages import format_list, format_value
from pyclobe.utils.types import Ordering
from pyclobe.utils.validation import create_rng, to_list, validate_optional_float


@dataclass(frozen=True, eq=False)
class SearchConfig:
    """What stays fixed during a search.

    Attributes:
        schema: The rule, anchor and stimuli. `k` is 0 until the model has returned outputs.
        participant_ids: The ids of a search per participant, or None for one search.
        observed: The people's patterns in the order of `schema`, or None.
        observed_indices: The index in `observed` of each participant's own pattern, or -1.
        initial_points: Points of the unit cube to evaluate first.
    """

    space: ParameterSpace
    schema: PatternSchema
    seed: int
    participant_ids: tuple[object, ...] | None = None
    observed: Tensor | None = None
    observed_indices: np.ndarray | None = None
    initial_points: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))

    @property
    def participant_count(self) -> int:
        """The length of the participant axis."""
        return len(self.participant_ids or [None])


def convert_like(
    like: PatternSet | People | None, thresholds: Thresholds, ordering: Ordering
) -> PatternSet | None:
    """Convert the argument `like` to patterns."""
    return (
        like
        if like is None or isinstance(like, PatternSet)
        else patterns(like, thresholds, ordering)
    )


def create_config(
    bounds: object,
    rule: Rule | None,
    human: PatternSet | None,
    participants: object,
    stimuli: object,
    anchor: float | None,
    seed: int | None,
) -> SearchConfig:
    """Validate the arguments of `explore`, and complete them from `human`."""
    space, root_seed = ParameterSpace.from_bounds(bounds), int(create_rng(seed).integers(2**62))
    ids = None if participants is None else tuple(to_list(participants))
    if ids is not None and not 0 < len(ids) == len(set(map(to_label, ids))):
        raise ValueError(
            f"participants must be at least one id, with no repeats, got {format_list(ids)}"
        )
    anchor = (
        human.anchor
        if anchor is None and human is not None
        else validate_optional_float(anchor, "anchor")
    )
    names = None if stimuli is None else insert_anchor_name(validate_names(stimuli), anchor)
    if names and len(set(names)) < len(names):
        raise ValueError(f"stimuli must not repeat a name, got {format_list(names, 20)}")
    if human is None:
        return SearchConfig(
            space, PatternSchema(len(names or ()), names, rule or Rule(), anchor), root_seed, ids
        )
    if anchor is not None and find_anchor_index(human.stimuli) is None:
        raise ValueError("the people have no anchor, so the search cannot have one")

    k = len(names or human.names)
    requested = PatternData(
        human.inequality_matrices.new_empty(0, k, k), PatternSchema(k, names, rule, anchor)
    )
    if names:
        schema, matrices = align_matrices({"the search": requested, "like": human.data})
    else:
        schema = merge_schemas({"the search": requested.schema, "like": human.data.schema})
        matrices = {"like": human.inequality_matrices}
    observed_indices = None
    if ids is not None:
        indices = {}
        if isinstance(human, PatternsResult) and human.ids:
            indices = dict(zip(map(to_label, human.ids), human.pattern.tolist(), strict=True))
        observed_indices = np.array([indices.get(to_label(id), -1) for id in ids])
    schema = replace(schema, rule=schema.rule or Rule())
    return SearchConfig(
        space, schema, root_seed, ids, matrices["like"].to("cpu", torch.int8), observed_indices
    )


def check_same_search(requested: SearchConfig, stored: SearchConfig, name: str) -> None:
    """Raise unless the search `name`, whose configuration is `stored`, is the `requested` one."""

    def describe(config: SearchConfig) -> dict[str, object]:
        space, rule = config.space, config.schema.require_rule("a search")
        is_same_rule = rule.agrees_with(stored.schema.require_rule("a search"))
        return {
            "bounds": str(space),
            "thresholds": stored.schema.rule if is_same_rule else rule,
            "stimuli": config.schema.stimuli or stored.schema.stimuli,
            "anchor": config.schema.anchor,
            "participants": config.participant_ids
            and [to_label(id) for id in config.participant_ids],
        }

    expected = describe(stored)
    for argument, value in describe(requested).items():
        if value != expected[argument]:
            quote = repr if argument == "bounds" else format_value
            raise ValueError(
                f"{argument} {quote(value)} does not match "
                f"{quote(expected[argument])} in {name}; start a new search"
            )
