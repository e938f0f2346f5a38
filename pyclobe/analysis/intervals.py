"""Sampling intervals of a model's scores, for another sample of as many people.

People are counted in cells: by which models accommodate them, and by whether their pattern is a
singleton. The cells' proportions are drawn from a Dirichlet distribution. More singletons mean more
observed patterns, which changes beta. A plain bootstrap would lose those patterns.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pyclobe.analysis.scores import ModelFit, Scores
from pyclobe.ordinal.formulas import (
    TAIL_PROBABILITY,
    compute_clopper_pearson_interval,
    compute_gdistance,
    to_float_count,
)
from pyclobe.ordinal.universal_set import get_universal_size

_DRAW_COUNT = 5000
_DIRICHLET_PRIOR = 0.25
_MIN_UNOBSERVED_COUNT = 1e-9
_SEARCH_COLUMNS = {"evaluations": pl.Int64, "search_low": pl.Float64, "search_high": pl.Float64}


class MeasureDraws(NamedTuple):
    """Draws of a model's three scores."""

    alpha: np.ndarray
    beta: np.ndarray
    gdistance: np.ndarray


def compute_central_interval(draws: np.ndarray, estimate: float) -> tuple[float, float]:
    """Return the central 95% of `draws`, extended if necessary to contain `estimate`."""
    low, high = np.quantile(draws, [TAIL_PROBABILITY, 1 - TAIL_PROBABILITY])
    return float(np.minimum(low, estimate)), float(np.maximum(high, estimate))


def draw_measures(scores: Scores, names: Sequence[str]) -> list[MeasureDraws]:
    """Draw the scores of one model, or of two jointly, with a fixed seed."""
    fits = [scores.fits[name] for name in names]
    sample = scores.sample
    rng = np.random.default_rng(0)
    region_count = 2 ** len(fits)
    is_singleton = sample.pattern_counts[sample.pattern_indices] == 1
    cells = (
        sum(fit.is_accommodated * 2**i for i, fit in enumerate(fits)) + region_count * is_singleton
    )
    counts = np.bincount(cells, minlength=2 * region_count)
    is_possible = np.tile(_find_possible_regions(fits, get_universal_size(scores.universal)), 2) | (
        counts > 0
    )
    proportions = np.zeros((_DRAW_COUNT, len(counts)))
    proportions[:, is_possible] = rng.dirichlet(counts[is_possible] + _DIRICHLET_PRIOR, _DRAW_COUNT)
    extra_singletons = (sample.size * proportions - counts)[:, region_count:]
    unobserved = to_float_count(scores.unobserved_count) - extra_singletons.sum(1)
    unobserved = np.maximum(unobserved, _MIN_UNOBSERVED_COUNT)

    def compute_cell_means(values: np.ndarray, default: np.ndarray | float) -> np.ndarray:
        means = np.bincount(cells, values, len(counts)) / np.maximum(counts, 1)
        return np.where(counts > 0, means, default)

    # With a set per participant, beta also varies within a cell. The residuals of each model's beta
    # and g add normal noise to the sample mean, with their joint covariance.
    draws, residuals = [], []
    for index, (name, fit) in enumerate(zip(names, fits, strict=True)):
        is_hit = np.arange(len(counts)) >> index & 1
        betas = np.nan_to_num(scores.compute_betas(name))
        coverage = compute_cell_means(fit.coverage[sample.pattern_indices], is_hit)[region_count:]
        shifted = (fit.excess_counts.mean() - extra_singletons @ coverage) / unobserved
        shift = (
            (shifted - betas.mean())[:, None]
            if scores.unobserved_count
            else np.full((1, 1), np.nan)
        )
        cell_betas, cell_offsets = np.full(len(counts), betas.mean()), np.zeros(len(counts))
        if fit.source.is_per_participant:
            own_g = compute_gdistance(fit.is_accommodated, betas, scores.weight)
            cell_betas = compute_cell_means(betas, betas.mean())
            at_mean_beta = compute_gdistance(is_hit, cell_betas, scores.weight)
            cell_offsets = compute_cell_means(own_g, at_mean_beta) - at_mean_beta
            residuals += [betas - cell_betas[cells], own_g - (at_mean_beta + cell_offsets)[cells]]
        drawn_betas = cell_betas + shift
        cell_g = compute_gdistance(is_hit, drawn_betas.clip(0, 1), scores.weight) + cell_offsets
        draws.append(
            [
                proportions @ is_hit,
                np.vecdot(proportions, drawn_betas),
                np.vecdot(proportions, cell_g),
            ]
        )

    if residuals:
        covariance = np.cov(residuals, bias=True) / sample.size
        noise = iter(rng.multivariate_normal(np.zeros(len(residuals)), covariance, _DRAW_COUNT).T)
        for fit, measures in zip(fits, draws, strict=True):
            for measure in measures[1:] if fit.source.is_per_participant else ():
                measure += next(noise)
    results = []
    for alpha, beta, participant_g in draws:
        sample_g = compute_gdistance(alpha, beta.clip(0, 1), scores.weight)
        g = participant_g.clip(0, 1) if scores.aggregate == "participant" else sample_g
        results.append(MeasureDraws(alpha, beta.clip(0, 1), g))
    return results


def _find_possible_regions(fits: Sequence[ModelFit], universal_size: int) -> np.ndarray:
    """Return whether any possible pattern lies in each region of the models' Venn diagram."""
    first, last = fits[0].possible.n, fits[-1].possible.n
    if any(fit.source.is_per_participant for fit in fits):
        return np.ones(2 ** len(fits), bool)
    if len(fits) == 1:
        return np.array([first < universal_size, first > 0])
    shared = int((fits[0].find_indices(fits[1].possible) >= 0).sum())
    return np.array(
        [first + last - shared < universal_size, first > shared, last > shared, shared > 0]
    )


def build_ranking_table(scores: Scores) -> pl.DataFrame:
    """Return a row per model, by increasing g, with its intervals."""
    rows = []
    for name in scores.ranking:
        fit = scores.fits[name]
        measures = scores.measures[name]
        (draws,) = draw_measures(scores, [name])
        alpha_interval = compute_clopper_pearson_interval(
            int(fit.is_accommodated.sum()), scores.sample.size
        )
        intervals = {
            "alpha": map(float, alpha_interval),
            "gdistance": compute_central_interval(draws.gdistance, measures.gdistance),
            "beta": compute_central_interval(draws.beta, measures.beta),
        }
        row = {"model": name, "patterns": fit.pooled.n, **measures._asdict()}
        row["outside"] = fit.pooled.n - fit.possible.n
        for measure, (low, high) in intervals.items():
            row |= {f"{measure}_low": low, f"{measure}_high": high}
        search = dict(zip(_SEARCH_COLUMNS, scores.search_ranges[name] or [None] * 3, strict=True))
        rows.append(row | {"failed": fit.pooled.failed} | search)
    return pl.DataFrame(rows, schema_overrides=_SEARCH_COLUMNS)
