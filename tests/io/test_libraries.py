"""Inputs whose conversion depends on the behaviour of another library."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pyclobe as pc
from demo_study import DEMO, HUMAN


def test_arrow_record_batch_is_matched_by_name():
    human = pc.patterns({"A": [0.93], "B": [0.11]}, 0.1)
    assert (
        pc.compare(human, {"m": pa.record_batch({"B": [0.1], "A": [0.9]})}).table["alpha"][0] == 1
    )


def test_matlab_single_keeps_float32_tolerance(tmp_path):
    from scipy.io import savemat

    savemat(tmp_path / "t.mat", {"outputs": np.array([[0.6, 0.5]] * 2, np.float32)})
    assert pc.read_patterns(tmp_path / "t.mat", 0.1, names=["A", "B"]).labels() == ["A ~ B"]


def test_spss_accepts_python_encoding_names(tmp_path):
    import pyreadstat

    pyreadstat.write_sav(pl.DataFrame({"rt": [1.5]}), str(tmp_path / "t.sav"))
    assert pc.read_table(tmp_path / "t.sav", encoding="latin-1").rows() == [(1.5,)]


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame({"A": [3], "B": [1]}).cast(pl.Int128),
        pd.DataFrame({"A": [3], "B": [1.5]}, dtype=object),
    ],
)
def test_accepts_int128_and_object_columns(table):
    assert pc.patterns(table, 0.1).labels() == ["A > B"]


def test_report_ignores_usetex(tmp_path):
    import matplotlib

    result = pc.compare(HUMAN, pc.demo.MODELS)
    with matplotlib.rc_context({"text.usetex": True}):
        result.report(tmp_path / "r.html")
    assert DEMO.ids[0] in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="the default start method is forkserver")
def test_default_process_pool_reads_in_parallel(tmp_path):
    (tmp_path / "script.py").write_text(
        "from concurrent.futures import ProcessPoolExecutor\n"
        "from pyclobe import demo, read_patterns\n"
        "if __name__ == '__main__':\n"
        "    with ProcessPoolExecutor(1) as pool:\n"
        "        print(read_patterns(demo.MODELS['association'], 0.125, executor=pool).n)\n"
    )
    command = [sys.executable, "-W", "error::UserWarning", tmp_path / "script.py"]
    assert subprocess.check_output(command, text=True) == "85\n"
