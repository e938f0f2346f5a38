"""R files are read as R holds them, whichever storage form R chose for each vector."""

from compression import zstd
from pathlib import Path

import polars as pl
import pytest

import pyclobe as pc
import pyclobe_rcompat as rc

pytestmark = pytest.mark.r

# Each function returns a vector in one of R's storage forms. R itself then expands the vector.
GENERATOR = """
function(seed, path, compress) {
  set.seed(seed)
  old <- options(scipen = sample(c(0, 0, 3, -2), 1)); on.exit(options(old))
  n <- sample(c(2, 6, 12), 1)
  with_na <- function(x) replace(x, runif(n) < 0.2, NA)
  integers <- function() with_na(sample(c(-3:3, 100000L, 2147483647L), n, TRUE))
  doubles <- function() with_na(sample(c(
    round(rnorm(9), 3), rnorm(3) * 10^sample(-9:14, 3), 1e5, 1e-4, 0.1 + 0.2, Inf, -Inf
  ), n, TRUE))
  sequence <- function(start) start:(start + sample(c(-1, 1), 1) * (n - 1))
  wrap <- function(x) .Internal(wrap_meta(x, 0L, 0L))
  forms <- list(
    integers, doubles, function() with_na(runif(n) < 0.5),
    function() sequence(sample(-20:20, 1)), function() as.double(sequence(5L)),
    function() sequence(3e9),
    function() as.character(integers()), function() as.character(doubles()),
    function() as.character(sequence(100002L)),
    function() wrap(sequence(4L)), function() wrap(doubles()), function() sort(rnorm(n)),
    function() wrap(as.character(integers())), function() factor(integers())
  )
  columns <- lapply(sample(forms), function(form) form())
  names(columns) <- paste0("c", seq_along(columns))
  descending <- (2 * n):1
  value <- list(
    vectors = columns, frame = structure(columns, class = "data.frame", row.names = c(NA, -n)),
    matrix = structure(descending, dim = c(n, 2))
  )
  saveRDS(value, path, compress = compress)
  value
}"""


def to_lists(value):
    if isinstance(value, dict):
        return {name: to_lists(item) for name, item in value.items()}
    if isinstance(value, pl.DataFrame):
        return value.to_dict(as_series=False)
    return (
        value.to_list() if isinstance(value, pl.Series) else value.double().nan_to_num(-7).tolist()
    )


@pytest.mark.parametrize("seed", range(40))
def test_random_values_match_r(seed, tmp_path):
    from rpy2 import robjects

    generate, path = robjects.r(GENERATOR), str(tmp_path / "value.rds")
    compress = [True, False, "bzip2", "xz"][seed % 4]
    with rc.converter.context():
        expected = generate(seed, path, compress)
    assert to_lists(rc.read_rds(path)) == to_lists(expected)
    if not compress:  # not every build of R writes zstd
        Path(path).write_bytes(zstd.compress(Path(path).read_bytes()))
        assert to_lists(rc.read_rds(path)) == to_lists(expected)


@pytest.mark.parametrize(
    "neighbor",
    [
        "glm(am ~ wt, binomial, mtcars)",
        "(function(unused) function(x) x + unused)(1)",
        "list2env(list(a = as.raw(1:3), f = stats::sd))",
        "list(baseenv(), .BaseNamespaceEnv, as.environment('package:stats'))",
        "compiler::cmpfun(function() bquote(.(as.raw(1))))",
    ],
)
def test_workspace_table_is_read_beside_other_objects(neighbor, tmp_path):
    from rpy2 import robjects

    robjects.r(f"""function(path) {{
      neighbor <- {neighbor}
      trials <- data.frame(A = 10:1, B = as.character(c(100000L, NA)))
      suppressWarnings(save(neighbor, trials, file = path))
    }}""")(str(tmp_path / "workspace.RData"))
    table = pc.read_table(tmp_path / "workspace.RData", sheet="trials")
    assert table.rows() == list(zip(range(10, 0, -1), ["100000", None] * 5, strict=True))
