"""Bend a fitted shape as a whole, with its points held in their places on it.

A free coordinate for each vertex adds so much noise that it hides a gentle bend, and a flatter shape under
another link explains the edges almost as well. A few dozen smooth modes add next to none.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize

from rgg.geometry import principal_coordinates
from rgg.likelihood.fit import Model
from rgg.likelihood.modes import Modes, inverse_root
from rgg.likelihood.pairs import Data, Pairs

_BUMPS, _SPARE = 24, 2
_CLEAR, _FAINT = 5, 3  # scores in standard errors: the best of many modes often reaches 3 by chance


class _Bent(NamedTuple):
    model: Model
    value: float


def bend(data: Data, model: Model, dims: range) -> Model:
    """The best bend of `model` in one of the ambient `dims`, or `model` itself if none pays for its modes."""
    bender = _Bender(data, model)
    # Chance gains up to half a nat for each mode and axis. In a large graph, a bend that can just be told
    # from chance is still far too slight to matter beside the errors of the points.
    size = max(1, data.n / 2000)
    price = 2.5 * bender.shapes.shape[1] * size
    promise, raised = bender.probe(model, _CLEAR * size**0.5)
    if promise < price * model.dims / 4 and not raised:
        return model
    held = _Bent(model, bender.slopes(model)[0] + price * model.dims / 2)
    fits = [bender.climb(model)]
    # In spare dimensions, a crest that points the wrong way can swing round.
    while len(fits) <= _SPARE and (raised := bender.probe(fits[-1].model, _FAINT * size**0.5)[1]):
        fits.append(bender.settle(raised, price / 4))
        if fits[-1].value < fits[-2].value + price / 3:
            break
    while (top := fits[-1]).model.dims > model.dims and top.value > fits[0].value + price:
        lowered = replace(top.model, x=principal_coordinates(top.model.x)[:, :-1])
        fits.append(bender.settle(lowered, price / 4))
    allowed = (fit for fit in [held, *fits] if fit.model.dims in dims)
    return max(allowed, key=lambda fit: fit.value - price * fit.model.dims).model


class _Bender:
    """Fits the smooth modes of one shape, together with whatever is unknown of the link."""

    def __init__(self, data: Data, model: Model) -> None:
        self.pairs, self.modes = Pairs(data, model.x), Modes(data, model.x, model.odds, _BUMPS)
        self.shapes = self.modes.basis @ self.modes.blends

    def slopes(self, model: Model) -> tuple[float, np.ndarray, np.ndarray]:
        """The log posterior, and its gradient in the modes (r, D) and in the link's parameters."""
        sums = self.pairs.sweep(model.x, model.odds, None)
        return (
            sums.value + model.odds.log_prior,
            self.shapes.T @ sums.gradient,
            model.odds.pull(sums.residual),
        )

    def climb(self, model: Model) -> _Bent:
        """L-BFGS, in coordinates in which the information is about the identity."""
        root = self._stiffness(model)[1]

        def at(z: np.ndarray) -> Model:
            parameters, moves = np.split(root @ z, [model.odds.parameters.size])
            odds = replace(model.odds, parameters=model.odds.parameters + parameters)
            return replace(model, x=model.x + self.shapes @ moves.reshape(-1, model.dims), odds=odds)

        def cost(z: np.ndarray) -> tuple[float, np.ndarray]:
            value, pull, parameters = self.slopes(at(z))
            return -value, -np.r_[parameters, pull.ravel()] @ root

        # The log-likelihood is about a nat for each arc, so this stops at gains under half a nat.
        options = {"maxfun": 30, "maxcor": 20, "ftol": 0.3 / self.pairs.data.adjacency.nnz}
        found = minimize(cost, np.zeros(len(root)), jac=True, method="L-BFGS-B", options=options)
        return _Bent(at(found.x), -found.fun)

    def settle(self, model: Model, enough: float) -> _Bent:
        """Climb again while that gains `enough`: as a shape leaves the flat, its stiffness changes."""
        fit = _Bent(model, self.slopes(model)[0])
        for _ in range(4):
            before, fit = fit, self.climb(fit.model)
            if fit.value < before.value + enough:
                break
        return fit

    def probe(self, model: Model, least_score: float) -> tuple[float, Model | None]:
        """What a Newton step in the modes promises, and the model lifted by a dimension if a mode wants it.

        The likelihood is even in a new coordinate, so the score test is on that coordinate's square.
        """
        tiny = 1e-3 * model.odds.unit / np.abs(self.shapes).max()
        _, pull, parameters = self.slopes(replace(model, x=np.c_[model.x, tiny * self.shapes]))
        edges, (strain, root) = self.modes.edges(model.x, model.odds), self._stiffness(model)
        step, stress = np.r_[parameters, pull[:, : model.dims].ravel()] @ root, pull[:, model.dims :] / tiny
        gains, candidates = (part[..., -3:] for part in np.linalg.eigh((stress + stress.T) / 4))
        lifts = (self.modes.stretch @ candidates) ** 2 * (edges.pull / (2 * edges.lengths))[:, None]
        # What the other modes and the link could imitate is no evidence.
        information, imitated = np.sum(lifts**2, axis=0), lifts.T @ strain @ root
        scores = (gains - imitated @ step) / np.sqrt(information - np.sum(imitated**2, axis=1))
        # The root is triangular, so the step's last part is what the modes add to the link alone.
        promise = np.sum(step[len(parameters) :] ** 2) / 2
        if scores[k := scores.argmax()] < least_score or gains[k] <= 0:
            return promise, None
        heights = np.sqrt(gains[k] / information[k]) * self.shapes @ candidates[:, k]
        return promise, replace(model, x=np.c_[model.x, heights])

    def _stiffness(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        """The strain of the link's parameters and of the modes, and the inverse root of their stiffness."""
        odds, edges = model.odds, self.modes.edges(model.x, model.odds)
        strain = self.modes.strain(edges)
        # A fitted link can undo a change of scale, so rounding would drive the shape to swell for nothing.
        swell = edges.pull * edges.lengths @ strain * (odds.given is None)
        held = np.outer(swell, swell) / np.sum((edges.pull * edges.lengths) ** 2)
        prior = block_diag(odds.precision + np.eye(odds.parameters.size), held)
        strain = np.c_[edges.weight[:, None] * odds.jacobian[odds.piece(edges.lengths)], strain]
        return strain, inverse_root(strain, prior)
