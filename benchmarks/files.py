"""Reading a simulated model run of 2 GB, and starting the command line."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from psp import clobe

import pyclobe as pc
from timing import Workload

STIMULI = list("ABCDE")


def write_run(path: Path, size: float) -> None:
    rng = np.random.default_rng()
    with path.open("wb") as file:
        while file.tell() < size:
            table = pl.DataFrame(rng.random((500_000, 5)), STIMULI).with_row_index("index")
            table.with_columns(ppt=1).write_csv(file, include_header=not file.tell())


def scan_with_polars(path: Path) -> pl.DataFrame:
    return pl.scan_csv(path).select(pl.col(STIMULI).sum()).collect(engine="streaming")


def read_with_pandas(path: Path) -> Any:
    return clobe.patterns(pd.read_csv(path, usecols=STIMULI).to_numpy(copy=True), (0.125, -0.125))


def write_people(directory: Path, n: int) -> Path:
    """A file of 300 trials for each of n simulated people."""
    rng = np.random.default_rng()
    directory.mkdir()
    for person in range(n):
        columns = {"ppt": f"p{person}", "trial": range(300), "phase": "test", "cue": STIMULI * 60}
        responses = {
            "said": rng.choice(["rare", "common"], 300),
            "rt": rng.uniform(300, 1500, 300).round(1),
        }
        pl.DataFrame(columns | responses).write_csv(directory / f"p{person}.csv")
    return directory


def aggregate_with_pandas(directory: Path) -> pd.DataFrame:
    trials = pd.concat(map(pd.read_csv, sorted(directory.iterdir())))
    return (trials["said"] == "rare").groupby([trials["ppt"], trials["cue"]]).mean().unstack()


def run_command(*arguments: Any) -> None:
    subprocess.run([sys.executable, "-m", "pyclobe", *arguments], check=True, capture_output=True)


def create_workloads(device: str) -> Iterator[Workload]:
    read = partial(pc.read_patterns, thresholds=0.125)
    with tempfile.TemporaryDirectory() as directory:
        for n in (350, 3500):
            people = write_people(Path(directory, str(n)), n)
            yield Workload(
                f"{n:,} files of 300 trials; beside pandas",
                lambda people=people: (people,),
                partial(pc.proportions, stimulus="cue", response="said", target="rare"),
                aggregate_with_pandas,
                lambda result, expected: np.allclose(
                    result.table.sort("ppt").drop("ppt"), expected
                ),
            )
        large, small, parquet = (Path(directory, name) for name in ["l.csv", "s.csv", "l.parquet"])
        write_run(large, 2e9)
        write_run(small, 2e8)
        pl.scan_csv(large).sink_parquet(parquet)
        yield Workload(
            "2 GB CSV; beside polars' streaming scan", lambda: (large,), read, scan_with_polars
        )
        yield Workload(
            "2 GB CSV; beside pandas and psp.clobe",
            lambda: (large,),
            read,
            read_with_pandas,
            lambda result, expected: result.counts.equal(expected.counts),
        )
        yield Workload("0.2 GB CSV", lambda: (small,), read)
        yield Workload("The 2 GB run as Parquet", lambda: (parquet,), read)
        for name, arguments in {
            "--help": ["--help"],
            "count 5": ["count", "5"],
            "patterns 2GB.csv": ["patterns", large, "--threshold", "0.125"],
            "demo": ["demo", "--report", Path(directory, "report.html")],
        }.items():
            yield Workload(f"`pyclobe {name}`", lambda a=arguments: a, run_command)
