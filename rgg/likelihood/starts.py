"""Rough positions to climb from: eigenvectors, and classical scaling of path lengths of several kinds."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.stats import rankdata

from rgg.eigenmap import eigenmap
from rgg.geometry import classical_scaling, principal_coordinates
from rgg.jit import compiled
from rgg.likelihood.data import LARGE, Data, with_entries
from rgg.likelihood.shortcuts import Local

_UNEVEN = 0.6  # the standard deviation of log degree that chance and uneven density seldom reach
# The most neighbours that are tried as a new vertex's place, and the most weight that they all carry, so that
# many of them still give a mean and not one winner.
_TRIED, _VOTES = 32, 10
_DEEP = 12  # hops across a graph, beyond which its slowest eigenvectors are slow to find, and fold it


def starts(data: Data, local: Local, dims: int, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    """Named positions (n, dims) for a connected graph, with columns in falling order of importance."""
    graph, depth = data.graph, hops(local.graph, local.rows[0]).max()
    if depth < _DEEP or data.n <= LARGE:
        yield "eigenmap", eigenmap(with_entries(graph, np.sqrt(graph.data)), dims, rng)
    if depth > 4:  # fewer hops say little
        yield "hops", _by_hops(graph, local, dims, rng)
    # True edges through a bottleneck can pass for strays, in a small graph or among nearest neighbours.
    doubtful = data.is_sparse and not data.is_planar_mesh and (data.n <= LARGE or data.is_mesh)
    if doubtful and hops(graph, local.rows[0]).max() > 4:
        yield "all hops", _by_hops(graph, Local(graph, np.arange(data.n)), dims, rng)
    if (data.counts or data.log_strengths.std() > _UNEVEN) and (depth < _DEEP or data.n <= LARGE):
        lengths = data.lengths.data
        pivots = rng.choice(data.n, pivot_count(graph), replace=False, p=data.degrees / graph.nnz)
        d = dijkstra(with_entries(graph, lengths**2), indices=pivots)
        yield "paths", _scaled(d, dims)
        # One weak link leaves a gap in the paths that the likelihood can hardly close. Ranks have no gaps.
        yield "ranked paths", _scaled(rankdata(d - d.mean(axis=0), axis=1), dims)
        if data.counts and np.log(data.degrees).std() > _UNEVEN:  # hubs are joined at any distance
            products = np.repeat(data.degrees, data.degrees) * data.degrees[graph.indices].astype(float)
            yield "paths by degree", _scaled(dijkstra(with_entries(graph, products), indices=pivots), dims)
        pivots = rng.choice(data.n, len(pivots), replace=False)  # from hubs, every walk is alike
        yield "walks", _scaled(_walk_distances(with_entries(graph, 1 / lengths), pivots), dims)


def _by_hops(graph: sp.csr_array, local: Local, dims: int, rng: np.random.Generator) -> np.ndarray:
    """A layout of the graph by the hops along its `local` edges."""
    x, edges, rows = np.zeros((graph.shape[0], dims), np.float32), local.graph, local.rows
    x[rows] = _pivot_mds(edges, rows, dims, rng)
    x += 2 * (edges @ x) / (edges @ np.ones(len(x), np.float32) + 1e-9)[:, None]  # hops are whole numbers
    return extend(graph, rows, x[rows].astype(float), True, rng)


def _scaled(distances: np.ndarray, dims: int) -> np.ndarray:
    """Principal components of the distances from pivots (k, n). Each vertex's mean is removed, or those that
    hang from a hub would lie far from everything."""
    return principal_coordinates((distances - distances.mean(axis=0)).T)[:, :dims]


def _walk_distances(weights: sp.csr_array, pivots: np.ndarray) -> np.ndarray:
    """Minus the log of the visits by a walk from each pivot. Unlike a shortest path, it heeds every route."""
    scale = sp.diags_array(weights.sum(axis=1) ** -0.5)
    step, visits = 0.95 * scale @ weights @ scale, np.zeros((weights.shape[0], len(pivots)))
    for _ in range(40):
        visits[pivots, np.arange(len(pivots))] += 1
        visits = step @ visits
    return -np.log(np.maximum(visits.T, visits[visits > 0].min()))


def _pivot_mds(graph: sp.csr_array, rows: np.ndarray, dims: int, rng: np.random.Generator) -> np.ndarray:
    """Classical scaling of the hops from a few pivots, for the connected vertices `rows`."""
    count = min(len(rows), pivot_count(graph))
    squares, gaps, pivots = np.empty((count, len(rows)), np.float32), np.full(len(rows), np.inf), []
    for k in range(count):
        pool = rng.integers(len(rows), size=30)  # the farthest of a few, since the farthest of all is a stray
        pivots.append(pool[gaps[pool].argmax()])
        distances = hops(graph, rows[pivots[-1]])[rows]
        squares[k], gaps = distances**2, np.minimum(gaps, distances)
    return from_pivots(squares, np.array(pivots), dims)


def from_pivots(squares: np.ndarray, pivots: np.ndarray, dims: int) -> np.ndarray:
    """Classical scaling of the pivots, and of every vertex by its squared distances (k, n) from them."""
    values, vectors = classical_scaling(squares[:, pivots].astype(float))
    axes = (vectors / np.sqrt(np.maximum(values, 1e-3 * values[-1])))[:, ::-1][:, :dims]
    return principal_coordinates(squares.T @ (axes - axes.mean(axis=0)).astype(np.float32))


def pivot_count(graph: sp.csr_array) -> int:
    return min(graph.shape[0], int(np.clip(3e6 // graph.nnz, 24, 100)))


def hops(graph: sp.csr_array, source: int) -> np.ndarray:
    """To each vertex, or -1. SciPy finds them by Dijkstra's method, at several times the cost.

    >>> hops(sp.csr_array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]), 0)
    array([0., 1., 2.], dtype=float32)
    """
    return _breadth_first(graph.indptr, graph.indices, int(source))


@compiled
def _breadth_first(indptr: np.ndarray, indices: np.ndarray, source: int) -> np.ndarray:
    hops, queue = np.full(len(indptr) - 1, -1, np.float32), np.empty(len(indptr), np.int32)
    hops[source], queue[0], done, found = 0, source, 0, 1
    while done < found:
        i, done = queue[done], done + 1
        for arc in range(indptr[i], indptr[i + 1]):
            if hops[indices[arc]] < 0:
                hops[indices[arc]], queue[found], found = hops[i] + 1, indices[arc], found + 1
    return hops


def extend(
    graph: sp.csr_array, rows: np.ndarray, x: np.ndarray, local: bool, rng: np.random.Generator
) -> np.ndarray:
    """Positions for every vertex of a connected graph, from the positions `x` of its `rows`.

    If edges are `local`, and x is in units of about an edge, a new vertex goes among its neighbours.
    If not, it goes among the placed vertices whose neighbours have the same centroid as its own.
    """
    whole, placed = np.zeros((graph.shape[0], x.shape[1])), np.zeros(graph.shape[0], bool)
    whole[rows], placed[rows] = x, True
    while not placed.all():
        totals = graph @ placed.astype(np.float32)
        old, new = np.flatnonzero(placed), np.flatnonzero(~placed & (totals > 0))
        if local:
            arcs = graph[new][:, old]
            whole[new] = _among(arcs.indptr, arcs.indices, arcs.data, whole[old])
        else:
            centroids = graph @ whole.astype(np.float32) / np.maximum(totals, 1e-9)[:, None]
            alike = KDTree(centroids[old], balanced_tree=False).query(centroids[new], 4)[1]
            whole[new] = whole[old[alike]].mean(axis=1)
        whole[new] += 1e-4 * x.std() * rng.normal(size=(len(new), x.shape[1]))
        placed[new] = True
    return whole


@compiled(fastmath=True)
def _among(indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, x: np.ndarray) -> np.ndarray:
    """For each row, the posterior mean over its neighbours' places, if an edge of length t has odds
    1 / (1 + t^2). That tail is so heavy that two neighbours who agree outweigh several who do not."""
    means, totals = np.zeros((len(indptr) - 1, x.shape[1])), np.zeros((len(indptr) - 1, 1))
    for i in range(len(means)):
        first, last = indptr[i], indptr[i + 1]
        temper = min(1, _VOTES / values[first:last].sum())
        for tried in range(first, last, 1 + (last - first) // _TRIED):
            cost = 0.0
            for arc in range(first, last):
                square = 0.0
                for a in range(x.shape[1]):
                    square += (x[indices[tried], a] - x[indices[arc], a]) ** 2
                cost += values[arc] * np.log1p(square)
            weight = np.exp(-temper * cost)
            totals[i, 0] += weight
            for a in range(x.shape[1]):
                means[i, a] += weight * x[indices[tried], a]
    return means / totals
