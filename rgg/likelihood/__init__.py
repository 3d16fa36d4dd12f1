"""Beyond the papers: positions by maximum likelihood, on a fitted surface."""

from rgg.likelihood.api import reconstruct
from rgg.likelihood.result import Reconstruction

__all__ = ["Reconstruction", "reconstruct"]
