"""Whatever a user brings, as one labelled simple graph."""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from rgg.tables import read_frame

MAX_DENSITY = 0.95


class NoGeometry(ValueError):
    """The graph shows no geometry: distance explains its edges no better than degrees do.

    >>> import networkx as nx, rgg
    >>> try:
    ...     rgg.reconstruct(nx.gnp_random_graph(300, 0.1, seed=0))
    ... except rgg.NoGeometry:
    ...     print("nothing to draw")
    nothing to draw
    """


@dataclass(frozen=True)
class Graph:
    """A symmetric, sorted CSR matrix of float32 ones, its labels, and what was cleaned to get it.

    The matrix may share its index arrays with the user's, so nothing writes to it.

    >>> as_graph(nx.path_graph("abc")).nodes
    ['a', 'b', 'c']
    """

    adjacency: sp.csr_array
    nodes: Sequence[Hashable]
    cleaned: tuple[str, ...] = ()

    def summary(self) -> dict[str, str]:
        lines = {"graph": f"{len(self.nodes):,} vertices, {self.adjacency.nnz // 2:,} edges"}
        return lines | ({"cleaned": ", ".join(self.cleaned)} if self.cleaned else {})


def as_graph(data: Any) -> Graph:
    """Read a networkx graph, a square matrix, a labelled square DataFrame or an edge table.

    A positive weight is an edge and a zero is none. Direction, self-loops and repeats are dropped.

    >>> as_graph(nx.DiGraph([("a", "b"), ("b", "c"), ("c", "c")])).summary()
    {'graph': '3 vertices, 2 edges', 'cleaned': '1 self-loop dropped, direction dropped from 2 arcs'}
    """
    pandas = sys.modules.get("pandas")
    if isinstance(data, nx.Graph):
        graph = _simplify(*_read_networkx(data), directed=data.is_directed())
    elif pandas and isinstance(data, pandas.DataFrame):
        entries, nodes, is_matrix = read_frame(data)
        graph = _simplify(entries, nodes, directed=is_matrix)
    else:
        entries = _read_matrix(data)
        graph = _simplify(entries, range(entries.shape[0]), directed=True)
    n, arcs = len(graph.nodes), graph.adjacency.nnz
    if not arcs:
        raise ValueError("The graph has no edges, so it says nothing about distances.")
    if arcs > MAX_DENSITY * n * (n - 1):
        raise ValueError(
            f"The graph is nearly complete ({arcs / (n * (n - 1)):.0%} of all pairs), because every positive "
            "weight counts as an edge. Threshold the weights first, e.g. `W > np.quantile(W, 0.75)`."
        )
    return graph


def components(adjacency: sp.csr_array) -> list[np.ndarray]:
    """The rows of each connected component of a symmetric matrix, largest first.

    >>> components(sp.csr_array([[0, 0, 0], [0, 0, 1], [0, 1, 0]]))
    [array([1, 2]), array([0])]
    """
    # On a symmetric matrix strong components are the components, and need no transposed copy.
    # SciPy would copy the entries to float64; it reads only the pattern, so one broadcast 1.0 serves.
    ones = np.broadcast_to(1.0, adjacency.nnz)
    pattern = sp.csr_array((ones, adjacency.indices, adjacency.indptr), shape=adjacency.shape)
    _, labels = connected_components(pattern, connection="strong")
    groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    return sorted(groups, key=lambda rows: (-len(rows), rows[0]))


def _read_networkx(graph: nx.Graph) -> tuple[sp.coo_array, list[Hashable]]:
    row = {node: i for i, node in enumerate(graph)}
    triples = ((row[u], row[v], weight) for u, v, weight in graph.edges(data="weight", default=1))
    try:
        edges = np.fromiter(triples, dtype=[("u", np.int32), ("v", np.int32), ("weight", float)])
    except (TypeError, ValueError) as error:
        raise ValueError(f"An edge's `weight` attribute is not a number ({error}).") from None
    return sp.coo_array((edges["weight"], (edges["u"], edges["v"])), shape=(len(row),) * 2), list(row)


