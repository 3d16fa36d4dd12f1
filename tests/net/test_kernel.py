import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from rgg.net.kernel import common_neighbors, fractions, pack


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 200), st.integers(0, 99))
def test_counts_are_a_matrix_product(left, right, n, seed):
    a, b = np.split(np.random.default_rng(seed).random((left + right, n)) < 0.5, [left])
    assert np.array_equal(common_neighbors(pack(a), pack(b)), a.astype(int) @ b.T)
    assert np.array_equal(pack(sp.csr_array(a)), pack(a))


def test_threaded_tiles_fill_both_triangles():
    a = np.random.default_rng(0).random((1001, 999)) < 0.3
    expected = a.astype(np.float32) @ a.T.astype(np.float32)
    assert np.array_equal(common_neighbors(pack(a)), expected)
    assert np.array_equal(common_neighbors(pack(a[:900]), pack(a)), expected[:900])


def test_rows_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="same vertices"):
        common_neighbors(pack(np.ones((2, 10), bool)), pack(np.ones((2, 100), bool)))


def test_a_member_is_measured_against_the_other_members(circle):
    group, graph = np.arange(10, 60), circle.sample.graph
    sizes = np.where(np.isin(np.arange(graph.shape[0]), group), 49, 50)
    assert np.allclose(fractions(pack(graph), [group])[0], graph[group].sum(axis=0) / sizes)
