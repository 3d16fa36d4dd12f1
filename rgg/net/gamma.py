"""The weighted graph Gamma of HJM section 10, its path metric, and the measure nu."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import shortest_path

TOLL = 0.04  # in units of delta, added to each edge so that a path cannot gain by collecting errors


@dataclass(frozen=True)
class Gamma:
    """The graph Gamma(G, r) of HJM Definition 10.3: edges between l centres, and every other vertex a leaf.

    `weights` is (l, l), inf where there is no edge. Vertex v hangs from `centers[nearest[v]]` by an edge
    of weight `leaf`. Before `within` is called, r is infinite and the path metric is d_euc.

    >>> weights = np.array([[0, 1, 1.5], [1, 0, 1], [1.5, 1, 0]])
    >>> gamma = Gamma(np.array([0, 1, 2]), weights, np.array([0, 1, 2, 2]), leaf=0.25)
    >>> float(gamma.distance(0, 3)), float(gamma.within(1.2).distance(0, 3)), gamma.measure.tolist()
    (1.75, 2.25, [0.25, 0.25, 0.5])
    """

    centers: np.ndarray
    weights: np.ndarray
    nearest: np.ndarray
    leaf: float

    def within(self, radius: float | np.ndarray) -> "Gamma":
        """Only the edges no heavier than `radius`: one number, or one for each pair of centres."""
        return replace(self, weights=np.where(self.weights <= radius, self.weights, np.inf))

    @cached_property
    def paths(self) -> np.ndarray:
        """The lengths of the shortest paths between centres: (l, l)."""
        lengths = shortest_path(self.weights)
        return np.minimum(lengths, lengths.T)  # the two directions round differently

    @property
    def measure(self) -> np.ndarray:
        """nu: the share of the vertices that hang from each centre."""
        return np.bincount(self.nearest, minlength=len(self.centers)) / len(self.nearest)

    def distance(self, v: np.ndarray, w: np.ndarray) -> np.ndarray:
        """The path metric between vertices."""
        s, t = self.nearest[v], self.nearest[w]
        leaves = self.leaf * (v != self.centers[s]) + self.leaf * (w != self.centers[t])
        return np.where(v == w, 0, self.paths[s, t] + leaves)

    def edges(self) -> list[tuple[int, int, float]]:
        """Every edge as (vertex, vertex, weight)."""
        s, t = np.nonzero(np.triu(np.isfinite(self.weights), 1))
        leaves = np.setdiff1d(np.arange(len(self.nearest)), self.centers)
        heads, tails = np.r_[self.centers[s], leaves], self.centers[np.r_[t, self.nearest[leaves]]]
        weights = np.r_[self.weights[s, t], np.full(len(leaves), self.leaf)]
        return list(zip(heads.tolist(), tails.tolist(), weights.tolist(), strict=True))
