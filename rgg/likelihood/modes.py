"""Smooth deformations of a whole model, and their Fisher information.

A vertex is held by its neighbours alone, so a large bend costs little likelihood, and less if the decay and
the terms can change with it. Vertex-by-vertex steps crawl along such modes, and their error bars miss them.
"""

import numpy as np
from scipy.linalg import block_diag, solve_triangular
from scipy.special import expit

from rgg.geometry import spread_out
from rgg.likelihood.data import Data
from rgg.likelihood.decay import piece
from rgg.likelihood.posterior import Model
from rgg.metric import chord

# Information lent to every mode, since curling a sheet costs nothing. Error bars must show that it could
# curl, but a climb would throw a curve into loops for next to no gain. Most of all a mesh, which swells
# without end under a decay that is a step.
_SLACK_IN_ERRORS, _SLACK, _SLACK_IN_MESH = 1e-4, 0.03, 10
_BUMPS, _FINE_BUMPS = (20, 48, 160), 100  # the cost grows as their square
_VERTICES_PER_BUMP = 6000  # a very large graph has more scales between a bump and an edge
_FAINTEST = 1e-3  # blends that nearly vanish on the shape would magnify the wrinkles of a curved one
_FAINTEST_IN_ERRORS = 1e-7  # about what float32 resolves
SUREST = 0.05  # the least 1 - p: an edge that is certain where it lies still resists a long step
_EDGES_PER_MODE = 25  # enough for a sample of the edges to give the information within about a third


