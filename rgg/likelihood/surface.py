"""The manifold itself, by moving least squares."""

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial import KDTree

from rgg.geometry import monomials, principal_axes, principal_coordinates, sparse_rows

_OVERLAP = 8


class Patches:
    """A `dim`-dimensional quadratic patch through the `size` points of `tree` nearest to each anchor."""

    def __init__(self, tree: KDTree, anchors: np.ndarray, dim: int, size: int) -> None:
        distances, members = tree.query(anchors, size, workers=-1)
        self.dim, self.radii = dim, distances[:, -1, None, None] + 1e-12 * np.ptp(tree.data)
        weights, points = 1.02 - (distances[..., None] / self.radii) ** 2, tree.data[members]
        self.centers = weights.swapaxes(1, 2) @ points / weights.sum(axis=1, keepdims=True)
        points = (points - self.centers) / self.radii
        self.frames = principal_axes(points, weights[..., 0])[1]
        local = points @ self.frames
        design = monomials(local[..., :dim])
        weighted = (weights * design).swapaxes(1, 2)
        ridge = 1e-6 * np.eye(design.shape[2])
        self.heights = np.linalg.solve(weighted @ design + ridge, weighted @ local[..., dim:])

    def drop(self, x: np.ndarray, patch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The move that puts each point on its `patch`, and a basis (n, D, dim) of the tangents there."""
        dim, frames, radii = self.dim, self.frames[patch], self.radii[patch]
        local = (x[:, None] - self.centers[patch]) / radii @ frames
        heights = monomials(local[..., :dim] + 1e-5 * np.eye(dim + 1, dim)) @ self.heights[patch]
        normals = frames[..., dim:]
        move = radii * normals @ (heights[:, dim:] - local[..., dim:]).swapaxes(1, 2)
        slopes = (heights[:, :dim] - heights[:, dim:]) / 1e-5
        return move[..., 0], frames[..., :dim] + normals @ slopes.swapaxes(1, 2)


def project(x: np.ndarray, dim: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Move points onto a blend of patches of `size` points. Returns them, and their tangents (n, D, dim)."""
    tree = KDTree(x)
    anchors = x[tree.indices[:: max(1, size // _OVERLAP)]]
    patches = Patches(tree, anchors, dim, size)
    distances, nearest = KDTree(anchors).query(x, min(len(anchors), 2 * dim + 2), workers=-1)
    shares = 1 - (distances[:, :-1] / (1.001 * distances[:, -1:] + 1e-300)) ** 2
    shares /= shares.sum(axis=1, keepdims=True)
    moved, basis = patches.drop(x, nearest[:, 0])
    moved, tangents = x + shares[:, :1] * moved, shares[:, :1, None] * basis
    for patch, share in zip(nearest.T[1:], shares.T[1:, :, None], strict=False):
        move, other = patches.drop(x, patch)
        moved += share * move
        # Patches disagree on their axes, so each is asked for its shadow of the nearest one's.
        tangents += share[..., None] * other @ (other.swapaxes(1, 2) @ basis)
    return moved, tangents


def unroll(x: np.ndarray, dims: int, size: int) -> np.ndarray:
    """Lay points out in `dims` dimensions by flattening patches, and fitting each to those already laid."""
    tree, size = KDTree(x), min(max(size, len(x) // 100), len(x) // 2)
    members = tree.query(x[tree.indices[:: max(1, size // _OVERLAP)]], size, workers=-1)[1]
    membership = sparse_rows(members, len(x))
    overlaps = (membership @ membership.T).toarray()
    totals, counts, claims = np.zeros((len(x), dims)), np.zeros((len(x), 1)), np.zeros(len(members))
    for _ in members:
        patch = claims.argmax()
        rows = members[patch]
        flat, laid = principal_coordinates(x[rows])[:, :dims], counts[rows, 0] > 0
        if laid.any():
            target, source = totals[rows[laid]] / counts[rows[laid]], flat[laid].mean(axis=0)
            turn = orthogonal_procrustes(flat[laid] - source, target - target.mean(axis=0))[0]
            flat = (flat - source) @ turn + target.mean(axis=0)
        totals[rows] += flat
        counts[rows] += 1
        claims += overlaps[patch]
        claims[patch] = -np.inf
    laid = np.flatnonzero(counts)
    return (totals[laid] / counts[laid])[KDTree(x[laid]).query(x)[1]]
