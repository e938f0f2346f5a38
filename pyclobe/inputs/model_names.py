"""The argument `models`, as a dict from names to unconverted models."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pyclobe.io.files import get_stem
from pyclobe.io.sources import expand_model_glob
from pyclobe.ordinal.participant_patterns import ParticipantPatterns
from pyclobe.ordinal.pattern_set import PartitioningResult, PatternSet
from pyclobe.utils.messages import select_message
from pyclobe.utils.types import Numbers, Source, Table

type ModelInput = (
    PatternSet | PartitioningResult | Table | Numbers | Source | Mapping[object, ModelInput]
)
"""Raw outputs, a path, finished patterns, or a dict of those by participant id."""

type Models = Mapping[str, ModelInput] | Source | Sequence[Mapping[str, ModelInput] | Source]
"""Models by name; or paths, each of which is a model named after its file."""


def name_models(models: Any) -> dict[str, object]:
    """Return each model by its name. A glob without a name gives a model per match."""
    pairs: list[tuple[str, object]] = []
    for part in models if isinstance(models, list | tuple) else [models]:
        if isinstance(part, Mapping) and not isinstance(part, ParticipantPatterns):
            pairs += [(str(name), model) for name, model in part.items()]
        elif isinstance(part, str | os.PathLike):
            paths = expand_model_glob(Path(part).expanduser())
            pairs += [
                (path.resolve().name if path.is_dir() else get_stem(path), path) for path in paths
            ]
        else:
            pairs = []
            break
    if not pairs:
        expected = select_message(
            "a dict from names to models, such as {'mine': outputs}", "a named list"
        )
        raise TypeError(f"models must be {expected}")
    if repeated := [
        name for name, count in Counter(name for name, _ in pairs).items() if count > 1
    ]:
        advice = select_message(
            "give each its own name", shell="give each its own name, as NAME=PATH"
        )
        raise ValueError(f"two models are called {repeated[0]!r}; {advice}")
    return dict(pairs)
