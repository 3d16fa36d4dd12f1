"""Draw hidden points and their random geometric graph."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np
import scipy.sparse as sp
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from rgg.links import Link, as_link
from rgg.metric import AmbientMetric, chord
from rgg.model.manifolds import Manifold

MAX_POINTS = 10_000_000
MAX_EDGES = 200_000_000
_BLOCK = 1 << 20

Edges = Iterator[tuple[np.ndarray, np.ndarray]]


class Sample(AmbientMetric):
    """One draw of the model: `points` (n, ambient_dim), `graph` (n x n, CSR) and their true distances.

    >>> import rgg
    >>> drawn = rgg.sample(rgg.Circle(), 50, rgg.Exponential())
    >>> bool(drawn.euclidean(0, 1) <= drawn.geodesic(0, 1))
    True
    """

    def __init__(
        self, manifold: Manifold, points: np.ndarray, link: Link | None, graph: sp.csr_array | None
    ) -> None:
        super().__init__(range(len(points)))
        self.manifold, self.points, self.link, self.graph = manifold, points, link, graph

    def summary(self) -> dict[str, str]:
        lines = {"points": f"{len(self.points):,} on {self.manifold}"}
        return lines | ({} if self.graph is None else {"edges": f"{self.graph.nnz // 2:,}"})

    def _euclidean(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return chord(self.points[i], self.points[j])

    def _euclidean_rows(self, i: np.ndarray) -> np.ndarray:
        return cdist(self.points[i], self.points)

    def _geodesic(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return self.manifold.geodesic(self.points[i], self.points[j])


def sample(manifold: Manifold, n: int, link: Link | None = None, *, seed: int = 0) -> Sample:
    """Draw `n` points, and join each pair independently with probability `link(|x - y|)` (HJM Def. 2.6).

    Without a link there are points only. A sparse graph takes time in proportion to its edges.
    The limits are 10 million points and 200 million edges.

    >>> import rgg
    >>> drawn = rgg.sample(rgg.Sphere(), 100, rgg.Exponential(), seed=0)
    >>> drawn.points.shape, drawn.graph.shape
    ((100, 3), (100, 100))
    """
    if not isinstance(manifold, Manifold):
        raise ValueError(f"`manifold` must be a manifold such as `rgg.Sphere()`, not {manifold!r}.")
    if not isinstance(n, Integral) or not 2 <= n <= MAX_POINTS:
        raise ValueError(f"`n` must be a whole number from 2 to {MAX_POINTS:,}, not {n!r}.")
    rng = np.random.default_rng(seed)
    points = manifold.draw(n, rng)
    if link is None:
        return Sample(manifold, points, None, None)
    link = as_link(link)
    return Sample(manifold, points, link, draw_graph(points, link, rng))


def draw_graph(points: np.ndarray, link: Link, rng: np.random.Generator) -> sp.csr_array:
    """The random geometric graph on given points, as a symmetric CSR matrix of ones.

    >>> draw_graph(np.array([[0.0], [1.0], [5.0]]), lambda t: 1.0 * (t < 2), np.random.default_rng(0)).nnz
    2
    """
    n = len(points)
    # Distances from a few points price each way of drawing.
    distances = np.sort(
        cdist(points[rng.choice(n, min(n, max(4, _BLOCK // n)), replace=False)], points), None
    )
    distances = distances[len(distances) // n :]
    rates = link(distances)
    if (edges := rates.mean() * n * (n - 1) / 2) > MAX_EDGES:
        raise ValueError(
            f"This graph would have about {edges:.2g} edges, and the limit is {MAX_EDGES:,}. "
            "Take fewer points or a link of shorter range."
        )
    visited = np.arange(len(distances)) / len(distances) + rates
    if visited.min() > 0.1:
        blocks = _every_pair(points, link, rng)
    else:
        blocks = _near_and_far(points, link, distances[visited.argmin()], visited.min(), rng)
    i, j = np.hstack([np.array(block, dtype=np.int32) for block in blocks])
    upper = sp.csr_array((np.ones(len(i), bool), (i, j)), shape=(n, n))
    return (upper + upper.T).astype(float)


def _every_pair(points: np.ndarray, link: Link, rng: np.random.Generator) -> Edges:
    step = max(1, _BLOCK // (4 * len(points)))
    for start in range(0, len(points), step):
        p = link(cdist(points[start : start + step], points[start:]))
        i, j = np.nonzero(rng.random(p.shape) < p)
        yield i[i < j] + start, j[i < j] + start


def _near_and_far(
    points: np.ndarray, link: Link, radius: float, visited: float, rng: np.random.Generator
) -> Edges:
    """Visit every pair within `radius`; propose far pairs at the rate `link(radius)`, and thin them."""
    n, tree, ceiling = len(points), KDTree(points), float(link(np.array([radius]))[0])
    for rows in np.array_split(tree.indices, min(n, 1 + int(visited * n * n / _BLOCK))):
        near = KDTree(points[rows]).sparse_distance_matrix(tree, radius, output_type="ndarray")
        near = near[rows[near["i"]] < near["j"]]
        near = near[rng.random(len(near)) < link(near["v"])]
        yield rows[near["i"]], near["j"]
        k, j = np.divmod(rng.choice(len(rows) * n, rng.binomial(len(rows) * n, ceiling), replace=False), n)
        i, t = rows[k], chord(points[rows[k]], points[j])
        joined = (i < j) & (t > radius) & (ceiling * rng.random(len(t)) < link(t))
        yield i[joined], j[joined]
