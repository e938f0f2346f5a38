import io
import signal
import subprocess
import sys
import time

import pytest
import torch

import pyclobe as pc
from pyclobe.utils.progress import iterate_slices


def compute_all_results(device):
    """Results that live on `device`, and results that come back to the CPU."""
    data = torch.rand(60_000, 9, generator=torch.Generator().manual_seed(1), device="cpu").to(
        device
    )
    few, many, wide = (pc.patterns(part, 0.1) for part in (data[:50, :5], data[:, :5], data))
    coded = few.inequality_matrices * 7
    device_results = [
        pc.imac(data[0], 0.1),
        pc.imac(data * 1000, 100),
        *(part for s in (few, many, wide) for part in (s.inequality_matrices, s.counts, s.pattern)),
        pc.gdistance(few, many, pc.orderings(5)).accommodation,
        pc.gdistance(coded, coded[::2], 2371, 0.5, few.frequencies).accommodation,
        pc.pattern_distance(few, many),
        pc.pattern_distance(coded, method="hamming"),
        (few | many).counts,
    ]
    scales = [(range(11), 5, 1), (range(3), 9, 0), (range(11), 4, (2, -1)), (range(99), 4, (9, -5))]
    return device_results, [
        pc.brutes(*scale, device=device).inequality_matrices for scale in scales
    ]


@pytest.mark.gpu
def test_gpu_results_equal_cpu_and_stay_on_device():
    (device_results, cpu_results) = compute_all_results("cuda")
    expected = compute_all_results("cpu")
    assert all(part.is_cuda for part in device_results)
    assert all(part.is_cpu for part in cpu_results)
    torch.testing.assert_close(
        (device_results, cpu_results), expected, rtol=0, atol=0, check_device=False
    )


def test_no_tensor_is_made_on_the_default_device():
    with torch.device("meta"):
        found = compute_all_results("cpu")
    torch.testing.assert_close(found, compute_all_results("cpu"), rtol=0, atol=0)


@pytest.mark.parametrize("in_terminal", [True, False])
def test_progress_shows_only_in_a_terminal(monkeypatch, in_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: in_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    for _ in iterate_slices(3, 1, "Working"):
        time.sleep(0.55 if in_terminal else 0)
    assert ("Working" in screen.getvalue()) == in_terminal


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_long_enumeration_stops_on_sigint():
    code = """
import signal
from pyclobe import brutes
signal.signal(signal.SIGINT, signal.default_int_handler)
print(flush=True)
brutes(range(101), 8, (20, -10), return_matrices=False)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert "assignments.py" in errors
    assert "KeyboardInterrupt" in errors
