"""`CueCoding`: the cues of which each stimulus consists."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import torch
from torch import Tensor

from pyclobe.data.names import find_name_indices, normalize_name, to_label
from pyclobe.utils.messages import format_argument, format_list
from pyclobe.utils.validation import to_list

_SEPARATORS = re.compile(r"[\s+,_]*")


@dataclass(frozen=True)
class CueCoding:
    """The names of all cues, and each stimulus's cues unless its name is spelled from them."""

    cues: tuple[str, ...]
    compounds: Mapping[str, tuple[str, ...]] | None = None

    @classmethod
    def from_argument(cls, cues: object) -> Self:
        """Convert the argument `cues`."""
        if isinstance(cues, Mapping):
            compounds = {to_label(key): tuple(map(to_label, to_list(cues[key]))) for key in cues}
            names = tuple(dict.fromkeys(cue for part in compounds.values() for cue in part))
        else:
            compounds, names = None, tuple(map(to_label, to_list(cues)))
        if not names or "" in names or len(set(names)) < len(names):
            raise ValueError(
                f"cues must be at least one name, with no repeats, got {format_list(names)}"
            )
        return cls(names, compounds)

    def encode_stimuli(self, stimuli: Sequence[str]) -> Tensor:
        """Return a (cues, stimuli) float64 matrix that is 1 where a stimulus has a cue."""
        compounds = list(map(self._find_cues, stimuli))
        rows = [[cue in compound for compound in compounds] for cue in self.cues]
        return torch.tensor(rows, dtype=torch.float64, device="cpu")

    def _find_cues(self, stimulus: str) -> tuple[str, ...]:
        if self.compounds is not None:
            names = list(self.compounds)
            return self.compounds[
                names[find_name_indices([stimulus], names, "cues", "stimulus")[0]]
            ]
        is_case_significant = len(set(map(normalize_name, self.cues))) < len(self.cues)
        normalize = str if is_case_significant else normalize_name
        spellings = {normalize(cue): cue for cue in self.cues}

        @cache
        def parse(text: str) -> list[tuple[str, ...]]:
            """Return at most two ways to spell `text`, which is enough to detect ambiguity."""
            if _SEPARATORS.fullmatch(text):
                return [()]
            starts = {text, _SEPARATORS.sub("", text, count=1)}
            return [
                (cue, *others)
                for start in starts
                for spelling, cue in spellings.items()
                if start.startswith(spelling)
                for others in parse(start[len(spelling) :])
            ][:2]

        parses = parse(normalize(stimulus))
        if len(parses) != 1 or not 0 < len(parses[0]) == len(set(parses[0])):
            problem = "in more than one way" if len(parses) > 1 else "with each cue at most once"
            raise ValueError(
                f"the stimulus {stimulus!r} {'is' if len(parses) > 1 else 'cannot be'} "
                f"spelled from the cues {format_list(self.cues, 20)} {problem}; list every "
                f"cue in {format_argument('cues')}, give each "
                "stimulus's cues there by name, or leave its trials out with "
                f"{format_argument('where')}"
            )
        return parses[0]
