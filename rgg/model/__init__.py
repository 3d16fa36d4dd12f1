"""The generative model: manifolds, and the graphs drawn on them."""

from rgg.model.curves import Bump, Curve, Trefoil
from rgg.model.lazy import LazyGraph
from rgg.model.manifolds import Circle, FlatTorus, Manifold, Sphere, Square, SwissRoll, Torus
from rgg.model.sampling import Sample, sample

__all__ = [
    "Bump", "Circle", "Curve", "FlatTorus", "LazyGraph", "Manifold", "Sample", "Sphere", "Square",
    "SwissRoll", "Torus", "Trefoil", "sample",
]  # fmt: skip
