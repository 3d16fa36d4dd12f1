"""HJM's own rules: a fresh batch for every step, and thresholds whose constants the caller supplies."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rgg.links import Link, invert
from rgg.net.algorithms import FAR_ENOUGH, NEAR_ENOUGH, Cluster
from rgg.net.gamma import TOLL, Gamma
from rgg.net.kernel import common_neighbors, pack


class Batches(Protocol):
    """A graph that hands out fresh vertices, as `rgg.model.LazyGraph` does."""

    def batch(self, n: int) -> np.ndarray: ...

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Constants:
    """The numbers in HJM's thresholds. Section 11 derives them, for batches that no machine can hold."""

    n: int
    """The size of a batch."""
    gap: float
    """c_1 eta^2 / 2: how far below the top a pair's share of common neighbours may be."""
    eta: float
    delta: float
    r: float
    half_width: float
    """Of the bands of W', in units of delta. The paper's is 0.95."""
    tolerance: float
    """c_3 delta: how far a reading in W-sharp may be from the pivot's."""


# Set by hand for the link exp(-t).
CIRCLE = Constants(n=5000, gap=0.0156, eta=0.25, delta=0.6, r=0.9, half_width=0.3, tolerance=0.03)
SPHERE = Constants(n=10_000, gap=0.012, eta=0.35, delta=1.0, r=1.3, half_width=0.15, tolerance=0.05)


@dataclass
class PaperRules:
    """The `Rules` of HJM sections 4 to 10, as written but for the slips listed in the errata.

    >>> import rgg
    >>> from rgg.model import LazyGraph
    >>> rules = PaperRules(LazyGraph(rgg.Circle(), rgg.Exponential()), rgg.Exponential(), 1, CIRCLE)
    >>> int(rules.batch()[0]), int(rules.batch()[0])
    (0, 5000)
    """

    graph: Batches
    link: Link
    dim: int
    constants: Constants
    pivot_limit: float = NEAR_ENOUGH

    def batch(self) -> np.ndarray:
        return self.graph.batch(self.constants.n)

    def first_candidates(self, batch: np.ndarray) -> np.ndarray:
        return batch

    def scores(self, batch: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        counts = common_neighbors(pack(self.graph.block(candidates, batch)))
        return np.divide(counts, len(batch), dtype=np.float32)

    def cutoff(self, scores: np.ndarray) -> float:
        return scores.max() - self.constants.gap

    def radius(self, base: Cluster) -> float:
        return self.constants.r

    def band(self, batch: np.ndarray, frame: list[Cluster], distances: list[float]) -> np.ndarray:
        """Equation (39)."""
        margin = self.constants.half_width * self.constants.delta
        for cluster, distance in zip(frame, distances, strict=True):
            low, high = self.link(np.array([distance + margin, max(distance - margin, 0)]))
            f = self.fractions(cluster.members, batch)
            batch = batch[(low <= f) & (f <= high)]
        return batch

    def around(self, batch: np.ndarray, frame: list[Cluster], pivot: int) -> np.ndarray:
        """Proposition 7.2."""
        for cluster in frame[1:]:
            f = self.fractions(cluster.members, np.r_[pivot, batch])
            batch = batch[np.abs(f[1:] - f[0]) <= self.constants.tolerance]
        return batch[self.fractions(frame[0].members, batch) >= self._p(2 * self.constants.delta)]

    def nearest(self, batch: np.ndarray, net: list[Cluster]) -> tuple[np.ndarray, np.ndarray]:
        best, nearest = np.zeros(len(batch)), np.zeros(len(batch), int)
        for index, cluster in enumerate(net):
            # A vertex that has left W-flat stays out, so its other edges need never be drawn.
            flat = np.flatnonzero(best <= self._p(FAR_ENOUGH * self.constants.delta))
            f = self.fractions(cluster.members, batch[flat])
            nearest[flat[f > best[flat]]] = index
            best[flat] = np.maximum(best[flat], f)
        return invert(self.link, best) / self.constants.delta, nearest

    def fractions(self, members: np.ndarray, vertices: np.ndarray) -> np.ndarray:
        """|N(i) & U| / |U| for each of the vertices."""
        return np.count_nonzero(self.graph.block(members, vertices), axis=0) / len(members)

    def refine(self, cluster: Cluster) -> np.ndarray:
        """U' of section 10.1: the vertices of a fresh batch that the cluster reads as within 1.5 eta."""
        batch = self.batch()
        refined = batch[self.fractions(cluster.members, batch) >= self._p(1.5 * self.constants.eta)]
        if not len(refined):
            raise ValueError("No vertex reads as within 1.5 eta of a cluster, so U' is empty. Raise `eta`.")
        return refined

    def gamma(self, net: list[Cluster]) -> tuple[Gamma, np.ndarray]:
        """Gamma(G, inf) of Definition 10.3, and its vertices: the centres, then a fresh batch."""
        count, delta = len(net), self.constants.delta
        vertices = np.r_[[cluster.center for cluster in net], self.batch()]
        f = np.array([self.fractions(self.refine(cluster), vertices) for cluster in net])
        weights = np.triu(invert(self.link, f[:, :count]) + TOLL * delta, 1)
        nearest = np.r_[np.arange(count), f[:, count:].argmax(axis=0)]
        return Gamma(np.arange(count), weights + weights.T, nearest, leaf=delta), vertices

    def _p(self, distance: float) -> float:
        return self.link(np.array([distance]))[0]
