"""R functions whose Python counterpart is a method, or returns a value of another shape."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import polars as pl

import pyclobe as pc
from pyclobe.utils.validation import to_list


def tabulate_forecast(found: Any, more: Any = None, **options: Any) -> tuple[Any, pl.DataFrame]:
    """Return a forecast, and a table with a row for each value of `more`."""
    forecast = pc.forecast(found, **options)
    low, high = forecast.unseen_interval
    unseen = {"unseen": forecast.unseen, "unseen_low": low, "unseen_high": high}
    rows = []
    for m in cast(list[int], to_list(forecast.rows if more is None else more)):
        new = dict(zip(["new", "new_low", "new_high"], forecast.new_patterns(m), strict=True))
        rows.append({"more": m} | new | unseen | {"good_turing": forecast.good_turing})
    return forecast, pl.DataFrame(rows)


def _call_method(self: Any, method: str, positional: Any = (), **options: Any) -> Any:
    return getattr(self, method)(*positional, **options)


def _render_raster(self: Any, method: str, inches: list[float], dpi: float, **options: Any) -> Any:
    """Render a plot as the pixels of R's native raster."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    canvas: Any = FigureCanvasAgg(Figure((inches[0], inches[1]), dpi, layout="constrained"))
    ax = canvas.figure.subplots()
    if method == "plot_pattern":
        pc.plot_pattern(self, ax=ax, **options)
    else:
        getattr(self, method)(ax=ax, **options)
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())
    return {"pixels": bytearray(pixels), "size": np.array(pixels.shape[:2])}


def _fit_process(partitions: Any, **options: Any) -> dict[str, float]:
    estimator = pc.pitman_yor.PitmanYorProcessEstimator(**options)
    accumulator = estimator.accumulator_factory().make()
    encoded = accumulator.acc_to_encoder().seq_encode(list(map(to_list, partitions)))
    accumulator.seq_update(encoded, np.ones(len(partitions)))
    fitted = estimator.estimate(None, accumulator.value())
    return {"alpha": fitted.alpha, "discount": fitted.discount}


def _sample_process(size: int, seed: int, **parameters: Any) -> np.ndarray:
    process = pc.pitman_yor.PitmanYorProcessDistribution(**parameters)
    return np.asarray(np.array(process.sampler(seed).sample(size)) + 1)


def _compute_log_density(partition: Any, **parameters: Any) -> float:
    return pc.pitman_yor.PitmanYorProcessDistribution(**parameters).log_density(to_list(partition))


def _get_demo_files() -> dict[str, object]:
    models = {name: str(path) for name, path in pc.demo.MODELS.items()}
    return {"trials": str(pc.demo.TRIALS), "models": models, "training": str(pc.demo.TRAINING)}


ADAPTERS: dict[str, Callable[..., Any]] = {
    "method": _call_method,
    "has_patterns": lambda x, candidates: x.contains(candidates),
    "raster": _render_raster,
    "pitman_yor_fit": _fit_process,
    "pitman_yor_sample": _sample_process,
    "pitman_yor_log_density": _compute_log_density,
    "demo_people": pc.demo.people,
    "demo_schedule": pc.demo.schedule,
    "demo_files": _get_demo_files,
    **pc.models.BUILT_IN,
}
