"""The link as the fit sees it: log-odds against distance, tabulated, either given or a monotone spline."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, log_expit, logit

from rgg.likelihood.kernel import PIECES, SQUARES
from rgg.links import Link

# The knots between pieces, in units of a typical edge.
_T = np.sqrt(SQUARES)
_MIDDLES = (_T[1:] + _T[:-1]) / 2
# The logarithm of the spline's slope is piecewise linear in log distance. Where it is straight, the tail is
# Gaussian, exponential or a power law, so the penalty on bends leaves those free.
_JOINTS = np.linspace(np.log(0.25), np.log(64), 12)
_HATS = np.array([np.interp(np.log(_MIDDLES), _JOINTS, hat) for hat in np.eye(len(_JOINTS))]).T
# The slope fades out towards 0: a cusp there would snap joined vertices together.
_STEPS = np.diff(_T) * np.tanh(_MIDDLES / 0.07)
_STEEPEST = 50
_BENDS = np.diff(np.eye(len(_JOINTS)), 2, axis=0)
_PRECISION = block_diag(0.05, 4 * _BENDS.T @ _BENDS + 0.01 * np.eye(len(_JOINTS)))


class Counts(NamedTuple):
    """Cells of pairs: distance, sum of vertex terms, edges seen, and edges expected if p were 1."""

    distances: np.ndarray
    offsets: np.ndarray
    edges: np.ndarray
    exposure: np.ndarray


@dataclass(frozen=True)
class Odds:
    """Log-odds of an edge by distance. `unit` is about the length of an edge.

    With no `given` values at the knots, `parameters` are the level at 0 and the spline's log slopes.
    If `floored`, a last parameter is the log-odds of a false edge, which no distance goes below.
    """

    unit: float
    given: np.ndarray | None = None
    parameters: np.ndarray = field(default_factory=lambda: np.zeros(0))
    floored: bool = False

    @classmethod
    def of(cls, link: Link, unit: float, blur: float = 0.05) -> "Odds":
        """A known link, blurred over `blur` units, so that even a step or a cusp has a slope to follow."""
        shifts = np.linspace(-30, 30, 961)
        weights = expit(shifts) * expit(-shifts)
        p = link(unit * np.abs(_T[:, None] + blur * shifts).ravel()).reshape(PIECES + 1, -1) @ weights
        values = logit(np.clip(p / weights.sum(), 1e-300, 1 - 1e-9))
        # Where the link has all but vanished, go on in a straight line: a long edge still pulls.
        last = np.clip(np.count_nonzero(values > min(values[0], 0) - 18), 9, PIECES + 1) - 1
        slope = (values[last] - values[last - 8]) / (_T[last] - _T[last - 8])
        values[last:] = values[last] + slope * (_T[last:] - _T[last])
        return cls(unit, values)

    @classmethod
    def through(cls, unit: float, cells: "Counts", floor: float | None) -> "Odds":
        """The spline that best fits Poisson counts of edges."""
        near = cells.distances < unit
        level = logit(np.clip(cells.edges[near].sum() / (cells.exposure[near].sum() + 1), 1e-6, 0.7))
        start = np.r_[level, np.zeros(len(_JOINTS))]
        odds = cls(unit, None, start).with_floor(floor)
        pieces = odds.piece(cells.distances)

        def cost(odds: Odds) -> float:
            log_p = log_expit(odds(cells.distances) + cells.offsets)
            return cells.exposure @ np.exp(log_p) - cells.edges @ log_p - odds.log_prior

        for _ in range(60):
            p = expit(odds(cells.distances) + cells.offsets)
            slopes, means = odds.jacobian[pieces] * (1 - p)[:, None], cells.exposure * p
            gradient = (cells.edges - means) @ slopes - odds.precision @ odds.parameters
            curvature = slopes.T @ (np.maximum(means, cells.edges)[:, None] * slopes) + odds.precision
            step = np.linalg.solve(curvature + 0.1 * np.eye(len(gradient)), gradient)
            step, before = step / max(1, np.abs(step).max()), cost(odds)
            trials = (replace(odds, parameters=odds.parameters + step / 3**k) for k in range(4))
            odds = next((trial for trial in trials if cost(trial) < before), odds)
            if before - cost(odds) < 0.02:
                break
        return odds

    def without_floor(self) -> "Odds":
        return replace(self, parameters=self.parameters[: -1 if self.floored else None], floored=False)

    def raised(self, by: float) -> "Odds":
        """The same spline and floor, `by` higher."""
        parameters = self.parameters.copy()
        parameters[[0, -1] if self.floored else 0] += by
        return replace(self, parameters=parameters)

    def link(self) -> "FittedLink":
        return FittedLink(self)

    def frozen(self) -> "Odds":
        """The same curve, with only its floor left to fit."""
        return Odds(self.unit, self._above_floor).with_floor(self.floor)

    def __call__(self, t: np.ndarray) -> np.ndarray:
        return np.interp(t / self.unit, _T, self.values)

    def piece(self, t: np.ndarray) -> np.ndarray:
        return np.searchsorted(_T[1:-1], t / self.unit)

    @property
    def floor(self) -> float:
        return np.exp(min(self.parameters[-1], 9)) if self.floored else 0

    def with_floor(self, rate: float | None) -> "Odds":
        return replace(self, parameters=np.r_[self.parameters, np.log(rate)], floored=True) if rate else self

    @cached_property
    def values(self) -> np.ndarray:
        return np.logaddexp(self._above_floor, self.parameters[-1]) if self.floored else self._above_floor

    def table(self, tail: float) -> np.ndarray:
        """Intercept and slope in squared distance (2, PIECES, 2): of the odds, then of their logarithm.

        The odds are lowered by `tail`, so that they meet the floor at the cutoff without a jump.
        """
        odds = np.maximum(np.exp(np.minimum(self._above_floor, 25)) - max(tail, 1e-13), 0) + self.floor
        curves = np.array([odds, self.values])
        slopes = np.diff(curves) / np.diff(SQUARES)
        return np.stack([curves[:, :-1] - slopes * SQUARES[:-1], slopes], axis=-1).astype(np.float32)

    @cached_property
    def jacobian(self) -> np.ndarray:
        """Derivative of each piece's middle in the parameters: (PIECES, len(parameters))."""
        columns = np.zeros((PIECES + 1, 0))
        if self.given is None:
            drops = np.cumsum((self._drops * (1 - self._steepness))[:, None] * _HATS, axis=0)
            columns = np.c_[np.ones(PIECES + 1), -np.pad(drops, ((1, 0), (0, 0)))]
        if self.floored:
            share = expit(self._above_floor - self.parameters[-1])
            columns = np.c_[share[:, None] * columns, 1 - share]
        return (columns[1:] + columns[:-1]) / 2

    @property
    def precision(self) -> np.ndarray:
        """The Gaussian prior on the parameters."""
        return (
            np.pad(_PRECISION, (0, int(self.floored)))
            if self.given is None
            else np.zeros((int(self.floored),) * 2)
        )

    @property
    def log_prior(self) -> float:
        return -self.parameters @ self.precision @ self.parameters / 2

    def pull(self, residual: np.ndarray) -> np.ndarray:
        """The log posterior's gradient in the parameters, from observed less expected edges by piece."""
        return residual @ self.jacobian - self.precision @ self.parameters if residual.size else residual

    def cutoff(self, dims: int) -> tuple[float, float]:
        """The distance, in units, past which only the floor matters, and the odds above the floor there."""
        # Far pairs are many, so the odds are weighed by the volume that they act on.
        mass = self._above_floor + min(dims, 3) * np.log(np.maximum(_T, 1))
        last = np.flatnonzero(mass > min(np.interp(1, _T, self._above_floor), -1, mass[0]) - 5.5)[-1]
        return (np.inf, 0) if last == PIECES else (_T[last + 1], np.exp(self._above_floor[last + 1]))

    @cached_property
    def _steepness(self) -> np.ndarray:
        return expit(_HATS @ self.parameters[1 : 1 + len(_JOINTS)] - np.log(_STEEPEST))

    @cached_property
    def _drops(self) -> np.ndarray:
        return _STEEPEST * self._steepness * _STEPS

    @cached_property
    def _above_floor(self) -> np.ndarray:
        return self.parameters[0] - np.r_[0, np.cumsum(self._drops)] if self.given is None else self.given


@dataclass(frozen=True, repr=False)
class FittedLink:
    """A fitted curve as a link: from distance to probability."""

    odds: Odds

    def __call__(self, t: np.ndarray) -> np.ndarray:
        return expit(self.odds(np.asarray(t)))

    def __repr__(self) -> str:
        return "FittedLink()"
