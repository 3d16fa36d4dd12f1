"""Keep Gamma's paths from jumping between two sheets of the manifold.

HJM take delta far below the gap between any two sheets. Real clusters are often as wide as that gap, so
readings cannot tell a neighbour on the manifold from one across a fold. Single vertices can: their rows of
the adjacency matrix place them several times more finely, and none lies between the sheets.
"""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import svds
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from rgg.geometry import principal_axes, sparse_rows, strays
from rgg.net.gamma import Gamma
from rgg.net.survey import Survey

MODES = 12
DETOUR = 1.4  # an edge jumps a fold if the way through the vertices is this many times as long


def unfolded(adjacency: sp.csr_array, found: Survey) -> Gamma:
    """`found.geodesic` without its edges across folds. Refuses a curve whose strands stay fused.

    >>> import rgg
    >>> from rgg.net import CalibratedRules, build_net
    >>> from rgg.net.survey import survey
    >>> circle = rgg.sample(rgg.Circle(), 1000, rgg.Exponential())
    >>> rules = CalibratedRules(circle.graph, circle.link, dim=1)
    >>> found = survey(rules, build_net(rules)[0])
    >>> unfolded(circle.graph, found) is found.geodesic  # nothing to drop
    True
    """
    y = _picture(adjacency)
    for _ in range(2 if found.dim == 1 else 0):
        y = _onto_curve(y)
    points, steps = _short_steps(y, found.dim)
    place = KDTree(points).query(y)[1]
    from_centers = dijkstra(steps, directed=False, indices=place[found.centers])
    cell = from_centers.argmin(axis=0)
    around, through = from_centers[:, place], cdist(points[place[found.centers]], points[place])
    across = around > DETOUR * through + np.median(around.min(axis=0))

    touching = np.zeros_like(found.readings, bool)
    i, j = steps.nonzero()
    touching[cell[i], cell[j]] = touching[np.arange(len(touching)), cell[place[found.centers]]] = True
    touching |= touching.T
    jumps = across[:, found.centers] & across[:, found.centers].T & ~touching

    gamma = found.geodesic
    if np.isfinite(gamma.weights[jumps]).any():
        weights = np.select([touching, jumps], [found.euclidean.weights, np.inf], gamma.weights)
        nearest = np.where(across[gamma.nearest, np.arange(len(y))], cell[place], gamma.nearest)
        mended = replace(gamma, weights=weights, nearest=nearest)
        # The net is connected, so a cut that parts it has found a gap in the sample and not a fold.
        gamma = mended if np.isfinite(mended.paths).all() else gamma
    if found.dim == 1 and _has_junction(gamma, found.width):
        raise ValueError(
            "Two strands of the curve pass too close for this net to tell them apart, so paths would jump "
            "between them. `euclidean` is not affected. For geodesics, bring more vertices."
        )
    return gamma


def _picture(adjacency: sp.csr_array) -> np.ndarray:
    """Each vertex's row along the graph's slowest modes, the noisy ones damped: (n, MODES)."""
    n, degrees = adjacency.shape[0], np.diff(adjacency.indptr)
    scale = sp.diags_array((degrees**-0.5).astype(np.float32))
    some = np.arange(0, n, 1 + adjacency.nnz // 8_000_000)  # enough rows to find the modes
    start = np.random.default_rng(0).normal(size=len(some)).astype(np.float32)
    modes = svds(scale.tocsr()[some] @ adjacency @ scale, MODES + 1, tol=0.1, v0=start)[2][-2::-1].T
    stepped = scale @ (adjacency @ (scale @ modes))
    noise = 4 * np.mean(np.maximum(1 - 1.3 * degrees / n, 0.1) / degrees)  # the squared edge of its spectrum
    signal = np.maximum(np.sum(modes * stepped, axis=0), 1e-9) ** 2
    return scale @ stepped * np.maximum(1 - noise / signal, 1e-3)


def _onto_curve(y: np.ndarray) -> np.ndarray:
    """Move each point onto the line that fits its neighbours."""
    patches = y[KDTree(y).query(y, 30)[1]]
    middle, tangent = patches.mean(axis=1), principal_axes(patches)[1][..., 0]
    return middle + np.sum((y - middle) * tangent, axis=1, keepdims=True) * tangent


def _short_steps(y: np.ndarray, dim: int) -> tuple[np.ndarray, sp.csr_array]:
    """The points that are no strays, and the lengths of a connected graph of short steps between them."""
    near, far = np.median(KDTree(y).query(y[:: len(y) // 100], [80, 160])[0], axis=0)
    # The sample of a curve, or of a thin tube, leaves gaps of many times its spacing.
    count, room, shared = (32, 2, 1) if dim == 1 or far > 1.6 * near else (16, 1.2, 5)
    points = y[~strays(y, 8, room)]
    lengths, neighbors = KDTree(points).query(points, count)
    arcs = sparse_rows(neighbors, len(points))
    # The ends of a step along a sheet have neighbours in common.
    steps = sparse_rows(neighbors, len(points), lengths + 1e-12) * (arcs @ arcs.T >= shared)
    while (labels := connected_components(steps)[1]).any():
        inside = labels == np.bincount(labels).argmin()
        piece, rest = np.flatnonzero(inside), np.flatnonzero(~inside)
        gaps, nearest = KDTree(points[rest]).query(points[piece])
        k = gaps.argmin(keepdims=True)
        steps += sp.csr_array((gaps[k] + 1e-12, (piece[k], rest[nearest[k]])), shape=steps.shape)
    return points, steps


def _has_junction(gamma: Gamma, width: float) -> bool:
    """Whether three arms leave some centre, where a curve has two."""
    for row in gamma.paths:
        ring = np.flatnonzero((row > 3 * width) & (row < 6 * width))
        apart = gamma.paths[np.ix_(ring, ring)] > 0.75 * (row[ring, None] + row[ring])
        if (apart @ apart & apart).any():
            return True
    return False
