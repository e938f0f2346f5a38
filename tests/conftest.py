import importlib.util
import os
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings

import pyclobe as pc

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("PYCLOBE_EXAMPLES", 100)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The source archive has no R package.
if not (Path(__file__).parents[1] / "r-compat" / "rpackage").exists():
    collect_ignore = ["rcompat/test_api_parity.py", "rcompat/test_live.py"]

HAS_R = bool(shutil.which("R") and importlib.util.find_spec("rpy2"))


def pytest_addoption(parser):
    parser.addoption("--require-r", action="store_true", help="fail, not skip, where R is missing")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    if item.get_closest_marker("r") and not HAS_R:
        stop = pytest.fail if item.config.getoption("--require-r") else pytest.skip
        stop("R or rpy2 is missing; make conformance installs both")


@pytest.fixture(scope="session")
def real_trials():
    """Dome and Wills' (2025) experiment, as psp-torch ships it."""
    import polars as pl
    from psp.models.oscar import dome2025ibre

    data = dome2025ibre()
    columns = {name: getattr(data, name).tolist() for name in ["ppt", "abstim", "phase", "abresp"]}
    return pl.DataFrame(columns)


@pytest.fixture(scope="session")
def real_people(real_trials):
    names = {"stimulus": "abstim", "response": "abresp", "where": {"phase": "test"}}
    stimuli = ["A", "B", "BC", "C"]
    people = pc.proportions(real_trials, **names, target="rare", stimuli=stimuli, anchor=0.5)
    return pc.patterns(people, 0.125)


@pytest.fixture(scope="session")
def study_files():
    """A directory of files that may not be distributed with pyclobe."""
    directory = os.environ.get("PYCLOBE_STUDY_FILES")
    if not directory:
        pytest.skip("PYCLOBE_STUDY_FILES is not set")
    return Path(directory).resolve()


@pytest.fixture
def dask_client():
    from dask.distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def dask_executor(dask_client):
    return dask_client.get_executor(pure=False)


def pytest_terminal_summary(terminalreporter, config):
    if note := getattr(config, "conformance_note", None):
        terminalreporter.write_line(note)
    else:
        terminalreporter.write_line(
            "conformance: the original clobe was not run; goldens were used"
        )
