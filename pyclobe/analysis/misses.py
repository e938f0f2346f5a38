"""Which people each model misses, and by how much."""

import numpy as np
import polars as pl
import torch
from torch import Tensor

from pyclobe.analysis.scores import Scores
from pyclobe.inputs.sample import Sample
from pyclobe.ordinal.alignment import align_matrices
from pyclobe.ordinal.distances import pattern_distance
from pyclobe.ordinal.labels import format_labels
from pyclobe.utils.messages import format_list, get_index_base
from pyclobe.utils.progress import iterate_slices

_DISTANCES_PER_CHUNK = 2**22


def get_participant_ids(sample: Sample) -> pl.Series:
    """Return the people's ids; or else their row numbers; or nulls, if only counts are known."""
    human, table = sample.patterns, sample.data.provenance.values
    name = (human.ids and table and table.id_column) or "id"
    rows = (
        np.arange(sample.size) + get_index_base() if human.has_row_order else [None] * sample.size
    )
    return pl.Series(name, human.ids or rows, strict=False)


def build_people_table(scores: Scores) -> pl.DataFrame:
    """Return a row per person: the id, the pattern, and whether each model produces it."""
    labels = pl.Series("pattern", scores.sample.patterns.labels()).gather(
        scores.sample.pattern_indices
    )
    columns = [get_participant_ids(scores.sample), labels]
    reserved_names = [column.name for column in columns]
    for name, fit in scores.fits.items():
        columns.append(
            pl.Series(f"model {name}" if name in reserved_names else name, fit.is_accommodated)
        )
    return pl.DataFrame(columns)


def list_misses(scores: Scores, name: str) -> pl.DataFrame:
    """Group the people whom a model misses by their pattern and the nearest in their set.

    The column `rows` lists each group's people by index.
    """
    if name not in scores.fits:
        raise ValueError(f"there is no model {name!r}, only {format_list(list(scores.fits), 20)}")
    sample, fit = scores.sample, scores.fits[name]
    missed = pl.DataFrame(
        {"set": fit.set_indices, "pattern": sample.pattern_indices}
    ).with_row_index("rows")
    groups = (
        missed.filter(~fit.is_accommodated)
        .group_by("set", "pattern")
        .agg("rows")
        .sort("set", "pattern")
    )
    labels: list[str | None] = []
    distances: list[int | None] = []
    for set_index, patterns in groups.group_by("set", maintain_order=True).agg("pattern").rows():
        model = fit.source.pattern_sets[set_index].data
        observed, predicted = align_matrices({"human": sample.data, "model": model})[1].values()
        if len(predicted):
            nearest, distance = _find_nearest(observed[patterns], predicted)
            labels += format_labels(predicted[nearest], sample.schema.names)
            distances += distance.long().tolist()
        else:
            labels += [None] * len(patterns)
            distances += [None] * len(patterns)
    observed = sample.data.matrices[groups["pattern"].to_list()]
    table = groups.with_columns(
        label=pl.Series(format_labels(observed, sample.schema.names), dtype=pl.String),
        nearest=pl.Series(labels, dtype=pl.String),
        distance=pl.Series(distances, dtype=pl.Int64),
    )
    table = table.group_by("label", "nearest", "distance", maintain_order=True).agg(
        pl.col("rows").explode(empty_as_null=False)
    )
    counts = table["rows"].list.len().cast(pl.Int64).to_numpy()
    table = table.with_columns(count=counts, share=counts / sample.size)
    table = table.select("label", "count", "share", "nearest", "distance", "rows")
    return table.sort("count", descending=True, maintain_order=True)


def _find_nearest(observed: Tensor, predicted: Tensor) -> tuple[Tensor, Tensor]:
    """Return the index and Kemeny distance of each observed pattern's nearest prediction."""
    distances = torch.full((len(observed),), torch.inf, dtype=torch.float64, device=observed.device)
    indices = torch.zeros_like(distances, dtype=torch.int64)
    for span in iterate_slices(len(predicted), max(1, _DISTANCES_PER_CHUNK // len(observed))):
        chunk_distances, chunk_indices = pattern_distance(observed, predicted[span]).min(1)
        indices = torch.where(chunk_distances < distances, chunk_indices + span.start, indices)
        distances = distances.minimum(chunk_distances)
    return indices, distances
