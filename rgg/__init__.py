"""Recover hidden geometry from a graph or a point cloud."""

from rgg.graph import NoGeometry
from rgg.likelihood import Reconstruction, reconstruct
from rgg.links import Exponential, Gaussian, Linear, Logistic, Threshold
from rgg.model import (
    Bump,
    Circle,
    Curve,
    FlatTorus,
    Manifold,
    Sample,
    Sphere,
    Square,
    SwissRoll,
    Torus,
    Trefoil,
    sample,
)
from rgg.net import ClusterNet, cluster_net
from rgg.oracle.floor import floor
from rgg.spectral import ConnesMetric, connes, connes_from_graph

__all__ = [
    "Bump", "Circle", "ClusterNet", "ConnesMetric", "Curve", "Exponential", "FlatTorus", "Gaussian", "Linear",
    "Logistic", "Manifold", "NoGeometry", "Reconstruction", "Sample", "Sphere", "Square", "SwissRoll",
    "Threshold", "Torus", "Trefoil", "cluster_net", "connes", "connes_from_graph", "floor", "reconstruct",
    "sample",
]  # fmt: skip
