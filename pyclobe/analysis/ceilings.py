"""Noise ceilings: whether trial noise alone could explain the people whom a model misses.

If the model were true, each person would be one of its runs, observed through a few trials. Mixture
weights over the runs are fitted to the people's counts. The ceiling is the weighted probability
that a run's noisy pattern is in the run's own pattern set.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from numpy.random import Generator
from scipy.special import bdtr, gammaln

from pyclobe.analysis.scores import ModelFit, Scores, describe_per_participant
from pyclobe.analysis.trial_noise import (
    ModelRuns,
    discretize_simulated,
    extract_runs,
    sample_binomial_proportions,
)
from pyclobe.errors import InsufficientDataError
from pyclobe.ordinal.schema import PatternSchema
from pyclobe.utils.display import TabularResult, format_p_value
from pyclobe.utils.messages import format_sentence

_PURPOSE = "a noise ceiling"
_EM_STEPS = 40
_MAX_RUNS = 2**14
_MAX_LIKELIHOODS = 2**26
_MAX_EXACT_OUTCOMES = 2**17
_SIMULATION_COUNT = 200_000


@dataclass(frozen=True, eq=False, repr=False)
class Ceilings(TabularResult):
    """The result of `Comparison.ceilings`.

    Attributes:
        table: A row per `model` with raw outputs. `alpha` is the share of people that it
            accommodates. `ceiling` is the share to expect if it were true, given trial noise. `p`
            is the probability of an alpha so low, at that ceiling.
        notes: Which models were left out, and why.
    """

    table: pl.DataFrame
    notes: tuple[str, ...]

    def heading(self) -> str:
        return "Noise ceilings: the alpha to expect of a true model"

    def summary(self) -> pl.DataFrame:
        return self.table

    def remarks(self) -> list[str]:
        sentences = [
            f"Trial noise {'cannot' if p < 0.05 else 'could'} explain all the misses of {name} "
            f"({format_p_value(p)})."
            for name, p in self.table["model", "p"].rows()  # type: ignore[attr-defined]
        ]
        return [*sentences, *self.notes]


def compute_ceilings(scores: Scores) -> Ceilings:
    """Compute the ceiling of every model that has raw outputs."""
    sample = scores.sample
    trials: np.ndarray = sample.require_trial_counts(_PURPOSE)
    values = sample.require_values(_PURPOSE).values.double().numpy(force=True)
    trials = np.broadcast_to(trials, values.shape)
    rows, errors = [], []
    for name in scores.ranking:
        fit, rng = scores.fits[name], np.random.default_rng(0)
        try:
            runs = extract_runs(fit.source, sample.schema, _PURPOSE, include_witnesses=True)
        except InsufficientDataError as error:
            errors.append(error)
            continue
        if (run_count := len(runs.probabilities)) > _MAX_RUNS:
            selected: np.ndarray = rng.permutation(run_count)[:_MAX_RUNS]
            runs = ModelRuns(runs.probabilities[selected], runs.set_indices[selected])
        people: np.ndarray = rng.permutation(len(values))[
            : _MAX_LIKELIHOODS // len(runs.probabilities)
        ]
        successes = np.round(values[people] * trials[people])
        weights = _fit_mixture_weights(runs.probabilities, successes, trials[people])
        ceiling = min(1.0, _compute_ceiling(runs, weights, trials[people], fit, sample.schema, rng))
        p = float(bdtr(int(fit.is_accommodated[people].sum()), len(people), ceiling))
        rows.append((name, scores.measures[name].alpha, ceiling, p))
    if not rows:
        raise errors[0]
    notes = (
        *(format_sentence(error.reason) for error in errors),
        *describe_per_participant(scores.sources),
    )
    return Ceilings(pl.DataFrame(rows, ["model", "alpha", "ceiling", "p"], orient="row"), notes)


def _compute_log_probabilities(probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(np.hstack([probabilities, 1 - probabilities]).clip(1e-12)))


def _fit_mixture_weights(
    probabilities: np.ndarray, successes: np.ndarray, trials: np.ndarray
) -> np.ndarray:
    """Fit mixture weights over the runs to the counts, by EM from equal weights."""
    counts, people = np.unique(
        np.hstack([successes, trials - successes]), axis=0, return_counts=True
    )
    scaled = torch.from_numpy(
        np.matmul(counts, _compute_log_probabilities(probabilities).T, dtype=np.float32)
    )
    # The floor keeps denormal numbers, which are slow, out of the products.
    likelihood = scaled.sub_(scaled.amax(1, keepdim=True)).clamp_(min=-40).exp_().numpy()
    proportions = (people / people.sum()).astype(np.float32)
    weights = np.full(len(probabilities), 1 / len(probabilities), np.float32)
    for _ in range(_EM_STEPS):
        weights = (weights * (proportions / (likelihood @ weights) @ likelihood)).clip(1e-15)
    return np.asarray(weights / weights.sum(dtype=np.float64))


def _compute_ceiling(
    runs: ModelRuns,
    weights: np.ndarray,
    trials: np.ndarray,
    fit: ModelFit,
    schema: PatternSchema,
    rng: Generator,
) -> float:
    def is_predicted(values: np.ndarray, set_indices: np.ndarray | int) -> np.ndarray:
        simulated = discretize_simulated(values, schema)
        indices: np.ndarray = fit.find_indices(simulated.data)[simulated.pattern.numpy()]
        return np.asarray(fit.membership[np.asarray(set_indices), indices])

    probabilities, counts = runs.probabilities, trials[0]
    is_enumerable = (trials == counts).all() and np.prod(counts + 1.0) <= _MAX_EXACT_OUTCOMES
    if fit.source.is_per_participant or not is_enumerable:
        indices: np.ndarray = rng.choice(len(probabilities), _SIMULATION_COUNT, p=weights)
        values = sample_binomial_proportions(
            probabilities[indices], rng.choice(trials, _SIMULATION_COUNT), rng
        )
        return float(is_predicted(values, runs.set_indices[indices]).mean())
    outcomes: np.ndarray = np.indices(counts + 1).reshape(len(counts), -1).T
    values = np.where(counts > 0, outcomes / np.maximum(counts, 1), probabilities[0])
    # An outcome's probability is a product over stimuli, so the sum factors into two halves.
    middle = int((np.cumprod(counts + 1.0) ** 2 <= len(outcomes)).sum())
    halves = slice(middle), slice(middle, None)
    left, right = (_compute_outcome_probabilities(probabilities[:, s], counts[s]) for s in halves)
    grid = is_predicted(values, 0).reshape(left.shape[1], right.shape[1])
    return float(weights @ ((left @ grid) * right).sum(1))


def _compute_outcome_probabilities(probabilities: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Return, for each run, the probability of every combination of counts."""
    joint: np.ndarray = np.ones((len(probabilities), 1))
    for probability, n in zip(probabilities.T, trials, strict=True):
        counts = np.array([np.arange(n + 1), np.arange(n, -1, -1)])
        log_coefficients = gammaln(n + 1) - gammaln(counts + 1).sum(0)
        marginal: np.ndarray = np.exp(
            _compute_log_probabilities(probability[:, None]) @ counts + log_coefficients
        )
        joint = (joint[:, :, None] * marginal[:, None]).reshape(len(probabilities), -1)
    return joint
