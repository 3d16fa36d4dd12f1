"""One pair of Connes' formula: our solver against cvxpy with Clarabel and SciPy's SLSQP; memory at scale.

All get the default estimator's programme for 2,000 points on a sphere, in the same well-scaled coordinates,
and stop at a relative accuracy of 1e-3. `cvxpy` is the whole call, with one constraint to a point;
`clarabel` is the time inside that solver alone. SLSQP has exact derivatives. Times are medians over the
pairs.
"""

import resource
import sys
from pathlib import Path
from time import perf_counter

import cvxpy as cp
import numpy as np
import pandas as pd
from scipy.optimize import minimize

import rgg
from rgg.oracle.error import random_pairs, relative_error
from rgg.spectral.solver import Programme

RESULTS = Path(__file__).parent / "results"
TOLERANCE = 1e-3
CLARABEL = {"solver": cp.CLARABEL} | dict.fromkeys(["tol_gap_rel", "tol_gap_abs", "tol_feas"], TOLERANCE)


def ours(programme, b, _):
    start = perf_counter()
    c, _ = programme.maximise(b, TOLERANCE)
    return c, perf_counter() - start


def clarabel(programme, b, _):
    c = cp.Variable(len(b))
    slopes = cp.vstack([axis @ c for axis in programme.factors.swapaxes(0, 1)])
    problem = cp.Problem(cp.Maximize(b @ c), [cp.norm(slopes, axis=0) <= 1])
    problem.solve(**CLARABEL)
    return c.value, problem.solver_stats.solve_time


def cvxpy(programme, b, _):
    start, c = perf_counter(), cp.Variable(len(b))
    cp.Problem(cp.Maximize(b @ c), [cp.norm(B @ c) <= 1 for B in programme.factors]).solve(**CLARABEL)
    return c.value, perf_counter() - start


def slsqp(programme, b, optimum):
    """SLSQP has no gap, so we tell it the optimum and stop it as soon as it is close enough."""
    B = programme.factors

    def stop_when_close(c):
        if b @ c >= (1 - TOLERANCE) * optimum * np.sqrt(programme.forms(c).max()):
            raise StopIteration

    slack = {
        "type": "ineq",
        "fun": lambda c: 1 - np.sum((B @ c) ** 2, axis=1),
        "jac": lambda c: -2 * np.einsum("ir,irk->ik", B @ c, B),
    }
    settings = {"method": "SLSQP", "callback": stop_when_close, "options": {"maxiter": 999, "ftol": 1e-12}}
    start = perf_counter()
    found = minimize(lambda c: -b @ c, 0 * b, jac=lambda c: -b, constraints=slack, **settings)
    return found.x, perf_counter() - start


def race():
    estimator = rgg.connes(rgg.sample(rgg.Sphere(), 2000).points).estimators[0]
    factors = estimator.programme.factors
    scale = np.linalg.inv(np.linalg.cholesky(np.einsum("ira,irb->ab", factors, factors) / len(factors))).T
    programme, runs = Programme(factors @ scale), []
    for i, j in zip(*random_pairs(2000, 9), strict=True):
        b = (estimator.values[i] - estimator.values[j]) @ scale
        optimum = b @ programme.maximise(b, 1e-6)[0]
        for solver in (ours, cvxpy, clarabel, slsqp):
            c, seconds = solver(programme, b, optimum)
            shortfall = 1 - b @ c / np.sqrt(programme.forms(c).max()) / optimum
            runs.append({"solver": solver.__name__, "milliseconds": 1e3 * seconds, "shortfall": shortfall})
    table = pd.DataFrame(runs).groupby("solver", sort=False).median().reset_index()
    return table.assign(slower=table.milliseconds / table.milliseconds[0], q=len(b), constraints=len(factors))


def memory(n=50_000):
    drawn, (u, v) = rgg.sample(rgg.Sphere(), n), random_pairs(n, 1000)
    start = perf_counter()
    error = relative_error(rgg.connes(drawn.points).geodesic(u, v), drawn.geodesic(u, v))
    seconds, peak = perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (2**30 if sys.platform == "darwin" else 2**20)
    row = {"n": n, "pairs": len(u), "seconds": seconds, "peak_gb": gigabytes, "error_percent": 100 * error}
    return pd.DataFrame([row])


if __name__ == "__main__":
    for name, measure in {"solver": race, "connes_memory": memory}.items():
        table = measure()
        table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.4g")
        print(table)
