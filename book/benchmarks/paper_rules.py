"""buildNet under HJM's own rules, on fresh batches, with the link exp(-t) and constants set by hand.

A run is valid if it halts with every cluster's radius, and the mesh of the centres, at most delta.
"""

from pathlib import Path

import pandas as pd

import rgg
from rgg.model import LazyGraph
from rgg.net import PaperRules, build_net
from rgg.net.paper import CIRCLE, SPHERE
from rgg.oracle import events


def run(name, manifold, constants, seed):
    graph = LazyGraph(manifold, rgg.Exponential(), seed=seed)
    net, _ = build_net(PaperRules(graph, graph.link, manifold.dim, constants))
    centers = graph.points[[cluster.center for cluster in net]]
    radius = events.cluster_event(graph.points, net, constants.delta)
    mesh = events.cover_event(manifold, centers, constants.delta)
    return {
        "manifold": name,
        "seed": seed,
        "vertices": len(graph.points),
        "clusters": len(net),
        "delta": constants.delta,
        "radius": radius.found,
        "mesh": mesh.found,
        "separation": events.repulsion_event(centers, constants.delta).found,
        "valid": bool(radius and mesh),
    }


if __name__ == "__main__":
    rows = [run("circle", rgg.Circle(), CIRCLE, seed) for seed in range(10)]
    rows += [run("sphere", rgg.Sphere(), SPHERE, seed) for seed in range(3)]
    table = pd.DataFrame(rows)
    table.to_csv(Path(__file__).parent / "results/paper_rules.csv", index=False, float_format="%.3g")
    print(table)
