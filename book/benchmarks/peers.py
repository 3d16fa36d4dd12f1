"""What a user would run instead of `rgg`. Each takes a CSR graph and returns `rank` coordinates a vertex.

Imports are local, because no one environment holds every package.
"""

import os
import random
import warnings
from functools import partial

import numpy as np
import scipy.sparse as sp
from harness import measure
from scipy.sparse.csgraph import shortest_path


def spectral_embedding(graph, rank, solver="lobpcg"):
    from sklearn.manifold import SpectralEmbedding

    model = SpectralEmbedding(rank, affinity="precomputed", eigen_solver=solver, random_state=0)
    return model.fit_transform(graph)


def isomap(graph, rank, neighbors=None):
    """Isomap on hop counts or, with `neighbors`, on the rows of the adjacency matrix taken as points."""
    from sklearn.manifold import Isomap

    if neighbors:
        return Isomap(n_neighbors=neighbors, n_components=rank, n_jobs=-1).fit_transform(graph.toarray())
    return Isomap(n_neighbors=None, radius=1.5, n_components=rank, metric="precomputed").fit_transform(graph)


def adjacency_embedding(graph, rank, algorithm):
    from graspologic.embed import AdjacencySpectralEmbed

    return AdjacencySpectralEmbed(rank, algorithm=algorithm, check_lcc=False).fit_transform(graph)


def laplacian_embedding(graph, rank, algorithm, form):
    from graspologic.embed import LaplacianSpectralEmbed

    return LaplacianSpectralEmbed(form, rank, algorithm=algorithm, check_lcc=False).fit_transform(graph)


def node2vec(graph, rank, window, neighbors):
    """PecanPy's node2vec with p = q = 1, brought down to `rank` dimensions by UMAP."""
    from pecanpy.pecanpy import FirstOrderUnweighted
    from umap import UMAP

    walker = FirstOrderUnweighted(workers=os.cpu_count(), random_state=0)
    walker.set_node_ids([str(k) for k in range(graph.shape[0])])
    walker.indptr, walker.indices = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32)
    vectors = walker.embed(dim=16, num_walks=10, walk_length=80, window_size=window)
    return UMAP(neighbors, rank, metric="cosine", min_dist=0.5, n_epochs=200).fit_transform(vectors)


def igraph_layout(graph, rank, layout, **options):
    import igraph

    random.seed(0)
    network = igraph.Graph(graph.shape[0], np.transpose(sp.triu(graph).nonzero()))
    return np.array(network.layout(layout, dim=rank, **options).coords)


def pivot_mds(graph, rank, pivots=50):
    """Classical scaling of the hop counts among random pivots; the rest are placed by their hops to those."""
    chosen = np.random.default_rng(0).choice(graph.shape[0], pivots, replace=False)
    squares = shortest_path(graph, unweighted=True, indices=chosen) ** 2
    squares[np.isinf(squares)] = 0
    squares -= squares[:, chosen].mean(axis=1, keepdims=True)
    squares -= squares.mean(axis=0)
    values, vectors = np.linalg.eigh(squares[:, chosen])
    return squares.T @ (vectors[:, :rank] / np.sqrt(np.abs(values[:rank])))


def embed(peer, graph, setting):
    with warnings.catch_warnings(action="ignore"):
        return globals()[peer](graph, **setting)


def embed_all(peer, path, settings):
    return [embed(peer, sp.load_npz(path), setting) for setting in settings]


def time_all(peer, warm_up, jobs):
    """For each (path, setting), the embedding and its cost, once a small graph has loaded the code."""
    embed(peer, sp.load_npz(warm_up), jobs[0][1])
    return [measure(partial(embed, peer, sp.load_npz(path), setting)) for path, setting in jobs]
