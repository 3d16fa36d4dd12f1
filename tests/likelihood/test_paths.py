"""Graphs with few cycles, such as road networks, whose outline and dimensions come from shortest paths."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial import ConvexHull, Delaunay
from scipy.spatial.distance import cdist, pdist

import rgg
from rgg.likelihood.data import Data
from rgg.likelihood.paths import dimensions, straightened
from rgg.metric import chord
from rgg.oracle.error import random_pairs, relative_error


def roads(points, triangles):
    """The sides that are the longest of no triangle."""
    u, v = np.sort([triangles, np.roll(triangles, 1, axis=1)], axis=0)
    lengths = chord(points[u], points[v])
    longest = lengths == lengths.max(axis=1, keepdims=True)
    graph = nx.Graph(zip(u.flat, v.flat, strict=True))
    graph.remove_edges_from(zip(u[longest], v[longest], strict=True))
    return nx.adjacency_matrix(graph, range(len(points)), dtype=np.float32)


def town(n, seed):
    points = np.random.default_rng(seed).random((n, 2))
    return roads(points, Delaunay(points).simplices), points


def dimensions_of(graph, allowed=range(1, 6)):
    graph = nx.adjacency_matrix(graph, dtype=np.float32) if isinstance(graph, nx.Graph) else graph
    return dimensions(Data.of(graph, None, 0, np.random.default_rng(0)), allowed)


def test_paths_along_true_lengths_give_the_points_back():
    points = np.random.default_rng(0).normal(size=(80, 3))
    x, misfit = straightened(sp.csr_array(cdist(points, points)), 3)
    assert pdist(x) == pytest.approx(pdist(points), abs=1e-4) and misfit < 1e-5


@pytest.mark.parametrize("seed", range(5))
def test_paths_tell_a_plane_from_a_sphere(seed):
    globe = rgg.sample(rgg.Sphere(), 800, rgg.Gaussian(0.01), seed=seed).points
    assert dimensions_of(town(800, seed)[0]) == (2, range(2, 6))
    assert dimensions_of(roads(globe, ConvexHull(globe).simplices)) == (2, range(3, 6))


def test_paths_tell_a_line_from_a_ring():
    assert dimensions_of(nx.ladder_graph(200)) == (1, range(1, 6))
    assert dimensions_of(nx.circular_ladder_graph(200)) == (1, range(2, 6))


def test_paths_keep_to_the_space_that_was_given():
    assert dimensions_of(town(800, 0)[0], range(1, 2)) == (1, range(1, 2))
    assert dimensions_of(town(800, 0)[0], range(3, 4)) == (2, range(3, 4))


@pytest.mark.parametrize("graph", [nx.random_regular_graph(3, 500, seed=0), nx.star_graph(99)])
def test_fast_growth_decides_nothing(graph):
    assert dimensions_of(graph) == (None, range(1, 6))


@pytest.mark.parametrize(("n", "seed", "limit"), [(1000, 0, 0.09), (1000, 1, 0.09), (15_000, 0, 0.05)])
def test_a_road_network_keeps_its_outline(n, seed, limit):
    (graph, points), (u, v) = town(n, seed), random_pairs(n)
    found = rgg.reconstruct(graph, seed=seed)
    assert found.summary()["shape"] == "dimension 2 in R^2"
    assert relative_error(found.euclidean(u, v), chord(points[u], points[v]), rescale=True) < limit


def test_a_random_graph_of_the_same_degree_is_still_refused():
    with pytest.raises(rgg.NoGeometry):
        rgg.reconstruct(nx.random_regular_graph(3, 500, seed=0))
