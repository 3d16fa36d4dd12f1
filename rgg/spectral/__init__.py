"""Geodesic distance from a Laplacian, by Connes' formula (Asta)."""

from rgg.spectral.cloud import connes
from rgg.spectral.network import connes_from_graph
from rgg.spectral.result import ConnesMetric

__all__ = ["ConnesMetric", "connes", "connes_from_graph"]
