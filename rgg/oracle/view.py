"""A flat view of hidden points, for figures of what happens around one of them."""

import numpy as np

from rgg.metric import chord


def face_on(points: np.ndarray, vertex: int) -> np.ndarray:
    """The points projected on the plane that fits best around `vertex`: (n, 2), NaN for the far half.

    >>> import rgg
    >>> view = face_on(rgg.Sphere().quadrature(1000)[0], 0)
    >>> view[0].tolist(), round(float(np.isnan(view).mean()), 1)
    ([0.0, 0.0], 0.5)
    """
    offsets = points - points[vertex]
    if points.shape[1] <= 2:
        return np.pad(offsets, ((0, 0), (0, 2)))[:, :2]
    patch = offsets[np.argsort(chord(points, points[vertex]))[: len(points) // 10]]
    axes = np.linalg.svd(patch - patch.mean(axis=0), full_matrices=False)[2]
    depth = np.linalg.norm(offsets @ axes[2:].T, axis=1, keepdims=True)
    return np.where(depth <= np.median(depth), offsets @ axes[:2].T + 0.0, np.nan)
