"""Graphs with counts, hubs, stray edges or few cycles, beside UMAP; and the calls that follow a fit.

python book/benchmarks/rough.py [PIECE ...]
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import scipy.sparse as sp
from cases import sparse_link
from harness import fresh, measure, run
from scipy.spatial import Delaunay, KDTree

import rgg
from rgg.graph import components
from rgg.metric import chord
from rgg.oracle.error import random_pairs, relative_error

WIDTH, READS, STRAYS, SPREAD = 3.0, 50, 0.05, 0.6


def beads(n):
    """A disc of beads, one to a unit of area. Every fourth sends barcodes to the others, and some go astray.

    Returns the counts (receivers, senders), the receivers' positions, and their floor.
    """
    rng = np.random.default_rng(0)
    z = np.sqrt(n / np.pi * rng.random(n)) * np.exp(2j * np.pi * rng.random(n))
    x, activity, sends = (
        np.c_[z.real, z.imag],
        rng.lognormal(-(SPREAD**2) / 2, SPREAD, n),
        np.arange(n) % 4 == 0,
    )
    senders, a, b, blocks = KDTree(x[sends]), activity[~sends], activity[sends], []
    for rows in np.array_split(np.arange(len(a)), 1 + n // 50_000):
        near = KDTree(x[~sends][rows]).sparse_distance_matrix(senders, 4 * WIDTH, output_type="ndarray")
        share = rgg.Gaussian(WIDTH)(near["v"]) / (2 * np.pi * WIDTH**2 / 4)
        reads = rng.poisson(READS * a[rows[near["i"]]] * b[near["j"]] * share)
        blocks.append(
            sp.csr_array(
                (reads[reads > 0], (near["i"][reads > 0], near["j"][reads > 0])), (len(rows), len(b))
            )
        )
    counts = sp.vstack(blocks, format="csr")
    ends = [rng.choice(len(side), int(STRAYS * counts.sum()), p=side / side.sum()) for side in (a, b)]
    counts += sp.csr_array((np.ones(len(ends[0]), int), ends), counts.shape)
    # Away from the rim, k reads place a receiver to WIDTH / sqrt(k). Random pairs are one radius apart.
    return counts, x[~sends], np.sqrt(2 * np.mean(WIDTH**2 / (READS * a)) / (n / np.pi))


def hubs(n):
    """Yes-or-no edges on a square, of mean degree about 30, between vertices of very unequal activity."""
    drawn = rgg.sample(rgg.Square(), n, sparse_link(rgg.Square(), n, 25, 0.5), spread=1.0, seed=0)
    rows = components(drawn.graph)[0]
    return drawn.graph[rows][:, rows], drawn.points[rows], np.nan


def roads(n):
    """Few cycles: the sides of a Delaunay triangulation that are the longest of no triangle."""
    points = np.random.default_rng(0).random((n, 2))
    corners = Delaunay(points).simplices
    u, v = np.sort([corners, np.roll(corners, 1, axis=1)], axis=0)
    lengths = chord(points[u], points[v])
    votes = np.where(lengths == lengths.max(axis=1, keepdims=True), -1, 1)
    graph = sp.csr_array((votes.ravel(), (u.ravel(), v.ravel())), (n, n)) > 0
    return 1.0 * (graph + graph.T), points, np.nan


def counts(n):
    """Overdispersed counts on a square, under a long link."""
    link = rgg.Exponential(4)
    drawn = rgg.sample(rgg.Square(), n, link, reads=10, dispersion=0.3, spread=0.7, seed=0)
    return drawn.graph, drawn.points, rgg.floor(drawn)


def errors(layout, points):
    """Over all pairs, and over all but the worst one in a thousand."""
    u, v = random_pairs(len(points))
    estimate = chord(layout[u], layout[v]).astype(float)
    placed = np.isfinite(estimate)
    estimate, truth = estimate[placed], chord(points[u], points[v])[placed]
    misses = np.abs(estimate * (estimate @ truth) / (estimate @ estimate) - truth)
    kept = misses <= np.quantile(misses, 0.999)
    return {
        "error": relative_error(estimate, truth, rescale=True),
        "trimmed": relative_error(estimate[kept], truth[kept], rescale=True),
    }


def fit(graph):
    return rgg.reconstruct(graph, ambient_dim=2, bipartite=graph.shape[0] != graph.shape[1], progress=False)


def ours(small, path):
    fit(sp.load_npz(small))
    found, cost = measure(partial(fit, sp.load_npz(path)))
    return found.positions, cost


def race(family, n, with_umap=True):
    (graph, points, floor), small = family(n), family(6000 if family is beads else 1000)[0]
    about = {
        "family": family.__name__,
        "n": n,
        "edges": graph.nnz // (1 if family is beads else 2),
        "floor": floor,
    }
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "small.npz"), Path(folder, "graph.npz")
        for path, matrix in zip(paths, (small, graph), strict=True):
            sp.save_npz(path, matrix, compressed=False)
        runs = {"reconstruct": fresh(ours, *paths)}
        if with_umap:
            [runs["UMAP"]] = fresh(peers.time_all, "umap", paths[0], [(paths[1], {"rank": 2})])
    return [about | {"method": name} | errors(y, points) | cost for name, (y, cost) in runs.items()]


def calls(n):
    """What is asked of a fit of counts on a sphere, each for the first time. A hundredth of it comes late."""
    drawn = rgg.sample(rgg.Sphere(), n, sparse_link(rgg.Sphere(), n), reads=3, spread=0.5, seed=0)
    upper = sp.triu(drawn.graph).tocoo()
    table = pd.DataFrame({"source": upper.row, "target": upper.col, "weight": upper.data})
    late = table.target >= 0.99 * n
    found, cost = measure(partial(rgg.reconstruct, table[~late], ambient_dim=3, progress=False), patience=0)
    u, v = np.random.default_rng(0).choice(found.nodes, (2, 20_000))
    asked = {
        "stderr": partial(found.stderr, u, v),
        "geodesic": partial(found.geodesic, u, v),
        "to_frame": found.to_frame,
        "place": partial(found.place, table[late]),
        "manifold().mesh": lambda: found.manifold().mesh(),
    }
    costs = {"reconstruct": cost} | {name: measure(call, patience=0)[1] for name, call in asked.items()}
    return [{"n": n, "call": name} | cost for name, cost in costs.items()]


if __name__ == "__main__":
    sizes = {
        counts: (2000,),
        hubs: (10_000, 100_000),
        roads: (10_000, 100_000),
        beads: (20_000, 100_000, 1_000_000),
    }
    run(
        {
            f"rough/{family.__name__}/{n:07}": partial(race, family, n, with_umap=n <= 20_000)
            for family in sizes
            for n in sizes[family]
        }
        | {f"calls/sphere/{n:05}": partial(fresh, calls, n) for n in (2000, 30_000)}
    )
