from types import SimpleNamespace

import numpy as np
import pytest

import rgg
from rgg.net import CalibratedRules, build_nearby_cluster, generate_cluster, net_check
from rgg.net.algorithms import EmptyBand
from rgg.net.calibrated import cluster_size
from rgg.oracle import events


def fresh_rules(run, kind=CalibratedRules):
    return kind(run.sample.graph, run.sample.link, run.sample.manifold.dim)


def test_generate_cluster_takes_the_largest_star_not_the_best_pair():
    scores = np.diag([99.0] * 6)
    for i, j, score in [(0, 1, 9), (2, 3, 7), (3, 4, 8), (3, 5, 6.9)]:
        scores[i, j] = scores[j, i] = score
    rules = SimpleNamespace(scores=lambda *_: scores, cutoff=lambda found: found.max() - 2)
    cluster = generate_cluster(rules, np.arange(20), np.arange(10, 16))
    assert (cluster.center, cluster.members.tolist()) == (13, [12, 13, 14])


def test_generate_cluster_needs_two_candidates(circle):
    with pytest.raises(EmptyBand, match="wider bands"):
        generate_cluster(circle.rules, circle.rules.batch(), np.array([3]))


def test_clusters_are_small_and_chosen_from_their_candidates(sphere):
    for cluster in sphere.net:
        assert cluster.center in cluster.members
        assert np.isin(cluster.members, cluster.candidates).all()
    radii = [sphere.sample.euclidean(each.center, each.members).mean() for each in sphere.net]
    assert np.median(radii) < 0.25


def test_frames_are_nearly_orthogonal(sphere):
    tips = sphere.sample.points[[[each.center for each in step.frame] for step in sphere.trace]]
    arms = tips[:, 1:] - tips[:, :1]
    lengths = np.linalg.norm(arms, axis=2)
    angles = np.degrees(np.arccos((arms[:, 0] * arms[:, 1]).sum(axis=1) / lengths.prod(axis=1)))
    assert np.median(np.abs(angles - 90)) < 15  # two arms at random would give 45
    radii = [sphere.rules.radius(step.frame[0]) for step in sphere.trace]
    assert np.median(np.abs(lengths.T - radii)) < 0.15


def test_without_the_frame_the_new_centre_lands_further_from_its_pivot(sphere):
    class BaseOnly(CalibratedRules):
        def around(self, batch, frame, pivot):
            return super().around(batch, frame[:1], pivot)

    def miss(steps):
        return np.mean([sphere.sample.euclidean(step.pivot, step.cluster.center) for step in steps])

    rules = fresh_rules(sphere, BaseOnly)
    blind = [build_nearby_cluster(rules, step.pivot, step.frame[0]) for step in sphere.trace]
    assert miss(sphere.trace) < 0.65 * miss(blind)


def test_navigation_chooses_the_centre_rather_than_copying_the_pivot(sphere):
    assert np.mean([step.pivot == step.cluster.center for step in sphere.trace]) < 0.2


@pytest.mark.parametrize(
    ("distances", "limit", "expected"),
    [
        ([0.1, 0.44, 0.53, 0.9], 0.55, (12, "c")),
        ([0.1, 0.44, 0.58, 0.9], 0.55, None),
        ([0.1, 0.44, 0.7, 0.6], np.inf, (13, "a")),
        ([0.1, 0.44, 0.2, 0.0], np.inf, None),
    ],
)
def test_net_check_takes_a_vertex_of_w_flat_and_w_natural(distances, limit, expected):
    rules = SimpleNamespace(
        batch=lambda: np.arange(10, 14),
        nearest=lambda *_: (np.array(distances), np.array([1, 1, 2, 0])),
        pivot_limit=limit,
    )
    assert net_check(rules, ["a", "b", "c"]) == expected


def test_build_net_covers_the_manifold_and_its_trace_replays_it(sphere):
    centers = [each.center for each in sphere.net]
    assert events.cover_event(rgg.Sphere(), sphere.sample.points[centers], 0.45)
    assert len(set(centers)) == len(centers)
    assert net_check(sphere.rules, sphere.net) is None
    for count, step in enumerate(sphere.trace, 1):
        assert step.cluster is sphere.net[count]
        assert step.frame[0] in sphere.net[:count]
        assert len(step.frame) == 3


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_cluster_size_grows_at_the_balanced_rate_in_any_unit(dim):
    small, large = (cluster_size(n, 0.3 * n, rgg.Exponential(), dim) for n in (2000, 20_000))
    assert np.log10(large / small) == pytest.approx(2 / (dim + 2), abs=0.03)
    assert cluster_size(2000, 600, rgg.Exponential(rate=1e-4), dim) == small
