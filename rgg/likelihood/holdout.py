"""Hide a tenth of the edges, and score models by how well they predict them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from scipy.special import expit, log_expit, logit, rel_entr

from rgg.graph import NoGeometry, components
from rgg.likelihood.fit import Model
from rgg.likelihood.odds import Counts
from rgg.likelihood.pairs import Data
from rgg.links import Link
from rgg.metric import chord

KEPT = 0.9
_ENOUGH_VERTICES, _ENOUGH_DEGREE, _ENOUGH_EDGES = 1000, 120, 50_000


@dataclass(frozen=True)
class Split:
    """A connected training graph on some `rows` of the graph, and the ends `i`, `j` of its hidden edges."""

    rows: np.ndarray
    train: Data
    i: np.ndarray
    j: np.ndarray

    @classmethod
    def of(cls, data: Data, rng: np.random.Generator) -> "Split":
        """A dense graph is thinned to a random subset of its vertices, which has the same geometry."""
        size = max(_ENOUGH_VERTICES, int(data.n * _ENOUGH_DEGREE / np.median(data.degrees)))
        rows = np.sort(rng.choice(data.n, size, replace=False)) if size < 0.7 * data.n else np.arange(data.n)
        part = data.subset(rows)
        keys = rng.integers(2**32, size=part.n, dtype=np.uint32) | 1
        tails, heads = np.repeat(np.arange(part.n, dtype=np.int32), part.degrees), part.adjacency.indices
        hidden = keys[tails] * keys[heads] > int(KEPT * 2**32)
        train = part.adjacency.copy()
        train.data[hidden] = 0
        train.eliminate_zeros()
        kept = components(train)[0]
        renumber = np.full(part.n, -1)
        renumber[kept] = np.arange(len(kept))
        i, j = renumber[tails[hidden]], renumber[heads[hidden]]
        scored = np.flatnonzero((i >= 0) & (i < j))
        if len(scored) < 10 or len(kept) < 20:
            raise NoGeometry(
                "Too few edges to test for geometry: hiding a tenth of them leaves the graph in pieces, or "
                "hides under ten. A tree or a bare cycle has no edges to spare."
            )
        scored = scored[:: 1 + len(scored) // _ENOUGH_EDGES]
        return cls(rows[kept], replace(part, adjacency=train).subset(kept), i[scored], j[scored])

    def scores(self, model: Model, expected: np.ndarray) -> np.ndarray:
        """Per hidden edge, the log of how much likelier the model finds it than a uniform guess does."""
        density = expected.sum() / self.train.pairs
        # A little of the uniform guess is mixed in, so that no single edge decides a comparison.
        return np.logaddexp(log_expit(model.log_odds(self.i, self.j)) - np.log(density), np.log(1e-4))

    def scores_of_degrees(self) -> np.ndarray:
        """The same for odds w_i w_j that match only the degrees, shrunk towards their mean as suits best."""
        train = self.train
        # Vertices of one degree, on one side if the graph has sides, are alike.
        kinds, kind, counts = np.unique(
            2 * train.degrees + train.groups * train.bipartite, return_inverse=True, return_counts=True
        )
        partners = (
            counts * (kinds[:, None] % 2 != kinds % 2) if train.bipartite else counts - np.eye(len(kinds))
        )
        mean, candidates = train.degrees.mean(), []
        for shrink in (0, 0.1, 0.3, 1, 3, 100):
            degrees = (kinds // 2 + shrink * mean) / (1 + shrink)
            weights = degrees / np.sqrt(train.adjacency.nnz)
            for _ in range(30):
                p = 1 - 1 / (1 + np.outer(weights, weights))
                expected = np.sum(partners * p, axis=1)
                weights = weights * np.sqrt(degrees / expected)
            candidates.append(np.log(p[kind[self.i], kind[self.j]] * train.pairs / (counts @ expected)))
        return max(candidates, key=np.mean)


def lead(scores: np.ndarray, rival: np.ndarray) -> float:
    """By how many standard errors the mean of `scores` beats that of `rival`, on the same edges."""
    difference = scores - rival
    return float(difference.mean() / (difference.std() / np.sqrt(len(difference)) + 1e-12))


class Sketch:
    """Hidden edges and a sample of pairs, counted by distance at positions `x`, and by any vertex terms."""

    def __init__(
        self, split: Split, x: np.ndarray, terms: np.ndarray | None = None, size: int = 200_000
    ) -> None:
        train, i, j = split.train, split.i, split.j
        self.lengths = chord(x[i], x[j]) + 1e-9 * x.std()
        self.unit = 1.5 * float(np.quantile(self.lengths, 0.25))
        rows = np.linspace(0, train.n - 1, min(train.n, max(16, size // train.n))).astype(int)
        possible = train.groups[rows, None] != train.groups
        offsets = (0, 0) if terms is None else ((terms[rows, None] + terms)[possible], terms[i] + terms[j])
        pairs, edges = map(self._count, (cdist(x[rows], x)[possible], self.lengths), offsets)
        cells = np.flatnonzero(pairs + edges)
        self.density = train.adjacency.nnz / train.pairs
        pairs, edges = pairs[cells] / pairs.sum(), edges[cells]
        self.counts = Counts(
            distances=self.unit * 2 ** ((cells % 200 + 0.5) / 6 - 2),
            offsets=(cells // 200 - 32) / 2,
            edges=edges,
            exposure=np.maximum(pairs * len(i) / self.density, edges / KEPT),
        )

    def _count(self, distances: np.ndarray, offsets: np.ndarray | int) -> np.ndarray:
        # Cells are a sixth of an octave wide in distance, and a half in log-odds.
        octaves = np.log2(np.clip(distances * (4 / self.unit), 1, 2**33), dtype=np.float32)
        cells = (6 * octaves).astype(int) + 200 * np.rint(np.clip(2 * offsets, -32, 32) + 32).astype(int)
        return np.bincount(cells, minlength=200 * 65)

    @property
    def gain(self) -> float:
        """Nats per hidden edge over a uniform guess, less what noise in the counts would show."""
        _, _, edges, exposure = self.counts
        return (rel_entr(edges, exposure * self.density).sum() - np.count_nonzero(edges) / 2) / edges.sum()

    def scale(self, link: Link) -> float:
        """The factor on `x` at which `link` expects as many edges as there are."""

        def excess(log_scale: float) -> float:
            distances, offsets, edges, exposure = self.counts
            return (
                exposure @ expit(logit(link(np.exp(log_scale) * distances / self.unit)) + offsets)
                - edges.sum()
            )

        with np.errstate(over="ignore"):
            if not excess(-30) > 0 > excess(30):
                raise ValueError(
                    f"The link does not fit the graph: at no scale does it join {self.density / KEPT:.2%} of "
                    "the pairs, as the graph does. Leave `link` out, and it is estimated."
                )
            return np.exp(brentq(excess, -30, 30, xtol=1e-3)) / self.unit
