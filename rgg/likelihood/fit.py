"""From the chosen candidate to the final model: every vertex and pair, on its surface."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from rgg.likelihood.coarse import WIDE
from rgg.likelihood.data import LARGE, Data
from rgg.likelihood.decay import BACKGROUND, LEVEL, NONE, Decay
from rgg.likelihood.folds import FOLDS, hold_out
from rgg.likelihood.optimize import climb
from rgg.likelihood.posterior import Model
from rgg.likelihood.starts import extend
from rgg.likelihood.sweep import Sweep
from rgg.likelihood.trials import Trainer, Trial
from rgg.metric import chord

TOLERANCE = 3e-3  # nats per vertex in a step: a vertex is then within a tenth of its error of the top
_ROUGH_STEPS, _MAX_STEPS = 8, 400
_PATIENCE, _LONG_PATIENCE = 8, 30  # further steps in which large bends settle, and those that terms soften
_CROSS_FITS = 4  # rounds, after which the decay has forgotten where it began
# Level and scale trade against each other, so a link that is further off would not give lengths their unit.
_LOWEST_LEVEL = 0.85
_FULL_LEVEL = 0.96  # what blurring a link can cost it
_SUSPECTS, _ASTRAY = 0.005, 4  # the share of vertices to look at, and short edges past which few edges reach
_THROWN = 5  # radii from the centre, which no shape reaches
_EVIDENCE = 10  # nats that a lower level or a background must gain to be added to a given link


def settle(data: Data, model: Model, free: bool = False) -> Model:
    """The top of the posterior's peak."""
    patience = _PATIENCE * (model.short_range and (model.terms is None or data.n > LARGE))
    patience = _LONG_PATIENCE if model.has_soft_modes(data) else patience
    for steps in (_MAX_STEPS // 10, _MAX_STEPS // 5, _MAX_STEPS):  # the information changes on the way
        climbed = climb(data, model, steps, TOLERANCE, free, patience)
        model = climbed.model
        if climbed.converged:
            return model
    raise ValueError(
        "The likelihood did not converge. Leave out `link`, `dim` or `ambient_dim`, or change `seed`."
    )


def fit_every_pair(
    data: Data, trainer: Trainer, best: Trial, models: list[Model], patch: int, rng: np.random.Generator
) -> Model:
    """The top of the `best` trial's peak, from its `models` of every vertex. A surface has a `patch` size."""
    # One fold can end in a twist, so the fit goes on from the one that suits all the pairs best.
    model = max(models, key=lambda m: Sweep(data, m.x)(m).values.sum()) if models[1:] else models[0]
    model = replace(model, decay=as_given(trainer.folds[0].train, best.model))
    free = model.frees_decay(data)
    model = _without_strays(data, model, rng)
    # A wide shape's short edges say next to nothing across its surface, so it is not let off it.
    if (patch and model.radius < WIDE) or model.terms is not None or data.counts:
        model = climb(data, model, _ROUGH_STEPS, 5 * TOLERANCE).model.with_extent()
    if data.counts and free:
        model = model.with_fitted_size(data)
    model = model.on_surface(patch, best.model.dim)
    if model.has_soft_modes(data) and not free and trainer.link is None and len(trainer.folds) > 1:
        model = _cross_fitted(data, model, rng)
    return settle(data, model, free)


def _cross_fitted(data: Data, model: Model, rng: np.random.Generator) -> Model:
    """With the decay that every pair asks for when it is held out.

    That of a few folds is noisy enough to bend the map of a small graph, since terms make up for the bend.
    """
    trainer = Trainer(hold_out(data, rng, FOLDS), None)
    trial = Trial("", tuple(model.subset(fold.rows) for fold in trainer.folds))
    for _ in range(_CROSS_FITS):
        pairs = zip(trainer.folds, trial.models, strict=True)
        models = tuple(
            climb(f.train, m, _ROUGH_STEPS, TOLERANCE, patience=_ROUGH_STEPS).model for f, m in pairs
        )
        trial = trainer.judge(replace(trial, models=models))
    return replace(model, decay=trial.model.decay, family=trial.model.family)


def _without_strays(data: Data, model: Model, rng: np.random.Generator) -> Model:
    """Vertices that fit worst, or lie off the map, moved back among their neighbours if those are far.

    Under a background, a vertex that started in the wrong place feels no pull from the right one.
    """
    fit = Sweep(data, model.x)(model).values / data.strengths
    reach = np.linalg.norm(model.x - model.x.mean(axis=0), axis=1)
    sound = np.flatnonzero((fit >= np.quantile(fit, _SUSPECTS)) & (reach < _THROWN * model.radius))
    x = extend(data.graph, sound, model.x[sound], model.short_range, rng)
    astray = chord(x, model.x) > min(_ASTRAY, 2 * model.radius)
    return replace(model, x=np.where(astray[:, None], x, model.x))


def extended(data: Data, rows: np.ndarray, model: Model, rng: np.random.Generator) -> Model:
    """A model of the vertices `rows`, off its surface, and with a guess for each other vertex of `data`."""
    terms = None
    if model.terms is not None:
        design = np.c_[data.log_strengths, np.ones(data.n)]
        terms = design @ np.linalg.lstsq(design[rows], model.terms)[0]
        terms[rows] = model.terms
    return replace(
        model, x=extend(data.graph, rows, model.x, model.short_range, rng), terms=terms, tangents=None
    )


def as_given(data: Data, model: Model) -> Decay:
    """A given link, with a lower level or a background only where the model's own pairs demand them.

    Fitted positions flatter their edges, so those pairs err towards the link as it was given.
    """
    if (decay := model.decay).given is None:
        return decay
    bins = Sweep(data, model.x)(model, bins=3).bins

    def best(decay: Decay) -> float:
        """The log-likelihood at the best scale, and the best level unless that is held."""
        level = decay.parameters[LEVEL]

        def cost(z: np.ndarray) -> float:
            return -bins.log_likelihood(decay if level == NONE else decay.with_(level=z[1]), np.exp(z[0]))

        loosely = {"xatol": 0.1, "fatol": 0.1}
        return -minimize(cost, [0.05, min(level, 3)], method="Nelder-Mead", options=loosely).fun

    for without in ({"background": -NONE}, {"level": NONE}):
        if best(decay.with_(**without)) > best(decay) - _EVIDENCE:
            decay = decay.with_(**without)
    _, wins, trials, _ = bins.binomial
    if np.exp(decay.parameters[BACKGROUND]) * trials.sum() > wins.sum() / 2:
        raise ValueError(
            "The link does not fit the graph: most edges would have to be false ones. "
            "Leave `link` out, and it is estimated."
        )
    check_level(level := expit(decay.parameters[LEVEL]))
    return decay.with_(level=NONE) if level > _FULL_LEVEL else decay


def check_level(level: float) -> None:
    """Refuse a given link if this is the share of its edges that the graph has."""
    if level < _LOWEST_LEVEL:
        raise ValueError(
            f"The link does not fit the graph, which has only about {level:.0%} of the edges that it "
            "predicts, as if some were lost. Leave `link` out, and it is estimated."
        )
