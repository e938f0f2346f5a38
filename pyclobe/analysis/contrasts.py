"""Differences between pairs of models, and the verdict."""

from collections.abc import Iterable
from typing import cast

import polars as pl
from scipy.special import bdtr

from pyclobe.analysis.intervals import compute_central_interval, draw_measures
from pyclobe.analysis.scores import Scores

_MEASURE_COLUMNS = [
    f"{name}{end}" for name in ("gdistance", "alpha") for end in ("", "_low", "_high")
]
_SCHEMA = (
    {"first": pl.String, "second": pl.String}
    | dict.fromkeys([*_MEASURE_COLUMNS, "p"], pl.Float64)
    | {"is_decisive": pl.Boolean}
)


def compute_contrasts(scores: Scores, pairs: Iterable[tuple[str, str]]) -> pl.DataFrame:
    """Return the first model's g and alpha minus the second's, and McNemar's exact test."""
    rows = []
    for pair in pairs:
        draws, measures = draw_measures(scores, pair), [scores.measures[name] for name in pair]
        row: list[object] = [*pair]
        for measure in ("gdistance", "alpha"):
            difference = getattr(measures[0], measure) - getattr(measures[1], measure)
            drawn_differences = getattr(draws[0], measure) - getattr(draws[1], measure)
            row += [difference, *compute_central_interval(drawn_differences, difference)]
        first, second = (scores.fits[name].is_accommodated for name in pair)
        discordant = int((first & ~second).sum()), int((second & ~first).sum())
        p = min(1.0, 2 * float(bdtr(min(discordant), sum(discordant), 0.5)))
        upper_limit = cast(float, row[list(_SCHEMA).index("gdistance_high")])
        rows.append(
            [*row, p, upper_limit + sum(_compute_adverse_shifts(scores, *pair).values()) < 0]
        )
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _compute_adverse_shifts(scores: Scores, better: str, worse: str) -> dict[str, float]:
    """Return how far more search could raise the g of `better`, and lower that of `worse`."""
    first, second = scores.search_ranges[better], scores.search_ranges[worse]
    return {
        better: first.high - scores.measures[better].gdistance if first else 0.0,
        worse: scores.measures[worse].gdistance - second.low if second else 0.0,
    }


def _quote_names(names: Iterable[str]) -> str:
    return " and ".join(f'"{name}"' for name in names)


def format_verdict(scores: Scores) -> str:
    """Say which model is best, and whether sampling noise or more search could change that."""
    verdict = _format_lead(scores)
    if unknown := [name for name in scores.ranking if scores.search_ranges[name] is None]:
        verdict += (
            f" This assumes that the patterns of {_quote_names(unknown)} are complete, as the "
            "depth of their search is unknown."
        )
    return verdict


def _format_lead(scores: Scores) -> str:
    best, *others = scores.ranking
    alpha, _, g = scores.measures[best]
    if not others:
        low, high = compute_central_interval(draw_measures(scores, [best])[0].gdistance, g)
        return (
            f'"{best}" produces the patterns of {alpha:.0%} of the people, and its g is {g:.3f} '
            f"(95% interval {low:.3f} to {high:.3f})."
        )
    # The pairs are in the order of the table of contrasts, so that the draws are the same.
    leads = compute_contrasts(scores, [(best, other) for other in others])
    noisy, undecided = leads.filter(pl.col("gdistance_high") >= 0), leads.remove("is_decisive")
    rivals = next(table for table in (noisy, undecided, leads) if len(table))
    _, runner_up, *difference = rivals.row(0)[:5]
    lead, high, low = (0.0 - number for number in difference)
    size = f"a difference in g of {lead:.3f}, 95% interval {low:.3f} to {high:.3f}"
    names = _quote_names(rivals["second"])
    if not len(undecided):
        has_ranges = any(scores.search_ranges[name] for name in (best, runner_up))
        errors = "sampling noise and search error" if has_ranges else "sampling noise"
        lead_text = f'its lead over "{runner_up}" is beyond {errors}'
        return f'"{best}" is the best model, and {lead_text} ({size}).'
    if not len(noisy):
        shifts = _compute_adverse_shifts(scores, best, runner_up)
        names_to_search = [
            name for name, shift in shifts.items() if shift >= max(shifts.values()) / 2
        ]
        return (
            f'"{best}" has the lowest g, but its lead over {names} is within search error '
            f"({size}). Run more evaluations of {_quote_names(names_to_search)}."
        )
    if (noisy["gdistance"] == 0).all():
        return f'"{best}" ties with {names} for the lowest g, so any lead is within sampling noise.'
    return (
        f'"{best}" has the lowest g, but its lead over {names} is within sampling noise ({size}).'
    )
