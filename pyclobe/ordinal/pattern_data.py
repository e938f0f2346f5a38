"""`PatternData`: the record that a `PatternSet` wraps, and that internal code passes around."""

from dataclasses import dataclass, replace
from typing import Self

from torch import Tensor

from pyclobe.ordinal.provenance import Provenance
from pyclobe.ordinal.schema import PatternSchema

_NO_PROVENANCE = Provenance()


@dataclass(frozen=True, eq=False)
class PatternData:
    """(n, k, k) matrices with their schema, counts and provenance. Nothing here is validated."""

    matrices: Tensor
    schema: PatternSchema
    counts: Tensor | None = None
    provenance: Provenance = _NO_PROVENANCE

    @property
    def n(self) -> int:
        """The number of patterns."""
        return self.matrices.shape[0]

    def replace_provenance(self, **changes: object) -> Self:
        """Return a copy in which these fields of the provenance are changed."""
        return replace(self, provenance=replace(self.provenance, **changes))  # type: ignore[arg-type]

    def take_patterns(self, rows: Tensor) -> Self:
        """Return the patterns at the indices `rows`."""
        rows = rows.to(self.matrices.device)
        return replace(
            self,
            matrices=self.matrices[rows],
            counts=None if self.counts is None else self.counts[rows],
            provenance=self.provenance.take_patterns(rows),
        )

    def filter_patterns(self, mask: Tensor) -> Self:
        """Return the patterns for which `mask` is true."""
        return self.take_patterns(mask.nonzero().flatten())
