"""Error bars: each vertex's own, those of smooth modes together with the decay, and those between peaks."""

from dataclasses import replace

import numpy as np

from rgg.likelihood.data import Data
from rgg.likelihood.decay import BACKGROUND
from rgg.likelihood.modes import Modes, Strain
from rgg.likelihood.optimize import covariances
from rgg.likelihood.posterior import Model
from rgg.likelihood.sweep import Sweep
from rgg.metric import chord

_BLOCK = 5000  # vertices whose displacements under every mode are held at once
_FEW = 20  # edges: more are never all false, and would take time to check


class Uncertainty:
    """Laplace's approximation at `model`, widened by the departures (k, n, D) of other `peaks`."""

    def __init__(self, data: Data, model: Model, peaks: np.ndarray, freedom: float) -> None:
        """On a surface, a vertex keeps the share `freedom` of its variance across it."""
        self.model, self.peaks, dims = model, peaks, model.ambient_dim
        # No vertex is more uncertain than the shape is wide.
        prior = np.diag(np.maximum(model.precisions, np.r_[np.full(dims, model.radius**-2), 0]))
        information = Sweep(data, model.x)(model, information=True).information
        information = information * _located(data, model)[:, None, None] + prior
        local, loose = (
            covariances(m, information)[:, :dims, :dims] for m in (model, replace(model, tangents=None))
        )
        # A fitted vertex sits where its own edges look most informative.
        flattery = 1 + 2 * model.dim / np.sqrt(data.degrees * data.degrees.mean())
        self.local = flattery[:, None, None] * (local + freedom * (loose - local))
        # A thin arm can swing, and terms nearly make up for an inversion: only a fine basis shows how freely.
        fine = (model.short_range or model.terms is not None) and model.tangents is None
        self.modes = Modes(Strain(data, model, free=True, fine=fine))

    def of_distances(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        x = self.model.x
        distances = chord(x[i], x[j])
        along = (x[i] - x[j]) / np.maximum(distances, 1e-300)[:, None]
        variance = np.einsum("ka,kab,kb->k", along, self.local[i] + self.local[j], along)
        variance += self.modes.variance(i, j, along)
        return np.sqrt(
            variance
            + np.mean((chord(x[i] + self.peaks[:, i], x[j] + self.peaks[:, j]) - distances) ** 2, axis=0)
        )

    def of_positions(self) -> np.ndarray:
        """The RMS distance of each vertex from its true place, once the map is laid over the true one."""
        x, (n, dims) = self.model.x - self.model.x.mean(axis=0), self.model.x.shape
        variance = np.einsum("naa->n", self.local) + np.mean(np.sum(self.peaks**2, axis=2), axis=0)
        some = np.arange(0, n, 1 + n // 1000)
        moves = self.modes.displacements(some, dims).reshape(len(some) * dims, -1)
        rigid = np.linalg.lstsq(_rigid(x[some]).reshape(len(moves), -1), moves)[0] * (
            self.model.fixed is None
        )
        for rows in np.array_split(np.arange(n), 1 + n // _BLOCK):
            variance[rows] += np.sum(
                (self.modes.displacements(rows, dims) - _rigid(x[rows]) @ rigid) ** 2, axis=(1, 2)
            )
        return np.sqrt(variance)


def _located(data: Data, model: Model) -> np.ndarray:
    """For each vertex, the chance that it has a true edge. Without one, it could be anywhere."""
    rows, chances = np.flatnonzero(data.degrees < _FEW), np.ones(data.n)
    arcs, decay = data.graph[rows].tocoo(), model.decay
    log_shares = decay.parameters[BACKGROUND] - decay(chord(model.x[rows[arcs.row]], model.x[arcs.col]))
    chances[rows] = -np.expm1(np.bincount(arcs.row, arcs.data * np.minimum(log_shares, 0), len(rows)))
    return chances


def _rigid(x: np.ndarray) -> np.ndarray:
    """(n, D, g): the velocities of the points under each shift and each turn."""
    eye = np.eye(x.shape[1])
    turns = [
        np.outer(x[:, a], eye[b]) - np.outer(x[:, b], eye[a])
        for a, b in zip(*np.triu_indices(len(eye), 1), strict=True)
    ]
    return np.stack([*(np.broadcast_to(shift, x.shape) for shift in eye), *turns], axis=-1)
