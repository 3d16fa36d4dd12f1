import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rgg.links import Exponential, Gaussian, Linear, Logistic, Threshold, as_link, invert, reach

quick = settings(derandomize=True, deadline=None, max_examples=30)


@pytest.mark.parametrize(
    ("link", "t", "p"),
    [
        (Exponential(rate=2, peak=0.5), math.log(2), 0.125),
        (Gaussian(width=2, peak=0.5), 4, 0.5 * math.exp(-2)),
        (Logistic(midpoint=1, rate=2, peak=0.8), 1 + math.log(3) / 2, 0.2),
        (Linear(reach=2, peak=0.8), 0.5, 0.6),
        (Threshold(radius=2, peak=0.3), 2, 0.3),
    ],
)
def test_built_in_links_follow_their_formulas(link, t, p):
    assert as_link(link) is link
    assert link(np.full((2, 3), t)) == pytest.approx(np.full((2, 3), p))


@quick
@given(st.floats(-6, 6), st.floats(0.05, 0.95))
def test_inversion_undoes_a_link_in_any_unit(exponent, share):
    unit = 10**exponent
    links = [Exponential(1 / unit), Gaussian(unit), Logistic(unit, 3 / unit), Linear(unit, peak=0.2)]
    for link in [*links, lambda t: 0.1 + 0.5 / (1 + t / unit) ** 3]:
        assert invert(link, link(share * unit)) == pytest.approx(share * unit, rel=1e-6)


def test_inversion_clips_to_the_range_and_takes_the_least_distance():
    assert invert(Linear(reach=2, peak=0.5), [0.9, 0.5, 0, -1]) == pytest.approx([0, 0, 2, 2])
    assert invert(Threshold(radius=0.3), 0.5) == pytest.approx(0.3)


def test_reach_ignores_a_constant_background():
    assert reach(lambda t: 0.2 + 0.5 * np.exp(-t), share=0.01) == pytest.approx(math.log(100))
    assert reach(Threshold(radius=7)) == pytest.approx(7)


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        (0.5, "must be a function"),
        (Exponential, "call a built-in one"),
        (lambda t: math.exp(-t), "Write it with NumPy"),
        (lambda t: 1 if t < 1 else 0, "Write it with NumPy"),
        (lambda t: 1 - np.exp(-t), "non-increasing"),
        (lambda t: np.exp(-((t - 1) ** 2)), "non-increasing"),
        (Exponential(peak=2), "not a probability"),
        (lambda t: 1 - t, "np.clip"),
        (lambda t: np.sqrt(1 - t), "not a probability"),
        (lambda t: 0.5, "constant"),
    ],
)
def test_refusals_name_the_cause(link, cause):
    with pytest.raises(ValueError, match=cause):
        as_link(link)