class Strain:
    """What each mode does to the log-odds of some edges, as a `matrix` whose square is their information.

    The modes are `blends` of a `basis` of coordinates and Gaussian bumps, and the decay's parameters if it is
    `free`. A `fine` basis has more and wider bumps, and keeps their fainter blends, so that a thin arm can
    swing. `factor` is the Cholesky factor of the information and the prior together.
    """

    def __init__(self, data: Data, model: Model, free: bool, fine: bool = False) -> None:
        self.basis = _bumps(
            model.x, min(_FINE_BUMPS if fine else _count(model), data.n // 8), 2.5 if fine else 1.5
        )
        faintest = _FAINTEST_IN_ERRORS if fine else _FAINTEST
        if model.fixed is not None:
            self.basis[model.fixed] = 0
        dims, decay = model.ambient_dim, model.decay
        self.width = dims + (model.terms is not None)
        i, j, y = data.some_edges(_EDGES_PER_MODE * (4 if fine else 1) * self.width * self.basis.shape[1])
        offsets, t = model.x[i] - model.x[j], chord(model.x[i], model.x[j]) + 1e-9
        # The mean of y (1 - p) is a pair's information on its log-odds, so edges can stand for all pairs.
        weight = np.sqrt(
            y * expit(-model.log_odds(data, i, j)).clip(SUREST / y) * data.graph.nnz / 2 / len(t)
        )
        pull, here, there = weight * decay.slope(t), self.basis[i].astype(float), self.basis[j].astype(float)

        # A block of modes for each axis, one for the terms if there are any, and one for the decay.
        moves = _blends(here - there, pull**2 + 0.1 * np.mean(pull**2), faintest)
        moves = moves if model.dim else moves[:, :0]
        blends, stretch = [moves] * dims, (here - there) @ moves
        strains = [stretch * along[:, None] for along in pull / t * offsets.T]
        if model.terms is not None:
            blends.append(_blends(here + there, weight**2, faintest))
            strains.append((here + there) @ blends[-1] * weight[:, None])
        some = self.basis[:: 1 + data.n // 2000].astype(float)
        mass = some.T @ some * (data.n / len(some))
        slack = _SLACK_IN_ERRORS if fine else _SLACK_IN_MESH if data.is_mesh else _SLACK
        priors = [
            precision * blend.T @ mass @ blend + slack * np.eye(len(blend.T))
            for blend, precision in zip(blends, model.precisions, strict=False)
        ]
        blends.append(free * np.eye(len(decay.parameters)))
        strains.append(free * weight[:, None] * decay.jacobian[piece(t)])
        # The sample can miss the few edges that hold an end of the decay.
        priors.append(decay.precision + (1 + 2 * data.graph.nnz / len(t)) * np.eye(len(decay.parameters)))

        strain = np.hstack(strains, dtype=np.float32)
        information = (strain.T @ strain).astype(float) + block_diag(*priors)
        information[np.diag_indices_from(information)] *= 1 + 1e-5  # float32's rounding
        if model.fixed is None and model.dim:
            held = _symmetries((offsets.T * pull**2) @ stretch, scale=free and decay.given is None)
            information[: held.shape[1], : held.shape[1]] += held.T @ held / (np.sum((pull * t) ** 2) + 1e-30)
        self.matrix, self.blends, self.factor = strain, blends, np.linalg.cholesky(information)
        self._stretch, self._pull = stretch, pull / t

    def of_squares(self, heights: np.ndarray) -> np.ndarray:
        """Columns like the matrix's, for the squares of new coordinates given in the blends of an axis."""
        return (self._stretch @ heights) ** 2 * self._pull[:, None] / 2


class Modes:
    """The modes of a `Strain`, as independent standard normal variables: their covariance is `root` root'."""

    def __init__(self, strain: Strain) -> None:
        self.basis, self.width = strain.basis, strain.width
        self.root = solve_triangular(strain.factor, block_diag(*strain.blends).T, lower=True).T

    def slopes(self, vertices: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """A gradient in the vertices (n, D + 1) and in the decay, as one in the modes: their Newton step."""
        load = vertices[:, : self.width].T.astype(np.float32) @ self.basis
        return np.concatenate([load.ravel(), parameters]) @ self.root

    def moves(self, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What these `amounts` of the modes add to the vertices (n, width) and to the decay's parameters."""
        vertices, parameters = np.split(self.root @ amounts, [self.width * self.basis.shape[1]])
        return self.basis @ vertices.reshape(self.width, -1).T.astype(np.float32), parameters

    def variance(self, i: np.ndarray, j: np.ndarray, along: np.ndarray) -> np.ndarray:
        """Of the offset of each `i` from its `j`, in the direction `along`."""
        strain = (along.astype(np.float32)[:, :, None] * (self.basis[i] - self.basis[j])[:, None]).reshape(
            len(i), -1
        )
        return np.sum((strain @ self.root[: strain.shape[1]]) ** 2, axis=1)

    def displacements(self, rows: np.ndarray, dims: int) -> np.ndarray:
        """(len(rows), dims, r): how r independent standard normal variables would move these vertices."""
        count = self.basis.shape[1]
        roots = self.root[: dims * count].reshape(dims, count, -1).astype(np.float32)
        return (self.basis[rows] @ roots).swapaxes(0, 1)


def _count(model: Model) -> int:
    """More bumps where more edges are needed to cross the shape, and to bend a surface."""
    fewest, usual, most = _BUMPS
    wanted = 8 * model.radius if model.tangents is None else max(8 * model.radius, usual)
    return int(np.clip(wanted, fewest, np.clip(len(model.x) // _VERTICES_PER_BUMP, usual, most)))


def _blends(changes: np.ndarray, weights: np.ndarray, faintest: float) -> np.ndarray:
    """Blends (K, r) of the basis whose `changes` (edges, K) are orthonormal under these weights."""
    energy, vectors = np.linalg.eigh((changes.T * weights) @ changes)
    kept = energy > faintest * energy[-1] + 1e-12
    return vectors[:, kept] / np.sqrt(energy[kept])


def _symmetries(moments: np.ndarray, scale: bool) -> np.ndarray:
    """How much the modes of all axes (D r) turn the shape in each plane, and `scale` it if that matters.

    Neither changes the posterior, so both are held. `moments` (D, r) is each blend's slope along each axis.
    """
    dims = len(moments)
    slopes = np.einsum("ac,br->abcr", np.eye(dims), moments).reshape(dims, dims, -1)
    return np.vstack([(slopes - slopes.swapaxes(0, 1))[np.triu_indices(dims, 1)], scale * slopes.trace()])


def _bumps(x: np.ndarray, count: int, width: float) -> np.ndarray:
    """(n, K): bumps on evenly spread centres, `width` times as wide as they are apart, then x and 1."""
    rows, gap = spread_out(x, count)
    scaled = (x - x.mean(axis=0)) / (width * gap + 1e-3)
    centers = scaled[rows]
    lifted = np.c_[scaled, np.ones(len(x)), np.einsum("nk,nk->n", scaled, scaled)].astype(np.float32)
    exponents = np.c_[2 * centers, -np.sum(centers**2, axis=1), -np.ones(len(rows))].T
    basis = lifted @ np.c_[exponents, np.eye(lifted.shape[1])[:, :-1]].astype(np.float32)
    heights = basis[:, : len(rows)]
    np.exp(np.clip(heights, -30, 0, out=heights), out=heights)
    return basis
