"""The least error that a graph allows."""

import numpy as np
from scipy.spatial import KDTree

from rgg.geometry import principal_axes
from rgg.links import jumps
from rgg.metric import chord
from rgg.model import Sample
from rgg.oracle.error import random_pairs

_JUDGED = 600


def floor(sample: Sample) -> float:
    """The Cramer-Rao bound on the RMS error of Euclidean distances, as a fraction of the RMS distance.

    It is the bound for an oracle who knows the manifold, the link, and every point but the two asked about.
    Vertex i has the information sum_j p'(t_ij)^2 / (p (1 - p)) u_ij u_ij' within its tangent space, where
    u_ij is the direction to j. The mean is over the pairs among 600 of the vertices. A link that jumps has
    no such bound, and is refused.

    >>> import rgg
    >>> small, large = (rgg.floor(rgg.sample(rgg.Circle(), n, rgg.Exponential())) for n in (500, 2000))
    >>> round(small / large)
    2
    """
    if not isinstance(sample, Sample) or sample.link is None:
        raise ValueError("The floor needs hidden points and a link: pass `rgg.sample(manifold, n, link)`.")
    x, link, dim = sample.points, sample.link, sample.manifold.dim
    if jumps(link):
        raise ValueError("A link that jumps, such as a hard threshold, has no floor. Take a continuous one.")
    judged = x[:_JUDGED]
    dense = KDTree(sample.manifold.quadrature(100_000)[0])
    patches = dense.data[dense.query(judged, 6 * dim)[1]]
    tangents = principal_axes(patches)[1][..., :dim].mT
    information = np.empty((len(judged), dim, dim))
    for i, tangent in enumerate(tangents):
        offset = np.delete(x, i, axis=0) - x[i]
        t = chord(offset, np.zeros(1))
        p = link(t).astype(float)
        # The lesser of two falls, so that a small step in the link is not taken for a steep slope.
        fall = np.minimum(link(t * (1 - 1e-4)) - p, p - link(t * (1 + 1e-4)))
        weight = (fall / (1e-4 * t**2)) ** 2 / np.maximum(p * (1 - p), 1e-300)
        along = offset @ tangent.T
        information[i] = along.T @ (weight[:, None] * along)
    if not (np.linalg.eigvalsh(information)[:, 0] > 0).all():
        raise ValueError(
            "Some vertex has no Fisher information, so there is no floor: too few points lie where the link "
            "slopes. Take more points, or a link of longer range."
        )
    covariance = tangents.swapaxes(1, 2) @ np.linalg.solve(information, tangents)
    u, v = random_pairs(len(judged))
    offset = judged[u] - judged[v]
    squares = np.sum(offset**2, axis=1)
    variance = np.einsum("ka,kab,kb->k", offset, covariance[u] + covariance[v], offset) / squares
    return float(np.sqrt(variance.mean() / squares.mean()))
