import numpy as np
import pytest

import rgg
from rgg.oracle import harmonics
from rgg.spectral.laplacian import corrected_laplacian, gradient_products, heat_weights, kernel_laplacian


@pytest.mark.parametrize(("dim", "volume", "size"), [(1, 2 * np.pi, 300), (2, 4 * np.pi, 1500)])
def test_the_kernel_laplacian_has_the_right_constant(dim, volume, size):
    exact = harmonics.eigenvalues(dim, 2)
    laplacian = kernel_laplacian(rgg.Sphere(dim).quadrature(size)[0], 0.07, dim, volume)
    assert np.allclose(laplacian.spectrum(len(exact))[0][1:], exact, rtol=0.03)


def test_the_corrected_laplacian_ignores_density():
    points = rgg.sample(rgg.Circle().weighted(lambda x: np.exp(x[:, 0])), 1000).points
    values, _ = corrected_laplacian(heat_weights(points, 0.07), 0.07**2).spectrum(4)
    assert np.allclose(values[1:], harmonics.eigenvalues(1, 2), rtol=0.1)


@pytest.fixture(scope="module")
def laplacian():
    return corrected_laplacian(heat_weights(rgg.sample(rgg.Sphere(), 120).points, 0.3), 0.09)


def test_eigenvectors_are_orthonormal_eigenvectors(laplacian):
    values, vectors = laplacian.spectrum(9)
    assert np.allclose(laplacian(vectors), vectors * values)
    assert np.allclose((vectors.T * laplacian.measure) @ vectors, np.eye(10))


def test_the_carre_du_champ_is_a_sum_of_squared_differences(laplacian):
    f = np.random.default_rng(0).normal(size=120)
    squares = (laplacian.weights.toarray() * (f[:, None] - f) ** 2).sum(axis=1)
    assert np.allclose(laplacian.carre_du_champ(f, f), squares / laplacian.mass / 2)


def test_gradient_products_sum_to_the_carre_du_champ(laplacian):
    values, vectors = laplacian.spectrum(119)
    products = gradient_products(values, vectors, laplacian.measure, 3)
    assert np.allclose(vectors @ products[:, 0, 2], laplacian.carre_du_champ(vectors[:, 1], vectors[:, 3]))
