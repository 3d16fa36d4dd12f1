"""Maximum likelihood by L-BFGS, preconditioned with the Fisher information at two scales."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rgg.likelihood.modes import Modes
from rgg.likelihood.odds import Odds
from rgg.likelihood.pairs import Data, Pairs, Sums

Preconditioner = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Model:
    """Positions `x`, the link, and per-vertex `terms` of the log-odds if the graph has hubs."""

    x: np.ndarray
    odds: Odds
    terms: np.ndarray | None = None
    any_trend: bool = False

    @property
    def dims(self) -> int:
        return self.x.shape[1]

    @property
    def radius(self) -> float:
        """The RMS distance from the centre, in lengths of an edge."""
        return float(np.sqrt(self.x.var(axis=0).sum()) / self.odds.unit)

    @property
    def short_range(self) -> bool:
        """Whether it takes many edges to cross the configuration."""
        return self.radius > 2.5

    def log_odds(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        z = self.odds(np.linalg.norm(self.x[i] - self.x[j], axis=1))
        return z if self.terms is None else z + self.terms[i] + self.terms[j]

    def scaled(self, factor: float) -> "Model":
        """The same model in another unit."""
        return replace(self, x=factor * self.x, odds=replace(self.odds, unit=factor * self.odds.unit))

    def flat(self) -> np.ndarray:
        return np.concatenate(
            [self.x.ravel(), self.odds.parameters, [] if self.terms is None else self.terms]
        )

    def at(self, flat: np.ndarray) -> "Model":
        x, parameters, terms = np.split(flat, [self.x.size, self.x.size + self.odds.parameters.size])
        odds = replace(self.odds, parameters=parameters) if parameters.size else self.odds
        return replace(
            self, x=x.reshape(self.x.shape), odds=odds, terms=None if self.terms is None else terms
        )


@dataclass(frozen=True)
class Fit:
    """A model, the last sweep at it, and its log posterior."""

    model: Model
    sums: Sums
    value: float
    converged: bool


def maximize(
    data: Data,
    model: Model,
    steps: int = 60,
    tolerance: float = 1e-3,
    tangents: np.ndarray | None = None,
    tether: float = 5.0,
    bends: int = 0,
) -> Fit:
    """Climb from `model` until a step gains under `tolerance` nats per vertex.

    With `tangents` (n, D, d), each vertex moves along its own; only smooth modes move the surface. Under a
    short-range link, up to `bends` more steps settle the large bends. `tether` acts on models with hubs.
    """
    pairs = Pairs(data, model.x)
    pairs.check_size(model.odds)

    def evaluate(at: Model, information: bool = False) -> tuple[Fit, np.ndarray]:
        sums, odds = pairs.sweep(at.x, at.odds, at.terms, information), at.odds
        value, gradient = sums.value + odds.log_prior, [sums.gradient.ravel(), odds.pull(sums.residual)]
        if at.terms is not None:
            # The terms have a unit Gaussian prior about log degree, or about their trend in it.
            size = data.log_degrees
            surprise = at.terms - size * ((size @ at.terms) / (size @ size + 1e-9) if at.any_trend else 1)
            # A vertex could trade its term for distance and drift off, so a spring ties it to its start.
            drift = (at.x - model.x).ravel() / odds.unit
            value -= (surprise @ surprise + tether * drift @ drift) / 2
            gradient[0] = gradient[0] - tether * drift / odds.unit
            gradient.append(data.degrees - sums.expected - surprise)
        return Fit(at, sums, value, False), np.concatenate(gradient)

    fit, gradient = evaluate(model, information=True)
    smooth = (
        Modes(data, model.x, model.odds)
        if model.short_range and (tangents is None or tangents.size)
        else None
    )
    precondition = _preconditioner(data, fit, tangents, smooth, tether)
    history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=8)
    here, gain, enough, patience = model.flat(), np.inf, tolerance * data.n, bends if smooth else 0
    for _ in range(steps):
        step = _direction(gradient, history, precondition)
        if max(gradient @ step, gain / 4) < enough:
            # Large bends are few, so they hide in a gain per vertex, yet each moves every vertex.
            if not patience or max(gradient @ step, gain) < 0.02:
                return replace(fit, converged=True)
            patience -= 1
        parameters = step[model.x.size :][: model.odds.parameters.size]
        step /= max(1, np.abs(parameters).max(initial=0))
        for _ in range(12):
            trial, trial_gradient = evaluate(model.at(here + step))
            gain, promised = trial.value - fit.value, gradient @ step
            if gain > 1e-4 * promised:
                break
            if promised < min(enough, 1e-6 * abs(fit.value)):
                return replace(fit, converged=True)
            step *= np.clip(np.nan_to_num(promised / (2 * (promised - gain))), 0.1, 0.5)
        else:
            return fit
        change = gradient - trial_gradient
        if change @ step > 0.01 * promised:
            history.append((step, change))
        here, fit, gradient = here + step, trial, trial_gradient
    return fit


def _direction(gradient: np.ndarray, history: deque, precondition: Preconditioner) -> np.ndarray:
    """The two-loop recursion of L-BFGS. SciPy's version takes no preconditioner."""
    direction, weights = gradient.copy(), []
    for step, change in reversed(history):
        weights.append(step @ direction / (step @ change))
        direction -= weights[-1] * change
    direction = precondition(direction)
    if history:
        step, change = history[-1]
        direction *= step @ change / (change @ precondition(change))
    else:
        direction *= 0.6
    for (step, change), weight in zip(history, reversed(weights), strict=True):
        direction += (weight - change @ direction / (step @ change)) * step
    return direction


def covariances(
    information: np.ndarray, tangents: np.ndarray | None, ridge: np.ndarray | float
) -> np.ndarray:
    """Each vertex's inverse information (n, D, D), within its tangent space if there is one."""
    information = information + np.multiply.outer(ridge, np.eye(information.shape[1]))
    if tangents is None:
        return np.linalg.inv(information)
    across = tangents.swapaxes(1, 2)
    return tangents @ np.linalg.inv(across @ information @ tangents) @ across


def _preconditioner(
    data: Data, fit: Fit, tangents: np.ndarray | None, smooth: Modes | None, tether: float
) -> Preconditioner:
    model, sums, odds = fit.model, fit.sums, fit.model.odds
    level = np.einsum("naa->n", sums.information) / model.dims
    # A stray vertex expects no edges, and so shows no information; its real edges still hold it.
    ridge = (
        0.05 * level
        + 0.1 * data.degrees * level.sum() / data.degrees.sum()
        + (1e-3 + tether * (model.terms is not None)) / odds.unit**2
    )
    local = covariances(sums.net_information, tangents, ridge)
    variance = 1 + np.maximum(sums.variance, (sums.variance + data.degrees) / 2)
    coupling = sums.coupling[:, 0] / variance[:, None]
    link = odds.precision + np.eye(odds.parameters.size)
    if link.size:
        link = np.linalg.inv(link + odds.jacobian.T @ (sums.weight[:, None] * odds.jacobian))

    def precondition(flat: np.ndarray) -> np.ndarray:
        pull, parameters, terms = np.split(flat, [model.x.size, model.x.size + len(link)])
        pull = pull.reshape(model.x.shape)
        move = np.einsum("nab,nb->na", local, pull - coupling * terms[:, None] if terms.size else pull)
        if terms.size:
            terms = terms / variance - np.einsum("na,na->n", coupling, move)
        move += smooth.respond(pull) if smooth else 0
        return np.concatenate([move.ravel(), link @ parameters, terms])

    return precondition
