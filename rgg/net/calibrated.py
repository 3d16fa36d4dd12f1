"""Rules for one fixed graph: every step reuses all vertices, and ranks stand in for HJM's thresholds."""

from functools import lru_cache

import numpy as np
import scipy.sparse as sp
from scipy.optimize import brentq
from scipy.special import betaincinv

from rgg.links import Link, invert
from rgg.net.algorithms import FAR_ENOUGH, Cluster
from rgg.net.kernel import common_neighbors, fractions, pack

MAX_OVERLAP = 8  # clusters to a vertex, on average; a sound net has about two


def cluster_size(n: int, degree: float, link: Link, dim: int) -> int:
    """The size m at which a cluster's width, which grows with m, matches the noise of its readings.

    Both are worked out on a yardstick: the round sphere on which `link` gives `n` points this mean degree.

    >>> import rgg
    >>> [cluster_size(n, 0.3 * n, rgg.Exponential(), dim=2) for n in (1_000, 4_000, 16_000)]
    [32, 64, 129]
    """
    chords = 2 * np.sqrt(betaincinv(dim / 2, dim / 2, (np.arange(n) + 0.5) / n))

    def excess(log_radius: float) -> float:
        return link(np.exp(log_radius) * chords).mean() - degree / n

    with np.errstate(all="ignore"):
        if not excess(-30) > 0 > excess(30):
            raise ValueError(
                f"The link does not fit the graph: at no distance does it join {degree / n:.1%} of pairs. "
                "Check the link, or let `rgg.reconstruct(graph)` fit one."
            )
        distances = np.exp(brentq(excess, -30, 30)) * chords
        p = link(distances)
    (distance_variance, _), (_, p_variance) = np.cov(distances, p, aweights=p)  # over the edges
    typical = np.average(p, weights=p)
    noise = np.sqrt(typical * (1 - typical) * distance_variance / p_variance / np.arange(1, n + 1))
    # Paths collect the noise of very small clusters, so take two dozen if they fit within the link's range.
    smallest = np.clip(round(degree / 4), 10, 24)
    return int(max(smallest, np.count_nonzero(distances < 0.8 * dim * noise)))


