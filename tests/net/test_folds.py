import numpy as np
import pytest

import rgg
from rgg.oracle.error import random_pairs, relative_error


class Horseshoe(rgg.Manifold):
    """The unit circle less an arc of 0.6."""

    dim = 1

    def embed(self, u):
        angle = (2 * np.pi - 0.6) * (u - 0.5)
        return np.c_[np.cos(angle), np.sin(angle)]

    def geodesic(self, x, y):
        return np.abs(np.arctan2(x[:, 1], x[:, 0]) - np.arctan2(y[:, 1], y[:, 0]))


class Envelope(rgg.Manifold):
    """A sheet folded in two, its halves 0.4 apart."""

    dim = 2

    def embed(self, u):
        return np.c_[2 * np.abs(2 * u[:, 0] - 1), 0.2 * np.tanh(40 * (u[:, 0] - 0.5)), 1.5 * u[:, 1]]


@pytest.mark.parametrize(
    ("manifold", "n", "link"),
    [(Horseshoe(), 1200, rgg.Exponential()), (rgg.SwissRoll(), 3000, rgg.Exponential(2))],
)
def test_paths_go_round_a_fold_that_the_clusters_would_jump(manifold, n, link):
    sample, (u, v) = rgg.sample(manifold, n, link), random_pairs(n)
    net, truth = rgg.cluster_net(sample.graph, link, manifold.dim), sample.geodesic(u, v)
    assert relative_error(net._parts[0].survey.geodesic.distance(u, v), truth) > 0.3
    assert relative_error(net.geodesic(u, v), truth) < 0.12


def test_fused_sheets_refuse_geodesics_and_keep_straight_lines():
    sample, (u, v) = rgg.sample(Envelope(), 1200, rgg.Gaussian(0.5)), random_pairs(1200)
    net = rgg.cluster_net(sample.graph, sample.link, 2)
    with pytest.raises(ValueError, match="Two sheets"):
        net.geodesic(0, 1)
    assert relative_error(net.euclidean(u, v), sample.euclidean(u, v)) < 0.15
