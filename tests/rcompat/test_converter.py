"""Each value is written out on both sides, because a round trip would hide a transposition."""

import datetime
import math

import polars as pl
import pytest
import torch
from polars.testing import assert_frame_equal

import pyclobe as pc
import pyclobe_rcompat as rc

pytestmark = pytest.mark.r

CUBE = torch.tensor(
    [[[1.0, 3], [2, 4]], [[5, 7], [6, 8]], [[9, 11], [10, 12]]], dtype=torch.float64
)
PAIRS = {
    "array(as.double(1:12), c(2, 2, 3))": CUBE,
    "array(as.double(1:8), c(2, 2, 2))": CUBE[:2],
    "array(as.double(1:4), c(2, 2, 1))": CUBE[:1],
    "array(numeric(), c(2, 2, 0))": CUBE[:0],
    "array(c(1, 5, 9), c(1, 1, 3))": CUBE[:, :1, :1],
    "rbind(c(1, 3), c(5, 7), c(9, 11))": CUBE[:, 0],
    "list(a = list(c(1, 3), NULL))": {"a": [CUBE[0, 0], None]},
    """list(inequality_matrices = array(c(2, 2, 1, 2, 2, 2, -1, 2), c(2, 2, 2),
                                        list(c("A", "ü"), c("A", "ü"), NULL)),
            counts = c(3L, 1L), frequencies = c(0.75, 0.25), pattern = c(1L, 2L, 1L, 1L), n = 2L)
    """: pc.patterns({"A": [1.0, 0, 1, 1], "ü": [0.0, 1, 0, 0]}, 0.1),
    "list(gdistance = 0.5, alpha = 0.25, beta = NaN, accommodation = c(1L, 3L))": (
        pc.GDistanceResult(0.5, 0.25, math.nan, torch.tensor([0, 2]))
    ),
    "list(inequality_matrices = array(2, c(1, 1, 1)), n = 1)": pc.orderings(1),
    "list(permutations = NULL, inequality_matrices = NULL, n = 449989909383)": (
        pc.brutes(range(11), 12, 1, return_matrices=False)
    ),
    """data.frame(i = c(NA, 2L), x = c(0.5, NA), s = c("'); stop(", NA), b = c(NA, TRUE),
                  f = factor(c(NA, "u"), c("v", "u")), d = as.Date(c("2020-02-01", NA)))
    """: pl.DataFrame(
        {
            "i": pl.Series([None, 2], dtype=pl.Int32),
            "x": [0.5, None],
            "s": ["'); stop(", None],
            "b": [None, True],
            "f": pl.Series([None, "u"], dtype=pl.Enum(["v", "u"])),
            "d": [datetime.date(2020, 2, 1), None],
        }
    ),
    "data.frame(x = numeric())": pl.DataFrame(schema={"x": pl.Float64}),
}


@pytest.fixture
def r():
    from rpy2 import robjects

    return robjects.r


def assert_same(found, expected):
    if isinstance(expected, pl.DataFrame):
        assert_frame_equal(found, expected)
    elif isinstance(expected, torch.Tensor | dict):
        torch.testing.assert_close(found, expected, rtol=0, atol=0)
    else:
        assert found == expected
        assert getattr(found, "stimuli", None) == getattr(expected, "stimuli", None)


@pytest.mark.parametrize("code", PAIRS)
def test_through_rpy2(r, code):
    is_identical = r(f"function(x) identical(x, {code})")
    with rc.converter.context():
        assert_same(r(code), PAIRS[code])
        assert is_identical(PAIRS[code]).item()


@pytest.mark.parametrize("code", PAIRS)
def test_through_files(r, code, tmp_path):
    path = str(tmp_path / "value.rds")
    rc.write_rds(path, PAIRS[code])
    assert r(f"function(path) identical(readRDS(path), {code})")(path)[0]
    r(f"function(path) saveRDS({code}, path)")(path)
    assert_same(rc.read_rds(path), PAIRS[code])


def test_rpy2_objects_outside_the_converter(r):
    with rc.converter.context():
        r("1")
    cube = r("array(c(1:11, NA), c(2, 2, 3))")
    assert type(cube).__module__.startswith("rpy2")
    torch.testing.assert_close(rc.from_r(cube), CUBE.where(CUBE < 12, math.nan), equal_nan=True)
    assert rc.indices_from_r(r("c(3L, 1L)")).tolist() == [2, 0]


def test_large_counts_are_doubles_and_never_wrap(r):
    with rc.converter.context():
        assert r("function(x) identical(x, c(2^31, 1))")(torch.tensor([2**31, 1])).item()
        assert r("function(x) identical(x, 2^53)")(2**53).item()
        with pytest.warns(UserWarning, match=r"2\^53"):
            assert r("function(x) identical(x, 2^70)")(2**70).item()


def test_tables_and_names_in_r_files(r, tmp_path):
    r("""function(folder) {
      runs <- data.frame(A = c(0.9, NA), B = 0.5, row.names = c("x", "y"))
      class(runs) <- c("tbl_df", "tbl", "data.frame")
      save(runs, file = file.path(folder, "runs.RData"))
      saveRDS(cbind(B = 0.5, A = c(0.9, 0.8, 0.7)), file.path(folder, "matrix.rds"))
      cube <- array(c(2, 2, -1, 2), c(2, 2, 1), list(c("B", "A"), NULL, NULL))
      saveRDS(cube, file.path(folder, "z.rds"))
    }""")(str(tmp_path))
    found = pc.read_patterns(tmp_path, 0.1)
    assert (found.labels(), found.failed) == (["A > B"], 1)
    assert pc.read_table(tmp_path / "runs.RData").row(1) == ("y", None, 0.5)


def test_workspace_with_raw_bytes_and_a_table_inside_a_list(r, tmp_path):
    r("""function(path) {
      bytes <- structure(as.raw(1:5), note = "x")
      helper <- compiler::cmpfun(function(x) x + 1)
      trials <- data.frame(A = 0.9, B = 0.1, when = as.Date("2020-01-01"))
      study <- list(about = "text", trials = trials)
      save(bytes, helper, study, file = path, compress = "xz")
    }""")(str(tmp_path / ".RData"))
    assert pc.read_table(tmp_path / ".RData")["A", "B"].rows() == [(0.9, 0.1)]
    assert pc.read_patterns(tmp_path, 0.1, columns=["B", "A"]).labels() == ["A > B"]
