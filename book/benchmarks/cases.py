"""Graphs on disk with their true distances, and the time and error of `rgg` and of a peer on them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from harness import measure
from sklearn.isotonic import IsotonicRegression

import rgg
from rgg.graph import components
from rgg.links import Link
from rgg.metric import chord
from rgg.model import Manifold
from rgg.oracle.error import random_pairs, relative_error

PAIRS = 20_000
WARM_UP_SIZE = 1000


@dataclass(frozen=True)
class Case:
    """A drawn graph. Pairs `(u, v)` of its largest component are `truth` apart; the first half are judged."""

    manifold: Manifold
    link: Link
    path: Path
    about: dict
    ambient_dim: int
    u: np.ndarray
    v: np.ndarray
    truth: np.ndarray

    def peer_error(self, embedding, unit_rows):
        """The error after a monotone map from lengths to distances, fitted to the truth on other pairs."""
        if unit_rows:
            embedding = embedding / np.maximum(np.linalg.norm(embedding, axis=1, keepdims=True), 1e-30)
        raw = chord(embedding[self.u], embedding[self.v]).astype(float)
        curve = IsotonicRegression(out_of_bounds="clip").fit(raw[PAIRS:], self.truth[PAIRS:])
        return relative_error(curve.predict(raw[:PAIRS]), self.truth[:PAIRS])


def sparse_link(manifold, n, degree=25, peak=0.85):
    """The Gaussian link of that mean degree on a square or a sphere."""
    area = 4 if isinstance(manifold, rgg.Square) else 4 * np.pi
    return rgg.Gaussian(float(np.sqrt(degree * area / (2 * np.pi * peak * n))), peak)


def store(sample, folder):
    n, graph = len(sample.points), sample.graph
    path = Path(folder) / f"{type(sample.manifold).__name__}-{n}.npz"
    sp.save_npz(path, graph, compressed=False)
    largest = components(graph)[0]
    u, v = (largest[rows] for rows in random_pairs(len(largest), 2 * PAIRS))
    about = {"n": n, "edges": graph.nnz // 2}
    return Case(
        sample.manifold, sample.link, path, about, sample.points.shape[1], u, v, sample.euclidean(u, v)
    )


def link_given(case, graph):
    dims = {"dim": case.manifold.dim, "ambient_dim": case.ambient_dim}
    return rgg.reconstruct(graph, case.link, **dims, progress=False)


def graph_alone(case, graph):
    return rgg.reconstruct(graph, progress=False)


def cluster_net(case, graph):
    return rgg.cluster_net(graph, case.link, case.manifold.dim)


OURS = {
    "reconstruct, link given": link_given,
    "reconstruct, graph alone": graph_alone,
    "cluster_net": cluster_net,
}


def time_ours(method, warm_up, case, queries=False):
    """Rows for one fit and, with `queries`, for what is then asked of it. A refusal is a row with no time."""
    call, (u, v, truth) = OURS[method], (column[:PAIRS] for column in (case.u, case.v, case.truth))
    small = call(warm_up, sp.load_npz(warm_up.path))
    try:
        found, cost = measure(partial(call, case, sp.load_npz(case.path)))
    except ValueError as refusal:
        return [{"method": method, "refusal": str(refusal)}]
    error = relative_error(found.euclidean(u, v), truth, rescale=call is graph_alone)
    rows = [{"method": method, "error": error} | cost]
    for query in ("euclidean", "geodesic", "stderr") if queries else ():
        getattr(small, query)(warm_up.u[:100], warm_up.v[:100])
        # One run only: a second would reuse what the first had built.
        answers, cost = measure(partial(getattr(found, query), u, v), patience=0)
        judged = query == "euclidean" or (query == "geodesic" and isinstance(case.manifold, rgg.Square))
        rows.append({"method": query, "error": relative_error(answers, truth) if judged else np.nan} | cost)
    return rows
