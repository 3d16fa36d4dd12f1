"""The one measure of error that the book uses."""

import numpy as np


def random_pairs(n: int, count: int = 20_000, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """`count` uniform pairs of distinct row numbers below `n`.

    >>> u, v = random_pairs(3, 100)
    >>> u.shape, bool((u == v).any())
    ((100,), False)
    """
    rng = np.random.default_rng(seed)
    u = rng.integers(0, n, count)
    return u, (u + rng.integers(1, n, count)) % n


def relative_error(estimate: np.ndarray, truth: np.ndarray, *, rescale: bool = False) -> float:
    """RMS error over RMS distance, as a fraction; with `rescale`, after the best overall change of unit.

    >>> round(relative_error(np.array([1.1, 2.2]), np.array([1.0, 2.0])), 6)
    0.1
    """
    if rescale:
        estimate = estimate * np.vdot(estimate, truth) / np.vdot(estimate, estimate)
    return float(np.linalg.norm(estimate - truth) / np.linalg.norm(truth))
