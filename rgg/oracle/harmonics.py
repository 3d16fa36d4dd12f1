"""Exact eigenfunctions of the circle and the sphere, and what Connes' formula gives with the first few."""

import numpy as np
from scipy.special import sph_harm_y


def eigenvalues(dim: int, degree: int) -> np.ndarray:
    """The non-zero eigenvalues -k (k + dim - 1), k <= `degree`, of the circle (1) or sphere (2), repeated.

    >>> eigenvalues(1, 2), eigenvalues(2, 1)
    (array([-1, -1, -4, -4]), array([-2, -2, -2]))
    """
    if dim not in (1, 2):
        raise ValueError(
            f"Exact harmonics are known here for the circle and the sphere, not dimension {dim}."
        )
    k = np.arange(1, degree + 1)
    return np.repeat(-k * (k + dim - 1), 2 if dim == 1 else 2 * k + 1)


def eigenfunctions(points: np.ndarray, degree: int) -> np.ndarray:
    """Their real eigenfunctions, of mean square 1, at unit vectors (n, 2) or (n, 3): (n, q).

    >>> eigenfunctions(np.array([[1.0, 0.0]]), 1).round(3)
    array([[1.414, 0.   ]])
    """
    count = len(eigenvalues(points.shape[1] - 1, degree))
    longitude = np.arctan2(points[:, 1:2], points[:, :1])
    if points.shape[1] == 2:
        waves = np.sqrt(2) * np.exp(1j * longitude * np.arange(1, degree + 1))
        return np.stack([waves.real, waves.imag], axis=2).reshape(-1, count)
    k, m = np.array([(k, m) for k in range(1, degree + 1) for m in range(-k, k + 1)]).T
    latitude = np.arctan2(np.hypot(points[:, :1], points[:, 1:2]), points[:, 2:])
    waves = np.sqrt(4 * np.pi * (1 + (m != 0))) * sph_harm_y(k, np.abs(m), latitude, longitude)
    return np.where(m < 0, waves.imag, waves.real)


def gradients(points: np.ndarray, degree: int) -> np.ndarray:
    """The eigenfunctions' gradients in an orthonormal tangent frame, by central differences: (n, dim, q).

    >>> np.abs(gradients(np.array([[1.0, 0.0]]), 1)).round(3)
    array([[[0.   , 1.414]]])
    """
    step, frames = 1e-5, np.linalg.svd(points[:, None])[2][:, 1:].swapaxes(0, 1)
    rises = [
        eigenfunctions(points + step * axis, degree) - eigenfunctions(points - step * axis, degree)
        for axis in frames
    ]
    return np.stack(rises, axis=1) / (2 * step)


def antipodal_value(degree: int) -> float:
    """The supremum between antipodes over harmonics up to `degree`, on the circle and on the sphere.

    It is sum_j w_j / sqrt(1 - t_j^2) over ceil(degree / 2) Gauss-Legendre nodes, and tends to pi. That sum
    is an upper bound, as the rule integrates f'(t) exactly; that it is attained is checked numerically.

    >>> [round(antipodal_value(degree), 4) for degree in (1, 3, 5)]
    [2.0, 2.4495, 2.6457]
    """
    nodes, weights = np.polynomial.legendre.leggauss((degree + 1) // 2)
    return float(weights @ (1 - nodes**2) ** -0.5)
