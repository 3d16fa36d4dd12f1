"""The labelled distance interface that every result shares."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

MAX_ENTRIES = 500_000_000  # 4 GB of float64
_BLOCK = 1 << 20

Pairwise = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Metric:
    """Geodesic distances between labelled nodes.

    A subclass gives `summary` and `_geodesic` on flat arrays of row numbers, and `_geodesic_rows` if it
    can fill whole rows faster than pair by pair.

    >>> import rgg
    >>> rgg.sample(rgg.Circle(), 5).geodesic([[0], [1]], [2, 3, 4]).shape
    (2, 3)
    """

    def __init__(self, nodes: Sequence[Hashable]) -> None:
        self.nodes = nodes

    def geodesic(self, u: Any, v: Any) -> Any:
        """Distance along the manifold between labels, or sequences of labels broadcast as in NumPy."""
        return self._pairs(self._geodesic, u, v)

    def geodesic_matrix(self, rows: Any = None) -> np.ndarray:
        """Geodesic distances from the labels `rows` (default: all) to every node: (len(rows), n)."""
        return self._geodesic_rows(self._matrix_rows(rows))

    def rows(self, labels: Any) -> np.ndarray:
        """The place of each label in `nodes`, and so in every array. A tuple that is a node is one label."""
        if isinstance(self.nodes, range) and isinstance(labels, np.ndarray) and labels.dtype.kind in "iu":
            outside = (labels < 0) | (labels >= len(self.nodes))
            if outside.any():
                raise self._unknown(labels[outside][0].item())
            return labels.astype(np.intp)
        return np.asarray(self._look_up(labels), dtype=np.intp)

    def summary(self) -> dict[str, str]:
        """What the result prints: sizes, what was cleaned and what was chosen."""
        raise NotImplementedError

    def __repr__(self) -> str:
        lines = self.summary()
        width = max(map(len, lines))
        return "\n".join([type(self).__name__, *(f"  {key:<{width}}  {text}" for key, text in lines.items())])

    def _geodesic(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _geodesic_rows(self, i: np.ndarray) -> np.ndarray:
        return self._fill_rows(self._geodesic, i)

    @cached_property
    def _row_of(self) -> dict[Hashable, int]:
        return {node: row for row, node in enumerate(self.nodes)}

    def _look_up(self, labels: Any) -> Any:
        try:
            return self._row_of[labels]
        except (KeyError, TypeError):
            if hasattr(labels, "tolist"):
                return self._look_up(labels.tolist())
            if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
                raise self._unknown(labels) from None
            return [self._look_up(label) for label in labels]

    def _unknown(self, label: Any) -> ValueError:
        return ValueError(f"{label!r} is not a node. The labels, in `.nodes`, look like {self.nodes[0]!r}.")

    def _pairs(self, distance: Pairwise, u: Any, v: Any) -> Any:
        i, j = self.rows(u), self.rows(v)
        try:
            i, j = np.broadcast_arrays(i, j)
        except ValueError:
            raise ValueError(
                f"Labels are paired one to one, and shapes {i.shape} and {j.shape} do not pair. For every "
                "combination, use `geodesic_matrix(rows)` or `euclidean_matrix(rows)`."
            ) from None
        _check_size(i.size)
        return distance(i.flatten(), j.flatten()).reshape(i.shape)[()] if i.size else np.zeros(i.shape)

    def _matrix_rows(self, rows: Any) -> np.ndarray:
        i = np.arange(len(self.nodes)) if rows is None else self.rows(rows).ravel()
        _check_size(len(i) * len(self.nodes))
        return i

    def _fill_rows(self, distance: Pairwise, i: np.ndarray) -> np.ndarray:
        n = len(self.nodes)
        matrix, step = np.empty((len(i), n)), max(1, _BLOCK // n)
        for start in range(0, len(i), step):
            block = i[start : start + step]
            flat = distance(np.repeat(block, n), np.tile(np.arange(n), len(block)))
            matrix[start : start + step] = flat.reshape(-1, n)
        return matrix


class AmbientMetric(Metric):
    """Geodesic and straight-line distances. A subclass also gives `_euclidean`.

    >>> import rgg
    >>> rgg.sample(rgg.Circle(), 5).euclidean_matrix([0, 1]).shape
    (2, 5)
    """

    def euclidean(self, u: Any, v: Any) -> Any:
        """Straight-line distance between labels, or sequences of labels broadcast as in NumPy."""
        return self._pairs(self._euclidean, u, v)

    def euclidean_matrix(self, rows: Any = None) -> np.ndarray:
        """Straight-line distances from the labels `rows` (default: all) to every node: (len(rows), n)."""
        return self._euclidean_rows(self._matrix_rows(rows))

    def _euclidean(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _euclidean_rows(self, i: np.ndarray) -> np.ndarray:
        return self._fill_rows(self._euclidean, i)


def chord(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Straight-line distance between points, along the last axis.

    >>> chord(np.array([[3.0, 4.0], [0.0, 1.0]]), np.zeros(2))
    array([5., 1.])
    """
    offset = x - y
    return np.sqrt(np.einsum("...k,...k->...", offset, offset))


def _check_size(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise ValueError(
            f"{entries:,} distances take {8 * entries / 1e9:,.0f} GB, and the limit is {MAX_ENTRIES:,}. "
            "Ask for some `rows` of the matrix, or for pairs with `geodesic(u, v)` or `euclidean(u, v)`."
        )
