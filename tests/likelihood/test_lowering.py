"""A curled sheet, given up one dimension."""

import numpy as np
import pytest

import rgg
from rgg.geometry import principal_coordinates
from rgg.graph import as_graph, components
from rgg.likelihood.data import Data
from rgg.likelihood.folds import hold_out
from rgg.likelihood.lowering import lowered
from rgg.likelihood.race import Race
from rgg.likelihood.trials import Trainer
from rgg.metric import chord
from rgg.oracle.error import random_pairs, relative_error


@pytest.mark.parametrize("hubs", [False, True])
def test_a_curl_that_folds_its_shadow_is_unrolled(hubs):
    drawn = rgg.sample(rgg.Square(), 2000, rgg.Gaussian(0.09, 0.8), spread=0.7 * hubs)
    graph = as_graph(drawn.graph).adjacency
    rows, rng = components(graph)[0], np.random.default_rng(0)
    [fold] = hold_out(Data.of(graph[rows][:, rows], None, 0, rng), rng)
    flat, trainer = drawn.points[rows][fold.rows], Trainer([fold], None)
    curled = np.c_[np.cos(2.6 * flat[:, 0]) / 2.6, np.sin(2.6 * flat[:, 0]) / 2.6, flat[:, 1]]
    trial, (u, v) = trainer.begin("truth", [curled], hubs), random_pairs(len(flat))
    shadow, unrolled = (
        relative_error(chord(x[u], x[v]), chord(flat[u], flat[v]), rescale=True)
        for x in (principal_coordinates(curled)[:, :2], lowered(Race(trainer, 0.3, 1), trial).model.x)
    )
    assert unrolled < 0.1 and shadow > 0.2
