"""Choose the scale at which to look at a cloud: evenly spread centres, and the dimension that they show."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.spatial import KDTree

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
    if best == THIN:
        return Landmarks(cell_means(count), found, False)
    return Landmarks(_without_strays(cell_means(count)), found, True)


def spread_rows(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows of about 22 sqrt(n) points, each as far as possible from those before it.

    >>> set(spread_rows(np.arange(9.0)[:, None], np.random.default_rng(0))[:3].tolist()) >= {0, 8}
    True
    """
    # Picking at most half of a random sample leaves a choice, so that the picks are even.
    count = min(max(len(points) // 2, min(len(points), 50)), int(22 * np.sqrt(len(points))), MAX_CENTERS)
    candidates = rng.permutation(len(points))[: 10 * count]
    x = points[candidates]
    rows, halves, gaps = [0], np.sum(x**2, axis=1) / 2, np.full(len(x), np.inf)
    while len(rows) < count:
        gaps = np.minimum(gaps, halves + halves[rows[-1]] - x @ x[rows[-1]])
        gaps[rows[-1]] = -np.inf
        rows.append(int(gaps.argmax()))
    return candidates[rows]


def neighbor_graph(points: np.ndarray, count: int) -> sp.csr_array:
    """The symmetric graph that joins each point to itself and to its `count` nearest others.

    >>> neighbor_graph(np.array([[0.0], [1.0], [5.0]]), 1).toarray()[0]
    array([ True,  True, False])
    """
    n, k = len(points), min(count + 1, len(points))
    nearest = KDTree(points).query(points, k)[1].ravel()
    arcs = sp.csr_array((np.ones(n * k, bool), nearest, k * np.arange(n + 1)), shape=(n, n))
    return arcs + arcs.T


def principal_axes(patches: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances of each weighted patch (m, k, D), largest first, and their axes as columns.

    >>> principal_axes(np.array([[[-2.0, 0], [2, 0], [0, 1], [0, -1]]]), np.ones((1, 4)))[0]
    array([[2. , 0.5]])
    """
    shares = (weights / weights.sum(axis=1, keepdims=True))[..., None]
    centered = np.sqrt(shares) * (patches - np.sum(shares * patches, axis=1, keepdims=True))
    _, spread, axes = np.linalg.svd(centered, full_matrices=False)
    return spread**2, axes.swapaxes(1, 2)


def _thickness(centers: np.ndarray, dim: int) -> float:
    """The typical ratio of a patch's variance along axis dim + 1 to that along axis dim."""
    size = 6 * dim + 2
    if dim >= centers.shape[1] or 3 * size > len(centers):
        return 1.0
    patches = centers[KDTree(centers).query(centers[:300], size)[1]]
    spread = principal_axes(patches, np.ones(patches.shape[:2]))[0]
    return float(np.median(spread[:, dim] / (spread[:, dim - 1] + 1e-12 * spread[:, 0])))


def _without_strays(centers: np.ndarray) -> np.ndarray:
    """Drop centres far lonelier than their neighbours: between two sheets they would short-circuit them."""
    distances, nearest = KDTree(centers).query(centers, 9)
    return centers[distances[:, 3] < 1.4 * np.median(distances[nearest, 3], axis=1)]
