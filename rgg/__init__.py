"""Recover hidden geometry from a graph or a point cloud."""

from importlib import import_module as _im

from rgg.graph import NoGeometry
from rgg.links import Exponential, Gaussian, Linear, Logistic, Threshold
from rgg.model import *


def __getattr__(name):
    home = {"cluster_net": "net", "ClusterNet": "net", "connes": "spectral", "connes_from_graph": "spectral",
            "ConnesMetric": "spectral", "reconstruct": "likelihood", "Reconstruction": "likelihood", "floor": "oracle.floor"}
    if name not in home:
        raise AttributeError(name)
    return getattr(_im("rgg." + home[name]), name)
