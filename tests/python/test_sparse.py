import copy
import importlib.util
import os
import pathlib
import pickle

import numpy as np
import polykern as pk
import pytest
from support import ROOT, VIEWS, Tensor, assert_same, copy_late, skip_without_tool, sweep, twice, whole_numbers

MATRICES = pathlib.Path(os.environ.get("PK_TEST_MATRICES") or ROOT.parent / "shared/matrices")

DENSE = np.array([[0, 2, 0, 1], [0, 0, 0, 0], [3, 0, 0, -4]], np.float64)
DATA, INDICES, INDPTR = np.float64([1, 2, 3, -4]), np.int32([3, 1, 0, 3]), np.int32([0, 2, 2, 4])
X, Y = np.float64([1, 10, 100, 1000]), np.float64([1, 10, 100])


@pytest.fixture
def scipy():
    skip_without_tool(not importlib.util.find_spec("scipy"), "SciPy is not installed")
    import scipy.io
    import scipy.sparse

    return scipy


def random_triplets(shape, count, dtype):
    """Every other row is empty, and some elements come more than once."""
    random = np.random.default_rng(7)
    row, col = 2 * random.integers(shape[0] // 2, size=count), random.integers(shape[1], size=count)
    return whole_numbers(count, dtype), row.astype(np.int32), col.astype(np.int32)


def test_many_repeats_in_a_coo_matrix_are_rounded_once(scipy):
    places = np.zeros(100_000, int)
    coo = scipy.sparse.coo_matrix((np.full(len(places), 0.1, "float32"), (places, places)), shape=(1, 1))
    assert_same(pk.Sparse(coo).data, np.float32(coo @ np.ones(1)))


def test_a_conjugate_is_a_copy_and_the_adjoint_is_not():
    A = pk.Sparse.from_csr(DATA * 1j, INDICES, INDPTR, (3, 4))
    conjugate, adjoint = A.conj(), A.H
    A.data *= 2
    assert_same(conjugate @ X, -1j * DENSE @ X)
    assert_same(adjoint @ Y, -2j * DENSE.T @ Y)


def test_the_arrays_of_a_structure_may_be_used_for_something_else_afterwards():
    indices, indptr = pk.array(INDICES), pk.array(INDPTR)
    A = pk.Sparse.from_csr(DATA, indices, indptr, (3, 4))
    indices[:], indptr[:] = 0, 1
    assert_same(A @ X, DENSE @ X)
    assert_same(A.T @ Y, DENSE.T @ Y)


def test_csr_values_on_the_device_are_shared_with_the_transpose_but_not_with_a_copy():
    data, x, y = pk.array(DATA), pk.array(X), pk.array(Y)
    A = pk.Sparse.from_csr(data, pk.array(INDICES), pk.array(INDPTR), (3, 4))
    assert (A.shape, A.T.shape, A.ndim, A.nnz, A.dtype, A.device) == ((3, 4), (4, 3), 2, 4, np.float64, data.device)
    transposed, copied = A.T, A.copy()
    data += data
    assert_same(A @ x, 2 * DENSE @ X)
    assert_same(transposed @ y, 2 * DENSE.T @ Y)
    assert_same(y @ A, 2 * Y @ DENSE)
    assert_same(transposed.T @ x, 2 * DENSE @ X)
    assert_same(copied @ x, DENSE @ X)
    A.data += A.data
    assert_same(data, 4 * DATA)


def test_the_arrays_of_a_transpose_describe_the_transpose():
    T = pk.Sparse.from_csr(DATA, INDICES, INDPTR, (3, 4)).T
    assert_same(T.data, np.float64([3, 2, 1, -4]))
    assert_same(T.indices, np.int32([2, 0, 0, 2]))
    assert_same(T.indptr, np.int32([0, 1, 2, 2, 4]))
    for structure in T.indices, T.indptr:
        with pytest.raises(pk.ArgumentError, match="read-only"):
            structure[0] = 1


def test_indices_may_count_from_one_and_a_pickle_keeps_that():
    A = pk.Sparse.from_csr(DATA, INDICES + 1, INDPTR + 1, (3, 4), base=1)
    for each in A, pickle.loads(pickle.dumps(A)), copy.copy(A):
        assert each.base == 1
        assert_same(each @ pk.array(X), DENSE @ X)


def test_triplets_add_up_and_nan_reaches_only_the_rows_that_store_its_column(scipy):
    data, row, col = random_triplets((60, 45), 400, "float64")
    x = whole_numbers(45, "float64")
    x[11] = np.nan
    expected = scipy.sparse.coo_array((data, (row, col)), (60, 45)) @ x
    assert 0 < np.isnan(expected).sum() < 30
    assert_same(pk.Sparse.from_triplets(data, row, col, (60, 45)) @ pk.array(x), expected)


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"])
def test_every_format_of_scipy_is_taken(scipy, form, kind):
    S = getattr(scipy.sparse, f"{form}_{kind}")(DENSE)
    assert_same(pk.Sparse(S) @ pk.array(X), DENSE @ X)
    assert_same(pk.matvec(S, X), DENSE @ X)


def test_alpha_and_beta_scale_as_for_a_dense_matrix():
    A, out = pk.Sparse.from_csr(DATA, INDICES, INDPTR, (3, 4)), Y.copy()
    assert pk.matvec(A, X, out, alpha=2, beta=-3) is out
    np.testing.assert_array_equal(out, 2 * DENSE @ X - 3 * Y)


def test_a_matrix_with_no_entries_gives_zeros():
    for rows, columns in (3, 4), (0, 4):
        A = pk.Sparse.from_csr([], INDICES[:0], np.zeros(rows + 1, np.int32), (rows, columns))
        assert A.nnz == 0
        assert_same(A @ pk.array(X), np.zeros(rows))


def test_a_recording_reads_the_values_when_it_is_replayed():
    A, x = pk.Sparse.from_csr(DATA, INDICES, INDPTR, (3, 4)), pk.array(X)
    with pk.Recording() as steps:
        y = A.conj() @ x
        with pytest.raises(pk.CaptureError):
            A.copy()
    A.data += A.data
    del A
    steps.replay()
    assert_same(y, 2 * DENSE @ X)


def assert_product(got, S, x):
    """In any order, a sum of n products is within about n roundings of the exact one, and so is SciPy's."""
    expected, S = S @ x, S.tocsr()
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    bound = (np.diff(S.indptr) + 3) * np.finfo(got.dtype).eps * (abs(S) @ abs(x))
    assert (abs(got.numpy() - expected) <= bound).all()


@pytest.mark.parametrize("name", ["west0479", "494_bus", "ash219", "young1c", "mhd1280b"])
def test_real_matrices_agree_with_scipy(scipy, name):
    path = MATRICES / f"{name}.mtx"
    if not path.exists():
        pytest.skip("PK_TEST_MATRICES does not name a folder with the SuiteSparse matrices in docs/testing.md")
    S, random = scipy.io.mmread(path), np.random.default_rng(8)
    A = pk.Sparse(S)
    assert (A.shape, A.dtype, A.nnz) == (S.shape, S.dtype, S.nnz)
    for ours, theirs in (A, S), (A.T, S.T), (A.conj(), S.conj()), (A.H, S.conj().T), (A.conj().T.H, S):
        x = random.standard_normal(theirs.shape[1])
        x = x + 1j * random.standard_normal(len(x)) if S.dtype.kind == "c" else x
        assert_product(ours @ pk.array(x), theirs, x)


def test_bad_structure_is_refused_by_name():
    good = {"data": DATA, "indices": INDICES, "indptr": INDPTR, "shape": (3, 4)}
    for options, kind, message in [
        ({"shape": (3, 3)}, pk.BoundsError, "position 0 of indices holds 3"),
        ({"base": 1}, pk.BoundsError, "position 2 of indices holds 0"),
        ({"base": 2}, pk.ArgumentError, "must be 0 or 1"),
        ({"shape": (4, 4)}, pk.ArgumentError, "indptr has 4 elements"),
        ({"shape": 3}, pk.ArgumentError, "two axes"),
        ({"shape": (3, -4)}, pk.ArgumentError, "3 x -4"),
        ({"indptr": [0, 3, 2, 4]}, pk.ArgumentError, "indptr descends at position 2"),
        ({"indptr": [0, 2, 2, 3]}, pk.ArgumentError, "indptr ends with 3"),
        ({"data": DATA[:3]}, pk.ArgumentError, "indices has 4 elements, but data has 3"),
        ({"data": DENSE}, pk.ArgumentError, "data has rank 2"),
        ({"data": None}, pk.ArgumentTypeError, "data has the type object"),
        ({"indices": DATA}, pk.ArgumentError, "indices holds f64"),
    ]:
        with pytest.raises(kind, match=message):
            pk.Sparse.from_csr(**{**good, **options})
    with pytest.raises(pk.BoundsError, match="position 0 of row holds 3"):
        pk.Sparse.from_triplets(DATA, INDICES, INDICES, (3, 4))
    with pytest.raises(pk.ArgumentTypeError, match="sparse one of SciPy"):
        pk.Sparse(DENSE)


def test_a_wrong_product_is_refused():
    A = pk.Sparse.from_csr(DATA, INDICES, INDPTR, (3, 4))
    for wrong, message in [
        (lambda: pk.matvec(A, Y), "x has 3 elements, but A has 4 columns"),
        (lambda: A @ Y, r"matrix of shape \(3, 4\) by an array of shape \(3,\)"),
        (lambda: DENSE @ A, r"array of shape \(3, 4\) by a sparse matrix of shape \(3, 4\)"),
        (lambda: A @ 2, "one axis or more"),
        (lambda: pk.matvec(A, X, beta=1), "out, which is not given"),
        (lambda: pk.matvec(A, X, structure="symmetric_lower"), "both triangles"),
        (lambda: pk.matvec(DENSE, A), "x is a sparse matrix"),
        (lambda: pk.matmul(A, DENSE.T), "A is a sparse matrix"),
    ]:
        with pytest.raises(pk.ArgumentError, match=message):
            wrong()
    with pytest.raises(TypeError):
        A @ A


@sweep
def test_the_operator_takes_columns_and_matvec_takes_a_batch_of_rows():
    A, B, C = pk.Sparse.from_csr(DATA, INDICES, INDPTR, (3, 4)), whole_numbers((4, 4)), whole_numbers((2, 5, 3))
    assert_same(A @ B, DENSE @ B)
    assert_same(A @ pk.array(B), DENSE @ B)
    assert_same(pk.matvec(A, B), B @ DENSE.T)
    assert_same(C @ A, C @ DENSE)


@sweep
@pytest.mark.parametrize("dtype", ["int32", "float32", "complex64"])
@pytest.mark.parametrize("index_type", ["int32", "int64"])
def test_types_and_long_rows_agree_with_scipy(scipy, dtype, index_type):
    shape = 300, 9000
    data, row, col = random_triplets(shape, 30_000, dtype)
    row[::2] = 8
    S = scipy.sparse.csr_array((data, (row, col)), shape)
    x, y = whole_numbers(shape[1], dtype, 1), whole_numbers(shape[0], "int8", 2)
    for A in [
        pk.Sparse.from_triplets(data, row.astype(index_type) + 1, col.astype(index_type) + 1, shape, base=1),
        pk.Sparse.from_csr(S.data, S.indices.astype(index_type), S.indptr.astype(index_type), shape),
    ]:
        assert_same(A @ x, S @ x)
        assert_same(A.H @ y, S.conj().T @ y)
        assert_same(A.H.copy() @ y, S.conj().T @ y)
        assert_same(copy.deepcopy(A.H) @ y, S.conj().T @ y)


@sweep
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_batch_of_vectors_may_be_any_view(scipy, view):
    host = whole_numbers((4, 9, 50))
    shape = 20, view(host).shape[-1]
    data, row, col = random_triplets(shape, 60, "float32")
    S = scipy.sparse.coo_array((data, (row, col)), shape)
    assert_same(pk.matvec(S, view(pk.array(host))), view(host) @ S.toarray().T)


@sweep
@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (0, 3), (3, 2)])
def test_no_triplets_make_a_matrix_of_any_shape(shape):
    A = pk.Sparse.from_triplets([], [], [], shape)
    assert_same(A @ np.ones(shape[1]), np.zeros(shape[0]))
    assert_same(A.T @ np.ones(shape[0]), np.zeros(shape[1]))
    assert_same(A.T.data, np.zeros(0))


