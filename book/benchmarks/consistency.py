"""Asta's Theorem 2: error against n, for her estimator with and without its projection, and for our default.

Errors are in percent of RMS distance, on the same 40 pairs.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import rgg
from rgg.oracle.error import random_pairs, relative_error
from rgg.spectral.paper import PaperEstimator


class Unprojected(PaperEstimator):
    """The same programme with the raw carre du champ as its constraint, as if r were n."""

    def forms(self, rows):
        weights, e = self.laplacian.weights, self.values
        forms = []
        for i in rows:
            edges = slice(*weights.indptr[i : i + 2])
            steps = e[weights.indices[edges]] - e[i]
            forms.append((steps.T * weights.data[edges]) @ steps / (2 * self.laplacian.mass[i]))
        return np.array(forms)

    def slopes(self, c):
        v = self.values @ c
        return self.laplacian.carre_du_champ(v, v)


def errors(name, manifold, n):
    drawn, (u, v) = rgg.sample(manifold, n), random_pairs(n, 40)
    truth, found = drawn.geodesic(u, v), rgg.connes(drawn.points, method="paper")
    paper, projected = found.geodesic(u, v), found.estimators[0]
    found.estimators[0] = Unprojected(projected.laplacian, projected.q, q=projected.q)
    estimates = {
        "paper": paper,
        "over": np.maximum(paper, truth),
        "under": np.minimum(paper, truth),
        "unprojected": found.geodesic(u, v),
        "default": rgg.connes(drawn.points).geodesic(u, v),
    }
    percent = {key: 100 * relative_error(estimate, truth) for key, estimate in estimates.items()}
    return {"manifold": name, "n": n, "q": projected.q, "r": projected.r} | percent


if __name__ == "__main__":
    manifolds = {"circle": rgg.Circle(), "sphere": rgg.Sphere()}
    table = pd.DataFrame([errors(*item, n) for item in manifolds.items() for n in (500, 2000, 8000)])
    table.to_csv(Path(__file__).parent / "results/consistency.csv", index=False, float_format="%.1f")
    print(table)
