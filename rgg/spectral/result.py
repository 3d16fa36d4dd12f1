"""Connes' distances under the user's labels, one estimator to each connected component."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from rgg.metric import Metric
from rgg.spectral.convex import ConvexEstimator
from rgg.spectral.paper import PaperEstimator
from rgg.spectral.solver import Solution

MIN_POINTS = 50

Estimator = ConvexEstimator | PaperEstimator


class ConnesMetric(Metric):
    """What `connes` and `connes_from_graph` return: `geodesic`, `geodesic_matrix` and `solve`.

    By default the first query solves a seeded pool of potentials, and every distance is the largest rise
    of one of them. So distances form a pseudometric, and do not depend on the order of queries. They are
    inf between components, and NaN within one that has under 50 points or no geometry of its own.

    >>> import rgg
    >>> found = rgg.connes(rgg.sample(rgg.Circle(), 200).points)
    >>> bool(found.geodesic(3, 7) == found.geodesic_matrix()[3, 7])
    True
    """

    def __init__(
        self,
        nodes: Sequence[Hashable],
        groups: list[np.ndarray],
        estimate: Callable[[np.ndarray], Estimator],
        notes: dict[str, str],
        copy_of: np.ndarray | None = None,
        unit: float = 1.0,
    ) -> None:
        super().__init__(nodes)
        if len(groups[0]) < MIN_POINTS:
            raise ValueError(
                f"The largest connected piece has {len(groups[0])} points, and Connes' formula needs "
                f"{MIN_POINTS}. Bring more points, or more edges between them."
            )
        self.estimators, self._notes, self._unit = {0: estimate(groups[0])}, notes, unit
        group, place = np.empty((2, sum(map(len, groups))), np.intp)
        for k, rows in enumerate(groups):
            group[rows], place[rows] = k, np.arange(len(rows))
            if k and len(rows) >= MIN_POINTS:
                try:
                    self.estimators[k] = estimate(rows)
                except ValueError:  # only the largest component can refuse the call
                    continue
        self._group: np.ndarray = group if copy_of is None else group[copy_of]
        self._place: np.ndarray = place if copy_of is None else place[copy_of]

    def solve(self, u: Any, v: Any) -> Solution:
        """Solve for one pair of labels alone: the `value`, its `potential` on all nodes, and the `gap`.

        The potential rises by the value from v, where it is 0, to u, and is NaN off their component. The
        gap, at most 1e-3, bounds how far the programme's answer is from its optimum, before steepening.
        """
        i, j = self.rows(u), self.rows(v)
        if i.ndim or j.ndim:
            raise ValueError("`solve` takes one pair of labels. For many, call `geodesic(u, v)`.")
        inside = self._group == self._group[i]
        if not inside[j]:
            return Solution(np.inf, np.where(inside, np.inf, 0), 0.0)
        if self._group[i] not in self.estimators:
            raise ValueError(f"The component of {u!r} is too small, or has no geometry to solve in.")
        value, f, gap = self.estimators[self._group[i]].solve(self._place[i], self._place[j])
        potential = np.full(len(inside), np.nan)
        potential[inside] = self._unit * (f[self._place[inside]] - f[self._place[j]])
        return Solution(self._unit * value, potential, float(gap))

    def summary(self) -> dict[str, str]:
        lines = self._notes | self.estimators[0].summary()
        if count := self._group.max():
            lost = np.sum(~np.isin(self._group, list(self.estimators)))
            lines["components"] = f"{count + 1:,}, with inf between them; {lost:,} nodes have no distances"
        return lines

    def _geodesic(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        together = self._group[i] == self._group[j]
        distances = np.where(together, np.where(self._place[i] == self._place[j], 0, np.nan), np.inf)
        for k, estimator in self.estimators.items():
            if (asked := together & (self._group[i] == k)).any():
                distances[asked] = estimator.pairs(self._place[i[asked]], self._place[j[asked]])
        return self._unit * distances

    def _geodesic_rows(self, i: np.ndarray) -> np.ndarray:
        if not self._group.any() and np.array_equal(self._place, np.arange(len(self.nodes))):
            matrix = self.estimators[0].rows(i)
        else:
            matrix = np.where(self._group[i, None] == self._group, np.nan, np.inf)
            matrix[np.arange(len(i)), i] = 0
            for k, estimator in self.estimators.items():
                asked, inside = self._group[i] == k, self._group == k
                matrix[np.ix_(asked, inside)] = estimator.rows(self._place[i[asked]])[:, self._place[inside]]
        matrix *= self._unit
        return matrix
