"""Simulation of people from a model's outputs, which are response probabilities."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from pyclobe.data.value_table import ValueTable
from pyclobe.errors import InsufficientDataError
from pyclobe.inputs.model_source import ModelSource
from pyclobe.ordinal.discretization import PatternsResult, discretize_table
from pyclobe.ordinal.outputs import align_outputs
from pyclobe.ordinal.schema import PatternSchema

_MAX_BERNOULLI_TRIALS = 40  # up to this many, a draw per trial is faster than numpy's binomial
_PROBABILITY_TOLERANCE = 1e-6


class ModelRuns(NamedTuple):
    """The (runs, k) outputs of a model, and the index of each run's pattern set, ascending."""

    probabilities: np.ndarray
    set_indices: np.ndarray


def extract_runs(
    source: ModelSource, schema: PatternSchema, purpose: str, include_witnesses: bool
) -> ModelRuns:
    """Return the retained outputs of `source`. A search's are those of its uniform draws."""
    outputs, set_indices = [], []
    for index, patterns in enumerate(source.pattern_sets):
        tables = [patterns.data.provenance.values]
        if include_witnesses and patterns.witnesses is not None:
            values = patterns.witnesses[:, -patterns.k :].to_numpy(writable=True)
            tables.insert(0, ValueTable(torch.from_numpy(values), patterns.stimuli))
        if not (present := [table for table in tables if table and len(table.values)]):
            raise InsufficientDataError(
                f"{purpose} needs raw outputs, but {source.label} is only finished patterns",
                "give its outputs, or the result of explore()",
            )
        for table in present:
            outputs.append(align_outputs(table, source.label, schema).values.double().cpu())
            set_indices.append(np.full(len(table.values), index))
    probabilities = torch.cat(outputs).numpy()
    low, high = probabilities.min(), probabilities.max()
    if low < -_PROBABILITY_TOLERANCE or high > 1 + _PROBABILITY_TOLERANCE:
        raise InsufficientDataError(
            f"{purpose} requires probabilities in [0, 1], but {source.label} has range "
            f"[{low:.3g}, {high:.3g}]"
        )
    return ModelRuns(probabilities.clip(0, 1), np.concatenate(set_indices))


def sample_binomial_proportions(
    probabilities: np.ndarray, trial_counts: np.ndarray, rng: Generator
) -> np.ndarray:
    """Draw proportions of `trial_counts` trials. A value with 0 trials is returned unchanged."""
    if (max_count := trial_counts.max()) > _MAX_BERNOULLI_TRIALS:
        successes = rng.binomial(trial_counts, probabilities)
    else:
        limits = np.minimum(probabilities * 2**32, 2**32 - 1).astype(np.uint32)
        successes, counts = np.zeros(probabilities.shape, np.uint8), trial_counts.astype(np.uint8)
        for trial in range(max_count):
            bits = rng.bit_generator.random_raw(-(-limits.size // 2)).view(np.uint32)
            successes += (bits[: limits.size].reshape(limits.shape) < limits) & (counts > trial)
    return np.where(trial_counts > 0, successes / np.maximum(trial_counts, 1), probabilities)


def discretize_simulated(values: np.ndarray, schema: PatternSchema) -> PatternsResult:
    """Return the patterns of simulated people, by the rule of the real ones."""
    table = ValueTable(torch.from_numpy(values), schema.stimuli)
    return discretize_table(
        table, schema.require_rule("a simulation"), torch.int8, "the simulated people"
    )
