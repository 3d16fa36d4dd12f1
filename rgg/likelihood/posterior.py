"""The one model behind `reconstruct`: its parameters, their priors, and which of them are held fixed.

Vertex i has a position x_i and a term s_i. The value y_ij of each pair is drawn on its own, at log-odds

    eta_ij = log(g(|x_i - x_j|) + background) + s_i + s_j + log(same_side) [i and j are on one side],

from a `Family`: yes or no, or a negative binomial count. The fit maximises

    sum over pairs of  y_ij eta_ij - (size + counts * y_ij) log(1 + e^eta_ij)
      - sum over vertices of  |x_i|^2 / (2 extent^2) + (s_i - log strength_i)^2 / (2 SPREAD^2)
      - the roughness of g,

where g is the odds of a given link or a monotone spline (`Decay`), and a vertex's strength is the total of
its values, over the geometric mean of all totals. In a model without terms they are all 0, and positions
have no prior. On a surface, positions move only along their tangents and by smooth deformations of the
whole. This is the latent distance model of Hoff, Raftery and Handcock (2002), with a free curve in place of
their straight line, the vertex terms of Krivitsky and others (2009), and counts and false edges.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rgg.likelihood.data import LARGE, Data
from rgg.likelihood.decay import NONE, Decay
from rgg.likelihood.family import Family
from rgg.metric import chord
from rgg.surface import project

_LARGEST_TERM = 12  # so that the odds of a pair stay finite in float32
# Totals are noisy, and rise with the density round a vertex, so a narrower prior about them bends the map.
SPREAD = 0.7
_EXTENT = 5  # radii: a narrower prior on positions would draw weakly joined vertices towards the centre
# With fewer edges, or fewer counts, fitted positions flatter their own pairs and put a step in the decay.
_DEGREE_PER_PARAMETER = {False: 100, True: 40}
_EDGES_FOR_SIZE = 5000  # fix it to a few percent
SHORT_RANGE = 2.5  # the radius, in short edges, beyond which it takes many edges to cross a shape


@dataclass(frozen=True)
class Model:
    """The parameters above, with `x` (n, D) in units of about a short edge, and the constraints on them.

    A model on a surface has `tangents` (n, D, dim). Vertices that are `fixed` (n,) stay as they are.
    """

    x: np.ndarray
    decay: Decay
    family: Family
    terms: np.ndarray | None = None
    extent: float = np.inf
    tangents: np.ndarray | None = None
    fixed: np.ndarray | None = None

    @property
    def ambient_dim(self) -> int:
        return self.x.shape[1]

    @property
    def dim(self) -> int:
        return self.ambient_dim if self.tangents is None else self.tangents.shape[2]

    @cached_property
    def radius(self) -> float:
        """The RMS distance from the centre."""
        return float(np.sqrt(self.x.var(axis=0).sum()))

    @property
    def short_range(self) -> bool:
        return self.radius > SHORT_RANGE

    @property
    def activities(self) -> np.ndarray:
        return np.exp(np.clip(0 if self.terms is None else self.terms, -_LARGEST_TERM, _LARGEST_TERM))

    def log_odds(self, data: Data, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        eta = self.decay(chord(self.x[i], self.x[j]))
        eta += np.log(data.same_side + 1e-30) * (data.sides[i] == data.sides[j])
        return eta if self.terms is None else eta + self.terms[i] + self.terms[j]

    def moved(self, step: np.ndarray) -> "Model":
        """The model after a flat `step`: each vertex's coordinates and term, then the decay's parameters."""
        vertices, parameters = self.split(step)
        decay = self.decay
        return replace(
            self,
            x=self.x + vertices[:, :-1],
            terms=None if self.terms is None else self.terms + vertices[:, -1],
            decay=replace(decay, parameters=decay.parameters + parameters) if parameters.any() else decay,
        )

    def split(self, flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = len(self.decay.parameters)
        return flat[:-count].reshape(len(self.x), -1), flat[-count:]

    @property
    def precisions(self) -> np.ndarray:
        """The prior's precision on each coordinate of a vertex, and then on its term."""
        return np.r_[np.ones(self.ambient_dim) / self.extent**2, SPREAD**-2]

    def surprise(self, data: Data) -> np.ndarray:
        """How far each vertex lies from the prior's mean (n, D + 1)."""
        offsets = np.zeros((len(self.x), self.ambient_dim + 1))
        offsets[:, :-1] = self.x
        if self.terms is not None:
            offsets[:, -1] = self.terms - data.log_strengths
        return offsets

    def frees_decay(self, data: Data) -> bool:
        """Whether the decay may climb with the positions. If a spline may not, held-out pairs fit it."""
        if self.decay.given is not None:
            return bool(np.abs(self.decay.parameters).min() < NONE - 1)
        # Past two, dimensions are not counted, so that rivals for the shape are all trained alike.
        parameters = min(self.dim, 2) + (self.terms is not None)
        return bool(np.median(data.degrees) >= _DEGREE_PER_PARAMETER[data.counts] * parameters)

    def is_firm(self, data: Data) -> bool:
        """Whether the graph is so dense that a lower peak is only a climb that ended in a fold."""
        return self.frees_decay(data) or not data.is_sparse

    def has_soft_modes(self, data: Data) -> bool:
        """Whether terms nearly make up for some bends of a firm map that is small enough to settle them."""
        return self.terms is not None and self.is_firm(data) and data.n <= LARGE

    def subset(self, rows: np.ndarray) -> "Model":
        terms, tangents = (None if each is None else each[rows] for each in (self.terms, self.tangents))
        return replace(self, x=self.x[rows], terms=terms, tangents=tangents)

    def with_extent(self) -> "Model":
        """With a prior on positions if it has terms: a vertex could trade its own for distance."""
        return self if self.terms is None else replace(self, extent=_EXTENT * (1 + self.radius))

    def on_surface(self, patch: int, dim: int = 0) -> "Model":
        """Projected on patches of this many points, if any, and of this dimension or else its own."""
        if not patch:
            return self
        x, tangents = project(self.x, dim or self.dim, min(patch, len(self.x)))
        return replace(self, x=x, tangents=tangents)

    def with_fitted_size(self, data: Data) -> "Model":
        i, j, y = data.some_edges(_EDGES_FOR_SIZE)
        return self.with_family(self.family.fitted(y.astype(float), self.log_odds(data, i, j)))

    def with_family(self, family: Family) -> "Model":
        """The same means under another size."""
        if family == self.family:
            return self
        return replace(self, family=family, decay=self.decay.raised(np.log(self.family.size / family.size)))
