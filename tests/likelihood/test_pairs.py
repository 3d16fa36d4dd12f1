"""The compiled sweep against a dense NumPy likelihood."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import expit

import rgg
from rgg.graph import as_graph
from rgg.likelihood import pairs
from rgg.likelihood.fit import Model, maximize
from rgg.likelihood.odds import Counts, Odds
from rgg.likelihood.pairs import Data, Pairs


def world(n, dims, link, seed=0, bipartite=False):
    drawn = rgg.sample(rgg.Square(dims), n, link, seed=seed)
    groups = np.arange(n) % 2 if bipartite else np.arange(n)
    return Data(as_graph(drawn.graph.multiply(groups[:, None] != groups)).adjacency, groups), drawn.points


def dense(data, x, odds, terms):
    """The log-likelihood, its gradient, expected degrees and information, pair by pair."""
    t, possible = cdist(x, x) + 1e-12, data.groups[:, None] != data.groups
    z = odds(t) + (0 if terms is None else terms[:, None] + terms)
    joined, p = data.adjacency.toarray(), possible * expit(z)
    pulls = ((odds(1.005 * t) - odds(0.995 * t)) / (0.01 * t**2))[..., None] * (x[:, None] - x)
    value = np.sum(joined * z - possible * np.logaddexp(0, z)) / 2
    information = np.einsum("ij,ija,ijb->iab", p * (1 - p), pulls, pulls)
    return value, np.einsum("ij,ija->ia", joined - p, pulls), p.sum(axis=1), information


def gap(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    n=st.integers(80, 700),
    dims=st.integers(1, 4),
    link=st.sampled_from([rgg.Exponential(2, 0.8), rgg.Gaussian(0.25, 0.8), rgg.Logistic(0.5, 5)]),
    bipartite=st.booleans(),
    hubs=st.booleans(),
    floor=st.sampled_from([None, 1e-3]),
)
def test_a_sweep_matches_the_dense_likelihood(n, dims, link, bipartite, hubs, floor):
    data, x = world(n, dims, link, n, bipartite)
    odds = Odds.of(link, 0.3, blur=0.05).with_floor(floor)
    terms = np.random.default_rng(n).normal(0, 0.5, n) if hubs else None
    sums = Pairs(data, x).sweep(x, odds, terms, information=True)
    value, gradient, expected, information = dense(data, x, odds, terms)
    assert sums.value == pytest.approx(value, rel=5e-3)
    assert gap(sums.expected, expected) < 5e-3
    assert gap(sums.gradient, gradient) < 0.02
    assert gap(sums.information, information) < 0.03


def test_a_sweep_is_right_far_from_where_its_tree_was_built():
    data, x = world(900, 2, link := rgg.Gaussian(0.1))
    odds = Odds.of(link, 0.12, blur=0.05)
    near, stale = (Pairs(data, at).sweep(x, odds, None) for at in (x, x[::-1]))
    assert stale.value == pytest.approx(near.value, rel=1e-6)
    assert gap(stale.gradient, near.gradient) < 1e-4


def test_the_floor_is_summed_in_closed_form_with_hubs_too(monkeypatch):
    monkeypatch.setattr(pairs, "_HUB_PAIRS", 0)
    data, x = world(900, 2, link := rgg.Gaussian(0.08, 0.8))
    odds, terms = Odds.of(link, 0.1, blur=0.05).with_floor(1e-3), np.random.default_rng(0).normal(0, 0.5, 900)
    assert odds.cutoff(2)[0] * odds.unit < 0.5
    assert gap(Pairs(data, x).sweep(x, odds, terms).expected, dense(data, x, odds, terms)[2]) < 5e-3


def test_the_gradient_in_the_link_matches_finite_differences():
    data, x = world(400, 2, rgg.Exponential(2, 0.8))
    odds = Odds(0.5, None, np.r_[1.0, np.full(12, 0.3)]).with_floor(0.02)
    numeric = approx_fprime(
        odds.parameters, lambda at: dense(data, x, replace(odds, parameters=at), None)[0], 1e-6
    )
    assert gap(Pairs(data, x).sweep(x, odds, None).residual @ odds.jacobian, numeric) < 0.01


def test_the_fit_beats_the_truth_by_half_a_nat_per_coordinate():
    """Wilks' theorem: a check that the climb reaches the top."""
    data, x = world(1500, 2, link := rgg.Gaussian(0.5, 0.7))
    model = Model(x, Odds.of(link, 0.6, blur=0.02))
    fit = maximize(data, model, tolerance=1e-4)
    assert fit.converged
    assert fit.value - Pairs(data, x).sweep(x, model.odds, None).value == pytest.approx(x.size / 2, rel=0.1)
    assert not maximize(data, model, steps=1, tolerance=1e-4).converged


@pytest.mark.parametrize(
    "link", [rgg.Gaussian(1, 0.6), rgg.Exponential(1, 0.3), lambda t: 0.8 / (1 + t**2) ** 2]
)
def test_the_spline_follows_exact_counts(link):
    t = np.geomspace(0.3, 4, 30)
    fitted = Odds.through(1.0, Counts(t, 0 * t, 1e5 * link(t), np.full(30, 1e5)), None).link()
    assert fitted(t) == pytest.approx(link(t), rel=0.1, abs=1e-3)
    assert np.all(np.diff(fitted(np.linspace(0, 100, 1000))) <= 0)


def test_too_many_pairs_within_range_are_refused(monkeypatch):
    monkeypatch.setattr(pairs, "MAX_LONG_RANGE", 500)
    with pytest.raises(ValueError, match="long-range link is 500"):
        rgg.reconstruct(rgg.sample(rgg.Square(), 1200, rgg.Exponential()).graph, rgg.Exponential())
    near = rgg.sample(rgg.Square(), 1200, rgg.Gaussian(0.07))
    assert rgg.reconstruct(near.graph, near.link, ambient_dim=2).dim == 2
