import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import ellipe

from rgg.metric import chord
from rgg.model import Bump, Circle, Curve, FlatTorus, Sphere, Square, SwissRoll, Torus, Trefoil

TILTED = Circle().weighted(lambda x: 1 + 0.9 * x[:, 0])
CURVES = [Trefoil(), Bump(0.8), Bump(-0.8)]
WITH_GEODESICS = [
    Circle(),
    Sphere(),
    Sphere(4),
    FlatTorus(),
    Square(),
    Square(3),
    SwissRoll(),
    TILTED,
    *CURVES,
]
EVERY = [*WITH_GEODESICS, Torus()]


def polyline(points):
    return chord(points[1:], points[:-1]).sum()


@pytest.mark.parametrize("manifold", WITH_GEODESICS, ids=repr)
@settings(derandomize=True, deadline=None, max_examples=5)
@given(seed=st.integers(0, 10_000))
def test_geodesic_is_a_metric_no_shorter_than_the_chord(manifold, seed):
    x = manifold.draw(25, np.random.default_rng(seed))
    d = manifold.geodesic(x[:, None], x)
    assert np.allclose(d.diagonal(), 0) and np.allclose(d, d.T)
    assert (d[:, None, :] <= d[:, :, None] + d + 1e-9).all()
    assert (d >= chord(x[:, None], x) - 1e-6).all()


@pytest.mark.parametrize("manifold", WITH_GEODESICS, ids=repr)
def test_a_short_geodesic_is_its_chord(manifold):
    u = np.random.default_rng(0).uniform(0.1, 0.9, (200, manifold.dim))
    x, y = manifold.embed(u), manifold.embed(u + 3e-4)
    assert np.allclose(manifold.geodesic(x, y), chord(x, y), rtol=1e-3)


@pytest.mark.parametrize("manifold", [Circle(), FlatTorus(), SwissRoll(), Square(), *CURVES], ids=repr)
def test_on_a_flat_manifold_a_geodesic_is_as_long_as_the_image_of_a_segment(manifold):
    path = manifold.embed(np.linspace([0.1, 0.5], [0.55, 0.2], 3000)[:, : manifold.dim])
    assert manifold.geodesic(path[0], path[-1]) == pytest.approx(polyline(path), rel=1e-5)


@pytest.mark.parametrize("dim", [1, 2, 3, 5])
def test_a_sphere_is_uniform_and_its_geodesic_is_the_angle(dim):
    rng = np.random.default_rng(0)
    x, normal = Sphere(dim).draw(4000, rng), rng.normal(size=(4000, dim + 1))
    assert np.allclose(np.linalg.norm(x, axis=1), 1)
    assert np.allclose(Sphere(dim).geodesic(x[1:], x[0]), np.arccos(x[1:] @ x[0]))
    assert stats.ks_2samp(x @ x[0], normal[:, 0] / np.linalg.norm(normal, axis=1)).pvalue > 1e-3


@pytest.mark.parametrize("manifold", [m for m in EVERY if m is not TILTED], ids=repr)
def test_the_embedding_stretches_volume_evenly_so_the_measure_is_uniform(manifold):
    u = np.random.default_rng(0).uniform(0.02, 0.98, (100, manifold.dim))
    steps = 2e-4 * np.eye(manifold.dim)
    jacobian = np.stack([manifold.embed(u + step) - manifold.embed(u - step) for step in steps], axis=1)
    volume = np.sqrt(np.linalg.det(jacobian @ jacobian.mT))
    assert np.allclose(volume / volume.mean(), 1, atol=0.01)


@pytest.mark.parametrize("manifold", EVERY, ids=repr)
def test_quadrature_and_drawing_agree(manifold):
    points, weights = manifold.quadrature(4000)
    drawn = manifold.draw(10_000, np.random.default_rng(0))
    assert drawn.shape == (10_000, manifold.ambient_dim) and weights.sum() == pytest.approx(1)
    values = chord(drawn, drawn[0])
    assert abs(weights @ chord(points, drawn[0]) - values.mean()) < 4 * stats.sem(values)


def test_a_weighted_measure_follows_its_density():
    x, y = TILTED.draw(5000, np.random.default_rng(0)).T
    assert stats.kstest(np.arctan2(y, x), lambda a: 0.5 + (a + 0.9 * np.sin(a)) / (2 * np.pi)).pvalue > 1e-3


def test_an_ellipse_has_its_exact_length_and_geodesics_take_the_short_way():
    ellipse = Curve(lambda t: np.c_[2 * np.cos(t), np.sin(t)])
    assert ellipse.length == pytest.approx(8 * ellipe(0.75))
    assert ellipse.geodesic(*ellipse.embed(np.array([[0.05], [0.95]]))) == pytest.approx(ellipse.length / 10)


def test_the_two_bumps_agree_at_short_range_only():
    u = np.linspace(0, 1, 400)[:, None]
    outward, inward = (chord(x[:, None], x) for x in (curve.embed(u) for curve in CURVES[1:]))
    near = np.minimum(outward, inward) < 0.8
    assert np.allclose(outward[near], inward[near], atol=1e-6) and np.abs(outward - inward).max() > 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Sphere(0), "whole number"),
        (lambda: Square(1.5), "whole number"),
        (lambda: Torus(ring=1, tube=1), "crosses itself"),
        (lambda: Torus().geodesic(np.ones(3), np.ones(3)), "no formula"),
        (lambda: Curve(lambda t: np.c_[t, t**2]), "not closed"),
        (lambda: Curve(lambda t: np.array([np.cos(t), np.sin(t)])), "n rows"),
        (lambda: Circle().weighted(lambda x: x[:, 0]), "A density must"),
        (lambda: Circle().weighted(lambda x: 0 * x[:, 0]), "A density must"),
        (lambda: Circle().weighted(lambda x: x**2), "A density must"),
    ],
)
def test_refusals_name_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_sphere_of_high_dimension_has_a_quadrature():
    points, weights = Sphere(14).quadrature(4000)
    assert np.allclose(weights @ points**2, 1 / 15, rtol=0.05)


def test_a_peak_narrower_than_the_quadrature_gets_its_share():
    peak = Square().weighted(lambda x: 1 + 5e4 * np.exp(-np.sum(x**2, axis=1) / 2 / 0.004**2))
    mass, x = 5e4 * 2 * np.pi * 0.004**2, peak.draw(400, np.random.default_rng(0))
    assert np.mean(chord(x, 0) < 0.02) == pytest.approx(mass / (mass + 4), abs=0.07)


def test_a_path_may_pause():
    circle = Curve(
        lambda t: np.c_[np.cos(np.minimum(2 * t, 2 * np.pi)), np.sin(np.minimum(2 * t, 2 * np.pi))]
    )
    assert circle.geodesic(np.array([1.0, 0]), np.array([-1.0, 0])) == pytest.approx(np.pi)
