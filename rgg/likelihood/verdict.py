"""Whether there is geometry at all: it must predict held-out pairs better than models that have none."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from rgg.geometry import spread_out
from rgg.graph import MAX_DENSITY, NoGeometry
from rgg.jit import compiled
from rgg.likelihood.data import Data
from rgg.likelihood.decay import Decay
from rgg.likelihood.family import SIZES
from rgg.likelihood.posterior import Model
from rgg.likelihood.trials import Trainer, Trial, score

_SURE = 3  # standard errors: the best of many candidates often leads by two by chance
# Nats per edge, several times what log degrees can gain as terms by being shrunk, and by being fitted.
_FAR, _OUT_OF_REACH = 1.0, 0.15
_FITTED = 10  # nats: more than a spline gains by being fitted to the held-out pairs themselves
_LEAST_POWER = 0.25  # weights are then nearly yes or no
_COMMUNITIES = 50  # the most that are sought


def power(trainer: Trainer, first: Trial) -> float:
    """The power of the weights that is worth trying next, or the present one if it will do.

    It is 0 unless held-out edges are heavier where the decay is higher, given the terms of their ends, or
    the graph is so nearly complete that weights are all there is. It is halved while they scatter more widely
    than the family allows, since a few heavy edges would then decide the map. A power of the weights is still
    a product of two terms and a decay.
    """
    train = trainer.folds[0].train
    if train.power <= _LEAST_POWER:
        return train.power
    trial = trainer.train(first)
    values, odds, decay = trainer.held_edges(trial)
    others = np.c_[np.ones(len(odds)), odds - decay]
    x, y = (z - others @ np.linalg.lstsq(others, z)[0] for z in (decay, np.log(values)))
    falls = x @ y > _SURE * np.sqrt(2 * np.sum((x * y) ** 2))  # each edge may be listed twice
    if not falls and train.graph.nnz < MAX_DENSITY * train.share * train.n * (train.n - 1):
        return 0
    # On held-out edges a region that the start misplaced passes for scatter, but a sparse fit hides it all.
    model = trial.model.with_fitted_size(train) if trial.model.is_firm(train) else trial.model
    return train.power / 2 if model.family.size < 1.1 * SIZES[0] else train.power


def degrees_alone(trainer: Trainer, best: Trial, train: bool = True) -> Trial:
    """All vertices at one point, with as much of their degrees for terms as predicts best.

    It is trained only if it is near enough to `best` to matter.
    """
    xs, sizes = zip(*((np.zeros((f.train.n, 1)), f.train.log_strengths) for f in trainer.folds), strict=True)
    trial = _still(trainer, best, "degrees alone", xs, sizes)
    if best.beats(trial, margin=_FAR):
        return trial
    shrunk = [_still(trainer, best, trial.start, xs, [share * each for each in sizes]) for share in (0, 0.5)]
    trial = max(trial, *shrunk, key=score)
    if not train or best.beats(trial, margin=_OUT_OF_REACH):
        return trial
    return max(trial, trainer.train(trainer.train(trial)), key=score)


def communities(trainer: Trainer, best: Trial) -> Trial:
    """One point for each community: where its vertices were, or else all equally far apart."""
    labels = [_partition(fold.train, model.x) for fold, model in zip(trainer.folds, best.models, strict=True)]
    centers = [
        np.array([np.bincount(label, axis)[label] / np.bincount(label)[label] for axis in model.x.T]).T
        for label, model in zip(labels, best.models, strict=True)
    ]
    apart = [4.0 * label[:, None] for label in labels]  # beyond the decay's range, on a line
    name, terms = f"{labels[0].max() + 1} communities", [model.terms for model in best.models]
    return max((_still(trainer, best, name, xs, terms) for xs in (centers, apart)), key=score)


def check(trainer: Trainer, best: Trial, plain: Trial, blocks: Trial) -> None:
    """Refuse a graph in which `best` does not beat its rivals, or which its given link does not fit."""
    if trainer.link:
        free = trainer.begin(best.start, [m.x for m in best.models], best.model.terms is not None)
        if (
            free.beats(best, _SURE)
            and free.beats(plain, _SURE)
            and free.score - best.score > best.score - plain.score
        ):
            raise ValueError(
                "The link does not fit the graph: at the fitted positions, held-out edges follow quite "
                "another curve. Leave `link` out, and it is estimated."
            )
    if blocks.score > best.score - best.slight and blocks.beats(plain, _SURE):
        raise NoGeometry(
            f"No geometry found: {blocks.start} predict {trainer.edges:,.0f} held-out edges as well as "
            "positions do. Look for communities instead, or pass the subgraph of one of them."
        )
    if not best.beats(plain, _SURE, _FITTED / trainer.edges):
        raise NoGeometry(
            f"No geometry found: positions predict {trainer.edges:,.0f} held-out edges no better than "
            f"degrees alone do (a gain of {best.lead(plain)[0] / trainer.edges:.3f} nats per edge). "
            "The graph is not geometric, or too small to tell"
            + (", or the link is wrong: try without it." if trainer.link else ".")
        )


def _still(trainer: Trainer, best: Trial, name: str, xs: Sequence[np.ndarray], terms: Sequence) -> Trial:
    """The family of `best`, at positions that are held still."""
    models = []
    for fold, x, offsets in zip(trainer.folds, xs, terms, strict=True):
        density = fold.train.strengths.mean() / fold.train.n / best.model.family.size
        decay, nowhere = Decay.guess(density, float(x.any())), np.zeros((*x.shape, 0))
        models.append(Model(x, decay, best.model.family, offsets, tangents=nowhere))
    trial = trainer.judge(Trial(name, tuple(models)), size=False)
    return trainer.judge(trial)


def _partition(data: Data, x: np.ndarray) -> np.ndarray:
    """Cells of the map, whose vertices then move to whichever raises the modularity most."""
    seeds = x[spread_out(x, min(_COMMUNITIES, data.n // 10))[0]]
    labels = KDTree(seeds).query(x)[1]
    graph = data.graph
    passes = 1 + min(15, 10**7 // graph.nnz)  # many edges settle in few
    _move(graph.indptr, graph.indices, graph.data, data.strengths, labels, passes)
    return np.unique(labels, return_inverse=True)[1]


@compiled
def _move(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    strengths: np.ndarray,
    labels: np.ndarray,
    passes: int,
) -> None:
    totals, gains, whole = np.zeros(_COMMUNITIES), np.empty(_COMMUNITIES), 0.0
    for i in range(len(labels)):
        totals[labels[i]] += strengths[i]
        whole += strengths[i]
    for _ in range(passes):
        for i in range(len(labels)):
            totals[labels[i]] -= strengths[i]
            for k in range(_COMMUNITIES):
                gains[k] = -totals[k] * strengths[i] / whole
            for arc in range(indptr[i], indptr[i + 1]):
                gains[labels[indices[arc]]] += values[arc]
            for k in range(_COMMUNITIES):
                labels[i] = k if gains[k] > gains[labels[i]] else labels[i]
            totals[labels[i]] += strengths[i]
