import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rgg.spectral import kernels, solver
from rgg.spectral.solver import Programme, factorise
from rgg.threads import in_threads


def problem(seed, count=40, rank=2, size=7):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(count, rank, size)) * rng.lognormal(size=size), rng.normal(size=size)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 3), st.integers(1, 11), st.sampled_from([1e-1, 1e-3, 1e-6]))
def test_the_gap_brackets_cvxpys_optimum(seed, rank, size, tolerance):
    factors, b = problem(seed, rank=rank, size=size)
    x = cp.Variable(size)
    best = cp.Problem(cp.Maximize(b @ x), [cp.norm(B @ x) <= 1 for B in factors]).solve(cp.CLARABEL)
    c, gap = Programme(factors).maximise(b, tolerance)
    assert np.linalg.norm(factors @ c, axis=1).max() <= 1 + 1e-12
    assert gap <= tolerance
    assert (1 - gap - 1e-6) * best <= b @ c <= (1 + 1e-6) * best


def test_one_ellipsoid_has_a_closed_form_in_any_units():
    factors, b = problem(0, count=1, rank=7)
    c, _ = Programme(1e-9 * factors).maximise(1e12 * b, 1e-8)
    assert b @ c == pytest.approx(1e9 * np.linalg.norm(np.linalg.solve(factors[0].T, b)))


def test_factorise_keeps_indefinite_forms():
    forms = np.random.default_rng(0).normal(size=(5, 4, 4))
    forms += forms.swapaxes(1, 2)
    factors, signs = factorise(forms)
    assert np.allclose(np.einsum("ira,ir,irb->iab", factors, signs, factors), forms)


def test_a_solve_that_does_not_converge_raises(monkeypatch):
    monkeypatch.setattr(solver, "MAX_STEPS", 3)
    factors, b = problem(0)
    with pytest.raises(ValueError, match="did not converge"):
        Programme(factors).maximise(b)


def test_an_unbounded_programme_is_refused():
    with pytest.raises(ValueError, match="infinite"):
        Programme(problem(0, count=2)[0])


def test_an_interrupt_drops_the_work_that_has_not_started():
    factors, b = problem(0)
    programme, done = Programme(factors), []

    def work(k):
        if k == 3:
            raise KeyboardInterrupt
        done.append(programme.maximise(b))

    with pytest.raises(KeyboardInterrupt):
        in_threads(work, range(5000))
    assert len(done) < 5000 - 1


def test_the_newton_system_agrees_with_numpy():
    rng = np.random.default_rng(0)
    factors, b = problem(1, size=6)
    c, (w, s) = rng.normal(size=6), rng.uniform(0.5, 2, (2, 40))
    forms = factors.swapaxes(1, 2) @ factors
    expected = np.tensordot(w, forms, 1) + ((forms @ c).T * w / s) @ (forms @ c)
    y, root, h, lower, x = (
        (factors @ c).T.copy(),
        np.empty((6, 80)),
        np.zeros((6, 6)),
        np.zeros((6, 6)),
        b.copy(),
    )
    kernels._newton_root(factors.T.copy(), y, y, forms @ c @ c, w, s, root)
    kernels._gram(root, root, h)
    assert kernels._cholesky(h, 0.0, lower)
    kernels._substitute(lower, x)
    assert np.allclose(x, np.linalg.solve(expected, b))
    assert not kernels._cholesky(-h, 0.0, lower)


def test_largest_rise_agrees_with_numpy():
    pool, out = np.random.default_rng(0).integers(2**30, size=(50, 37), dtype=np.int32), np.empty((4, 50))
    kernels._largest_rise(pool, pool[:4], out)
    assert np.array_equal(out, np.abs(pool[:4, None] - pool).max(axis=2))