class CalibratedRules:
    """The `Rules` that `cluster_net` uses, for a connected graph given as a symmetric CSR matrix.

    One object serves one run of `build_net`. Sizes are counted in clusters, so they follow the density.

    >>> import rgg
    >>> sample = rgg.sample(rgg.Circle(), 1000, rgg.Exponential())
    >>> rules = CalibratedRules(sample.graph, sample.link, dim=1)
    >>> len(rules.batch()), len(rules.first_candidates(rules.batch())) == 4 * rules.size
    (1000, True)
    """

    pivot_limit = np.inf  # while any vertex is far from the net, go on
    witnesses = 128  # columns of K that a profile holds, at least
    covered = 1.4  # a cluster covers its nearest 1.4 m vertices: that radius is 0.45 delta
    arm = 8.0  # the frame's radius r holds 8 m vertices
    band_size = 4.0  # W' holds 4 m: its last band falls in two pieces, each with room for a cluster
    target_size = 1.3  # W-sharp holds 1.3 m

    def __init__(
        self, adjacency: sp.csr_array, link: Link, dim: int, *, size: int | None = None, seed: int = 0
    ) -> None:
        n, rng = adjacency.shape[0], np.random.default_rng(seed)
        self.link, self.dim, self.bits = link, dim, (bits := pack(adjacency))
        self.size = size or cluster_size(n, adjacency.nnz / n, link, dim)
        self.fractions = lru_cache(2 * dim + 4)(lambda cluster: fractions(bits, [cluster.members])[0])
        # A sparser graph needs more witnesses, for each vertex to have about 30 among its neighbours.
        count = min(n, 2048, max(self.witnesses, 30 * n * n // adjacency.nnz))
        self.profiles = self._profiles(rng.choice(n, count, replace=False))
        self._ruler = invert(link, np.arange(self.size + 1) / self.size)
        self._vertices, self._start = np.arange(n), rng.integers(n)
        self._tie_break = 1e-7 * rng.random(n)
        self._is_center, self._was_pivot = np.zeros((2, n), bool)
        self._clusters_read, self._nearest = 0, np.zeros(n, int)
        self.gap = np.full(n, np.inf)
        """Each vertex's distance from the net so far, in units of the local delta."""

    def batch(self) -> np.ndarray:
        return self._vertices

    def first_candidates(self, batch: np.ndarray) -> np.ndarray:
        offsets = self.profiles - self.profiles[self._start]
        return self.least(np.einsum("ij,ij->i", offsets, offsets, dtype=float), self.band_size)

    def scores(self, batch: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """Minus half the squared distance between profiles: it peaks at X_i = X_j whatever K(x, x) does."""
        rows = self.profiles[candidates]
        products = rows @ rows.T
        halves = products.diagonal() / 2
        products -= halves
        products -= halves[:, None]
        return products

    def cutoff(self, scores: np.ndarray) -> float:
        """Lower the bar until some vertex has m - 1 partners."""
        partners = min(self.size, len(scores)) - 1
        return np.partition(scores, -partners, axis=1)[:, -partners].max()

    def radius(self, base: Cluster) -> float:
        f = self.fractions(base)
        # The far tips of the frame, sqrt(2) r apart, must still be within each other's range.
        rank = 1 + int(min(self.arm * self.size, np.count_nonzero(f) / 2 ** (1 + self.dim / 2)))
        return self._ruler[round(self.size * np.partition(f, -rank)[-rank])]

    def band(self, batch: np.ndarray, frame: list[Cluster], distances: list[float]) -> np.ndarray:
        return self.least(self._misfit(frame, self.link(np.array(distances))), self.band_size)

    def around(self, batch: np.ndarray, frame: list[Cluster], pivot: int) -> np.ndarray:
        self._was_pivot[pivot] = True  # each vertex is a pivot once, so buildNet halts
        misfit = self._misfit(frame, np.array([self.fractions(cluster)[pivot] for cluster in frame]))
        return self.least(np.where(self._is_center, np.inf, misfit), self.target_size)

    def nearest(self, batch: np.ndarray, net: list[Cluster]) -> tuple[np.ndarray, np.ndarray]:
        """Distance by rank: on a d-manifold, the k-th nearest vertex lies about k^(1/d) away."""
        for index, cluster in enumerate(net[self._clusters_read :], self._clusters_read):
            f = self.fractions(cluster)
            order = np.argsort(self._tie_break - f)[: np.count_nonzero(f)]
            gap = FAR_ENOUGH * (np.arange(len(order)) / (self.covered * self.size)) ** (1 / self.dim)
            self._nearest[order[gap < self.gap[order]]] = index
            self.gap[order] = np.minimum(self.gap[order], gap)
            self.gap[cluster.members], self._is_center[cluster.center] = 0, True
        self._clusters_read = len(net)
        if len(net) * self.size > MAX_OVERLAP * len(batch):
            raise ValueError(
                f"The net does not close: {len(net):,} clusters keep landing on one another. There are too "
                "few vertices for this link, or it is too flat at short distances. Try `rgg.reconstruct`."
            )
        return np.where(self._was_pivot, 0, self.gap), self._nearest

    def least(self, values: np.ndarray, clusters: float) -> np.ndarray:
        """The vertices with the least values, as many as would fill that many clusters."""
        values, last = values + self._tie_break, min(round(clusters * self.size), len(values)) - 1
        return np.flatnonzero(values <= np.partition(values, last)[last])

    def _misfit(self, frame: list[Cluster], targets: np.ndarray) -> np.ndarray:
        """How many standard errors each vertex's worst reading is from its target, up to a factor."""
        clipped = np.clip(targets, 0.05, 0.95)
        readings = np.array([self.fractions(cluster) for cluster in frame])
        return (np.abs(readings - targets[:, None]) / np.sqrt(clipped * (1 - clipped))[:, None]).max(axis=0)

    def _profiles(self, witnesses: np.ndarray) -> np.ndarray:
        """Each vertex's common neighbours with the witnesses: a row of K."""
        counts = common_neighbors(self.bits, self.bits[witnesses])
        # A witness shares all its neighbours with itself, which is no estimate of K(x, x).
        own = witnesses, np.arange(len(witnesses))
        counts[own] = 0
        counts[own] = counts.max(axis=0)
        # The mean of a row carries most of its noise: the luck of that vertex's degree.
        rows = counts - counts.mean(axis=1, keepdims=True)
        # Whole numbers this small multiply exactly in float32, so every machine ranks pairs alike.
        rows *= 2000 / max(1, np.sqrt(np.einsum("ij,ij->i", rows, rows).max()))
        return rows.round(out=rows).astype(np.float32)
