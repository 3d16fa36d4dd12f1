"""Asta's estimator as defined (section 4.1), with the slips mended that the errata list."""

import numpy as np
from scipy.spatial import KDTree

from rgg.spectral.laplacian import Laplacian, gradient_products
from rgg.spectral.solver import TOLERANCE, Programme, Solution, factorise
from rgg.threads import in_threads

MAX_PAIRS = 5_000
MAX_Q = 48
SPILL = 4  # a product of eigenfunctions reaches four times their eigenvalue; the paper has 2


def band(values: np.ndarray, epsilon: float = 0.0) -> int:
    """The largest q with 4 |lambda_q| + epsilon < |lambda_r|, from the eigenvalues lambda_0 to lambda_r.

    >>> band(-np.array([0, 1, 1, 4, 4, 9, 9]))
    2
    """
    return int(np.sum(SPILL * np.abs(values[1:]) + epsilon < abs(values[-1])))


class PaperEstimator:
    """Maximise v_a - v_b over v in the span of e_1 to e_q, with |D v| <= 1 and |v| <= tau at every point.

    D v is (L v^2) / 2 - v L v, projected on e_0 to e_r. The projection makes the constraints slightly
    indefinite, so each value is a local optimum, and its gap is no certificate.

    >>> from rgg.spectral.laplacian import kernel_laplacian
    >>> angle = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    >>> laplacian = kernel_laplacian(np.c_[np.cos(angle), np.sin(angle)], 0.03, 1, 2 * np.pi)
    >>> round(PaperEstimator(laplacian, r=6).solve(0, 100).value, 1)  # q = 2 gives the chord
    2.0
    """

    def __init__(
        self,
        laplacian: Laplacian,
        r: int,
        *,
        epsilon: float = 0.0,
        tau: float = np.inf,
        q: int | None = None,
        seed: int = 0,
    ) -> None:
        self.laplacian = laplacian
        values, self.vectors = laplacian.spectrum(r, seed)
        self.r, self.q, self.tau = r, q or min(band(values, epsilon), MAX_Q), tau
        if not self.q:
            raise ValueError("No q has 4 |lambda_q| + epsilon < |lambda_r|. Raise `r`, or lower `epsilon`.")
        if values[1] > 1e-9 * values[-1]:
            raise ValueError("At this bandwidth the cloud falls apart. Take a larger `bandwidth`.")
        self.values = self.vectors[:, 1 : self.q + 1]
        self._products = gradient_products(values, self.vectors, laplacian.measure, self.q)
        self._nearby = KDTree(self.values[:, :6]).query(self.values[:, :6], 12)[1]
        start = np.random.default_rng(seed).permutation(len(self.values))[: 40 + 3 * self.q]
        self._first = factorise(self.forms(start))

    def summary(self) -> dict[str, str]:
        return {"method": f"paper, q = {self.q}, r = {self.r}, solved pair by pair to a local optimum"}

    def forms(self, rows: np.ndarray) -> np.ndarray:
        """The matrices G_i (len(rows), q, q) with (D v)_i = c' G_i c, where v = sum c_k e_k."""
        return np.einsum("ik,kab->iab", self.vectors[rows], self._products)

    def slopes(self, c: np.ndarray) -> np.ndarray:
        """D v at every point: (n,)."""
        return np.einsum("nk,k->n", self.vectors, self._products @ c @ c)

    def solve(self, i: int, j: int) -> Solution:
        """Solve with a few constraints, add those that the answer breaks, and repeat."""
        (factors, signs), excess = self._first, 2.0
        for _ in range(50):
            # While constraints are still missing, a rough answer serves to find them.
            tolerance = float(np.clip((excess - 1) / 10, TOLERANCE / 2, 0.03))
            c, gap = Programme(factors, signs).maximise(self.values[i] - self.values[j], tolerance)
            v = np.einsum("nk,k->n", self.values, c)
            slopes = self.slopes(c)
            loads = np.maximum(np.abs(slopes), (v / self.tau) ** 2)
            excess = float(np.sqrt(max(loads.max(), 1)))
            if gap + excess - 1 <= TOLERANCE:
                return Solution(float(v[i] - v[j]) / excess, v / excess, gap + excess - 1)
            # Overloaded points crowd together, and the peak of each crowd stands for it.
            peaks = np.flatnonzero((loads > 0.99) & (loads >= loads[self._nearby].max(axis=1)))
            broken = peaks[np.argsort(-loads[peaks])[: 10 + self.q]]
            heights = self.values[broken] / self.tau
            forms = np.where(
                (np.abs(slopes) < loads)[broken, None, None],
                heights[:, :, None] * heights[:, None],
                np.sign(slopes[broken, None, None]) * self.forms(broken),
            )
            more, more_signs = factorise(forms)
            factors, signs = np.r_[factors, more], np.r_[signs, more_signs]
        raise ValueError("The solver did not converge: constraints keep breaking. Take a smaller `q`.")

    def pairs(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """`solve` for each distinct pair of rows."""
        _check_count(len(i))
        pairs, back = np.unique(np.sort(np.c_[i, j], axis=1), axis=0, return_inverse=True)
        return np.array(in_threads(lambda pair: self.solve(*pair).value, pairs))[back.ravel()]

    def rows(self, i: np.ndarray) -> np.ndarray:
        """`solve` from the rows i to every row."""
        n = len(self.values)
        _check_count(len(i) * n)
        return self.pairs(np.repeat(i, n), np.tile(np.arange(n), len(i))).reshape(-1, n)


def _check_count(pairs: int) -> None:
    if pairs > MAX_PAIRS:
        raise ValueError(
            f"The paper's estimator solves each pair afresh: {MAX_PAIRS:,} at most, not {pairs:,}. "
            "Ask `geodesic(u, v)` for fewer, or call `rgg.connes(points)` with its default method."
        )
