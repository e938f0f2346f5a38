"""Measurement of a workload's time and memory beside a peer's, and Markdown tables of them."""

import ctypes
import gc
import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import torch

_SECONDS_PER_FUNCTION = 1.5
_ROUND_COUNT = 3
_SLOW_SECONDS = 5  # a peer this slow is timed only once


@dataclass
class Workload:
    """`create_arguments` draws inputs for `function` and `peer`, whose results pass `are_equal`."""

    name: str
    create_arguments: Callable[[], tuple[Any, ...]]
    function: Callable[..., Any]
    peer: Callable[..., Any] | None = None
    are_equal: Callable[[Any, Any], bool] | None = None


def _time_call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[float, Any]:
    has_gpu = torch.cuda.is_initialized()
    start = time.perf_counter()
    result = function(*arguments)
    if has_gpu:
        torch.cuda.synchronize()
    return time.perf_counter() - start, result


def _time_round(function: Callable[..., Any], create_arguments: Callable[[], Any]) -> list[float]:
    """Return the seconds of each call in a short series of calls, each on new inputs."""
    times: list[float] = []
    deadline = time.perf_counter() + _SECONDS_PER_FUNCTION / _ROUND_COUNT
    while time.perf_counter() < deadline:
        # Inputs of fast calls are created in advance, as that would evict the code being timed.
        inputs = [create_arguments() for _ in range(30 if times and times[-1] < 2e-3 else 1)]
        times += [_time_call(function, arguments)[0] for arguments in inputs]
    return times


def measure_medians(
    functions: list[Callable[..., Any]], create_arguments: Callable[[], Any]
) -> list[float]:
    """Return each function's median seconds. They alternate, so that load affects them equally."""
    rounds = [
        [_time_round(function, create_arguments) for function in functions]
        for _ in range(_ROUND_COUNT)
    ]
    return [statistics.median(chain(*runs)) for runs in zip(*rounds, strict=True)]


def _read_status_megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def measure_call(
    function: Callable[..., Any], arguments: tuple[Any, ...]
) -> tuple[float, float, Any]:
    """Return one call's seconds, its peak memory in MB (NaN except on Linux), and its result."""
    reset_path = Path("/proc/self/clear_refs")
    if platform.libc_ver()[0] != "glibc" or not os.access(reset_path, os.W_OK):
        seconds, result = _time_call(function, arguments)
        return seconds, float("nan"), result
    gc.collect()
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    reset_path.write_text("5")  # resets the high-water mark
    before = _read_status_megabytes("VmRSS")
    if torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()
        before += torch.cuda.memory_allocated() / 1e6
    seconds, result = _time_call(function, arguments)
    on_device = torch.cuda.max_memory_allocated() / 1e6 if torch.cuda.is_initialized() else 0
    return seconds, _read_status_megabytes("VmHWM") + on_device - before, result


def print_row(*values: str | float) -> None:
    """Print a row of a Markdown table, with numbers to at least 3 significant digits."""
    cells = (v if isinstance(v, str) else f"{v:,.0f}" if v >= 100 else f"{v:.3g}" for v in values)
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*names: str) -> None:
    """Print the head of a Markdown table whose columns after the first are numbers."""
    print_row(*names)
    print_row("---", *["---:"] * (len(names) - 1))


def report_workloads(workloads: Iterable[Workload], peer_name: str, name_filter: str) -> None:
    """Print a row per workload. Beside a floor, the ratio is pyclobe's time over the floor's."""
    print_header("Workload", "pyclobe, ms", f"{peer_name}, ms", "Ratio", "Peak MB", "Peer's MB")
    for workload in workloads:
        if name_filter not in workload.name:
            continue
        function = workload.function
        peer = workload.peer
        create_arguments = workload.create_arguments
        arguments = create_arguments()
        function(*create_arguments())
        _, memory, result = measure_call(function, arguments)
        if peer is None:
            del result
            print_row(
                workload.name,
                measure_medians([function], create_arguments)[0] * 1e3,
                "",
                "",
                f"{memory:.0f}",
                "",
            )
            continue
        peer_seconds, peer_memory, expected = measure_call(peer, arguments)
        if workload.are_equal and not workload.are_equal(result, expected):
            raise SystemExit(f"{workload.name}: the results differ")
        del result, expected
        if peer_seconds < _SLOW_SECONDS:
            seconds, peer_seconds = measure_medians([function, peer], create_arguments)
        else:
            (seconds,) = measure_medians([function], create_arguments)
        ratio = seconds / peer_seconds if peer_name == "Floor" else peer_seconds / seconds
        print_row(
            workload.name,
            seconds * 1e3,
            peer_seconds * 1e3,
            ratio,
            f"{memory:.0f}",
            f"{peer_memory:.0f}",
        )
