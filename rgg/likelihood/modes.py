"""Smooth deformations of the whole configuration, and how stiffly the edges resist them.

Under a short-range link a vertex is held by its neighbours alone, so large bends cost little likelihood.
Vertex-by-vertex steps crawl along them, and vertex-by-vertex error bars miss them.
"""

import numpy as np
from scipy.special import expit

from rgg.geometry import farthest_points
from rgg.likelihood.odds import Odds
from rgg.likelihood.pairs import Data

_SLACK = 1e-3  # stiffness lent to every mode: turning the shape, or curling a sheet, costs nothing


def spread_out(x: np.ndarray, count: int) -> tuple[np.ndarray, float]:
    """`farthest_points` within a pool of a dozen candidates for each, which is quicker and avoids strays."""
    pool = np.arange(0, len(x), max(1, len(x) // (12 * count)))
    chosen, gap = farthest_points(x[pool], count)
    return pool[chosen], gap


class Modes:
    """Displacements in the span of the coordinates and a few Gaussian bumps."""

    def __init__(self, data: Data, x: np.ndarray, odds: Odds) -> None:
        dims = x.shape[1]
        # A very large graph has more scales between a bump and an edge, which neither kind of step reaches.
        rows, gap = spread_out(x, min(int(np.clip(len(x) // 6000, 48, 160)), len(x) // 4))
        scaled = ((x - x.mean(axis=0)) / (1.5 * gap + 1e-3 * odds.unit)).astype(np.float32)
        squares = np.einsum("nk,nk->n", scaled, scaled)
        self.basis = scaled @ np.c_[2 * scaled[rows].T, np.eye(dims, dtype=np.float32)]
        bumps = self.basis[:, : len(rows)]
        bumps -= squares[:, None]
        bumps -= squares[rows]
        np.exp(np.maximum(bumps, -30, out=bumps), out=bumps)

        # Edges are a sample of the pairs, drawn with probability p: each stands for 1 / p of them.
        i, j = data.some_edges(30 * dims * self.basis.shape[1] + 2000)
        offset = x[i] - x[j]
        t = np.linalg.norm(offset, axis=1) + 1e-9 * odds.unit
        slope = (odds(1.05 * t) - odds(0.95 * t)) / (0.1 * t)
        weight = expit(-odds(t)) * slope**2 * data.adjacency.nnz / 2 / len(t)
        stretch = (self.basis[i] - self.basis[j]).astype(float)
        energy, vectors = np.linalg.eigh(stretch.T @ (stretch * (weight + 0.1 * weight.mean())[:, None]))
        # Blends of bumps that nearly vanish on the shape would only magnify its wrinkles.
        kept = energy > 1e-3 * energy[-1]
        whiten = vectors[:, kept] / np.sqrt(energy[kept])
        pull = (offset * (np.sqrt(weight) / t)[:, None]).astype(np.float32)
        strain = ((stretch @ whiten).astype(np.float32)[:, :, None] * pull[:, None, :]).reshape(len(t), -1)
        stiffness = strain.T @ strain + _SLACK * np.eye(strain.shape[1])
        root = np.linalg.inv(np.linalg.cholesky(stiffness)).T
        self.root = (whiten @ root.reshape(whiten.shape[1], -1)).reshape(-1, len(root))

    def respond(self, pull: np.ndarray) -> np.ndarray:
        """The Newton step (n, D) within these modes for the gradient `pull`."""
        load = (self.basis.T @ pull.astype(np.float32)).ravel()
        return self.basis @ (self.root @ (load @ self.root)).reshape(-1, pull.shape[1]).astype(np.float32)

    def variance(self, i: np.ndarray, j: np.ndarray, along: np.ndarray) -> np.ndarray:
        """The variance that these modes give to the offset of `i` from `j` in the directions `along`."""
        strain = ((self.basis[i] - self.basis[j])[:, :, None] * along[:, None, :]).reshape(len(i), -1)
        return np.sum((strain @ self.root) ** 2, axis=1)
