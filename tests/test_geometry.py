import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from rgg import geometry

CLOUD = np.random.default_rng(0).normal(size=(200, 3)) * [1, 3, 2] + 50


def test_farthest_points_are_further_apart_than_the_gap_they_leave():
    rows, gap = geometry.farthest_points(CLOUD, 20)
    assert gap == cdist(CLOUD, CLOUD[rows]).min(axis=1).max() <= pdist(CLOUD[rows]).min()
    assert np.array_equal(geometry.farthest_points(CLOUD, 5)[0], rows[:5])


def test_a_repeated_point_is_chosen_once():
    rows, gap = geometry.farthest_points(np.tile(CLOUD[:4], (3, 1)), 9)
    assert sorted(rows) == [0, 1, 2, 3] and gap == 0


def test_a_point_between_two_sheets_is_the_only_stray():
    sheets = np.mgrid[:12, :12, 0:7:6].reshape(3, -1).T
    assert np.flatnonzero(geometry.strays(np.r_[sheets, [[5, 5, 3]]], 3, 1.5)).tolist() == [288]


@pytest.mark.parametrize("size", [4, 30])
def test_principal_axes_diagonalise_the_weighted_covariance(size):
    rng = np.random.default_rng(size)
    patches, weights = rng.normal(size=(3, size, 6)), rng.random((3, size))
    for patch, weight, spread, axes in zip(
        patches, weights, *geometry.principal_axes(patches, weights), strict=True
    ):
        assert np.allclose(axes * spread @ axes.T, np.cov(patch.T, aweights=weight, bias=True))
        assert (np.diff(spread) <= 0).all()


def test_principal_coordinates_keep_distances_and_sort_the_spread():
    turned = geometry.principal_coordinates(CLOUD)
    assert np.allclose(pdist(turned), pdist(CLOUD))
    assert np.allclose(turned.T @ turned / 200, np.diag(geometry.principal_axes(CLOUD)[0]))


def test_monomials_span_the_quadratics():
    x, y, z = (CLOUD - 50).T
    terms, quadratic = geometry.monomials(CLOUD - 50), (x - 2 * y + 1) * (z + x - 3)
    assert np.linalg.matrix_rank(terms) == terms.shape[1] == 10
    assert np.allclose(terms @ np.linalg.lstsq(terms, quadratic)[0], quadratic)


def test_sparse_rows_gather_and_sum():
    columns, entries = np.array([[3, 0], [1, 1]]), np.array([[2.0, 5.0], [1.0, 3.0]])
    assert np.allclose(
        geometry.sparse_rows(columns, 200, entries) @ CLOUD[:, 0], np.sum(entries * CLOUD[columns, 0], 1)
    )
