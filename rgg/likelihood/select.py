"""Which candidates are tried: starts, vertex terms, ambient dimensions, and then surfaces."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from rgg.likelihood.bends import bend_gain, lifted, shows_bends
from rgg.likelihood.data import LARGE, Data
from rgg.likelihood.lowering import lowered
from rgg.likelihood.posterior import Model
from rgg.likelihood.race import Race, choose
from rgg.likelihood.starts import starts
from rgg.likelihood.surfaces import FEWEST, FINE, on_surface, on_surfaces
from rgg.likelihood.sweep import Sweep
from rgg.likelihood.trials import Trainer, Trial, score
from rgg.likelihood.verdict import degrees_alone
from rgg.threads import in_threads

# Most trials settle sooner. Where peaks are many, their mean gains nothing from each being climbed further.
_ROUNDS, _RUGGED_ROUNDS = 8, 2
_RIVALS = 4  # further starts that are lowered where peaks are many: the best one often ranks low at first
_SPARE = 2  # further dimensions, in which the folds of a start can open
# A start is hopeless if it trails by a quarter of the gain over degrees, kept within these nats per edge.
_MARGINS = 0.015, 0.3
# In a fine graph a dimension that is w edges wide gains about log(w) nats per edge. One that gains less than
# this, and that the start did not show, is roughness and no part of the shape.
_WIDE = 0.5
_EXCESS = 0.1  # of the totals' variance over chance: terms would gain far less from it than matters


class Starts:
    """Every start of every fold, as a trial in any number of dimensions up to `width`."""

    def __init__(
        self, trainer: Trainer, ambient_dims: range, terms: bool | None, rng: np.random.Generator
    ) -> None:
        self.trainer, self.ambient_dims = trainer, ambient_dims
        self.terms = [False, True] if terms is None and not trainer.folds[0].train.is_mesh else [bool(terms)]
        self.width = max(ambient_dims[0] + _SPARE, ambient_dims[-1] + 1)
        found = [dict(starts(fold.train, fold.local, self.width, rng)) for fold in trainer.folds]
        self._xs = {
            name: [each[name] for each in found] for name in found[0] if all(name in f for f in found)
        }
        self._trials: dict[tuple[str, int, bool], Trial] = {}

    def __call__(self, name: str, dims: int, terms: bool) -> Trial:
        if (key := (name, dims, terms)) not in self._trials:
            self._trials[key] = self.trainer.begin(name, [x[:, :dims] for x in self._xs[name]], terms)
        return self._trials[key]

    def ranked(self, dims: int, terms: bool) -> list[Trial]:
        return sorted(in_threads(lambda name: self(name, dims, terms), self._xs), key=score, reverse=True)

    @cached_property
    def _first(self) -> tuple[str, int, bool]:
        dims = int(np.clip(3, self.ambient_dims[0], self.ambient_dims[-1]))
        model = choose(self(next(iter(self._xs)), dims, terms) for terms in self.terms).model
        return self.ranked(dims, terms := model.terms is not None)[0].start, dims, terms

    def first(self) -> Trial:
        """The best start as it stands, in three dimensions if it may, with vertex terms or without."""
        return self(*self._first)

    def read_as(self, power: float) -> None:
        """Keep the positions and the first choice, and raise the weights to this power."""
        old = self.trainer
        folds = [
            replace(fold, train=fold.train.raised(power), held=fold.held.raised(power)) for fold in old.folds
        ]
        self.trainer, self._trials = Trainer(folds, old.link), {}
        if not power:
            del self._first


def select(begin: Starts, dim: int | None) -> tuple[Trial, Race]:
    """The chosen trial, of dimension `dim` if that is given, and the race that it won."""
    first, trainer = begin.first(), begin.trainer
    plain = None if first.model.radius > FINE else degrees_alone(trainer, first, train=False)
    gain = first.lead(plain)[0] / trainer.edges if plain else np.inf
    race = Race(trainer, float(np.clip(gain / 4, *_MARGINS)), _rounds(begin, dim))
    terms = first.model.terms is not None
    best = _shape(begin, race, terms, dim)
    # Terms can make up for a bend that was missed, so they are judged once the shape is known.
    models = (replace(model, terms=None if terms else np.zeros(len(model.x))) for model in best.models)
    switched = replace(best, models=tuple(models))
    if len(begin.terms) > 1 and _may_switch(begin, race, first, best, switched):
        switched = race([switched])
        if choose([best, switched]) is switched:
            best = choose([switched, _shape(begin, race, not terms, dim)])
    return best, race


def _shape(begin: Starts, race: Race, terms: bool, dim: int | None) -> Trial:
    """The best trial with vertex terms, or without: its space, its surface, and then its bends."""
    best = choose(free := _descend(begin, race, begin.first().start, terms))
    smooth, thinnest = on_surfaces(race, best, dim)
    sheet = choose(trial for trial in [*free, *smooth] if (dim or 1) <= trial.model.dim <= (dim or thinnest))
    return _embedded(race, sheet, best, begin.ambient_dims)


def _rounds(begin: Starts, dim: int | None) -> int:
    """The most rounds for which a trial is trained."""
    train = begin.trainer.folds[0].train
    if begin.trainer.link and dim and len(begin.ambient_dims) == 1 and train.n > LARGE:
        return 1  # nothing is left to choose, and the fit to every pair goes on from here
    return _RUGGED_ROUNDS if _is_rugged(train, begin.first().model) else _ROUNDS


def _is_rugged(train: Data, model: Model) -> bool:
    """Whether this is a sparse graph with hubs, which has many peaks, and is small enough to try several."""
    return model.terms is not None and not model.frees_decay(train) and train.n <= LARGE


def _embedded(race: Race, sheet: Trial, free: Trial, allowed: range) -> Trial:
    """The surface `sheet`, which came from the `free` trial, in as many dimensions as its bends need."""
    dim, train = sheet.model.dim, race.trainer.folds[0].train
    readable = train.n >= FEWEST and not train.is_mesh and shows_bends(sheet.model)
    if readable and free.model.ambient_dim + 1 in allowed:
        bent = [on_surface(race, trial, dim) for trial in _roomier(race, sheet, free)]
        gains = [bend_gain(race.trainer, trial, sheet) for trial in bent]
        if max(gains, default=0) > 0:
            return bent[np.argmax(gains)]
    # A dimension may also have led only because it gave room to undo a twist.
    while sheet.model.ambient_dim > max(dim, allowed[0]):
        if sheet.beats(flat := lowered(race, sheet), margin=race.margin / 3):
            break
        flat = on_surface(race, flat, dim)
        if bend_gain(race.trainer, sheet, flat) > 0:
            break
        sheet = flat
    return sheet


def _roomier(race: Race, sheet: Trial, free: Trial) -> list[Trial]:
    """Starts for a bend: the best free trial with one more dimension, and the sheet lifted, or none."""
    kind = free.model.ambient_dim + 1, free.model.terms is None
    loose = (trial for trial in race.tried if (trial.model.dim, trial.model.terms is None) == kind)
    found = sorted(loose, key=score)[-1:]
    # No score shows a loop's waves, which at first only change its link. A large shape has too many modes.
    if sheet.model.dim == 1 or len(sheet.model.x) > LARGE:
        return found
    return [*found, *lifts] if (lifts := lifted(race.trainer, sheet)) else []


def _descend(begin: Starts, race: Race, start: str, terms: bool) -> list[Trial]:
    """Fit with dimensions to spare, and give them up one by one until that costs. Lists the allowed fits."""
    allowed, train = begin.ambient_dims, race.trainer.folds[0].train
    enough = allowed[0] if train.n > LARGE and len(allowed) == 1 else _enough(begin, race, start, terms)
    model = begin(start, begin.first().model.ambient_dim, terms).model
    fine, rugged = model.radius > FINE, _is_rugged(train, model)
    mesh = train.is_mesh and model.short_range
    if mesh:  # its hops leave no folds to open
        top = min(enough, allowed[-1] + 1)
    elif train.n > LARGE:
        top = enough + (len(allowed) > 1)
    elif model.short_range or rugged:
        top = min(enough + 1 + (not fine), allowed[-1] + 1)
    else:  # a long link shows the strands of a knot only in the later eigenvectors
        top = max(enough, 3) + _SPARE
    top = min(top, begin.width)
    fits = {top: race(begin.ranked(top, terms)[: None if top in allowed else 1])}
    for dims in range(top - 1, allowed[0] - 1, -1):
        leader = max((fit for width, fit in fits.items() if width in allowed), key=score, default=None)
        if (
            leader
            and dims < enough
            and begin(start, enough, terms).beats(begin(start, dims, terms), margin=2 * race.margin)
        ):
            break
        wider, rivals = [fits[dims + 1]], rugged and dims in allowed
        if rivals:  # which peak a start will reach shows only once it has been trained and lowered
            others = [t for t in begin.ranked(dims + 1, terms) if t.start != wider[0].origin]
            wider += in_threads(race.alone, others[:_RIVALS])
        fits[dims] = race(in_threads(partial(lowered, race), wider), leader)
        # Giving up a spare dimension should help, so if it hurts, the shadow may be folded.
        hurts = dims >= min(enough, allowed[-1]) and fits[dims + 1].score > fits[dims].score
        if dims in allowed and hurts and not rivals:
            fits[dims] = max(fits[dims], race(begin.ranked(dims, terms), leader or fits[dims]), key=score)
        if leader and dims <= enough and leader.beats(fits[dims], 3):
            break

    def counts(dims: int) -> bool:
        base = max(enough, min(fits))
        return not fine or dims <= base or fits[dims].beats(fits[base], margin=_WIDE * (dims - base))

    while top < allowed[-1] and not mesh and counts(top) and choose(fits.values()) is fits[top]:
        top += 1
        fits[top] = race(begin.ranked(top, terms)[:1], fits[top - 1])
    return [fit for dims, fit in fits.items() if dims in allowed and counts(dims)]


def _enough(begin: Starts, race: Race, start: str, terms: bool) -> int:
    """The fewest dimensions past which one more does little for the start.

    Nothing wider is tried for a mesh, so there the other starts have a say too.
    """
    mesh = race.trainer.folds[0].train.is_mesh
    for dims in range(begin.ambient_dims[0], begin.width):
        wider = begin.ranked(dims + 1, terms)[0] if mesh else begin(start, dims + 1, terms)
        if not wider.beats(begin(start, dims, terms), margin=_WIDE if mesh else race.margin / 3):
            return dims
    return begin.width


def _may_switch(begin: Starts, race: Race, first: Trial, best: Trial, switched: Trial) -> bool:
    """Whether terms do little for the start and the fit, or totals vary too much for a fit without them."""
    if best.model.terms is not None:
        bare = begin(first.start, first.model.ambient_dim, False)
        return not (
            first.beats(bare, margin=race.margin)
            or best.beats(race.trainer.judge(switched), margin=_MARGINS[1])
        )
    sums = Sweep(race.trainer.folds[0].train, best.model.x)(best.model, information=True)
    dispersion = np.sum(sums.gradient[:, -1] ** 2) / sums.information[:, -1, -1].sum()
    return bool(dispersion > 1 + max(3 * np.sqrt(2 / len(best.model.x)), _EXCESS))
