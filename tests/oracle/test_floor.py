import numpy as np
import pytest
from scipy.integrate import quad

import rgg


def test_the_floor_on_the_circle_matches_its_integral():
    link, n = rgg.Exponential(1.5, 0.8), 3000

    def information(angle):
        p = link(2 * np.sin(angle / 2))
        return (1.5 * p * np.cos(angle / 2)) ** 2 / (p * (1 - p))

    variance = np.pi / (n * quad(information, 0, np.pi)[0])
    # Each end adds variance * cos^2(angle / 2), whose mean is a half; the mean squared chord is 2.
    assert rgg.floor(rgg.sample(rgg.Circle(), n, link)) == pytest.approx(np.sqrt(variance / 2), rel=0.03)


@pytest.mark.parametrize(
    ("link", "message"),
    [
        (None, "needs hidden points and a link"),
        (rgg.Threshold(), "no floor"),
        (lambda t: t < 1, "no floor"),
        (lambda t: np.exp(-t) * (t < 0.5), "jumps"),
        (rgg.Gaussian(1e-4), "too few points"),
    ],
)
def test_there_is_no_floor_without_a_smooth_link(link, message):
    with pytest.raises(ValueError, match=message):
        rgg.floor(rgg.sample(rgg.Circle(), 100, link))


def test_a_link_in_single_precision_has_the_same_floor():
    links = rgg.Gaussian(), lambda t: np.exp(-t * t / 2).astype(np.float32)
    double, single = (rgg.floor(rgg.sample(rgg.Sphere(), 300, link)) for link in links)
    assert single == pytest.approx(double, rel=0.005)
