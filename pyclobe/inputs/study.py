"""Conversion of the public arguments that describe a study's people and models."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pyclobe.data.columns import ColumnSelection
from pyclobe.inputs.model_names import name_models
from pyclobe.inputs.model_source import (
    ModelOptions,
    ModelSource,
    convert_model,
    convert_swept_model,
    find_model_stimuli,
)
from pyclobe.inputs.sample import Sample, convert_sample
from pyclobe.io.batch import ParseOptions
from pyclobe.io.pattern_reader import ReadOptions
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.rule import Rule, to_optional_rule
from pyclobe.utils.validation import validate_optional_float


def create_read_options(
    thresholds: Any,
    ordering: str = "semiorder",
    id: str | None = None,
    columns: Sequence[str] | None = None,
    anchor: float | None = None,
    **parsing: Any,
) -> ReadOptions:
    """Convert the arguments that say how to read the people. `parsing` goes to `ParseOptions`."""
    rule, anchor = to_optional_rule(thresholds, ordering), validate_optional_float(anchor, "anchor")
    return ReadOptions(rule, ColumnSelection(id, columns), anchor, ParseOptions(**parsing))


def convert_study(
    human: Any,
    models: Any,
    options: ReadOptions,
    trials: Any,
    per_participant: bool | None,
    name: str = "human",
) -> tuple[Sample, list[ModelSource]]:
    """Convert the people, whose argument is called `name`, and then each model for them."""
    named = name_models(models)
    sample = convert_sample(
        human, options, trials, name, partial(find_model_stimuli, named.values(), options)
    )
    model_options = ModelOptions(options.parsing, per_participant)
    return sample, [
        convert_model(key, model, sample, model_options) for key, model in named.items()
    ]


def convert_swept_study(
    people: Any,
    models: Any,
    rules: Sequence[Rule],
    options: ReadOptions,
    trials: Any,
    per_participant: bool | None,
) -> tuple[list[Sample], list[list[ModelSource]]]:
    """Convert the people, and then each model, for each of `rules`."""
    named, first_options = name_models(models), replace(options, rule=rules[0])
    inspectable = [model for model in named.values() if not callable(model)]
    sample_options = options if isinstance(people, PatternSet) else first_options
    sample = convert_sample(
        people,
        sample_options,
        trials,
        "people",
        partial(find_model_stimuli, inspectable, first_options),
    )
    samples = list(map(sample.apply_rule, rules))
    model_options = ModelOptions(per_participant=per_participant)
    return samples, [
        convert_swept_model(name, model, samples, model_options) for name, model in named.items()
    ]
