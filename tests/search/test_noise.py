from functools import partial

import numpy as np
import pytest

import pyclobe as pc

SQUARE, CUBE = dict.fromkeys("xy", (0, 1)), dict.fromkeys("xyz", (0, 1))


def simulate_equal_stimuli(parameters):
    return np.random.binomial(200, np.repeat(parameters, 3, 1)) / 200


class OwnGenerator:
    def __init__(self):
        self.rng = np.random.default_rng(1)

    def __call__(self, parameters):
        return self.rng.binomial(200, np.repeat(parameters, 3, 1)) / 200


def add_noise_per_call(parameters):
    return np.repeat(parameters, 3, 1) + np.random.normal(0, 0.03, 3)


def reseed_in_each_call(parameters):
    return np.repeat(parameters, 3, 1) + np.random.default_rng(1).normal(
        0, 0.03, (len(parameters), 3)
    )


def add_noise_in_a_corner(parameters):
    return np.where(
        parameters > 0.95, np.random.normal(parameters, 0.03, (len(parameters), 3)), parameters
    )


def run_search(model=simulate_equal_stimuli, **options):
    return pc.explore(model, {"p": (0, 1)}, 0.05, **{"evaluations": 3000, "seed": 1} | options)


@pytest.mark.parametrize(
    "model",
    [
        simulate_equal_stimuli,
        OwnGenerator(),
        add_noise_per_call,
        reseed_in_each_call,
        add_noise_in_a_corner,
    ],
)
def test_noise_adds_no_pattern_unless_it_is_kept(model):
    row_counts = []
    search = run_search(lambda p: row_counts.append(len(p)) or model(p))
    assert (search.labels(), search.noisy) == (["s1 ~ s2 ~ s3"], True)
    assert sum(row_counts) == search.evaluations == 3000
    assert run_search(model, noise="keep").n > 5


def test_averaging_finds_the_true_patterns_of_a_binomial_model():
    def compute_probabilities(p):
        return np.c_[p[:, 0], p[:, 1], p.prod(1), p.mean(1)]

    truth = pc.explore(compute_probabilities, SQUARE, 0.1, evaluations=20_000, seed=1)
    search = pc.explore(
        lambda p: np.random.binomial(500, compute_probabilities(p)) / 500,
        SQUARE,
        0.1,
        evaluations=20_000,
        seed=1,
    )
    assert (search - truth).n == 0
    assert search.n >= 0.8 * truth.n
    assert pc.imac(compute_probabilities(search.witnesses[:, :2].to_numpy()), 0.1).equal(
        search.inequality_matrices.double()
    )


def test_averages_noise_for_each_participant():
    def simulate(parameters, indices):
        return (
            np.random.binomial(
                200, parameters * np.array([[1, 1], [1, 0], [0, 0]])[indices] / 2 + 0.25
            )
            / 200
        )

    search = pc.explore(simulate, SQUARE, 0.1, participants=[0, 1, 2], evaluations=2000, seed=1)
    assert [patterns.n for patterns in search.values()] == [3, 2, 1]


def test_model_without_noise_repeats_few_rows():
    rows = []
    search = pc.explore(lambda p: rows.append(p.copy()) or p, CUBE, 0.1, evaluations=20_000, seed=1)
    interior = np.vstack(rows)[(np.vstack(rows) % 1 != 0).all(1)]
    assert not search.noisy
    assert 0 < len(interior) - len(np.unique(interior, axis=0)) < 50


def test_chaotic_rounding_is_not_noise():
    def iterate_logistic_map(parameters):
        x = parameters * (1 - 1e-16 * (len(parameters) % 7))
        for _ in range(100):
            x = 3.9 * x * (1 - x)
        return x

    search = pc.explore(iterate_logistic_map, CUBE, 0.1, evaluations=1000, seed=1)
    assert (search.noisy, search.n) == (False, 19)


def test_rejects_rows_that_depend_on_the_batch():
    def normalize(p):
        return np.exp(5 * p) / np.exp(5 * p).sum()

    with pytest.raises(pc.ModelError, match="other rows in its batch.*batched=False"):
        pc.explore(normalize, CUBE, 0.1, evaluations=1000, seed=1)
    assert pc.explore(normalize, CUBE, 0.1, evaluations=1000, seed=1, batched=False).n == 19


@pytest.mark.parametrize("noise", ["average", "keep"])
def test_dask_rejects_a_copied_generator_and_accepts_the_global_one(dask_client, noise):
    generator = np.random.default_rng(1)
    with pytest.raises(pc.ModelError, match="same noise in every job"):
        run_search(
            lambda p: generator.normal(p, 0.1, (len(p), 3)), executor=dask_client, noise=noise
        )
    search = run_search(
        lambda p: np.random.normal(p, 0.03, (len(p), 3)),
        executor=dask_client,
        noise=noise,
        evaluations=900,
    )
    assert (search.n == 1) == (noise == "average")


@pytest.mark.parametrize(
    "other",
    [lambda p: p * 0, lambda p: p[:, ::-1], lambda p: np.minimum(p, 0.7), lambda p: p * np.nan],
)
def test_checkpoint_and_resume_reject_another_model(tmp_path, other):
    search = pc.explore(abs, CUBE, 0.1, evaluations=500, checkpoint=tmp_path / "c", seed=1)
    stored = (tmp_path / "c").read_bytes()
    for options in [{"checkpoint": tmp_path / "c"}, {"resume": search}]:
        with pytest.raises(ValueError, match="does not give the outputs"):
            pc.explore(other, CUBE, 0.1, evaluations=500, **options)
    assert (tmp_path / "c").read_bytes() == stored


def test_checkpoint_rejects_a_change_to_one_participant(tmp_path):
    options = {"participants": range(40), "evaluations": 100, "checkpoint": tmp_path / "c"}
    pc.explore(lambda p, indices: p, SQUARE, 0.1, **options)
    with pytest.raises(ValueError, match="does not give the outputs"):
        pc.explore(
            lambda p, indices: p * np.where(indices == 17, 0.9, 1)[:, None], SQUARE, 0.1, **options
        )


@pytest.mark.parametrize(("noise", "other"), [("average", "keep"), ("keep", "average")])
def test_noisy_search_resumes_only_with_its_model_and_mode(noise, other):
    def simulate(p, shift=0):
        return np.random.normal(p + shift, 0.02)

    explore = partial(pc.explore, bounds=SQUARE, thresholds=0.1, evaluations=1000, seed=1)
    search = explore(simulate, noise=noise, evaluations=700)
    assert explore(simulate, noise=noise, resume=search).evaluations == 1000
    with pytest.raises(ValueError, match=f"used noise='{noise}'"):
        explore(simulate, noise=other, resume=search)
    with pytest.raises(ValueError, match="does not give the outputs"):
        explore(partial(simulate, shift=0.3), noise=noise, resume=search)


def test_resume_never_replaces_further_progress_or_another_file(tmp_path):
    explore = partial(pc.explore, abs, SQUARE, 0.1)
    early = explore(evaluations=500, seed=1)
    first = explore(evaluations=3000, resume=early, checkpoint=tmp_path / "c")
    with pytest.raises(ValueError, match="less than the 3000 already completed"):
        explore(evaluations=1000, resume=early, checkpoint=tmp_path / "c")
    assert explore(evaluations=3000, checkpoint=tmp_path / "c") == first
    (tmp_path / "data.csv").write_text("A,B\n")
    with pytest.raises(pc.FileError):
        explore(resume=early, checkpoint=tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_text() == "A,B\n"
