"""Candidates whose vertices lie on a smooth surface, of fewer dimensions than the space round it."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from rgg.geometry import monomial_count
from rgg.likelihood.data import LARGE, Data
from rgg.likelihood.posterior import Model
from rgg.likelihood.race import Race, choose
from rgg.likelihood.sweep import Sweep
from rgg.likelihood.trials import Trial
from rgg.surface import Patches

FINE = 4  # short edges: a shape of a larger radius can be seen at a scale above its edges and below its size
# Short edges off a surface. Meshes of a curve show under 0.2, and of a sheet taken for one, over 1.
_THIN = 0.7
_NARROW, _WIDE = 2.5, 5  # radii of patches, in standard errors of a vertex
FEWEST = 150  # vertices: with fewer, a curve through a noisy sheet predicts as well as the sheet
_OUT_OF_REACH = 5  # standard errors by which a projection may trail before its points have slid along it


def on_surfaces(race: Race, free: Trial, dim: int | None) -> tuple[list[Trial], int]:
    """The trial on a surface of `dim`, or else of falling dimensions while they have a chance.

    Also returns the least dimension in which the shape is thin. A mesh or a lattice is rough at the scale of
    its edges, and held-out edges would take that roughness for a dimension.
    """
    tree, found, thinnest = KDTree(free.model.x), [free], np.iinfo(int).max
    least, wide = (_points_within(tree, errors * free.noise) for errors in (_NARROW, _WIDE))
    if dim is None:
        dims = list(range(tree.m - 1, 0, -1)) if tree.n >= FEWEST else []
    else:
        dims = [dim] if dim < tree.m else []
    for d in dims:
        trial, rival = _smoothest(race, free, d, least), choose(found)
        if (
            dim is None
            and free.model.short_range
            and race.trainer.folds[0].train.is_mesh
            and _is_thin(tree, d)
        ):
            thinnest = d
        # A patch not much wider than the noise passes through a shape of any dimension at no cost.
        elif dim is None and (
            rival.beats(trial, _OUT_OF_REACH)
            or (trial.patch <= max(wide, _narrow(d)) and rival.score > trial.score)
        ):
            break
        trial = race([trial])
        # A true surface of fewer dimensions removes more noise, so it must not merely tie with the last.
        # Nor with a free map that hubs have left in clumps, since a curve can pass through those.
        must_lead = dim is None and thinnest > d and (len(found) > 1 or free.model.terms is not None)
        if must_lead and found[-1].score > trial.score:
            break
        found.append(trial)
    return found[1:], thinnest


def on_surface(race: Race, free: Trial, dim: int) -> Trial:
    """The trial trained on a surface of this dimension, which may fill its space."""
    return race([free]) if dim == free.model.ambient_dim else on_surfaces(race, free, dim)[0][0]


def _narrow(dim: int) -> int:
    """Eight points for each coefficient of a quadratic: the fewest that smooth more than they fit."""
    return 8 * monomial_count(dim)


def _smoothest(race: Race, free: Trial, dim: int, least: int) -> Trial:
    """The projection on ever larger patches, from the `least` size, for as long as they predict as well."""
    most = len(free.model.x) // 3
    size, ladder = min(max(least, _narrow(dim)), most), list[Trial]()
    while size <= most and (not ladder or ladder[-1] is choose(ladder)):
        pairs = zip(race.trainer.folds, free.models, strict=True)
        models = tuple(_rebalanced(fold.train, model.on_surface(size, dim)) for fold, model in pairs)
        ladder.append(race.trainer.judge(replace(free, models=models, patch=size)))
        size *= 2 if len(free.model.x) <= LARGE else 4
    return choose(ladder)


def _rebalanced(data: Data, model: Model) -> Model:
    """The model after one damped Newton step in its terms, which made up for where its vertices were."""
    if model.terms is None:
        return model
    sums = Sweep(data, model.x)(model, information=True)
    step = sums.gradient[:, -1] / (sums.information[:, -1, -1] + data.degrees / 10 + 1)
    return replace(model, terms=model.terms + step)


def _points_within(tree: KDTree, radius: float) -> int:
    """Of a typical point, and at most a third of all."""
    counts = tree.query_ball_point(tree.data[:: 1 + tree.n // 100], radius, return_length=True)
    return int(min(np.median(counts), tree.n / 3))


def _is_thin(tree: KDTree, dim: int) -> bool:
    """Whether, over several edges, the points lie on a surface to within a part of one edge."""
    some, size = (
        tree.data[:: 1 + tree.n // 100],
        min(max(_points_within(tree, FINE), _narrow(dim) // 2), tree.n),
    )
    halfway = tree.data[tree.query(some, [size // 2])[1][:, 0]]  # any patch passes through its own centre
    moves = Patches(tree, some, dim, size).drop(halfway, np.arange(len(some)))[0]
    return bool(np.mean(np.sum(moves**2, axis=1)) < _THIN**2)
