"""Which pairs are held out, to choose a model by."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rgg.graph import NoGeometry, components
from rgg.likelihood.data import HASHES, Data
from rgg.likelihood.shortcuts import Local, without_shortcuts
from rgg.likelihood.starts import hops

FOLDS = 10
# A random subset of a dense graph has its geometry. This much of one shows a gentle bend in a torus.
_ENOUGH_VERTICES, _ENOUGH_DEGREE = 1000, 250
# Held-out edges from which a verdict is the same under every seed, and the most folds fitted to gather them.
_ENOUGH_EDGES, _MOST_FOLDS = 1500, 5


@dataclass(frozen=True)
class Fold:
    """A tenth of the pairs, `held` out from the rest, on the `rows` that the rest still connect.

    `local` has those of the training edges that are not strays.
    """

    rows: np.ndarray
    train: Data
    held: Data
    local: Local

    @cached_property
    def depth(self) -> float:
        """The hops from the busiest vertex to the farthest, by short edges alone."""
        rows = self.local.rows
        return hops(self.local.graph, rows[self.train.degrees[rows].argmax()]).max()


def hold_out(data: Data, rng: np.random.Generator, count: int = 0) -> list[Fold]:
    """A `count` of folds, or else as many, of as much of the graph, as a steady choice of model takes."""
    size = max(_ENOUGH_VERTICES, int(data.n * _ENOUGH_DEGREE / np.median(data.degrees)))
    chosen = np.sort(rng.choice(data.n, size, replace=False)) if size < 0.7 * data.n else np.arange(data.n)
    data, width, folds = data.subset(chosen), HASHES // FOLDS, []
    for k in range(count or min(_MOST_FOLDS, 1 + 2 * FOLDS * _ENOUGH_EDGES // data.graph.nnz)):
        train = data.within((k + 1) * width, HASHES - width - 1)
        rows = components(train.graph)[0]
        held = data.within(k * width, width - 1).subset(rows)
        if len(rows) >= 20 and held.graph.nnz:
            train = train.subset(rows)
            folds.append(Fold(chosen[rows], train, held, without_shortcuts(train, rng)))
    if sum(fold.held.graph.nnz for fold in folds) < 20:
        raise NoGeometry(
            "Too few edges to test for geometry: hiding a tenth of them leaves the graph in pieces, or hides "
            "under ten. A tree or a bare cycle has no edges to spare."
        )
    return folds
