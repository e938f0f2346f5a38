"""Every public call and command on a small and a large simulated study, beside its floor.

The floor reads what the call is given, and writes what it returns, once each.
"""

import dataclasses
import inspect
import io
import math
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import pyclobe as pc
from pyclobe import pitman_yor
from pyclobe.utils.memory import allocate_uninitialized
from timing import Workload

SIZES = {"small": (83, 4, 2000), "large": (30_000, 6, 500_000)}  # people, stimuli, runs of a model
TRIALS, THRESHOLD = 10, 0.15
MODEL = """
import numpy as np
def model(parameters):
    mixing = np.cos(np.outer(np.arange(1, parameters.shape[1] + 1), np.arange(1, {k} + 1)))
    return 1 / (1 + np.exp(-parameters @ mixing))
"""


def write_study(directory: Path, size: str) -> None:
    """Simulated trials, two models' outputs, and the source of one of the models."""
    (n, k, runs), rng = SIZES[size], np.random.default_rng()
    stimuli, source = list("ABCDEFGH"[:k]), MODEL.format(k=k)
    (directory / "model.py").write_text(source)
    model = load_model(directory)
    probabilities = model(rng.normal(0.5, 0.5, (n, 4))).repeat(TRIALS)
    row = pl.int_range(len(probabilities))
    pl.select(
        ppt=row // (k * TRIALS),
        cue=pl.lit(pl.Series(stimuli)).gather(row // TRIALS % k),
        said=pl.Series(np.where(rng.random(len(probabilities)) < probabilities, "rare", "common")),
        rt=pl.Series(rng.uniform(300, 1500, len(probabilities)).round(1)),
    ).write_csv(directory / "trials.csv")
    pl.DataFrame(model(rng.uniform(-2, 2, (runs, 4))), stimuli).write_csv(directory / "mixed.csv")
    pl.DataFrame(rng.random((runs, k)), stimuli).write_csv(directory / "free.csv")


def load_model(directory: Path) -> Callable[[np.ndarray], np.ndarray]:
    return runpy.run_path(str(directory / "model.py"))["model"]


def access_data(value: Any, writes: bool) -> None:
    """Pass once over all the data in a value."""
    match value:
        case torch.Tensor() if writes:
            allocate_uninitialized(value.shape, value.dtype, value.device).fill_(1)
        case torch.Tensor() | np.ndarray() if math.prod(value.shape):
            value.max()
        case pl.DataFrame():
            value.write_ipc(io.BytesIO())
        case Path() if writes:
            value.write_bytes(value.read_bytes())
        case Path():
            {".csv": pl.read_csv, ".parquet": pl.read_parquet}[value.suffix](value)
        case Axes():
            render_axes(Figure().subplots())
        case dict():
            access_data(list(value.values()), writes)
        case list() | tuple() if len(value) > 50:
            np.array(value, object).tolist()
        case list() | tuple():
            for part in value:
                access_data(part, writes)
        case pc.PatternSet():
            access_data(vars(value), writes)
        case _ if dataclasses.is_dataclass(value):
            access_data(vars(value), writes)


def render_axes(ax: Axes) -> Axes:
    ax.figure.savefig(io.BytesIO(), format="png")
    return ax


def create_saver(write: Callable[..., Any], path: Path) -> Callable[..., Path]:
    def save(value: Any) -> Path:
        write(value, path)
        return path

    return save


def create_python_calls(directory: Path, size: str) -> dict[str, tuple[Any, ...]]:
    """Each call's name, its function and its arguments."""
    trials, (n, k, runs) = directory / "trials.csv", SIZES[size]
    files = {name: directory / f"{name}.csv" for name in ("mixed", "free")}
    table, outputs = pl.read_csv(trials), {name: pl.read_csv(path) for name, path in files.items()}
    design = {"stimulus": "cue", "stimuli": outputs["free"].columns, "anchor": 0.5}
    proportions = partial(pc.proportions, response="said", target="rare", **design)
    people, values = proportions(table), torch.tensor(outputs["free"].to_numpy()).contiguous()
    halves = [people.filter(people.ids[i::2]) for i in (0, 1)]
    human = pc.patterns(people, THRESHOLD)
    sets = {name: pc.read_patterns(path, THRESHOLD, anchor=0.5) for name, path in files.items()}
    mixed, free = sets.values()
    result = pc.compare(human, sets)
    universe = partial(pc.Universe, design["stimuli"], THRESHOLD, trials=TRIALS, anchor=0.5)
    model, bounds = load_model(directory), dict.fromkeys("abcd", (-2, 2))
    explore = partial(pc.explore, model, bounds, like=human, evaluations=runs // 5)
    search, outlook, zone = explore(), pc.forecast(human), pc.split_half(human)
    recover, swept = partial(pc.recovery, like=human), [0.05, 0.15, 0.25]
    contrast = partial(pc.compare_groups, thresholds=THRESHOLD)
    process = pitman_yor.PitmanYorProcessDistribution(2.5, 0.4, 60)
    partitions, encode = process.sampler().sample(n), process.dist_to_encoder().seq_encode

    def fit(encoded: Any) -> Any:
        estimator = pitman_yor.PitmanYorProcessEstimator(estimate_discount=True)
        accumulator = estimator.accumulator_factory().make()
        accumulator.seq_update(encoded, np.ones(n))
        return estimator.estimate(None, accumulator.value())

    def on_new_comparison(analyze: Callable[[pc.Comparison], Any]) -> tuple[Any, ...]:
        """A comparison caches its results, so each call starts from a new one."""
        return lambda *inputs: analyze(pc.compare(*inputs)), human, sets

    def create_plot_call(draw: Callable[..., Axes]) -> tuple[Any, ...]:
        return (lambda: render_axes(draw(ax=Figure().subplots())),)

    stored = {suffix: directory / f"patterns.{suffix}" for suffix in ("csv", "parquet")}
    for path in stored.values():
        pc.write_patterns(free, path)
    return {
        "imac": (pc.imac, values, THRESHOLD),
        "patterns": (pc.patterns, values, THRESHOLD),
        "patterns, a frame": (pc.patterns, outputs["free"], THRESHOLD),
        "gdistance": (pc.gdistance, human, free, result.universal),
        "pattern_distance": (pc.pattern_distance, human[:500], free),
        "orderings": (pc.orderings, k + 1),
        "brutes": (pc.brutes, range(TRIALS + 1), k + 1, 1.5),
        "brutes, asymmetric": (pc.brutes, range(TRIALS + 1), k + 1, (2, -1)),
        "brutes, 3 values": (pc.brutes, range(3), 2 * k, 0.5),
        "stirling2": (pc.stirling2, k**3, k**2),
        "fubini": (pc.fubini, k**3),
        "semiorders": (pc.semiorders, k**3),
        "Universe": (lambda: universe().n,),
        "Universe.contains": (universe().contains, free),
        "PatternSet": (pc.PatternSet, free.inequality_matrices),
        "PatternSet.merge": (pc.PatternSet.merge, free, mixed),
        "PatternSet.contains": (pc.PatternSet.contains, free, mixed),
        "PatternSet - PatternSet": (pc.PatternSet.__sub__, free, mixed),
        "PatternSet.select": (pc.PatternSet.select, free, free.stimuli[:0:-1]),
        "PatternSet[label]": (pc.PatternSet.__getitem__, free, free[-1].labels()[0]),
        "PatternSet.labels": (pc.PatternSet.labels, free),
        "PatternSet.cells": (pc.PatternSet.cells, free),
        "PatternSet.to_polars": (pc.PatternSet.to_polars, free),
        "read_table": (pc.read_table, trials),
        "proportions": (proportions, trials),
        "proportions, a frame": (proportions, table),
        "read_schedule": (
            partial(pc.read_schedule, stimulus="cue", cues=design["stimuli"], outcome="said"),
            trials,
        ),
        "means": (partial(pc.means, measure="rt", **design), trials),
        "People.filter": (pc.People.filter, people, people.ids[::2]),
        "People.select": (pc.People.select, people, people.stimuli[::-1]),
        "People.table": (lambda people: people.table, people),
        "read_patterns, outputs": (pc.read_patterns, files["free"], THRESHOLD),
        **{f"read_patterns, {suffix}": (pc.read_patterns, path) for suffix, path in stored.items()},
        **{
            f"write_patterns, {e}": (create_saver(pc.write_patterns, p), free)
            for e, p in stored.items()
        },
        "compare": (pc.compare, human, sets),
        "compare, frames": (pc.compare, human, outputs),
        "compare, files": (pc.compare, human, files),
        "Comparison.verdict": on_new_comparison(lambda result: result.verdict),
        "Comparison.contrasts": on_new_comparison(lambda result: result.contrasts),
        "Comparison.people": on_new_comparison(lambda result: result.people),
        "Comparison.crossovers": on_new_comparison(lambda result: result.crossovers),
        "Comparison.misses": on_new_comparison(lambda result: result.misses("mixed")),
        "Comparison.ceilings": on_new_comparison(pc.Comparison.ceilings),
        "Comparison.report": on_new_comparison(
            create_saver(pc.Comparison.report, directory / "report.html")
        ),
        "sweep": (pc.sweep, people, outputs, swept),
        "split_half": (pc.split_half, human),
        "SplitHalf.judge": (pc.SplitHalf.judge, zone, 0.8, 0.1),
        "replication": (pc.replication, human),
        "recovery": (recover, sets),
        "compare_groups": (contrast, *halves),
        "explore": (explore,),
        "Exploration.volumes": (lambda: search.volumes,),
        "forecast": (pc.forecast, free),
        "Forecast.new_patterns": (outlook.new_patterns, n),
        "Forecast.rows_needed": (outlook.rows_needed, 0.95),
        "Forecast.curve": (outlook.curve,),
        "Pitman-Yor sample": (process.sampler().sample, n),
        "Pitman-Yor seq_encode": (encode, partitions),
        "Pitman-Yor seq_log_density": (process.seq_log_density, encode(partitions)),
        "Pitman-Yor estimate": (fit, encode(partitions)),
        "plot_pattern": create_plot_call(partial(pc.plot_pattern, free)),
        "Comparison.plot": create_plot_call(partial(result.plot, zone=zone)),
        "Comparison.plot_weights": create_plot_call(result.plot_weights),
        "Comparison.plot_frequencies": create_plot_call(result.plot_frequencies),
        "SplitHalf.plot": create_plot_call(zone.plot),
        "Replication.plot": create_plot_call(pc.replication(human).plot),
        "Recovery.plot": create_plot_call(recover(sets, repeats=5).plot),
        "Sweep.plot": create_plot_call(pc.sweep(people, outputs, swept).plot),
        "GroupComparison.plot": create_plot_call(contrast(*halves, permutations=99).plot),
        "Forecast.plot": create_plot_call(outlook.plot),
        "Exploration.plot": create_plot_call(search.plot),
        "Exploration.plot_slice": create_plot_call(partial(search.plot_slice, "a", "b")),
    }


def create_commands(directory: Path, size: str) -> dict[str, tuple[str, list[str]]]:
    """Each command's arguments, and the files that it reads."""
    _, k, runs = SIZES[size]
    rule = f"--threshold {THRESHOLD} --anchor 0.5"
    design = f"--stimulus cue --response said --target rare {rule}"
    study, bounds = ["trials.csv", "mixed.csv", "free.csv"], [f"--bound {p}=-2:2" for p in "abcd"]
    return {
        "count": (f"{k} --trials {TRIALS} {rule}", []),
        "patterns": (f"trials.csv {design}", ["trials.csv"]),
        "patterns, saved": (f"free.csv {rule} -o out.csv", ["free.csv"]),
        "compare": (f"{' '.join(study)} {design}", study),
        "compare, a report": (f"{' '.join(study)} {design} --report out.html", study),
        "explore": (f"model.py:model {' '.join(bounds)} {rule} --evaluations {runs // 5}", []),
    }


def run_python(directory: Path, *arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], cwd=directory, check=True, capture_output=True)


def create_workload(name: str, function: Callable[..., Any], *arguments: Any) -> Workload:
    get_result = cache(lambda: function(*arguments))

    def floor(*inputs: Any) -> None:
        access_data(inputs, writes=False)
        access_data(get_result(), writes=True)

    def create_arguments() -> tuple[Any, ...]:
        get_result()  # now, so that the floor is not charged for it
        return arguments

    return Workload(name, create_arguments, function, floor)


def create_workloads(device: str) -> Iterator[Workload]:
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            write_study(directory := Path(name), size)
            calls = create_python_calls(directory, size)
            public = {name for name in pc.__all__ if inspect.isfunction(getattr(pc, name))}
            if untimed := public - {call.split(",")[0] for call in calls}:
                raise SystemExit(f"there is no workload for {', '.join(sorted(untimed))}")
            for call, parts in calls.items():
                yield create_workload(f"`{call}`, {size}", *parts)
            for call, (arguments, files) in create_commands(directory, size).items():
                command_arguments = ["-m", "pyclobe", call.split(",")[0], *arguments.split()]
                reading = f"import torch, polars; [*map(polars.read_csv, {files})]"
                command = partial(run_python, directory, *command_arguments)
                floor = partial(run_python, directory, "-c", reading)
                yield Workload(f"`pyclobe {call}`, {size}", tuple, command, floor)
