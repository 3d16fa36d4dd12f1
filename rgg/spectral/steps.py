"""Short steps between the centres of charts, which keep to one sheet of a folded shape."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components, dijkstra, minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from rgg.geometry import sparse_rows
from rgg.metric import chord

STEEP = 0.35  # the squared sine of the angle at which a step counts as leaving the manifold


def short_steps(centers: np.ndarray, dim: int) -> tuple[sp.csr_array, float]:
    """A connected symmetric graph on `centers` (m, D), loops included, and the doubt about its sheets.

    Each centre is joined to its nearest, unless the step jumps out of the tangent plane of either end. The
    doubt is the share of steps that are steep, or for a curve 1 if it cannot be joined up without a jump.

    >>> steps, doubt = short_steps(np.c_[np.arange(30.0), np.zeros(30)], 1)
    >>> steps[[9]].nonzero()[1].tolist(), doubt
    ([8, 9, 10], 0.0)
    """
    m, count = len(centers), 2 if dim == 1 else 2 * dim + 2
    lengths, near = KDTree(centers).query(centers, min(m, max(16, 4 * dim + 2)))
    directions = (centers[near] - centers[:, None]) / np.maximum(lengths, 1e-300)[..., None]
    tangents = _tangents(directions[:, : 4 * dim + 2], lengths[:, : 4 * dim + 2], dim)
    here, there = directions @ tangents, np.einsum("mka,mkad->mkd", directions, tangents[near])
    tilts = 1 - np.sum(np.square([here, there]), axis=3)
    long = lengths > (2 if dim == 1 else 1) * np.median(lengths[:, 2])
    steep, wanted = long & (tilts.max(axis=0) > STEEP), np.tile(np.arange(near.shape[1]) <= count, (m, 1))
    tree = _spanning_tree(centers, sparse_rows(near, m, lengths * (1 + 4 * tilts.sum(axis=0))))
    if dim > 1:
        # A bend tilts steps too, but only a jump has no short way round.
        level = tree + sparse_rows(near, m, wanted & ~steep)
        level.data = chord(*centers[np.array(level.nonzero())])
        jumps = wanted & steep & (tilts.max(axis=0) > 0.6)
        i, k = np.nonzero(jumps)
        rows, row = np.unique(i, return_inverse=True)
        jumps[i, k] = dijkstra(level, directed=False, indices=rows)[row, near[i, k]] > 3 * lengths[i, k]
        arcs = tree + sparse_rows(near, m, wanted & ~jumps)
        return arcs + arcs.T, float(steep[wanted].mean())

    # Random points leave gaps in a curve. Loose ends are joined across any that chance could have left.
    widest, spacing = chord(*centers[np.array(tree.nonzero())]).max(), lengths[:, 5] / 5
    plausible = lengths < np.maximum(2.2 * widest, 5 * (spacing[:, None] + spacing[near]))
    for side in (1, -1):
        ahead = (side * here[..., 0] > 0.7) & ~steep & (~long | (tree.sum(axis=1) == 1)[:, None])
        wanted[np.arange(m), ahead.argmax(axis=1)] = True
    arcs = sp.lil_array(tree + sparse_rows(near, m, wanted & plausible & ~steep))
    first = dijkstra(tree, indices=0).argmax()
    last = dijkstra(tree, indices=first).argmax()
    gap, room = chord(centers[first], centers[last]), spacing[first] + spacing[last]
    # At a corner the two ends do not point at each other, and a gap has to be narrower to pass for chance.
    facing = np.abs((centers[first] - centers[last]) @ tangents[[first, last]]).min() > 0.6 * gap
    arcs[first, last] |= gap < (max(2.2 * widest, 7 * room) if facing else max(1.6 * widest, 2 * room))
    crossings = tree * sparse_rows(near, m, long & (tilts.min(axis=0) > 0.5))
    return sp.csr_array(arcs + arcs.T), float(crossings.count_nonzero() > 0)


def _tangents(directions: np.ndarray, lengths: np.ndarray, dim: int) -> np.ndarray:
    """The planes (m, D, dim) that hold the most `directions` (m, k, D), the nearest counting most."""
    typical = lengths[:, dim + 1, None]
    weights = prior = (typical / np.maximum(lengths, typical)) ** 2 / (1 + np.arange(lengths.shape[1]))
    for _ in range(3):
        planes = np.linalg.svd(np.sqrt(weights)[..., None] * directions, full_matrices=False)[2][:, :dim].mT
        # A neighbour on another sheet stands off the plane, and loses its say.
        weights = prior / (1 + 20 * (1 - np.sum((directions @ planes) ** 2, axis=2))) ** 2
    return planes


def _spanning_tree(centers: np.ndarray, costs: sp.csr_array) -> sp.csr_array:
    """The cheapest tree, symmetric and boolean. Pieces that `costs` leave apart join where closest."""
    if connected_components(costs)[0] > 1:
        costs = sp.csr_array(np.where(dense := costs.toarray(), dense, costs.max() + cdist(centers, centers)))
    tree = minimum_spanning_tree(costs).astype(bool)
    return tree + tree.T
