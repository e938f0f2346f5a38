"""Exact counts of orderings."""

import math
import operator

from pyclobe.utils.validation import validate_float, validate_integer

_MAX_ITEMS = 100_000
_MAX_ITEMS_TIMES_GROUPS = 3000**2


def count_surjections(n: int, groups: int) -> list[int]:
    """Return the number of surjections from `n` items onto j groups, for j = 0..`groups`."""
    if n > _MAX_ITEMS or n * groups > _MAX_ITEMS_TIMES_GROUPS:
        raise ValueError(
            f"counting {n} items in up to {groups} groups is past the limit of {_MAX_ITEMS} items, "
            f"or {_MAX_ITEMS_TIMES_GROUPS} items times groups"
        )
    # They are the forward differences of j^n at 0.
    row = [j**n for j in range(groups + 1)]
    counts = []
    while row:
        counts.append(row[0])
        row = [*map(operator.sub, row[1:], row, strict=False)]
    return counts


def stirling2(n: int, k: int) -> int:
    """The number of ways to split `n` items into `k` non-empty groups.

    Args:
        n: The number of items.
        k: The number of groups.

    Returns:
        The exact count.

    Examples:
        >>> import pyclobe as pc
        >>> pc.stirling2(5, 2), pc.stirling2(10, 3), pc.stirling2(3, 5)
        (15, 9330, 0)
    """
    n, k = validate_integer(n, "n"), validate_integer(k, "k")
    return int(k == n) if k >= n else count_surjections(n, k)[k] // math.factorial(k)


def fubini(k: int, levels: float | None = None) -> int:
    """The number of weak orderings of `k` items.

    Args:
        k: The number of items.
        levels: The most tied groups allowed, such as the number of values that a measure can
            take. None or `math.inf` for no limit.

    Returns:
        The exact count.

    Examples:
        >>> import pyclobe as pc
        >>> [pc.fubini(k) for k in range(6)], pc.fubini(4, levels=3)
        ([1, 1, 3, 13, 75, 541], 51)
    """
    k = validate_integer(k, "k")
    unlimited = levels is None or validate_float(levels, "levels") == math.inf
    return sum(count_surjections(k, k if unlimited else min(k, validate_integer(levels, "levels"))))


def semiorders(k: int) -> int:
    """The number of semiorders of `k` items: the universal set under symmetric thresholds.

    Args:
        k: The number of items.

    Returns:
        The exact count.

    Examples:
        >>> import pyclobe as pc
        >>> [pc.semiorders(k) for k in range(7)]
        [1, 1, 3, 19, 183, 2371, 38703]
    """
    k = validate_integer(k, "k")
    # The generating function C(1 - exp(-x)), for Catalan's C, gives an alternating sum.
    total, catalan = 0, 1
    for j, surjection_count in enumerate(count_surjections(k, k)):
        total += (-1) ** (k - j) * catalan * surjection_count
        catalan = catalan * (4 * j + 2) // (j + 2)
    return total
