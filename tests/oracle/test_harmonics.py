import numpy as np
import pytest

import rgg
from rgg.oracle import harmonics
from rgg.spectral.solver import Programme


@pytest.mark.parametrize("dim", [1, 2])
def test_eigenfunctions_are_orthonormal_and_obey_greens_identity(dim):
    points, weights = rgg.Sphere(dim).quadrature(4000)
    f, slopes = harmonics.eigenfunctions(points, 3), harmonics.gradients(points, 3)
    assert np.allclose((f.T * weights) @ f, np.eye(f.shape[1]), atol=5e-3)
    energy = np.einsum("i,ida,idb->ab", weights, slopes, slopes)
    assert np.allclose(energy, np.diag(-harmonics.eigenvalues(dim, 3)), atol=5e-2)


@pytest.mark.parametrize("dim", [1, 2])
@pytest.mark.parametrize("degree", [1, 3, 4, 7])
def test_the_solver_matches_the_antipodal_value(dim, degree):
    slopes = harmonics.gradients(rgg.Sphere(dim).quadrature(3000)[0], degree)
    north, south = harmonics.eigenfunctions(np.outer([1, -1], np.eye(dim + 1)[-1]), degree)
    c, _ = Programme(slopes).maximise(north - south, 1e-5)
    assert (north - south) @ c == pytest.approx(harmonics.antipodal_value(degree), abs=1e-3)


def test_other_dimensions_are_refused():
    with pytest.raises(ValueError, match="circle and the sphere"):
        harmonics.eigenfunctions(np.eye(4), 2)
