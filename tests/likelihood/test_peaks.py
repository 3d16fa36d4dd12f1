"""The mean of several maps."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import ortho_group

import rgg
from rgg.likelihood.layout import mean_map
from rgg.likelihood.peaks import Peak, average, departures
from rgg.oracle.error import relative_error


@settings(max_examples=15, derandomize=True, deadline=None)
@given(n=st.integers(30, 500), dims=st.integers(2, 4), scale=st.floats(0.01, 100), weight=st.floats(0.1, 10))
def test_the_mean_of_a_map_and_a_similar_one_is_that_map(n, dims, scale, weight):
    x = np.random.default_rng(n).normal(size=(n, dims))
    maps, weights = [x, scale * x @ ortho_group.rvs(dims, random_state=n) + 3], np.array([1, weight])
    assert pdist(mean := mean_map(maps, weights)) == pytest.approx(pdist(x), abs=1e-5)
    assert np.abs(departures(maps, weights, mean)).max() < 1e-4


def test_on_a_line_the_mean_of_two_maps_in_one_order_is_that_of_their_coordinates():
    t = np.linspace(-1, 1, 300)[:, None]
    x, y = t / t.std(), t**3 / (t**3).std()
    assert mean_map([x, -y], np.array([3.0, 1])) == pytest.approx(0.75 * x + 0.25 * y, abs=0.01)


def test_independent_warps_cancel():
    rng = np.random.default_rng(0)
    x = rng.random((400, 2))
    maps = [x + 0.1 * np.sin(x @ rng.normal(0, 4, (2, 2)) + rng.uniform(0, 7, 2)) for _ in range(16)]
    *errors, mean = (
        relative_error(pdist(y), pdist(x), rescale=True) for y in [*maps, mean_map(maps, np.ones(16))]
    )
    assert mean < 0.4 * np.mean(errors)


def test_departures_have_the_weighted_mean_square():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 2))
    moves = departures([x, x + rng.normal(0, 0.05, x.shape)], np.array([3.0, 1]), x)
    assert np.mean(moves**2) == pytest.approx(0.05**2 / 4, rel=0.1)


@pytest.mark.parametrize(("rate", "dense"), [(1.5, True), (9, False)])
def test_rivals_move_a_sparse_map_and_only_widen_the_error_bars_of_a_dense_one(rate, dense):
    drawn = rgg.sample(rgg.Square(), 600, rgg.Exponential(rate), spread=0.7)
    part = rgg.reconstruct(drawn.graph, dim=2, ambient_dim=2)._main
    folded = Peak(np.arange(part.data.n), replace(part.model, x=np.abs(part.model.x)), 1, 0)
    model, moves = average(part.data, part.model, [folded] * 3, 0)
    assert np.array_equal(model.x, part.model.x) == dense
    assert np.sqrt(np.mean(moves**2)) > 0.1 * model.radius
