"""The stored form of a search, and checkpoint files."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pyclobe.errors import FileError
from pyclobe.io.archive import StoredType, dump_archive, load_archive
from pyclobe.io.files import translate_read_errors, write_atomically
from pyclobe.io.stored_types import BASE_STORED_TYPES
from pyclobe.search.archive import PatternArchive
from pyclobe.search.config import SearchConfig
from pyclobe.search.geometry import PatternGeometry
from pyclobe.search.scheduler import Scheduler
from pyclobe.search.separate_surrogates import SeparateSurrogates
from pyclobe.search.space import ParameterRange, ParameterSpace
from pyclobe.search.surrogate import Surrogate
from pyclobe.search.tables import Evaluations, FoundPatterns, PatternRows, TargetPatterns
from pyclobe.utils.types import PathLike

_SAVE_INTERVAL_FACTOR = 10  # the time between saves, as a multiple of the last save's duration
_EVALUATION_KEYS = "participants points outputs"


def _restore_archive(
    geometry: PatternGeometry,
    found: FoundPatterns,
    targets: TargetPatterns,
    uniform: Evaluations,
    uniform_draws: int,
    failed_counts: np.ndarray,
) -> PatternArchive:
    """Recompute the keys, which are not stored, because the hash may change between releases."""

    def restore_keys[T: PatternRows](table: T) -> T:
        keys = geometry.compute_keys(table.participants, table.cells)
        return replace(table, keys=keys).take_rows(keys.argsort())

    return PatternArchive(
        geometry, restore_keys(found), restore_keys(targets), uniform, uniform_draws, failed_counts
    )


SEARCH_STORED_TYPES = (
    *BASE_STORED_TYPES,
    StoredType("parameter_range", ParameterRange, "name low high scale log_weight"),
    StoredType("parameter_space", ParameterSpace, "ranges"),
    StoredType(
        "search_config",
        SearchConfig,
        "space schema seed participant_ids observed observed_indices initial_points",
    ),
    StoredType("geometry", PatternGeometry, "rule k dtype participant_count"),
    StoredType("evaluations", Evaluations, _EVALUATION_KEYS),
    StoredType(
        "found_patterns",
        FoundPatterns,
        f"{_EVALUATION_KEYS} cells counts uniform_counts first_seen",
        partial(FoundPatterns, keys=np.empty(0)),
    ),
    StoredType(
        "target_patterns",
        TargetPatterns,
        f"{_EVALUATION_KEYS} cells distances attempt_counts is_observed",
        partial(TargetPatterns, keys=np.empty(0)),
    ),
    StoredType(
        "pattern_archive",
        PatternArchive,
        "geometry found targets uniform uniform_draws failed_counts",
        _restore_archive,
    ),
    StoredType("surrogate", Surrogate, "sizes weights moments center scale embeddings step_count"),
    StoredType("separate_surrogates", SeparateSurrogates, "members"),
    StoredType(
        "scheduler",
        Scheduler,
        "config evaluations archive recent embeddings neighbors surrogate emitter_statistics "
        "noise initial_count last_success",
    ),
)


class Checkpoint:
    """The file of a search, or none if `path` is None."""

    def __init__(self, path: PathLike | None) -> None:
        self.path, self._next_save_time = None if path is None else Path(path).expanduser(), 0.0

    def load(self) -> Scheduler | None:
        """Return the stored search, or None if the file does not exist."""
        if self.path is None or not self.path.exists():
            return None
        with translate_read_errors(self.path, "a checkpoint of explore()"):
            stored = load_archive(self.path.read_bytes(), SEARCH_STORED_TYPES)
        if not isinstance(stored, Scheduler):
            raise FileError(f"{self.path}: is not a checkpoint of explore()")
        return stored

    def save(self, scheduler: Scheduler, only_if_due: bool = False) -> None:
        """Replace the file atomically. `only_if_due` bounds the fraction of time spent saving."""
        start = time.monotonic()
        if (
            self.path is None
            or not scheduler.evaluations
            or (only_if_due and start < self._next_save_time)
        ):
            return
        with write_atomically(self.path) as temporary_path:
            temporary_path.write_bytes(dump_archive(scheduler, SEARCH_STORED_TYPES))
        self._next_save_time = time.monotonic() + _SAVE_INTERVAL_FACTOR * (time.monotonic() - start)
