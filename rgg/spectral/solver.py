"""Maximise a linear function under many quadratic constraints: the programme behind Connes' formula."""

from typing import NamedTuple

import numpy as np

from rgg.spectral.kernels import _interior_point

TOLERANCE = 1e-3
MAX_STEPS = 300


class Solution(NamedTuple):
    """One pair's `value`, the `potential` (n,) that rises by it, and the programme's relative duality `gap`.

    >>> Solution(2.0, np.array([1.0, -1.0]), 0.0).value
    2.0
    """

    value: float
    potential: np.ndarray
    gap: float


class Programme:
    """Maximise b'c subject to c' G_i c <= 1, where G_i = B_i' diag(signs_i) B_i.

    `factors` (m, rank, q) holds the B_i, and `signs` (m, rank) is +1 unless given. With no negative sign
    the programme is convex, and any z with sum B_i' z_i = b bounds its optimum by sum |z_i|: the gap is
    then a certificate. Otherwise it only says that c is a stationary point.

    >>> box = Programme(np.eye(2)[:, None])  # |c_1| <= 1 and |c_2| <= 1
    >>> c, gap = box.maximise(np.array([3.0, -4.0]))
    >>> c.round(2), gap < 1e-3
    (array([ 1., -1.]), True)
    """

    def __init__(self, factors: np.ndarray, signs: np.ndarray | None = None) -> None:
        self.factors, self.signs = factors, np.ones(factors.shape[:2]) if signs is None else signs
        rows = factors.reshape(-1, factors.shape[2])
        scales, axes = np.linalg.eigh(rows.T @ (self.signs.reshape(-1, 1) * rows))
        if not scales[0] > 1e-13 * scales[-1]:
            raise ValueError("The constraints leave a direction free, so the supremum is infinite.")
        # In these coordinates the G_i sum to the identity, which the kernel's certificate relies on.
        self._axes = axes / np.sqrt(scales)
        self._factors = np.ascontiguousarray((rows @ self._axes).reshape(factors.shape).T)
        self._signs = np.ascontiguousarray(self.signs.T, dtype=float)

    def forms(self, c: np.ndarray) -> np.ndarray:
        """Every c' G_i c: (m,)."""
        return np.sum(self.signs * np.einsum("irk,k->ir", self.factors, c) ** 2, axis=1)

    def maximise(self, b: np.ndarray, tolerance: float = TOLERANCE) -> tuple[np.ndarray, float]:
        """A feasible c (q,) and its gap, at most `tolerance`. Raises rather than return a larger one."""
        c = np.zeros(len(b))
        if not b.any():
            return c, 0.0
        b = np.einsum("k,kl->l", b / np.abs(b).max(), self._axes)
        # The least-squares flow is a good guess at the multipliers.
        flow = np.linalg.norm(np.einsum("k,kri->ri", b, self._factors), axis=0)
        convex = bool(self._signs.min() > 0)
        gap = _interior_point(
            self._factors, self._signs, convex, b, flow + flow.mean(), c, float(tolerance), MAX_STEPS
        )
        if not gap <= tolerance:
            raise ValueError(
                f"The solver did not converge: its gap is {gap:.2g} after {MAX_STEPS} steps, not "
                f"{tolerance:g}. Use fewer eigenfunctions, or the default method."
            )
        c = np.einsum("kl,l->k", self._axes, c)
        return c / np.sqrt(self.forms(c).max()), gap


def factorise(forms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `factors` and `signs` of symmetric matrices (m, q, q), for a `Programme`.

    >>> factorise(np.diag([-4.0, 9.0])[None])[1]
    array([[-1.,  1.]])
    """
    values, vectors = np.linalg.eigh(forms)
    return np.sqrt(np.abs(values))[..., None] * vectors.swapaxes(1, 2), np.where(values < 0, -1.0, 1.0)
