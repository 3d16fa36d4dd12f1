"""The expectations that HJM's counts estimate, worked out from the hidden manifold."""

import numpy as np
from scipy.spatial.distance import cdist

from rgg.links import Link
from rgg.model import Manifold


def kernel(manifold: Manifold, link: Link, x: np.ndarray, y: np.ndarray, size: int = 2000) -> np.ndarray:
    """K(x, y) = E p(|x - Z|) p(|y - Z|) of Definition 3.1, by quadrature on `size` points: (len(x), len(y)).

    >>> import rgg
    >>> x = np.array([[1.0, 0.0]])
    >>> round(kernel(rgg.Circle(), rgg.Linear(reach=4), x, x).item(), 4)  # 9/8 - 2/pi
    0.4884
    """
    z, weights = manifold.quadrature(size)
    return (link(cdist(x, z)) * weights) @ link(cdist(y, z)).T


def ruler(link: Link, members: np.ndarray, q: np.ndarray) -> np.ndarray:
    """p_alpha(q) of Definition 5.2: the mean of p(|q - X_j|) over a cluster's points. Shape (len(q),).

    >>> import rgg
    >>> ruler(rgg.Linear(reach=4), np.array([[1.0], [3.0]]), np.array([[0.0]]))
    array([0.5])
    """
    return link(cdist(q, members)).mean(axis=1)


def least_mass(manifold: Manifold, radius: float, size: int = 2000) -> float:
    """mu_min(radius) of equation (7): the least measure of a Euclidean ball centred on the manifold.

    >>> import rgg
    >>> round(least_mass(rgg.Sphere(), 1.0), 2)
    0.25
    """
    z, weights = manifold.quadrature(10 * size)
    return float(((cdist(manifold.quadrature(size // 10)[0], z) < radius) @ weights).min())
