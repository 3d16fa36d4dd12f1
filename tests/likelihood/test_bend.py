from dataclasses import dataclass

import numpy as np
import pytest

import rgg
from rgg.graph import as_graph
from rgg.likelihood.bend import _Bender, bend
from rgg.likelihood.fit import Model
from rgg.likelihood.odds import Odds
from rgg.likelihood.pairs import Data
from rgg.metric import chord
from rgg.oracle.error import random_pairs, relative_error

N = 1200
LINK = rgg.Logistic(0.5, 6, 0.9)


@dataclass
class Sheet(rgg.Manifold):
    height: float
    dim = 2

    def embed(self, u):
        return np.c_[2 * u, self.height * np.sin(7 * u[:, 0])]


def flattened(height, seed):
    """A graph on a corrugated sheet, and the model that has the sheet ironed out."""
    drawn = rgg.sample(Sheet(height), N, LINK, seed=seed)
    grid = np.linspace(0, 2, 2001)
    along = np.cumsum(np.hypot(1, 3.5 * height * np.cos(3.5 * grid))) / 1000
    x = np.c_[np.interp(drawn.points[:, 0], grid, along), drawn.points[:, 1]]
    return drawn, Data(as_graph(drawn.graph).adjacency, np.arange(N)), Model(x, Odds.of(LINK, 0.4))


@pytest.mark.parametrize("seed", range(2))
def test_an_ironed_sheet_gets_its_crests_back(seed):
    (drawn, data, flat), (u, v) = flattened(0.3, seed), random_pairs(N)
    bent = bend(data, flat, range(2, 6))
    before, after = (relative_error(chord(m.x[u], m.x[v]), drawn.euclidean(u, v)) for m in (flat, bent))
    assert bent.dims == 3
    assert after < before / 3
    assert bend(data, flat, range(2, 3)).dims == 2


@pytest.mark.parametrize("seed", range(3))
def test_a_flat_sheet_is_left_as_it_is(seed):
    _, data, flat = flattened(0, seed)
    assert bend(data, flat, range(2, 6)) is flat


def test_the_gradient_in_the_modes_matches_finite_differences():
    _, data, flat = flattened(0.3, 0)
    bender = _Bender(data, flat)
    pull = bender.slopes(flat)[1]
    step = 2 * pull / np.linalg.norm(pull)
    up, down = (bender.slopes(Model(flat.x + bender.shapes @ s, flat.odds))[0] for s in (step, -step))
    assert (up - down) / 2 == pytest.approx(np.sum(pull * step), rel=0.05)


def test_from_the_graph_alone_a_corrugated_sheet_is_not_flattened():
    drawn, (u, v) = rgg.sample(Sheet(0.3), 1500, LINK), random_pairs(1500)
    found = rgg.reconstruct(drawn.graph, progress=False)
    assert found.dim == 2 < found.positions.shape[1]
    assert relative_error(found.euclidean(u, v), drawn.euclidean(u, v), rescale=True) < 1.25 * rgg.floor(
        drawn
    )
