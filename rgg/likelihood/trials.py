"""Candidate models, each fitted to every fold's training pairs and scored on the pairs held out from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from rgg.likelihood.data import Data
from rgg.likelihood.decay import MIDDLES, NONE, Bins, Decay
from rgg.likelihood.family import Family
from rgg.likelihood.folds import FOLDS, Fold
from rgg.likelihood.optimize import climb
from rgg.likelihood.posterior import Model
from rgg.likelihood.sweep import Sweep
from rgg.links import Link, reach
from rgg.metric import chord
from rgg.threads import in_threads

# Nats per vertex, over all its pairs, that change its error by a few percent at most.
SLIGHT = 0.1
_STEPS, _TOLERANCE = 12, 5e-3  # of one round: a fit need only be good enough to compare
# Nats per edge that a round must gain where edges are short. Past that it mostly fits their noise.
_STALL = 0.03
_ROUGH = 2  # short edges, or half the radius of a large shape, by which a start can stretch an edge
_JITTER = 0.05  # short edges, to part the vertices that a start puts in one place
_SAMPLE = 4000  # held-out edges, which fix a size or a quantile to a few percent


@dataclass(frozen=True)
class Trial:
    """One model for each fold, and each vertex's share of the held-out log-likelihood, fold after fold.

    `edges` counts the held-out edges. `patch` is the number of points in a patch of the surface, if there is
    one, and `noise` a typical vertex's standard error in the direction in which it is least sure.
    """

    start: str
    models: tuple[Model, ...]
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    edges: float = 0.0
    patch: int = 0
    noise: float = 0.0
    rounds: int = 0
    settled: bool = False

    @property
    def model(self) -> Model:
        return self.models[0]

    @property
    def origin(self) -> str:
        """The start, without what was done to it since."""
        return self.start.split(",")[0]

    @property
    def score(self) -> float:
        return float(self.scores.sum())

    @property
    def slight(self) -> float:
        """A difference of scores that is too small to matter: `SLIGHT` for each vertex, or for ten edges."""
        return SLIGHT * min(len(self.scores) / FOLDS, self.edges / 10)

    def lead(self, rival: "Trial") -> tuple[float, float]:
        """By how many nats this predicts the same pairs better, and the standard error of that."""
        differences = self.scores - rival.scores
        # Each pair is shared between two vertices, which halves the variance that they show.
        return float(differences.sum()), float(np.sqrt(2 * len(differences)) * differences.std()) + 1e-9

    def beats(self, rival: "Trial", errors: float = 2, margin: float = 0) -> bool:
        """Whether it leads by this many standard errors, and by this `margin` in nats per edge."""
        lead, error = self.lead(rival)
        return lead > max(errors * error, margin * self.edges)


def score(trial: Trial) -> float:
    return trial.score


class Trainer:
    """Makes, improves and scores the models of some folds, under the link if it is given."""

    def __init__(self, folds: Sequence[Fold], link: Link | None) -> None:
        self.folds, self.link = folds, link
        self.edges = sum(fold.held.graph.nnz for fold in folds) / 2

    def begin(self, start: str, xs: Sequence[np.ndarray], terms: bool) -> Trial:
        """Positions as they are, under the spline that suits them."""
        models = []
        for fold, x in zip(self.folds, xs, strict=True):
            train, radius = fold.train, float(np.linalg.norm(x.std(axis=0)))
            # A start can collapse short edges, but no shape is much wider than its graph is deep.
            unit = max(_short_edge(fold.held, x, radius), radius / (fold.depth + 2))
            # Starts begin in threads, where a shared generator would make the order matter.
            x = (x - x.mean(axis=0)) / unit + _JITTER * np.random.default_rng(0).normal(size=x.shape)
            decay = Decay.guess(train.strengths.mean() / train.n, radius / unit)
            models.append(Model(x, decay, Family(train.counts), train.log_strengths if terms else None))
        return self.judge(self.judge(Trial(start, tuple(models)), size=False))

    def train(self, trial: Trial) -> Trial:
        """One round: a short climb and a new score. A trial that gains little by it is settled."""
        if trial.settled:
            return trial
        before, trial = trial, self._under_link(trial)
        free = trial.model.frees_decay(self.folds[0].train)
        patch = trial.patch if trial.rounds else 0
        climbs = in_threads(
            lambda k: climb(self.folds[k].train, trial.models[k].on_surface(patch), _STEPS, _TOLERANCE, free),
            range(len(self.folds)),
        )
        models, some = (
            tuple(each.model.with_extent() for each in climbs),
            slice(None, None, 1 + len(trial.model.x) // 200),
        )
        least = np.linalg.eigvalsh(climbs[0].information[some, :-1, :-1])[:, 0]
        noise = float(np.median(np.maximum(least, 1e-12) ** -0.5))
        trial = self.judge(replace(trial, models=models, noise=noise, rounds=trial.rounds + 1))
        if free:  # scored under the held-out decay, it climbs on under its own
            trial = replace(trial, models=tuple(model.with_family(trial.model.family) for model in models))
        enough = _STALL * self.edges if trial.model.short_range else trial.slight
        if before.rounds and trial.score < before.score + enough:
            return replace(max(before, trial, key=score), settled=True)
        return replace(trial, settled=(free or bool(self.link)) and all(each.converged for each in climbs))

    def judge(self, trial: Trial, size: bool = True) -> Trial:
        """The trial scored, under the one decay and `size` that suit the held-out pairs best."""
        models = trial.models
        if trial.model.family.counts and size:
            family = trial.model.family.fitted(*self.held_edges(trial)[:2])
            models = tuple(model.with_family(family) for model in models)
        seen = in_threads(lambda k: self._held_out(k, models[k]), range(len(models)))
        decay = models[0].decay.fitted([bins for _, bins in seen])
        scores = [
            shares + (bins.log_likelihood(decay) - bins.log_likelihood(bins.decay)) / len(shares)
            for shares, bins in seen
        ]
        models = tuple(replace(model, decay=decay) for model in models)
        return replace(trial, models=models, scores=np.concatenate(scores), edges=self.edges)

    def held_edges(self, trial: Trial) -> np.ndarray:
        """For some held-out edges: their values, their log-odds, and the decay's part in those."""
        columns = []
        for fold, model in zip(self.folds, trial.models, strict=True):
            i, j, y = fold.held.some_edges(_SAMPLE // len(self.folds))
            columns.append([y, model.log_odds(fold.held, i, j), model.decay(chord(model.x[i], model.x[j]))])
        return np.hstack(columns)

    def _under_link(self, trial: Trial) -> Trial:
        """The trial under the given link, at the scale at which that expects as many edges as there are."""
        if self.link is None or trial.model.decay.given is not None or not trial.model.dim:
            return trial
        bins = Sweep(self.folds[0].held, trial.model.x)(trial.model, bins=3).bins
        unit, (pieces, wins, trials, _) = bins.matching_unit(self.link), bins.binomial
        # Only edges well past the link's reach show a background. Without them it would trade for the scale,
        # or leave a misplaced vertex with nothing to draw it home.
        far = MIDDLES[pieces] > reach(self.link, 1e-3) / unit + max(_ROUGH, trial.model.radius / 2)
        background = np.log(wins[far].sum() / trials[far].sum()) if wins[far].sum() > 0.5 else -NONE
        decay = Decay.of(self.link, unit).with_(level=3, background=background)  # 95%, so that it can move
        return replace(trial, models=tuple(replace(model, decay=decay) for model in trial.models))

    def _held_out(self, k: int, model: Model) -> tuple[np.ndarray, Bins]:
        sums = Sweep(self.folds[k].held, model.x)(model, bins=3)
        if not model.family.counts:
            return sums.values, sums.bins
        values, tallies = self._tallies[k]
        return sums.values + tallies @ model.family.constant(values) / 2, sums.bins

    @cached_property
    def _tallies(self) -> list[tuple[np.ndarray, sp.csr_array]]:
        """For each fold, the distinct values of held-out edges, and how often each vertex has each."""
        found = []
        for graph in (fold.held.graph for fold in self.folds):
            values, which = np.unique(graph.data, return_inverse=True)
            found.append((values.astype(float), sp.csr_array((np.ones(graph.nnz), which, graph.indptr))))
        return found


def _short_edge(held: Data, x: np.ndarray, radius: float) -> float:
    """One and a half times the lower quartile of the lengths of held-out edges, each counted by its value."""
    i, j, y = held.some_edges(_SAMPLE)
    lengths = chord(x[i], x[j]) + 1e-3 * radius
    return 1.5 * float(np.quantile(lengths, 0.25, weights=y, method="inverted_cdf"))
