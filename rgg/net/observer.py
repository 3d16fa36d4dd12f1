"""The graph observer of HJM section 11: parameters from known bounds, and the test of Proposition 11.1."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from rgg.links import Link

C_GAP = 2**10


@dataclass(frozen=True)
class Observer:
    """What the observer is told. The batch size n overflows a float, so everything is a base-10 logarithm.

    `diameter` and `curvature` are upper bounds, D and kappa. `connected_within` is a lower bound on r_{M,0}.
    A small ball of radius x has measure at least `mass` x^dim.

    >>> import rgg
    >>> circle = Observer(rgg.Exponential(), 1, diameter=2, curvature=1, connected_within=1, mass=1 / np.pi)
    >>> circle.passes(log_n=100), round(circle.smallest_log_n(), 1)
    (False, 207.4)
    """

    link: Link
    dim: int
    diameter: float
    curvature: float
    connected_within: float
    mass: float
    varsigma: float = 0.2

    def __post_init__(self) -> None:
        if not 0 < self.varsigma < 0.25:
            raise ValueError(f"`varsigma` must lie strictly between 0 and 1/4, not {self.varsigma}.")
        if not self.slopes()[0] > 0:
            raise ValueError("The link must fall strictly on [0, 2 * diameter] (HJM Assumption 2.4).")

    def slopes(self) -> tuple[float, float]:
        """l_p and L_p: the least and the greatest |p'| on [0, 2 D]."""
        t = np.linspace(0, 2 * self.diameter, 100_001)
        slopes = -np.diff(self.link(t)) / np.diff(t)
        return float(slopes.min()), float(slopes.max())

    def parameters(self, log_n: float) -> dict[str, float]:
        """The logarithms of the observer's parameters, items (ii) to (xi), for batches of n = 10^log_n."""
        log, d, s = np.log10, self.dim, self.varsigma
        least, lipschitz = log(self.slopes())
        r_m = log(0.01 * min(1 / self.curvature, self.connected_within))
        epsilon = max(
            log(6) + (log(2 / self.mass) - s * log_n) / d,
            (s - 0.5) * log_n - log(self.link(np.array([self.diameter]))[0]) - lipschitz,
        )
        c1 = 2 * least + log(self.mass / 800) + d * (r_m - log(4))
        c2 = log(4 * np.sqrt(C_GAP * d)) + lipschitz - (least + c1) / 2
        c3 = least - log(C_GAP * np.sqrt(d))
        eta = max(c2 + epsilon / 2, 2 * lipschitz - c3 - least - log(d) / 2 + epsilon)
        delta = eta + log(C_GAP * np.sqrt(d))
        r = delta + log(C_GAP * d**2)
        return {
            "r_M": r_m,
            "epsilon": epsilon,
            "c1": c1,
            "C2": c2,
            "c3": c3,
            "eta": eta,
            "delta": delta,
            "r": r,
        }

    def margin(self, log_n: float) -> float:
        """By how many powers of ten the test (119) is passed: r_M >= 16 C_gap d^2 r, and n >= 100."""
        found = self.parameters(log_n)
        return float(min(found["r_M"] - found["r"] - np.log10(16 * C_GAP * self.dim**2), log_n - 2))

    def passes(self, log_n: float) -> bool:
        """The test of Proposition 11.1."""
        return self.margin(log_n) >= 0

    def smallest_log_n(self) -> float:
        """The logarithm of the smallest batch size that passes."""
        return brentq(self.margin, 2, 1e9)
