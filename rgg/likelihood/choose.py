"""Let held-out edges choose the start, the ambient dimension, hubs and a floor for false edges."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from rgg.likelihood.holdout import Sketch, Split
from rgg.likelihood.start import starts, starts_with_hubs
from rgg.likelihood.trials import Trainer, Trial, best_of, simplest
from rgg.links import Link

_SPARE = 2
_LARGE = 20_000


class Search:
    """The search for the best model of a training graph, with the link if given, in one of `dims`."""

    def __init__(self, split: Split, link: Link | None, dims: range, rng: np.random.Generator) -> None:
        self.split, self.dims, self.trainer = split, dims, Trainer(split, link, rng)
        self.width, self.large = max(dims[0] + _SPARE, dims[-1] + 1), split.train.n > _LARGE
        self.starts = starts(split.train.adjacency, self.width, rng)

    def best(self) -> Trial:
        """Geometry alone, unless a floor or hubs are suspected and then predict better."""
        leaps = self._edges_leap()
        floor = leaps and self.large
        best = self.descend(floor, hubs=False)
        if best.dispersion > 1.1 + 3 / np.sqrt(self.split.train.n):
            best = best_of([best, self.descend(floor, hubs=True)])
        hubs = best.model.terms is not None
        if floor:
            bare = self.trainer.relink(replace(best.model, odds=best.model.odds.without_floor()))
            best = simplest([self.trainer.judge(bare), best])
        # With hubs, a fitted link grows a tail heavy enough for any false edges.
        elif (self.trainer.link or not hubs) and (leaps or _has_unlikely_edges(best)):
            floored = self.descend(True, hubs=False)  # false edges alone can pass for hubs
            best = simplest([floored, best, self.descend(True, hubs)] if hubs else [best, floored])
        return best if best.model.terms is None or self.large else self._among_peaks(best)

    def descend(self, floor: bool, hubs: bool) -> Trial:
        """Fit with dimensions to spare, where folds can open, and give them up while that costs nothing."""
        trainer, dims = self.trainer, self.dims
        found = self.starts + (self._hub_starts if hubs else [])
        terms = self.split.train.log_degrees if hubs else None
        widths = range(dims[0], self.width + 1)
        sketched = {d: np.array([Sketch(self.split, x[:, :d], terms).gain for x in found]) for d in widths}
        top, enough, bottom = self._worth_fitting({d: gains.max() for d, gains in sketched.items()})

        def fresh(d: int, rank: int = 0) -> Trial:
            model = trainer.begin(found[np.argsort(-sketched[d])[rank]][:, :d], floor, hubs)
            return trainer.climb(replace(model, any_trend=True), d in dims)

        trials = {top: fresh(top)}
        best = chosen = trials[top]
        for d in range(top - 1, bottom - 1, -1):
            above, allowed = trials[d + 1], chosen.model.dims in dims
            rivals = [trial := trainer.climb(trainer.lowered(above.model, d), d in dims)]
            in_reach = d in dims and not (
                hubs or trial.lacks_hubs or (allowed and trial.gain < 0.85 * best.gain)
            )
            if in_reach and self._folded(trial, above):
                rivals += [fresh(d, rank) for rank in range(min(2, len(found)))]
                rivals += [trainer.climb(trainer.lowered(trainer.settled(trials[top].model), d))]
            if hubs and d == 1 == dims[-1]:
                rivals += trainer.orderings(above.model)
            trials[d] = trial = best_of(rivals)
            if not allowed or not best.beats(trial, 1):
                best, chosen = best_of([best, trial]) if allowed else trial, trial
            elif d <= enough:
                break

        # A free coordinate adds so much noise that it can hide a gentle bend. A smooth one does not.
        roomier = trials.get(chosen.model.dims + 1)
        if roomier and roomier.model.dims in dims and not (roomier.model.short_range or hubs):
            bent = best_of(trainer.bent(roomier.model, max(30, self.split.train.n // k)) for k in (6, 20))
            return bent if bent.beats(chosen, 1.5) else chosen
        return chosen

    def _worth_fitting(self, gains: dict[int, float]) -> tuple[int, int, int]:
        """From the starts' gains by dimension: the first to fit, the least that suffices, and the last."""
        ceiling, dims = max(gains.values()), self.dims
        enough = min(d for d in gains if gains[d] >= ceiling - 0.1 * min(1, abs(ceiling)))
        # A large graph gets a spare dimension only if its start has a use for one.
        curved = len(dims) > 1 and gains[min(enough + 1, self.width)] > gains[enough] - 0.02
        top = min(self.width, enough + (curved if self.large else _SPARE))
        hopeless = [
            d for d in gains if d < enough - (not self.large) and gains[d] < ceiling - min(0.5, 0.3 * ceiling)
        ]
        return top, enough, min(max(hopeless, default=dims[0] - 1) + 1, dims[-1])

    def _among_peaks(self, best: Trial) -> Trial:
        """With hubs the likelihood has many peaks. Climb from each start, and then free the terms' trend."""
        trainer, floor, dims = self.trainer, best.model.odds.floored, best.model.dims
        rivals = [trainer.climb(trainer.begin(x[:, :dims], floor, hubs=True)) for x in self._hub_starts]
        best = simplest([*rivals, best])
        freed = trainer.climb(replace(best.model, any_trend=True))
        return freed if freed.beats(best, 1) else best

    @cached_property
    def _hub_starts(self) -> list[np.ndarray]:
        return starts_with_hubs(self.split.train.adjacency, self.width, self.trainer.rng)

    def _folded(self, trial: Trial, above: Trial) -> bool:
        """Giving up a spare dimension should help. Whether it hurt: overall, or in some neighbourhood."""
        train, loss = self.split.train, above.sums.share - trial.sums.share
        for _ in range(3):
            loss = train.adjacency @ loss.astype(np.float32) / train.degrees
        return above.gain > trial.gain or np.quantile(loss, 0.995) - np.median(loss) > 3

    def _edges_leap(self) -> bool:
        """Whether some edges leap across the start. Without a floor, they would crumple a first fit."""
        lengths = max((Sketch(self.split, x) for x in self.starts), key=lambda sketch: sketch.gain).lengths
        return bool(np.mean(lengths > 8 * np.median(lengths)) > 0.002)


def _has_unlikely_edges(trial: Trial) -> bool:
    """Over edges, the mean of 1 / p counts the pairs, unless some edges are far too unlikely."""
    return bool(np.mean(np.exp(-np.maximum(trial.scores, np.log(1e-3)))) > 1.15)
