"""The mean of the posterior's peaks.

A sparse graph has many maps that predict about equally well, and the best of them changes with the seed.
Their mean distances change less, and are nearer the truth.
"""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from rgg.geometry import Similarity
from rgg.likelihood.data import Data
from rgg.likelihood.fit import extended
from rgg.likelihood.layout import mean_map
from rgg.likelihood.paths import is_flexible, straightened
from rgg.likelihood.posterior import Model
from rgg.likelihood.race import ONE_PEAK, Race, difference
from rgg.likelihood.trials import Trial

# A map's weight falls e-fold for each this many standard errors by which it trails. The likelihood would have
# it fall far faster, but on real graphs a somewhat lower peak is about as often the truer one.
_TEMPERATURE = 4
_LEAST_WEIGHT = 0.1
_NOISE = 2  # standard errors of a vertex, by which two fits on one peak seldom differ
# The share of the weight from which a peak is the answer by itself, without hubs and with them. Without, its
# rivals are mostly twists that came of holding an edge out.
_DECISIVE = {False: 0.25, True: 0.6}


@dataclass(frozen=True)
class Peak:
    """One fold's `model`, extended to every vertex from the `rows` that it was fitted on."""

    rows: np.ndarray
    model: Model
    weight: float
    noise: float

    def is_apart(self, x: np.ndarray) -> bool:
        """Whether it differs from a map x by more than the `noise` of a vertex explains."""
        allowed = np.hypot(ONE_PEAK, _NOISE * self.noise / self.model.radius)
        return difference(x[self.rows], self.model.x[self.rows]) > allowed


def peaks_of(data: Data, race: Race, best: Trial, rng: np.random.Generator) -> list[Peak]:
    """Each fold's model of `best`, and then of the other trials in its space that do not trail far."""
    found = []
    for trial in [best, *(trial for trial in race.tried if trial.scores is not best.scores)]:
        lead, error = trial.lead(best)
        weight = np.exp(min(lead / error, 0) / _TEMPERATURE)
        if _space(trial.model) == _space(best.model) and weight > _LEAST_WEIGHT:
            for fold, model in zip(race.trainer.folds, trial.models, strict=True):
                found.append(Peak(fold.rows, extended(data, fold.rows, model, rng), weight, trial.noise))
    return found


def _space(model: Model) -> tuple[int, bool]:
    return model.ambient_dim, model.terms is None


def average(data: Data, model: Model, peaks: list[Peak], patch: int) -> tuple[Model, np.ndarray]:
    """The `model` of every pair, or its mean with other `peaks`, and their departures from it (k, n, D)."""
    votes, apart = np.array([peak.weight for peak in peaks]), np.array([p.is_apart(model.x) for p in peaks])
    # The fit to every pair takes the place, and the weight, of the maps on its own peak.
    maps = [model.x, *(peak.model.x for peak in compress(peaks, apart))]
    weights = np.r_[max(votes @ ~apart, 1), votes[apart]]
    x = model.x if _stands_alone(data, model, weights[0] / weights.sum()) else mean_map(maps, weights)
    if is_flexible(data, model.ambient_dim):  # the layout by paths joins in, by the inverse of its variance
        straight, misfit = straightened(data.lengths, model.ambient_dim)
        variance = np.average([difference(x, peak.model.x) ** 2 for peak in peaks], weights=votes)
        share = variance / (variance + misfit**2)
        x = mean_map([x, straight], np.array([1 - share, share]))
        maps, weights = [*maps, straight], np.r_[(1 - share) * weights, share * weights.sum()]
    if x is not model.x:
        model = replace(model, x=x).on_surface(patch)
    return model, departures(maps, weights, model.x)


def _stands_alone(data: Data, model: Model, share: float) -> bool:
    """Whether a peak with this `share` of the weight is the answer, and its rivals only widen error bars."""
    # Short edges let a surface bend freely, and the mean of two ways to bend it is shorter than either.
    pliable = model.tangents is not None and model.short_range and model.terms is None
    return pliable or model.is_firm(data) or share >= _DECISIVE[model.terms is not None]


def departures(maps: list[np.ndarray], weights: np.ndarray, x: np.ndarray) -> np.ndarray:
    """How each map, laid over x, departs from it (k, n, D), scaled by the root of its weight."""
    scales = np.sqrt(weights / weights.mean())
    return np.array(
        [s * (Similarity.between(y, x)(y) - x) for s, y in zip(scales, maps, strict=True)], np.float32
    )
