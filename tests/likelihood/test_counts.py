"""Weights: counts in any unit, lists of large values only, and weights that say nothing."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import pdist, squareform

import rgg
from rgg.metric import chord
from rgg.oracle.error import random_pairs, relative_error

N = 500
U, V = random_pairs(N, 4000)
YEAST = Path(__file__).parents[2] / "book/data/yeast"


def error(graph, drawn, **options):
    estimate = (found := rgg.reconstruct(graph, ambient_dim=2, **options)).euclidean(U, V)
    placed = np.isfinite(estimate)
    assert placed.mean() > 0.8
    return relative_error(estimate[placed], drawn.euclidean(U, V)[placed], rescale=True), found


@pytest.fixture(scope="module")
def drawn():
    return rgg.sample(rgg.Square(), N, rgg.Exponential(4), reads=12, dispersion=0.2, spread=0.7)


def test_counts_reach_their_floor_in_any_unit_with_honest_error_bars(drawn):
    miss, found = error(drawn.graph, drawn)
    assert miss < 1.3 * rgg.floor(drawn) and miss < 0.7 * error(drawn.graph, drawn, weight=None)[0]
    assert "read as counts" in found.summary()["weights"] and "hubs" in found.summary()["model"]
    assert error(drawn.graph / 137, drawn)[0] == pytest.approx(miss, rel=0.1)
    estimate, truth = found.euclidean(U, V), drawn.euclidean(U, V)
    misses = np.abs(estimate - truth * estimate.sum() / truth.sum())
    assert 0.88 < np.mean(misses < 1.96 * found.stderr(U, V)) < 0.995


def test_a_list_of_large_counts_only_does_no_worse_than_yes_or_no(drawn):
    listed = drawn.graph * (drawn.graph >= 4)
    assert error(listed, drawn)[0] < 1.05 * error(listed, drawn, weight=None)[0]


@pytest.mark.parametrize("kind", ["noise", "lengths"])
def test_weights_that_do_not_fall_with_distance_are_set_aside(kind):
    drawn = rgg.sample(rgg.Square(), N, rgg.Gaussian(0.25, 0.9))
    i, j = sp.triu(drawn.graph).nonzero()
    weights = drawn.euclidean(i, j) if kind == "lengths" else np.random.default_rng(0).lognormal(0, 2, len(i))
    miss, found = error(sp.csr_array((weights, (i, j)), (N, N)), drawn)
    assert "set aside" in found.summary()["weights"] and miss < 1.4 * rgg.floor(drawn)


def test_a_matrix_between_two_kinds_with_stray_counts():
    drawn, rng = (
        rgg.sample(rgg.Square(), 1200, rgg.Gaussian(0.15), reads=4, spread=0.5),
        np.random.default_rng(0),
    )
    counts = drawn.graph[:N, N:] + sp.random_array((N, 1200 - N), density=0.003, rng=rng).sign()
    x = rgg.reconstruct(counts, bipartite=True, ambient_dim=2).positions
    assert relative_error(chord(x[U], x[V]), drawn.euclidean(U, V), rescale=True) < 2 * rgg.floor(drawn)


def test_yeast_counts_give_lengths_along_the_chromosome():
    found = rgg.reconstruct(pd.read_csv(YEAST / "counts.csv"), ambient_dim=1)
    kb = pd.read_csv(YEAST / "positions.csv", index_col="node").x[found.nodes].to_numpy()
    assert relative_error(pdist(found.positions), pdist(kb[:, None]), rescale=True) < 0.18


def gravity(n, seed, power, scatter=0.0):
    """Poisson flows between towns of unequal size, at rates with a log-normal `scatter`, and the towns."""
    rng = np.random.default_rng(seed)
    towns, size, (i, j) = rng.random((n, 2)), rng.lognormal(0, 0.7, n), np.triu_indices(n, 1)
    rates = size[i] * size[j] / (0.1 + pdist(towns)) ** power * rng.lognormal(0, scatter, len(i))
    return sp.csr_array(squareform(1.0 * rng.poisson(rates))), towns


def test_error_bars_allow_for_the_inversions_that_terms_hide():
    covered = []
    for seed in range(4):
        (graph, towns), (u, v) = gravity(300, seed, 3), np.triu_indices(300, 1)
        found = rgg.reconstruct(graph, dim=2, ambient_dim=2)
        estimate, truth = found.euclidean(u, v), pdist(towns)
        misses = estimate - truth * (estimate @ estimate) / (estimate @ truth)
        covered.append(np.mean(np.abs(misses) < 1.96 * found.stderr(u, v)))
    assert 0.89 < np.mean(covered) < 0.99


def test_a_small_table_of_flows_has_one_map_under_every_seed():
    graph, towns = gravity(90, 0, 2, scatter=0.4)
    maps = [pdist(rgg.reconstruct(graph, dim=2, ambient_dim=2, seed=seed).positions) for seed in range(4)]
    gap = max(relative_error(each, maps[0], rescale=True) for each in maps)
    assert gap < 0.4 * relative_error(maps[0], pdist(towns), rescale=True)
