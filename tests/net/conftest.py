from types import SimpleNamespace

import pytest

import rgg
from rgg.net import CalibratedRules, build_net
from rgg.net.survey import survey


def _run(manifold, n):
    sample = rgg.sample(manifold, n, rgg.Exponential(), seed=1)
    rules = CalibratedRules(sample.graph, sample.link, manifold.dim)
    net, trace = build_net(rules)
    return SimpleNamespace(sample=sample, rules=rules, net=net, trace=trace, survey=survey(rules, net))


@pytest.fixture(scope="session")
def sphere():
    return _run(rgg.Sphere(), 4000)


@pytest.fixture(scope="session")
def circle():
    return _run(rgg.Circle(), 3000)
