"""Plain Python reference implementations, against which the fast paths are tested."""

import math
from itertools import combinations, product

from hypothesis import strategies as st

FLOAT64 = (2.0**-26, 2.0**-52)
FLOAT32 = (8 * 2.0**-23, 2.0**-23)


def relation(a, b, thresholds, ordering="semiorder", inclusive=False, precision=FLOAT64):
    upper, lower = (0, 0) if ordering == "weak" else thresholds
    difference = 0 if a == b else a - b
    if inclusive:
        return 1 if difference >= upper else -1 if difference <= lower else 0
    sizes = [abs(x) for x in (a, b) if math.isfinite(x)]
    tolerance = max(precision[0], precision[1] * max(sizes, default=0))
    return 1 if difference > upper + tolerance else -1 if difference < lower - tolerance else 0


def pattern(row, **rule):
    return tuple(relation(a, b, **rule) for a, b in combinations(row, 2))


def universe(scales, **rule):
    return sorted({pattern(row, **rule) for row in product(*scales)})


def cells(matrices):
    """Each matrix's upper triangle, after checking that all the rest is 2."""
    found = []
    for matrix in matrices.tolist():
        k = len(matrix)
        assert all(matrix[i][j] == 2 for i in range(k) for j in range(i + 1))
        found.append(tuple(matrix[i][j] for i, j in combinations(range(k), 2)))
    return found


def matrices(patterns, k):
    out = [[[2.0] * k for _ in range(k)] for _ in patterns]
    for matrix, values in zip(out, patterns, strict=True):
        for (i, j), value in zip(combinations(range(k), 2), values, strict=True):
            matrix[i][j] = value
    return out


# Steps of 0.05 put many differences exactly on a threshold.
values = st.one_of(
    st.integers(0, 20).map(lambda i: i / 20),
    st.floats(-1, 2),
    st.sampled_from([1e-8, 2e-8, 256.2, 256.1, 1e9 + 0.1, 1e9 + 0.2, math.inf, -math.inf]),
)
_steps = st.integers(-6, 8).map(lambda i: i / 20)
symmetric = _steps.map(lambda t: (abs(t), -abs(t)))
asymmetric = st.tuples(_steps, _steps).map(lambda pair: (max(pair), min(pair)))
rules = st.one_of(
    st.fixed_dictionaries({"thresholds": symmetric, "inclusive": st.booleans()}),
    st.fixed_dictionaries({"thresholds": asymmetric, "inclusive": st.booleans()}),
    st.fixed_dictionaries({"thresholds": symmetric, "ordering": st.just("weak")}),
)
