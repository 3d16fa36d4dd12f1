import numpy as np
import pytest
from scipy.optimize import minimize

import rgg
from rgg.oracle.error import random_pairs, relative_error
from rgg.spectral.laplacian import corrected_laplacian, heat_weights
from rgg.spectral.paper import PaperEstimator

POINTS = rgg.sample(rgg.Sphere(), 300).points


@pytest.mark.parametrize("tau", [np.inf, 0.4])
def test_it_solves_the_programme_as_the_paper_writes_it(tau):
    laplacian = corrected_laplacian(heat_weights(POINTS, 0.15), 0.15**2)
    estimator = PaperEstimator(laplacian, 35, q=8, tau=tau)
    e = estimator.vectors

    def slack(v):
        def project(f):
            return e @ (e.T @ (laplacian.measure * f))

        d = laplacian(project(v**2)) - 2 * project(v * laplacian(v))
        return np.r_[2 - d, 2 + d, 1 - (v / tau) ** 2]

    b = e[0, 1:9] - e[5, 1:9]
    constraint = {"type": "ineq", "fun": lambda c: slack(e[:, 1:9] @ c)}
    best = minimize(lambda c: -b @ c, np.zeros(8), method="SLSQP", constraints=constraint)
    value, potential, gap = estimator.solve(0, 5)
    assert slack(potential).min() > -1e-8
    assert gap <= 1e-3
    assert value == pytest.approx(-best.fun, rel=3e-3)


@pytest.mark.parametrize("manifold", [rgg.Circle(), rgg.Sphere()])
def test_it_improves_with_n(manifold):
    errors = []
    for n in (300, 2000):
        drawn, (u, v) = rgg.sample(manifold, n), random_pairs(n, 25)
        found = rgg.connes(drawn.points, method="paper")
        errors.append(relative_error(found.geodesic(u, v), drawn.geodesic(u, v)))
    assert errors[1] < min(0.8 * errors[0], 0.13)


def test_its_parameters_are_in_the_clouds_units():
    def distance(unit):
        options = {"bandwidth": 0.15 * unit, "tau": 0.5 * unit, "epsilon": 1 / unit**2, "r": 40}
        return rgg.connes(unit * POINTS, method="paper", **options).geodesic([0, 5, 5], [5, 0, 5]) / unit

    assert np.allclose(distance(1), distance(1000), rtol=3e-3)
    assert 0 == distance(1)[2] < distance(1)[0] == distance(1)[1] <= 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"r": 2}, "Raise `r`"),
        ({"r": 400}, "r < n"),
        ({"q": 2.5}, "whole number"),
        ({"tau": -1}, "positive"),
        ({"bandwidth": 1e-4}, "larger"),
    ],
)
def test_bad_parameters_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        rgg.connes(POINTS, method="paper", **options)


def test_all_pairs_are_refused():
    with pytest.raises(ValueError, match="default method"):
        rgg.connes(POINTS, method="paper").geodesic_matrix()
