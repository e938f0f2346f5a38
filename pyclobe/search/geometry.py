"""`PatternGeometry`: where outputs lie relative to patterns, and the keys of patterns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from pyclobe.ordinal.discretization import compute_cells
from pyclobe.ordinal.rule import Rule
from pyclobe.ordinal.triangle import count_cells, get_difference_matrix

_MAX_MAGNITUDE = 1e30
_MAX_CELLS_PER_ARRAY = 2**20  # per participant; bounds the temporaries of many stimuli


def clip_to_finite(outputs: np.ndarray) -> np.ndarray:
    """Replace infinite outputs with large float64 values, on which arithmetic is safe."""
    return np.asarray(outputs.clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE), np.float64)


@dataclass(frozen=True)
class PatternGeometry:
    """The rule of a search, for `k` outputs of type `dtype` and `participant_count` participants.

    A key is an int64 with a participant index in its high bits, and a hash of a pattern in its low
    bits. The hash is a sum over cells, so changing one cell adds one term.
    """

    rule: Rule
    k: int
    dtype: torch.dtype
    participant_count: int

    @cached_property
    def _hash_bits(self) -> int:
        return 63 - (self.participant_count - 1).bit_length()

    @property
    def max_rows(self) -> int:
        """The greatest number of rows whose cells may be in memory as floats."""
        return max(1, _MAX_CELLS_PER_ARRAY * self.participant_count // count_cells(self.k))

    @cached_property
    def cell_hashes(self) -> np.ndarray:
        """Each cell's term in the hash."""
        return np.random.default_rng(self.k).integers(2**63, size=count_cells(self.k)) | 1

    @cached_property
    def difference_matrix(self) -> np.ndarray:
        """The (cells, k) matrix that maps outputs to their differences."""
        return get_difference_matrix(self.k, torch.device("cpu")).numpy()

    def combine_keys(self, participants: np.ndarray | int, hashes: np.ndarray) -> np.ndarray:
        """Return the keys of `participants` with the patterns of `hashes`, which may be keys."""
        return np.asarray(hashes & (2**self._hash_bits - 1) | participants << self._hash_bits)

    def compute_keys(self, participants: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Return the key of each participant and row of `cells`."""
        return self.combine_keys(
            participants, np.einsum("nc,c->n", cells, self.cell_hashes, dtype=np.int64)
        )

    def compute_cells(self, outputs: np.ndarray) -> np.ndarray:
        """Return the int8 cells of `outputs`, exactly as `patterns` computes them."""
        return (
            compute_cells(torch.from_numpy(outputs).to(self.dtype), self.rule)
            .to(torch.int8)
            .numpy()
        )

    def compute_differences(self, outputs: np.ndarray) -> np.ndarray:
        """Return the difference behind each cell."""
        matrix = torch.from_numpy(self.difference_matrix)  # torch's thread count is under control
        return (torch.from_numpy(clip_to_finite(outputs)) @ matrix.T).numpy()

    def compute_margins(self, differences: np.ndarray) -> np.ndarray:
        """Return the distance of each difference from the nearer threshold."""
        upper, lower = self.rule.upper, self.rule.lower
        return np.asarray(np.minimum(abs(differences - upper), abs(differences - lower)))

    def compute_shortfalls(
        self, differences: np.ndarray, cells: np.ndarray, margin: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Return the change in each difference that would put it `margin` inside its cell."""
        upper, lower, indices = self.rule.upper, self.rule.lower, np.add(cells, 1, dtype=np.intp)
        edges = np.array([-np.inf, lower, upper, np.inf])
        max_margins = np.array([np.inf, (upper - lower) / 2, np.inf])
        margins = np.minimum(margin, max_margins.take(indices))
        low, high = edges[:-1].take(indices) + margins, edges[1:].take(indices) - margins
        return np.asarray(np.minimum(np.maximum(differences, low), high) - differences)
