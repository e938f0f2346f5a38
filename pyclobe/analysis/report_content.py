"""The analyses and figures that a report shows."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations

import polars as pl

from pyclobe.analysis.ceilings import compute_ceilings
from pyclobe.analysis.contrasts import compute_contrasts, format_verdict
from pyclobe.analysis.crossovers import compute_crossovers
from pyclobe.analysis.misses import get_participant_ids, list_misses
from pyclobe.analysis.replication import replication
from pyclobe.analysis.scores import ModelFit, Scores
from pyclobe.analysis.script import generate_script
from pyclobe.analysis.split_half import split_half
from pyclobe.analysis.sweep import Sweep, sweep_scores
from pyclobe.errors import InsufficientDataError
from pyclobe.forecasting.forecast import forecast
from pyclobe.ordinal.universal_set import get_universal_size
from pyclobe.plots.scores import draw_score_plane
from pyclobe.report.page import ReportFigure, check_report_path
from pyclobe.universal.inference import get_universal_origin
from pyclobe.utils.messages import format_count
from pyclobe.utils.types import PathLike

_THRESHOLD_FACTORS = (0.4, 0.7, 1, 1.6, 2.4)
_LEGEND_INCHES_PER_MODEL = 0.3


def build_report(
    scores: Scores,
    table: pl.DataFrame,
    path: PathLike,
    title: str,
    seed: int,
    thresholds: Sequence[float] | None,
    command: str | None,
) -> tuple[dict[str, object], dict[str, ReportFigure]]:
    """Return the variables of the report's template, and its figures."""
    check_report_path(path)
    human = scores.sample.patterns
    universal = scores.universal
    weight = scores.weight
    aggregate = scores.aggregate
    omissions = []

    def compute_section[T](name: str, compute: Callable[[], T]) -> T | None:
        try:
            return compute()
        except InsufficientDataError as error:
            omissions.append(f"{name} is left out, because {error.reason}.")
            return None

    zone = compute_section(
        "The zone of adequacy",
        lambda: split_half(human, universal, weight=weight, seed=seed, aggregate=aggregate),
    )
    other_sample = zone and replication(human, universal, weight, aggregate=aggregate)
    ceilings = compute_section("The test of trial noise", lambda: compute_ceilings(scores))
    if thresholds is None:
        sweep = compute_section("The sweep of thresholds", lambda: _sweep_nearby_thresholds(scores))
    else:
        sweep = sweep_scores(scores, thresholds)
    outlook, commonest = forecast(human, universal=universal), int(human.counts.argmax())
    variables = {
        "title": title,
        "seed": seed,
        "command": command or generate_script(scores, path, seed),
        "verdict": format_verdict(scores),
        "human": human,
        "people": scores.sample.people,
        "size": get_universal_size(universal),
        "origin": get_universal_origin(universal),
        "weight": weight,
        "aggregate": aggregate,
        "per_participant": [source.name for source in scores.sources if source.is_per_participant],
        "commonest": (human[commonest].labels()[0], int(human.counts[commonest])),
        "models": table.rows(named=True),
        "contrasts": compute_contrasts(scores, combinations(scores.ranking, 2)).rows(named=True),
        "crossovers": compute_crossovers(scores).rows(),
        "zone": zone,
        "replication": other_sample,
        "ceilings": ceilings,
        "sweep": sweep,
        "misses": {name: _list_missed_ids(scores, name) for name in scores.ranking},
        "outlook": outlook,
        "searches": {name: _describe_run_count(scores.fits[name]) for name in scores.ranking},
        "search_ranges": scores.search_ranges,
        "search_sentences": scores.describe_search(),
        "bounds": {name: _get_bounds(scores.fits[name]) for name in scores.ranking},
        "notes": [*scores.describe_inputs(include_outlooks=False), *omissions],
    }
    references = (standard.summary() if standard else None for standard in (zone, other_sample))
    legend_height = _LEGEND_INCHES_PER_MODEL * len(table)
    draw_plane = partial(
        draw_score_plane, table, weight, aggregate, next(references), next(references), legend=True
    )
    figures = {
        "plane": ReportFigure(draw_plane, 4 + legend_height),
        "discovery": ReportFigure(outlook.plot, 3.6),
    }
    if sweep:
        figures["sweep"] = ReportFigure(sweep.plot, 3 + legend_height)
    return variables, figures


def _sweep_nearby_thresholds(scores: Scores) -> Sweep:
    if not (threshold := scores.sample.schema.require_rule("a sweep").upper):
        raise InsufficientDataError("the rule has no threshold to vary")
    return sweep_scores(
        scores, [float(f"{threshold * factor:.12g}") for factor in _THRESHOLD_FACTORS]
    )


def _list_missed_ids(scores: Scores, name: str) -> list[dict[str, object]]:
    ids = get_participant_ids(scores.sample).cast(pl.String).to_list()
    return [
        row | {"ids": [ids[i] for i in row["rows"]]}
        for row in list_misses(scores, name).rows(named=True)
    ]


def _describe_run_count(fit: ModelFit) -> str:
    """Return a sentence on whether a model was run often enough."""
    model = fit.pooled
    if model.outlook:
        return model.outlook
    if model.counts is None or not (model.independent and model.n) or fit.source.is_per_participant:
        return "This cannot be judged, as its patterns do not come with counts of random runs."
    outlook = forecast(model)
    new = outlook.new_patterns(outlook.rows)
    advice = (
        "so its alpha and beta may both be too low" if new.expected >= 1 else "so it looks complete"
    )
    return (
        f"If its {format_count(outlook.rows, 'run')} had random parameters, as many again "
        f"would add about {new.expected:.0f} patterns ({new.low} to {new.high}) to its "
        f"{model.n}, {advice}."
    )


def _get_bounds(fit: ModelFit) -> str | None:
    search = fit.source.pattern_sets[0].data.provenance.search
    return search.bounds if search else None