@sweep
@twice
def test_a_product_follows_a_write_to_the_values_on_another_queue():
    A = pk.Sparse.from_csr(np.zeros(4, np.float32), INDICES, INDPTR, (3, 4))
    transposed, data, y = A.T, pk.array(DATA, "float32"), pk.array(Y)
    writer, reader = pk.Queue(), pk.Queue()
    with writer:
        copy_late(A.data, data)
    with reader:
        assert_same(transposed @ y, Y @ DENSE)


def test_tensors_on_the_device_are_shared_and_those_on_the_host_are_copied():
    data, indices, out = pk.array(DATA), INDICES.copy(), Tensor(pk.empty(3))
    A = pk.Sparse.from_csr(Tensor(data), Tensor(indices), INDPTR, (3, 4))
    indices[:] = 0
    data += data
    pk.current_queue().wait()
    assert pk.matvec(A, Tensor(pk.array(X)), out) is out
    assert_same(out.array, 2 * DENSE @ X)


@pytest.mark.parametrize("values", [np.uint8([255, 1]), np.array([True, True]), np.float32([3e38, 3e38])], ids=str)
def test_repeats_in_a_coo_matrix_add_up_as_in_its_product(scipy, values):
    coo = scipy.sparse.coo_matrix((values, ([0, 0], [1, 1])), shape=(2, 2))
    x = np.full(2, 0.25, "float32")
    assert_same(pk.Sparse(coo) @ x, coo @ x)
