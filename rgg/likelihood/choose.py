"""Let held-out edges choose the start, the ambient dimension, hubs and a floor for false edges."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np
from scipy.spatial import procrustes

from rgg.likelihood.fit import Model, maximize
from rgg.likelihood.holdout import KEPT, Sketch, Split, lead
from rgg.likelihood.odds import Odds
from rgg.likelihood.pairs import Pairs, Sums
from rgg.likelihood.start import principal_axes, starts, starts_with_hubs
from rgg.likelihood.surface import project, unroll
from rgg.links import Link

_SPARE = 2
_LARGE = 20_000
_ROUNDS = 8
_GAIN = attrgetter("gain")


@dataclass(frozen=True)
class Trial:
    """A model of the training graph, a sweep at it, and its score on each held-out edge."""

    model: Model
    sums: Sums
    scores: np.ndarray
    on_surface: bool = False

    @property
    def gain(self) -> float:
        return float(self.scores.mean())

    def beats(self, rival: "Trial", errors: float = 2) -> bool:
        return lead(self.scores, rival.scores) > errors


def _simplest(trials: list[Trial]) -> Trial:
    """The first of `trials` that the best does not clearly beat."""
    best = max(trials, key=_GAIN)
    return next(trial for trial in trials if not best.beats(trial))


class Search:
    """The search for the best model of a training graph, with the link if given, in one of `dims`."""

    def __init__(self, split: Split, link: Link | None, dims: range, rng: np.random.Generator) -> None:
        self.split, self.dims, self.rng = split, dims, rng
        self.link = None if link is None else lambda t: KEPT * link(t)
        self.width = max(dims[0] + _SPARE, dims[-1] + 1)
        self.starts = starts(split.train.adjacency, self.width, rng)

    def best(self) -> Trial:
        """Geometry alone, unless a floor or hubs are suspected and then predict better."""
        n, leaps = self.split.train.n, self._far_edges()
        floor = leaps and n > _LARGE
        best = self.descend(floor, hubs=False)
        if self._dispersion(best) > 1.1 + 3 / np.sqrt(n):
            best = max(best, self.descend(floor, hubs=True), key=_GAIN)
        hubs = best.model.terms is not None
        if floor:
            bare = self._judge(self._relink(replace(best.model, odds=best.model.odds.without_floor())))
            best = _simplest([bare, best])
        elif leaps or self._suspects_floor(best):
            best = _simplest([best, self.descend(True, hubs)])
        if hubs and n <= _LARGE:
            # With hubs the likelihood has many peaks, so every start is climbed. Where the peaks
            # agree, their mean is steadier than any one.
            terms, floor, dims = self.split.train.log_degrees, best.model.odds.floored, best.model.dims
            rivals = [self._climb(self._model(x[:, :dims], terms, floor), True) for x in self._hub_starts]
            best = _simplest([self._consensus(rivals), *rivals, best])
            freed = self._climb(replace(best.model, any_trend=True), True)
            best = freed if freed.beats(best, 1) else best
        return best

    @cached_property
    def _hub_starts(self) -> list[np.ndarray]:
        return starts_with_hubs(self.split.train.adjacency, self.width, self.rng)

    def descend(self, floor: bool, hubs: bool) -> Trial:
        """Fit with dimensions to spare, where folds can open, and give them up while that costs nothing."""
        train, dims = self.split.train, self.dims
        found = self.starts + (self._hub_starts if hubs else [])
        terms = train.log_degrees if hubs else None
        widths = range(dims[0], self.width + 1)
        sketched = {d: np.array([Sketch(self.split, x[:, :d], terms).gain for x in found]) for d in widths}
        ceiling = max(gains.max() for gains in sketched.values())
        # Where the start already shows the shape, a large graph is spared the dimensions beyond it.
        enough = min(d for d in widths if sketched[d].max() >= ceiling - 0.1 * min(1, abs(ceiling)))
        curved = len(dims) > 1 and sketched[min(enough + 1, self.width)].max() > sketched[enough].max() - 0.02
        top = min(self.width, enough + (curved if train.n > _LARGE else _SPARE))

        def fresh(d: int, rank: int = 0) -> Trial:
            model = self._model(found[np.argsort(-sketched[d])[rank]][:, :d], terms, floor)
            return self._climb(replace(model, any_trend=True), d in dims)

        best = trial = widest = fresh(top)
        chosen, lifted = trial if top in dims else None, {}
        for d in range(top - 1, dims[0] - 1, -1):
            if (
                chosen
                and sketched[d].max() < ceiling - min(0.5, 0.3 * ceiling)
                and d < enough - (train.n <= _LARGE)
            ):
                break
            lifted[d + 1] = trial
            above, trial = trial, self._climb(self._lowered(trial.model, d), d in dims)
            in_reach = d in dims and not hubs and self._dispersion(trial) < 3
            in_reach = in_reach and (not chosen or trial.gain > 0.85 * best.gain)
            if in_reach and self._folded(trial, above):
                rivals = [fresh(d, rank) for rank in range(min(2, len(found)))]
                rivals += [self._climb(self._lowered(widest.model, d), True)] if d < top - 1 else []
                trial = max(trial, *rivals, key=_GAIN)
            if d == 1 == dims[-1] and hubs:
                # On a line a stretch that runs backwards can never turn round, so several orders are tried.
                sizes = np.geomspace(10, 40, 12 if train.n < 500 else 3) * max(1, train.n / 200)
                orders = (unroll(above.model.x, 1, int(size)) for size in sizes)
                rivals = [self._climb(self._relink(replace(above.model, x=x)), True) for x in orders]
                trial = max(trial, *rivals, key=_GAIN)
            if not chosen:
                best, chosen = trial, trial if d in dims else None
            elif not best.beats(trial, 1):
                best, chosen = max(best, trial, key=_GAIN), trial
            elif d <= enough:
                break
        assert chosen
        # A free coordinate adds so much noise that it can hide a gentle bend. A smooth one does not.
        roomier = lifted.get(chosen.model.dims + 1)
        if roomier and roomier.model.dims in dims and not (roomier.model.short_range or hubs):
            bent = self._bent(roomier.model)
            return bent if bent.beats(chosen, 3) else chosen
        return chosen

    def _bent(self, model: Model) -> Trial:
        """The model held to a smooth surface of one dimension less."""
        for _ in range(2):
            x, tangents = project(model.x, model.dims - 1, len(model.x) // 6)
            held = replace(model, x=x, odds=model.odds.frozen())
            model = self._relink(
                maximize(self.split.train, held, steps=10, tolerance=7e-3, tangents=tangents).model
            )
        return replace(self._judge(model), on_surface=True)

    def _model(self, x: np.ndarray, terms: np.ndarray | None, floor: bool) -> Model:
        """A start, with the link that suits it."""
        sketch = Sketch(self.split, x, terms)
        x = x + 0.02 * sketch.unit * self.rng.normal(size=x.shape)
        rate = 0.02 * sketch.density if floor else None
        if self.link is None:
            return self._relink(Model(x, Odds(sketch.unit).with_floor(rate), terms))
        scale = sketch.scale(self.link)
        return Model(scale * x, Odds.of(self.link, scale * sketch.unit, blur=0.05).with_floor(rate), terms)

    def _lowered(self, model: Model, dims: int) -> Model:
        """The model in fewer dimensions: its shadow, or unrolled if the shadow is folded."""
        candidates = [principal_axes(model.x)[:, :dims]]
        if model.short_range and model.terms is None:
            candidates.append(unroll(model.x, dims, max(40, 4 * int(self.split.train.degrees.mean()))))
        return replace(model, x=max(candidates, key=lambda x: Sketch(self.split, x, model.terms).gain))

    def _relink(self, model: Model) -> Model:
        """An unknown link is read from the hidden edges: those that placed the points would flatter it."""
        if self.link:
            return model
        sketch = Sketch(self.split, model.x, model.terms, size=1_000_000)
        odds = Odds.through(sketch.unit, sketch.counts, 0.02 * sketch.density * model.odds.floored)
        return replace(model, odds=odds).scaled(1 / sketch.unit)

    def _climb(self, model: Model, thorough: bool) -> Trial:
        """Fit the positions and the link in turn, while held-out edges improve."""
        trials: list[Trial] = []
        while len(trials) < (_ROUNDS if thorough else 1):
            frozen = replace(model, odds=model.odds.frozen())
            fit = maximize(self.split.train, frozen, steps=30, tolerance=7e-3, tether=0.1)
            model = self._relink(fit.model)
            trials.append(self._judge(model, fit.sums if self.link else None))
            stalled = len(trials) > 1 and trials[-1].gain < 1.003 * trials[-2].gain
            hopeless = model.terms is None and self._dispersion(trials[-1]) > 3
            if stalled or hopeless or (self.link and fit.converged):
                break
        # With hubs, further rounds loosen the tether, and are kept only if they clearly help.
        return trials[-1] if model.terms is None else _simplest(trials)

    def _judge(self, model: Model, sums: Sums | None = None) -> Trial:
        sums = sums or Pairs(self.split.train, model.x).sweep(model.x, model.odds, model.terms)
        return Trial(model, sums, self.split.scores(model, sums.expected))

    def _consensus(self, trials: list[Trial]) -> Trial:
        """The mean of several fits with hubs, each turned and scaled to match the best."""
        leader = max(trials, key=_GAIN).model
        x = np.mean([procrustes(leader.x, trial.model.x)[1] for trial in trials], axis=0)
        x *= np.linalg.norm(leader.x - leader.x.mean(axis=0)) / np.linalg.norm(x)
        terms = np.mean([trial.model.terms for trial in trials if trial.model.terms is not None], axis=0)
        return self._judge(self._relink(replace(leader, x=x, terms=terms)))

    def _folded(self, trial: Trial, above: Trial) -> bool:
        """Giving up a spare dimension should help. Whether it hurt: overall, or in some neighbourhood."""
        train, loss = self.split.train, above.sums.share - trial.sums.share
        for _ in range(3):
            loss = train.adjacency @ loss.astype(np.float32) / train.degrees
        return above.gain > trial.gain or np.quantile(loss, 0.995) - np.median(loss) > 3

    def _far_edges(self) -> bool:
        """Whether some edges leap across the start. Without a floor, they would crumple a first fit."""
        sketch = max((Sketch(self.split, x) for x in self.starts), key=_GAIN)
        return bool(np.mean(sketch.lengths > 8 * np.median(sketch.lengths)) > 0.002)

    def _suspects_floor(self, trial: Trial) -> bool:
        """Over edges, the mean of 1 / p counts the pairs, unless some edges are far too unlikely."""
        return bool(np.mean(np.exp(-np.maximum(trial.scores, np.log(1e-3)))) > 1.15)

    def _dispersion(self, trial: Trial) -> float:
        """How far degrees stray from the model's: at most 1 by chance, more if there are hubs."""
        train, sums = self.split.train, trial.sums
        return np.sum((train.degrees - sums.expected) ** 2) / sums.variance.sum()
