"""The last stage: the fit to every pair."""

from dataclasses import replace

import numpy as np
import pytest

import rgg
from rgg.likelihood.fit import fit_every_pair
from rgg.likelihood.folds import hold_out
from rgg.likelihood.trials import Trainer, Trial


@pytest.mark.parametrize("link", [rgg.Gaussian(0.1, 0.8), lambda t: 0.1 + 0.6 * np.exp(-4 * t**2)])
def test_a_vertex_that_was_thrown_where_the_decay_is_flat_comes_back(link):
    drawn, rng = rgg.sample(rgg.Square(), 800, link), np.random.default_rng(0)
    part = rgg.reconstruct(drawn.graph, dim=2, ambient_dim=2)._main
    x = part.model.x.copy()
    x[0] += 30 * part.model.radius
    thrown, trainer = replace(part.model, x=x), Trainer(hold_out(part.data, rng), None)
    fitted = fit_every_pair(part.data, trainer, Trial("", (thrown,)), [thrown], 0, rng)
    before, after = (np.linalg.norm(m.x - m.x[0], axis=1) / m.radius for m in (part.model, fitted))
    assert np.abs(after - before).mean() < 0.2
