"""Choose the scale at which to look at a cloud: evenly spread centres, and the dimension that they show."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.spatial import KDTree

from rgg.geometry import farthest_points, principal_axes, sparse_rows, strays

MAX_DIM = 5
MAX_CENTERS = 2500
THIN = 0.25  # a patch has no extent along an axis with less than this share of the last axis's variance


class Landmarks(NamedTuple):
    """`centers` (m, D), of which every prefix is evenly spread, their `dim`, and whether patches are `thin`.

    >>> import rgg
    >>> choose_landmarks(rgg.sample(rgg.Sphere(), 300).points, np.random.default_rng(0))[1:]
    (2, True)
    """

    centers: np.ndarray
    dim: int
    thin: bool


def choose_landmarks(
    points: np.ndarray, rng: np.random.Generator, dim: int | None = None, most: int = MAX_CENTERS
) -> Landmarks:
    """Means of about 22 sqrt(n) equal cells, at `most`, or of fewer while that makes patches flatter.

    Noise thickens small patches and curvature large ones, so this sets the bandwidth between the two.
    A cloud that is thin at no scale fills its space, and has that dimension.

    >>> choose_landmarks(np.random.default_rng(0).random((500, 3)), np.random.default_rng(0))[1:]
    (3, False)
    """
    n = len(points)
    seeds = points[spread_rows(points, rng)[:most]]

    def cell_means(count: int) -> np.ndarray:
        cells = sp.csr_array((np.ones(n), (KDTree(seeds[:count]).query(points)[1], np.arange(n))))
        cells = cells[cells.sum(axis=1) > 0]
        return cells @ points / cells.sum(axis=1)[:, None]

    best, found, count = THIN, dim or points.shape[1], len(seeds)
    for level in range(1 + max(0, int(np.log2(len(seeds) / 50)))):
        centers = cell_means(len(seeds) >> level)
        for d in [dim] if dim else range(1, MAX_DIM + 1):
            if (ratio := _thickness(centers, d)) < THIN:
                break
        if ratio < best:
            best, found, count = ratio, d, len(centers)
        elif best < THIN:
            break
        if best < 0.02:
            break
    if found == 1:  # random points on a curve leave gaps of many times their spacing
        return Landmarks(cell_means(min(count, max(n // 4, 150), 1000)), 1, bool(best < THIN))
    centers = cell_means(count)
    if best == THIN:
        return Landmarks(centers, found, False)
    return Landmarks(centers[~strays(centers, 3, 1.4)], found, True)


def spread_rows(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows of about 22 sqrt(n) points, each as far as possible from those before it.

    >>> set(spread_rows(np.arange(9.0)[:, None], np.random.default_rng(0))[:3].tolist()) >= {0, 8}
    True
    """
    # Picking at most half of a random sample leaves a choice, so that the picks are even.
    count = min(max(len(points) // 2, min(len(points), 50)), int(22 * np.sqrt(len(points))), MAX_CENTERS)
    candidates = rng.permutation(len(points))[: 10 * count]
    return candidates[farthest_points(points[candidates], count)[0]]


def neighbor_graph(points: np.ndarray, count: int) -> sp.csr_array:
    """The symmetric graph that joins each point to itself and to its `count` nearest others.

    >>> neighbor_graph(np.array([[0.0], [1.0], [5.0]]), 1).toarray()[0]
    array([ True,  True, False])
    """
    arcs = sparse_rows(KDTree(points).query(points, min(count + 1, len(points)))[1], len(points), True)
    return arcs + arcs.T


def _thickness(centers: np.ndarray, dim: int) -> float:
    """The typical ratio of a patch's variance along axis dim + 1 to that along axis dim."""
    size = 6 * dim + 2
    if dim >= centers.shape[1] or 3 * size > len(centers):
        return 1.0
    patches = centers[KDTree(centers).query(centers[:300], size)[1]]
    spread = principal_axes(patches)[0]
    return float(np.median(spread[:, dim] / (spread[:, dim - 1] + 1e-12 * spread[:, 0])))
