"""What shortest paths say of a graph with few cycles, such as a road network or a power grid.

Its edges leave whole regions free to swing, and holding one out cuts a cycle, so the likelihood says little
about its outline or its dimension. The paths through it are about straight, as Isomap assumes.
"""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from rgg.likelihood.data import Data
from rgg.likelihood.layout import evenly, majorised
from rgg.likelihood.starts import from_pivots, pivot_count

_BALLS = np.array([0.03, 0.3])  # shares of the vertices: more than one street, and short of the rim
# What a needed dimension leaves of the misfit: 0.3 in a ring or a sphere. One for dead ends leaves over half.
_NEEDED = 0.42


def is_flexible(data: Data, dims: int) -> bool:
    """Whether most vertices have no edge to spare: it takes dims + 1 lengths to fix a point."""
    return bool(np.median(data.degrees) <= dims + 1)


def dimensions(data: Data, allowed: range) -> tuple[int | None, range]:
    """The dimension at which balls grow, and the `allowed` ambient ones that have room for the paths.

    That is for a graph with fewer edges than a plane map has coordinates, and for a curve or a sheet. Faster
    growth shows nothing, since hubs and stray edges cause it too.
    """
    if data.graph.nnz >= 4 * data.n:
        return None, allowed
    pivots, lengths = _to_pivots(data.raised(0).lengths)  # weights may yet be set aside
    radii = np.quantile(lengths[lengths > 0], _BALLS)
    dim = max(1, round(np.ptp(np.log(_BALLS)) / (np.ptp(np.log(radii)) + 1e-9)))
    if dim > 2:
        return None, allowed
    flat, roomy = (_laid_out(np.arange(len(pivots)), lengths[pivots], dims)[1] for dims in (dim, dim + 1))
    least = int(np.clip(dim + (roomy < _NEEDED * flat), allowed[0], allowed[-1]))
    return min(dim, least), range(least, allowed.stop)


def straightened(lengths: sp.csr_array, dims: int) -> tuple[np.ndarray, float]:
    """The map nearest to the shortest paths along edges of these `lengths`, and its relative RMS misfit."""
    return _laid_out(*_to_pivots(lengths), dims)


def _laid_out(pivots: np.ndarray, lengths: np.ndarray, dims: int) -> tuple[np.ndarray, float]:
    x = majorised(from_pivots(lengths.T**2, pivots, dims).astype(float), pivots, lambda rows: lengths[rows])
    return x, float(np.linalg.norm(cdist(x, x[pivots]) - lengths) / np.linalg.norm(lengths))


def _to_pivots(lengths: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Some pivots, and the lengths (n, k) of the shortest paths to them."""
    pivots = evenly(lengths.shape[0], pivot_count(lengths))
    return pivots, dijkstra(lengths, indices=pivots).T