def _read_matrix(data: Any) -> sp.sparray:
    try:
        matrix: Any = data if sp.issparse(data) else np.asarray(data)
    except ValueError:  # rows of unequal length
        matrix = np.asarray(data, dtype=object)
    if matrix.ndim != 2 or matrix.dtype.kind not in "buif":
        raise ValueError(
            f"Cannot read this {type(data).__name__} as a graph. Pass a networkx graph, a square matrix of "
            "numbers or a DataFrame of edges; read a file with pandas or networkx first."
        )
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"An adjacency matrix must be square, and this one is {matrix.shape[0]} x {matrix.shape[1]}. "
            "Pass a list of edges as `pd.DataFrame(edges)`, and a bipartite matrix as "
            "`networkx.bipartite.from_biadjacency_matrix(B)`."
        )
    if sp.issparse(matrix):
        return matrix if matrix.format == "coo" else sp.csr_array(matrix)
    return sp.csr_array(matrix.astype(np.float32) if matrix.dtype == np.float16 else matrix)


def _simplify(entries: sp.sparray, nodes: Sequence[Hashable], directed: bool) -> Graph:
    """The simple graph of weighted entries; `directed` if a lone (i, j) means an arc."""
    low, high = (entries.data.min(), entries.data.max()) if entries.nnz else (1, 1)
    if not (low >= 0 and np.isfinite(high)):
        _refuse_weights(entries.tocoo(), nodes)
    weighted = not low == high == 1 and np.any((entries.data != 0) & (entries.data != 1))
    notes = ["weights dropped"] if weighted else []
    if entries.format == "csr" and low > 0 and entries.has_canonical_format:
        adjacency = _pattern(entries)
        if not adjacency.diagonal().any() and _is_symmetric(adjacency):
            return Graph(adjacency, nodes, tuple(notes))

    entries = entries.tocoo()
    present, loop = entries.data > 0, entries.row == entries.col
    i, j = entries.row[present & ~loop], entries.col[present & ~loop]
    arcs = sp.csr_array((np.ones(len(i), bool), (i, j)), shape=entries.shape)
    adjacency = _pattern(arcs + arcs.T)
    counts = {
        "{} self-loop{} dropped": np.count_nonzero(present & loop),
        "{} repeat{} dropped": len(i) - (arcs.nnz if directed else adjacency.nnz // 2),
        "direction dropped from {} arc{}": adjacency.nnz - arcs.nnz if directed else 0,
    }
    notes += [note.format(f"{count:,}", "s" * int(count != 1)) for note, count in counts.items() if count]
    return Graph(adjacency, nodes, tuple(notes))


def _refuse_weights(entries: sp.coo_array, nodes: Sequence[Hashable]) -> None:
    k = np.argmin(np.isfinite(entries.data) & (entries.data >= 0))
    fault = "negative" if entries.data[k] < 0 else "NaN or not finite"
    raise ValueError(
        f"The weight between {nodes[entries.row[k]]!r} and {nodes[entries.col[k]]!r} is {fault} "
        f"({entries.data[k]}). Give an edge a positive weight, and any other pair 0."
    )


def _pattern(matrix: sp.csr_array) -> sp.csr_array:
    # One index type, so that compiled kernels need one version.
    indices, indptr = sp.safely_cast_index_arrays(matrix, np.int32, "a graph")
    return sp.csr_array((np.ones(matrix.nnz, np.float32), indices, indptr), shape=matrix.shape)


def _is_symmetric(matrix: sp.csr_array) -> bool:
    """Freivalds' test: two products cost far less than a transposed copy."""
    probe = 1 + np.random.default_rng(0).random(matrix.shape[0], np.float32)
    return np.array_equal(matrix @ probe, matrix.T @ probe)
