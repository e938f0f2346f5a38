"""The probability of a partition, accurate for all parameters.

Assign the first member of each block, and then the other members block by block. The probability is
the product over assignments of 1 / (1 + odds against). All the logarithms have the same sign, so
there is no cancellation.
"""

import numpy as np


def compute_log_probability(sizes: np.ndarray, alpha: float, discount: float) -> float:
    """Return the log probability of one partition with block sizes `sizes`."""
    k = len(sizes)
    if not k:
        return 0.0
    joiner_counts = sizes - 1
    joiner_offsets = joiner_counts.cumsum() - joiner_counts
    opening_losses = _compute_opening_loss(np.arange(1.0, k), alpha, discount)
    return 0.0 - float(
        opening_losses.sum()
        + _compute_joining_loss(
            joiner_counts, joiner_offsets, joiner_offsets + (k - 1), alpha, discount
        ).sum()
    )


def compute_log_probabilities(
    sizes: np.ndarray, blocks: np.ndarray, elements: np.ndarray, alpha: float, discount: float
) -> np.ndarray:
    """Return the log probabilities of the partitions that `flatten_sizes` flattened."""
    joiner_counts, joiners = sizes - 1, elements - blocks
    joiner_offsets = joiner_counts.cumsum() - joiner_counts
    partition_offsets = joiners.cumsum() - joiners
    other_member_counts = joiner_offsets + (blocks - 1 - partition_offsets).repeat(blocks)
    # Extended precision keeps a running sum over millions of blocks within 1e-12.
    openings = _compute_opening_loss(np.arange(1.0, blocks.max(initial=0)), alpha, discount)
    total = np.append([0, 0], openings.cumsum(dtype=np.longdouble))[blocks].astype(float)
    if (has_joiners := joiners > 0).any():
        total[has_joiners] += np.add.reduceat(
            _compute_joining_loss(
                joiner_counts, joiner_offsets, other_member_counts, alpha, discount
            ),
            partition_offsets[has_joiners],
        )
    return np.asarray(0.0 - total)


def _compute_opening_loss(blocks: np.ndarray, alpha: float, discount: float) -> np.ndarray:
    """Return the negative log probability that an element opens a block after `blocks` others."""
    weight_against = blocks * (1 - discount)
    weight_for = (blocks - 1) * discount + (alpha + discount)
    if alpha + discount < 1e-280:  # the odds would overflow
        return np.asarray(np.log(weight_against + weight_for) - np.log(weight_for))
    return np.asarray(np.log1p(weight_against / weight_for))


def _compute_joining_loss(
    joiner_counts: np.ndarray,
    joiner_offsets: np.ndarray,
    other_member_counts: np.ndarray,
    alpha: float,
    discount: float,
) -> np.ndarray:
    """Return the negative log probability that each later member joins its block."""
    weight_against = (other_member_counts + (alpha + discount)).repeat(joiner_counts)
    weight_for = np.arange(1.0, len(weight_against) + 1)
    weight_for -= joiner_offsets.repeat(joiner_counts)
    weight_for -= discount
    if alpha > 1e280:  # the odds could overflow
        return np.asarray(np.log(weight_against) - np.log(weight_for))
    weight_against /= weight_for
    return np.asarray(np.log1p(weight_against, out=weight_against))
