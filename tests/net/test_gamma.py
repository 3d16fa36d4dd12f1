import networkx as nx
import numpy as np
import pytest

import rgg
from rgg.oracle.error import random_pairs, relative_error


@pytest.mark.parametrize("kind", ["euclidean", "geodesic"])
def test_the_path_metrics_are_metrics(sphere, kind):
    some = np.r_[sphere.survey.centers[:40], np.setdiff1d(np.arange(120), sphere.survey.centers)]
    d = getattr(sphere.survey, kind).distance(some[:, None], some)
    assert np.array_equal(d, d.T)
    assert np.array_equal(d == 0, np.eye(len(some)))
    assert (d[:, None, :] <= d[:, :, None] + d + 1e-12).all()


def test_gamma_as_a_networkx_graph_has_the_same_shortest_paths(circle):
    net = rgg.cluster_net(circle.sample.graph, rgg.Exponential(), 1)
    gamma = net.to_networkx()
    assert list(gamma) == list(net.nodes)
    assert {gamma.degree[v] for v in set(gamma) - set(net.centers)} == {1}
    for source in (5, net.centers[3]):
        lengths = nx.single_source_dijkstra_path_length(gamma, source)
        assert np.allclose([lengths[v] for v in net.nodes], net.geodesic_matrix([source])[0])


def test_d_gamma_follows_the_arc_and_d_euc_the_chord(circle):
    u, v = random_pairs(3000)
    assert relative_error(circle.survey.geodesic.distance(u, v), circle.sample.geodesic(u, v)) < 0.06
    assert relative_error(circle.survey.euclidean.distance(u, v), circle.sample.euclidean(u, v)) < 0.05


def test_nu_follows_an_uneven_density():
    tilted = rgg.Circle().weighted(lambda x: 1 + 0.9 * x[:, 0])
    sample = rgg.sample(tilted, 3000, rgg.Exponential(), seed=2)
    net = rgg.cluster_net(sample.graph, sample.link, 1)
    assert net.measure.sum() == pytest.approx(1)
    assert net.measure @ sample.points[net.centers] == pytest.approx([0.45, 0], abs=0.04)
