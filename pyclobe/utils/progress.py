"""Iteration in chunks, with progress bars."""

import sys
from collections.abc import Iterable


def is_interactive() -> bool:
    """Return True in a Jupyter kernel, or if stderr is a TTY."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


def track_progress[T](steps: Iterable[T], total: int | None, label: str) -> Iterable[T]:
    """Iterate over `steps`, and show a progress bar once they have taken a second."""
    if total in (0, 1) or not is_interactive():
        return steps
    from tqdm import tqdm

    return tqdm(steps, label, total, leave=False, delay=1)


def iterate_slices(total: int, step: int, label: str | None = None) -> Iterable[slice]:
    """Return consecutive slices that cover `range(total)`. A `label` adds a progress bar."""
    starts = range(0, total, step)
    slices = (slice(start, min(start + step, total)) for start in starts)
    return slices if label is None else track_progress(slices, len(starts), label)
