"""The pairs that a fit sees: a connected graph, any two sides, and a window on the pairs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import LinearOperator, eigsh

LARGE = 10_000  # vertices, beyond which each further start takes seconds
_REGULAR = 0.6  # the variance of degree over its mean: 1 or more by chance, and 0.3 in a triangulation
HASHES = 2**32


@dataclass(frozen=True)
class Data:
    """A symmetric float32 `graph` of weights raised to a `power`, and the pairs that its zeros speak for.

    Those are the pairs whose hash, the product of their `keys`, lies in the `window` (first, width), which
    wraps round at 2^32. A pair on one of two `sides` has its odds multiplied by `same_side`.
    """

    graph: sp.csr_array
    keys: np.ndarray
    sides: np.ndarray
    power: float = 0.0
    same_side: float = 1.0
    window: tuple[int, int] = (0, HASHES - 1)
    progress: Callable[..., object] = str  # called for each sweep, and with the name of each stage

    @classmethod
    def of(
        cls, graph: sp.csr_array, sides: np.ndarray | None, power: float, rng: np.random.Generator
    ) -> "Data":
        n = graph.shape[0]
        keys = (2 * rng.choice(HASHES // 2, n, replace=False) + 1).astype(np.uint32)
        if sides is None:
            return cls(graph, keys, np.zeros(n, bool), power)
        groups = np.c_[sides, ~sides].astype(np.float32)
        totals = groups.T @ (graph @ groups)
        rates = totals / np.outer(*2 * [totals.sum(axis=0)])
        return cls(graph, keys, sides, power, float(rates.trace() / 2 / rates[0, 1]))

    @property
    def n(self) -> int:
        return len(self.keys)

    @property
    def share(self) -> float:
        """The share of all pairs that is in the window."""
        return self.window[1] / HASHES

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.diff(self.graph.indptr)

    @cached_property
    def strengths(self) -> np.ndarray:
        """Each vertex's total."""
        return (self.graph @ np.ones(self.n, np.float32)).astype(float)

    @cached_property
    def log_strengths(self) -> np.ndarray:
        """Logarithms of the totals, less their mean on each side."""
        logs, side = np.log(self.strengths), self.sides.astype(int)
        return logs - (np.bincount(side, logs) / np.maximum(np.bincount(side), 1))[side]

    @property
    def lengths(self) -> sp.csr_array:
        """The graph with a length on each edge: short, if it is heavier than its ends' totals predict."""
        products = np.repeat(self.strengths, self.degrees) * self.strengths[self.graph.indices]
        return with_entries(self.graph, np.sqrt(products) / self.graph.data)

    def subset(self, rows: np.ndarray) -> "Data":
        """The graph induced on sorted `rows`."""
        if len(rows) == self.n:
            return self
        return replace(self, graph=self.graph[rows][:, rows], keys=self.keys[rows], sides=self.sides[rows])

    @cached_property
    def is_mesh(self) -> bool:
        """Whether degrees vary far less than by chance, as in a lattice or a triangulation."""
        return not self.counts and bool(
            self.degrees.var() < _REGULAR * self.degrees.mean() * (1 - self.degrees.mean() / self.n)
        )

    @property
    def is_planar_mesh(self) -> bool:
        """Whether it is a mesh within Euler's bound on edges. A triangulation's rim has very long ones."""
        return self.is_mesh and self.graph.nnz < 6 * self.n

    @property
    def is_sparse(self) -> bool:
        return self.graph.nnz < self.n**2 / 10

    @property
    def counts(self) -> bool:
        return self.power > 0

    @property
    def adjacency(self) -> sp.csr_array:
        return self.raised(0).graph

    def raised(self, power: float) -> "Data":
        """With the weights raised to another power."""
        if power == self.power:
            return self
        return replace(
            self, graph=with_entries(self.graph, self.graph.data ** (power / self.power)), power=power
        )

    def some_edges(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The two ends and the value of up to `count` arcs, spread evenly over the graph."""
        graph = self.graph
        arcs = np.linspace(0, graph.nnz - 1, min(count, graph.nnz)).astype(graph.indptr.dtype)
        return np.searchsorted(graph.indptr, arcs, side="right") - 1, graph.indices[arcs], graph.data[arcs]

    def within(self, first: int, width: int) -> "Data":
        """Only the pairs whose hash lies in this window."""
        hashes = np.repeat(self.keys, self.degrees) * self.keys[self.graph.indices]
        graph = only(self.graph, hashes - np.uint32(first) <= width)
        return replace(self, graph=graph, window=(first, width))


def with_entries(graph: sp.csr_array, entries: np.ndarray) -> sp.csr_array:
    """The pattern of `graph`, shared with it, filled with other `entries`."""
    return sp.csr_array((entries, graph.indices, graph.indptr), shape=graph.shape)


def only(graph: sp.csr_array, kept: np.ndarray) -> sp.csr_array:
    """The arcs of `graph` that are `kept`."""
    arcs = np.flatnonzero(kept)
    starts = np.searchsorted(arcs, graph.indptr).astype(np.int32)
    return sp.csr_array((graph.data[arcs], graph.indices[arcs], starts), shape=graph.shape)


def two_sides(adjacency: sp.csr_array) -> np.ndarray | None:
    """The sides of a connected graph that is bipartite, or far nearer to it than chance allows."""
    degrees = np.diff(adjacency.indptr)

    def share_within(sides: np.ndarray) -> float:
        signs = np.where(sides, 1, -1).astype(np.float32)
        return (1 + float(np.sum(signs * (adjacency @ signs), dtype=float)) / adjacency.nnz) / 2

    # The best cut of a random graph of degree d leaves 1/2 - 0.76 / sqrt(d) of the edges inside.
    # Half of that is no accident.
    allowed = max(0, (0.5 - 0.76 / np.sqrt(degrees.mean())) / 2)
    some = adjacency[:: 1 + len(degrees) // 30]
    near = some.indices[some.indptr[:-1]]
    # Few edges of such a graph lie in triangles, which is quick to see.
    if np.median((some * adjacency[near]).sum(axis=1) / np.diff(some.indptr)) > 0.1:
        return None
    sides = dijkstra(adjacency, indices=0, unweighted=True).astype(int) % 2 == 1
    if not share_within(sides):
        return sides
    scale = (degrees**-0.5).astype(np.float32)
    walk = LinearOperator(adjacency.shape, lambda f: scale * (adjacency @ (scale * f)), dtype="f")
    vector = np.where(sides, 1, -1) / scale
    for tolerance in (0.1, 1e-4):  # a rough answer settles most graphs
        (value,), vectors = eigsh(walk, 1, which="SA", v0=vector, tol=tolerance, ncv=12)
        if value > 0.9 * (2 * allowed - 1):
            return None
        vector = vectors[:, 0]
    return vector > 0 if share_within(vector > 0) <= allowed else None
