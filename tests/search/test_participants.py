from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pyclobe as pc
from demo_study import DEMO, HUMAN

SQUARE = {"x": (0, 1), "y": (0, 1)}
IDS = ["p1", 2, "=3"]
MODEL = pc.models.NNCAG(pc.demo.schedule(), stimuli=pc.demo.STIMULI, target="rare")


def scale_by_participant(parameters, indices):
    """Participant 0 has three patterns, 1 lacks s2 > s1, and 2 has only the tie."""
    return parameters * np.array([[1, 1], [1, 0], [0, 0]])[indices]


def run_search(model=scale_by_participant, **options):
    return pc.explore(
        model, SQUARE, 0.1, **{"participants": IDS, "evaluations": 400, "seed": 1} | options
    )


def get_witnesses(search):
    return {str(id): patterns.witnesses.rows() for id, patterns in search.items()}


def test_pattern_counts_only_for_the_participant_it_was_evaluated_for():
    calls = []

    def record(parameters, indices):
        calls.append(
            np.column_stack([indices, parameters, scale_by_participant(parameters, indices)])
        )
        return calls[-1][:, 3:]

    search = run_search(record)
    rows = np.vstack(calls)
    assert [search[id].n for id in IDS] == [3, 2, 1]
    for index, id in enumerate(IDS):
        evaluated = rows[rows[:, 0] == index, 1:]
        assert len(evaluated) == search.evaluations == 400
        assert search[id].to_polars().equals(pc.patterns(evaluated[:, 2:], 0.1).to_polars())
        assert set(search[id].witnesses.rows()) <= set(map(tuple, evaluated))


def test_built_in_witnesses_reproduce_their_patterns():
    ids = DEMO.ids[7:2:-1]
    search = pc.explore(
        MODEL, {"phi": (1, 2)}, like=HUMAN, participants=ids, evaluations=300, seed=1
    )
    assert tuple(search) == ids
    for id, patterns in search.items():
        outputs = MODEL(patterns.witnesses[:, :4].to_numpy(), MODEL.participants.index(id))
        assert pc.imac(np.insert(outputs.numpy(), 0, 0.5, 1), 0.125).equal(
            patterns.inequality_matrices.double()
        )
        assert patterns.witnesses["phi"].is_between(1, 2).all()


def test_shared_search_beats_separate_searches():
    shared = pc.explore(MODEL, like=HUMAN, evaluations=400, seed=1)
    separate = [
        pc.explore(MODEL, like=HUMAN, participants=[id], evaluations=800, seed=1)[id].n
        for id in DEMO.ids[:5]
    ]
    assert sum(shared[id].n for id in DEMO.ids[:5]) > sum(separate)
    row = pc.compare(HUMAN, {"m": shared}).table.row(0, named=True)
    assert shared.history["alpha", "beta"].row(-1) == pytest.approx((row["alpha"], row["beta"]))


def test_checkpoint_resumes_as_an_uninterrupted_search(tmp_path):
    calls = []

    def raise_keyboard_interrupt(parameters, indices):
        if len(calls) == 3:
            raise KeyboardInterrupt
        calls.append(len(parameters))
        return scale_by_participant(parameters, indices)

    with pytest.warns(pc.errors.ConvergenceWarning):
        assert run_search(raise_keyboard_interrupt, checkpoint=tmp_path / "c").evaluations < 400
    assert get_witnesses(run_search(checkpoint=tmp_path / "c")) == get_witnesses(run_search())
    with pytest.raises(ValueError, match="participants .* does not match"):
        run_search(checkpoint=tmp_path / "c", participants=IDS[::-1])


@pytest.mark.parametrize("name", ["search.csv", "search.parquet"])
def test_round_trips_through_one_file(tmp_path, name):
    pc.write_patterns(search := run_search(), tmp_path / name)
    stored = pc.read_patterns(tmp_path / name)
    assert get_witnesses(stored) == get_witnesses(search)
    assert all(stored[id] == search[id] for id in IDS)


def test_one_row_model_and_threads_give_the_serial_result():
    expected = get_witnesses(run_search())
    assert get_witnesses(run_search(batched=False)) == expected
    with ThreadPoolExecutor(2) as pool:
        assert get_witnesses(run_search(executor=pool)) == expected


def test_dask_client_runs_a_built_in_model(dask_client):
    options = {"like": HUMAN, "participants": DEMO.ids[:4], "evaluations": 100, "seed": 1}
    assert pc.explore(MODEL, executor=dask_client, **options) == pc.explore(MODEL, **options)


def test_participant_whose_runs_all_fail_has_no_patterns():
    search = run_search(lambda p, indices: np.where(indices[:, None] == 1, np.nan, p))
    assert [(search[id].n, search[id].failed) for id in IDS] == [(3, 0), (0, 400), (3, 0)]


def test_error_names_the_participant():
    with pytest.raises(pc.ModelError, match="for participant id '=3'"):
        run_search(lambda p, indices: p * np.ones((2, 1))[indices])


@pytest.mark.gpu
def test_built_in_model_searches_on_a_gpu():
    options = {"like": HUMAN, "evaluations": 300, "seed": 1}
    counts = [
        pc.explore(MODEL, device=device, **options).history["patterns"][-1]
        for device in ("cuda", "cpu")
    ]
    assert counts[0] == pytest.approx(counts[1], rel=0.03)
