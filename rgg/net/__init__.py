"""The cluster net of Huang, Jiradilok and Mossel (HJM)."""

from rgg.net.algorithms import Cluster, Step, build_nearby_cluster, build_net, generate_cluster, net_check
from rgg.net.calibrated import CalibratedRules
from rgg.net.estimator import ClusterNet, cluster_net
from rgg.net.observer import Observer
from rgg.net.paper import PaperRules

__all__ = [
    "CalibratedRules", "Cluster", "ClusterNet", "Observer", "PaperRules", "Step", "build_nearby_cluster",
    "build_net", "cluster_net", "generate_cluster", "net_check",
]  # fmt: skip
