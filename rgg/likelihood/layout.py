"""Maps with wanted distances, by stress majorisation (SMACOF) against some pivots."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

_PIVOTS, _STEPS = 200, 15  # a vertex is laid out by its distances to the pivots, which soon settle
_BLOCK = 5000  # vertices whose distances to the pivots are held at once


def mean_map(maps: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The map whose distances are nearest to the weighted mean of theirs, at the scale of the first.

    Coordinates cannot be averaged, since two maps may mirror one region and not the next.
    """
    x, pivots = maps[0], evenly(len(maps[0]), _PIVOTS)
    shares = [w * _radius(x) / _radius(y) / weights.sum() for w, y in zip(weights, maps, strict=True)]
    return majorised(
        x, pivots, lambda rows: sum(s * cdist(y[rows], y[pivots]) for s, y in zip(shares, maps, strict=True))
    )


def majorised(x: np.ndarray, pivots: np.ndarray, distances: Callable) -> np.ndarray:
    """From x: first the pivots, and then each block of vertices by its `distances` (rows, pivots) to them."""
    x = x.copy()
    for rows in [pivots, *np.array_split(np.arange(len(x)), 1 + len(x) // _BLOCK)]:
        wanted, anchors = distances(rows), x[pivots]
        for _ in range(_STEPS * (1 + 2 * (rows is pivots))):
            anchors = x[pivots] if rows is pivots else anchors
            ratios = wanted / (cdist(x[rows], anchors) + 1e-9) / len(pivots)
            x[rows] = anchors.mean(axis=0) + ratios.sum(axis=1, keepdims=True) * x[rows] - ratios @ anchors
    return x - x.mean(axis=0)


def evenly(n: int, count: int) -> np.ndarray:
    return np.linspace(0, n - 1, min(count, n)).astype(int)


def _radius(x: np.ndarray) -> float:
    return float(np.sqrt(x.var(axis=0).sum()))
