import re
from itertools import combinations, product

import pytest
import torch

import brute_force
import pyclobe as pc

DATA = {"A": [0.9, 0.5, 0.9, 0.2], "B": [0.5, 0.58, 0.4, 0.2], "C": [0.1, 0.66, 0.0, 0.7]}


def create_patterns(order, thresholds=0.1):
    return pc.patterns(DATA, thresholds, columns=list(order))


@pytest.mark.parametrize("order", ["ABC", "CAB", "BAC", "cba"])
def test_stimuli_are_aligned_by_name(order):
    human, model = create_patterns("ABC"), create_patterns(order)
    assert pc.gdistance(human, model, 19).gdistance == 0
    assert torch.equal(pc.pattern_distance(human, model), pc.pattern_distance(human))
    assert (human | model).counts.tolist() == [4, 2, 2]
    assert model in human


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (
            create_patterns("AB"),
            create_patterns("AC"),
            "stimuli differ: .* 'A', 'B', but .* 'A', 'C'",
        ),
        (create_patterns("AB"), create_patterns("AB", 0.2), r"rules differ: .*0\.1.*0\.2"),
        (
            create_patterns("AB", (0.2, -0.1)),
            create_patterns("BA", (0.2, -0.1)),
            "cannot be reordered",
        ),
        (create_patterns("AB"), pc.orderings(3), "2 stimuli, but .* has 3"),
    ],
)
def test_rejects_incompatible_sets(first, second, message):
    for call in [pc.pattern_distance, pc.PatternSet.merge, lambda a, b: pc.gdistance(a, b, 19)]:
        with pytest.raises(ValueError, match=message):
            call(first, second)


def test_float32_threshold_is_the_same_rule():
    assert (create_patterns("AB") | create_patterns("AB", torch.tensor(0.1))).n == 2


def test_membership():
    weak, all_patterns = pc.orderings(3, "weak"), pc.orderings(3)
    members = set(brute_force.cells(weak.inequality_matrices))
    expected = [cells in members for cells in brute_force.cells(all_patterns.inequality_matrices)]
    assert weak.contains(all_patterns).tolist() == expected
    assert (weak in all_patterns, all_patterns in weak) == (True, False)
    assert (weak | all_patterns).counts is None


def test_to_polars():
    table = create_patterns("ABC").to_polars()
    assert table.columns == ["label", "count", "frequency", "A_vs_B", "A_vs_C", "B_vs_C"]
    assert table.rows() == [
        ("A > B > C", 2, 0.5, 1, 1, 1),
        ("(C ~ B ~ A but C > A)", 1, 0.25, 0, -1, 0),
        ("C > A ~ B", 1, 0.25, 0, -1, -1),
    ]


def parse_label(label):
    wins, earlier = set(), []
    for tier in re.findall(r"\(.*?\)|\w(?: ~ \w)*", label):
        ties, _, exceptions = tier.partition(" but ")
        members = re.findall(r"\w", ties)
        wins |= set(product(earlier, members)) | set(re.findall(r"(\w) > (\w)", exceptions))
        earlier += members
    return tuple(((a, b) in wins) - ((b, a) in wins) for a, b in combinations("ABCD", 2))


def test_every_cell_can_be_read_back_from_the_label_even_with_cycles():
    all_patterns = list(product([-1, 0, 1], repeat=6))
    found = pc.PatternSet(
        torch.tensor(brute_force.matrices(all_patterns, 4)), stimuli=tuple("ABCD")
    )
    assert [parse_label(label) for label in found.labels()] == all_patterns


def test_set_is_always_distinct():
    made = pc.PatternSet(pc.imac([[0.9, 0.1]] * 4, 0.1), counts=torch.ones(4))
    assert (made.n, made.counts.tolist()) == (1, [4])


def test_indexing_and_set_algebra():
    human, weak = create_patterns("ABC"), pc.orderings(3, "weak")
    assert (human & weak).to_polars()["label", "count"].rows() == [
        ("A > B > C", 2),
        ("C > A ~ B", 1),
    ]
    assert (human - weak).labels() == ["(C ~ B ~ A but C > A)"]
    assert human["C > A ~ B"] == human[2] == human[-1] == human[2:] == human[[False, False, True]]
    assert human[[2, 0, 2]].counts.tolist() == [1, 2]
    assert [one.labels()[0] for one in human] == human.labels()
    assert "    2      1  C > A ~ B" in repr(human)
    with pytest.raises(ValueError, match="no pattern 'B > A > C'"):
        human["B > A > C"]


@pytest.mark.parametrize("stimuli", ["AC", "CA", "CBA"])
def test_selecting_stimuli_gives_the_patterns_of_those_columns(stimuli):
    assert (
        create_patterns("ABC")
        .select(list(stimuli))
        .to_polars()
        .equals(create_patterns(stimuli).to_polars())
    )


def test_merging_adds_failed_runs_and_takes_a_psp_result():
    import psp

    marked = torch.cat([pc.imac([[0.9, 0.1]], 0.1), torch.full((1, 2, 2), 99.0)])
    merged = pc.PatternSet(marked, counts=[1, 2]) | psp.PSPResult(marked, torch.tensor([5, 7]), 1)
    assert (merged.counts.tolist(), merged.failed, merged.independent) == ([6], 9, False)
    with pytest.raises(ValueError, match="not independent"):
        pc.forecast(merged)


@pytest.mark.parametrize(
    "other", [pc.Rule(0.1, inclusive=True), pc.Rule(0.1, -0.2), pc.Rule(0.2, -0.1)]
)
def test_rules_must_agree_in_every_part(other):
    assert create_patterns("AB", create_patterns("AB").rule) == create_patterns("AB")
    with pytest.raises(ValueError, match="rules differ"):
        create_patterns("AB") | create_patterns("AB", other)
