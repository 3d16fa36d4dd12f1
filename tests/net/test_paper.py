import numpy as np
import pytest

import rgg
from rgg.model import LazyGraph
from rgg.net import Observer, PaperRules, build_net
from rgg.net.paper import CIRCLE
from rgg.oracle import events


def run(seed):
    graph = LazyGraph(rgg.Circle(), rgg.Exponential(), seed=seed)
    rules = PaperRules(graph, graph.link, 1, CIRCLE)
    return rules, *build_net(rules)


@pytest.fixture(scope="module")
def runs():
    return [run(seed) for seed in range(10)]


def test_build_net_is_valid_on_the_circle_for_nine_seeds_of_ten(runs):
    valid = 0
    for rules, net, _ in runs:
        points = rules.graph.points
        small = events.cluster_event(points, net, CIRCLE.delta)
        covers = events.cover_event(rgg.Circle(), points[[each.center for each in net]], CIRCLE.delta)
        valid += bool(small and covers)
    assert valid >= 9


def test_every_step_takes_a_batch_of_its_own(runs):
    _, net, trace = runs[0]
    batches = [net[0].center // CIRCLE.n]
    for step in trace:
        batches += [each // CIRCLE.n for each in (step.pivot, step.frame[1].center, step.cluster.center)]
    assert batches == list(range(len(batches)))


def test_frames_and_navigation_land_near_their_marks(runs):
    rules, _, trace = runs[0]
    x = rules.graph.points
    for step in trace:
        assert events.almost_orthogonal_event(x[[each.center for each in step.frame]], CIRCLE.r, CIRCLE.delta)
    assert np.median([np.linalg.norm(x[step.pivot] - x[step.cluster.center]) for step in trace]) < 0.15


def test_d_euc_meets_the_bound_of_theorem_10_7(runs):
    rules, net, _ = runs[1]
    gamma, vertices = rules.gamma(net)
    v, w = np.random.default_rng(0).integers(len(vertices), size=(2, 5000))
    x = rules.graph.points[vertices]
    excess = gamma.distance(v, w) - np.linalg.norm(x[v] - x[w], axis=1)
    assert np.abs(excess).max() < 4 * CIRCLE.delta
    assert np.median(excess) == pytest.approx(2 * CIRCLE.delta, abs=0.1)  # the two leaves


def observer(link, dim, varsigma=0.2):
    return Observer(link, dim, 2, 1, 1, mass=1 / np.pi if dim == 1 else 1 / 4, varsigma=varsigma)


@pytest.mark.parametrize("dim", [1, 2])
def test_the_observer_agrees_with_the_formulas_without_logarithms(dim):
    n, slope, mass = 1e30, 1 / 4, observer(rgg.Linear(4), dim).mass
    epsilon = max(6 * (2 / mass) ** (1 / dim) * n ** (-0.2 / dim), n**-0.3 / (0.5 * slope))
    c1 = slope**2 * mass * (0.01 / 4) ** dim / 800
    c2, c3 = 4 * 32 * dim**0.5 * slope / (slope * c1) ** 0.5, slope / (1024 * dim**0.5)
    eta = max(c2 * epsilon**0.5, slope * epsilon / (c3 * dim**0.5))
    delta = 1024 * dim**0.5 * eta
    found = observer(rgg.Linear(4), dim).parameters(30)
    expected = [0.01, epsilon, c1, c2, c3, eta, delta, 1024 * dim**2 * delta]
    assert list(found.values()) == pytest.approx(np.log10(expected))


def test_the_smallest_batch_is_where_the_test_starts_to_pass():
    sphere = observer(rgg.Exponential(), 2)
    log_n = sphere.smallest_log_n()
    assert sphere.passes(log_n + 0.01)
    assert not sphere.passes(log_n - 0.01)
    assert log_n == pytest.approx(468.45, abs=0.01)


def test_the_observer_refuses_what_the_paper_excludes():
    with pytest.raises(ValueError, match="fall strictly"):
        observer(rgg.Linear(reach=1), 1)
    with pytest.raises(ValueError, match="varsigma"):
        observer(rgg.Exponential(), 1, varsigma=0.3)
