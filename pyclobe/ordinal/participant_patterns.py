"""`ParticipantPatterns`: a pattern set for each participant."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from pyclobe.data.names import to_label
from pyclobe.ordinal.merging import merge_patterns
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.utils.display import wrap_paragraph
from pyclobe.utils.messages import format_count


class ParticipantPatterns(Mapping[object, PatternSet]):
    """A read-only dict from each participant's id to a model's `PatternSet` for that participant.

    `read_patterns` returns one for the file of a search with `participants`.
    """

    def __init__(self, pattern_sets: Mapping[object, PatternSet]) -> None:
        self.pattern_sets = dict(pattern_sets)
        self._sets_by_label = {to_label(id): patterns for id, patterns in pattern_sets.items()}

    def __getitem__(self, id: object) -> PatternSet:
        return self._sets_by_label[to_label(id)]

    def __iter__(self) -> Iterator[object]:
        return iter(self.pattern_sets)

    def __len__(self) -> int:
        return len(self.pattern_sets)

    @cached_property
    def pooled(self) -> PatternSet:
        """The patterns that occur for any participant."""
        sets = {f"participant {id!r}": patterns.data for id, patterns in self.pattern_sets.items()}
        return PatternSet(merge_patterns(sets))

    def __repr__(self) -> str:
        sizes = [patterns.n for patterns in self.values()]
        return "\n".join(
            map(
                wrap_paragraph,
                [
                    f"{type(self).__name__}: {format_count(len(self), 'participant')}, with "
                    f"{min(sizes)} to {max(sizes)} patterns each (mean "
                    f"{sum(sizes) / len(self):.1f})",
                    f"In all: {self.pooled.heading()}",
                    *filter(None, [self.pooled.outlook]),
                ],
            )
        )
