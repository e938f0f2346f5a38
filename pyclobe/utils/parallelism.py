"""Threads and worker processes."""

import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial

import torch

_IMPORTING_PROCESS = os.getpid()


def is_forked() -> bool:
    """Return True in a fork of a process that may have used torch or polars.

    A fork has none of its parent's threads, so their thread pools would deadlock. A fork server
    only imports modules, so its children inherit no pools.
    """
    parent_command = " ".join(sys.orig_argv)
    return os.getpid() != _IMPORTING_PROCESS and "multiprocessing.forkserver" not in parent_command


def is_main_thread() -> bool:
    """Return True in the main thread of the process."""
    return threading.current_thread() is threading.main_thread()


@contextmanager
def limit_torch_threads(thread_count: int) -> Iterator[None]:
    """Set torch's thread count inside the block. A count below 1 changes nothing."""
    previous_count = torch.get_num_threads()
    # Concurrent threads that each set and restored the count could leave it wrong.
    if thread_count < 1 or thread_count == previous_count or not is_main_thread():
        yield
        return
    torch.set_num_threads(thread_count)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)


def map_in_workers[T, R](
    executor: Executor, function: Callable[[T], R], items: Iterable[T]
) -> Iterator[R]:
    """Like `executor.map`, but results travel as bytes.

    A process pool would share each tensor through a file descriptor, which stays open.
    """
    return map(pickle.loads, executor.map(partial(_call_and_pickle, function), items))


def _call_and_pickle[T](function: Callable[[T], object], item: T) -> bytes:
    return pickle.dumps(function(item))
