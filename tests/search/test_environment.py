"""The search under the caller's torch settings, devices, threads and annotations."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch

import pyclobe as pc
from demo_study import HUMAN

SQUARE = {"x": (0, 1), "y": (0, 1)}


def run_search(model=abs, **options):
    return pc.explore(model, SQUARE, 0.1, **{"evaluations": 500, "seed": 1} | options)


@pytest.mark.parametrize("device", ["gpu", "cuda:99"])
def test_rejects_unknown_or_absent_device(device):
    with pytest.raises(ValueError, match=f"device='{device}' cannot be used"):
        run_search(device=device)


@pytest.mark.parametrize(
    "create_context",
    [partial(torch.autocast, "cpu"), partial(torch.device, "meta"), torch.inference_mode],
)
def test_result_is_independent_of_torch_context(create_context):
    model = pc.models.NNCAG(
        pc.demo.schedule().filter(["p001", "p002"]), stimuli=pc.demo.STIMULI, target="rare"
    )
    with create_context():
        single, shared = run_search(), pc.explore(model, like=HUMAN, evaluations=300, seed=1)
    assert single.witnesses.equals(run_search().witnesses)
    assert shared == pc.explore(model, like=HUMAN, evaluations=300, seed=1)


@pytest.mark.gpu
def test_accepts_people_on_a_gpu():
    human = pc.patterns(torch.tensor([[0.9, 0.1], [0.13, 0.14]], device="cuda"), 0.1)
    assert run_search(like=human).history["alpha"][-1] == 1


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_seed_reproduces_noise_on_the_device(device):
    first, second = (run_search(lambda p: p + torch.rand_like(p), device=device) for _ in range(2))
    assert first.witnesses.equals(second.witnesses)


def test_named_threads_leave_global_generators_unchanged():
    np.random.seed(7)
    with ThreadPoolExecutor(2, thread_name_prefix="work") as pool:
        run_search(executor=pool)
    assert np.random.random() == np.random.RandomState(7).random()


def test_accepts_model_with_unresolvable_annotation():
    def model(parameters: ImportedOnlyForTypeChecking):  # noqa: F821
        return parameters

    assert run_search(model).n == 3


@pytest.mark.parametrize("evaluations", [1, 3, 100])
def test_counts_add_up_for_a_torch_model_without_arrays(evaluations):
    result = run_search(lambda p: p.clone(), evaluations=evaluations)
    assert result.counts.sum() + result.failed == evaluations
