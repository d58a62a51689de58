import itertools

import numpy as np
import polykern as pk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import DTYPES, assert_same, whole_numbers


def test_map_runs_statements_with_several_outputs():
    x, y = whole_numbers(9), whole_numbers(9, seed=1)
    z, w = pk.empty(9, "float32"), pk.array(y)
    assert pk.map("z = a * x + y; y -= position(0)", z=z, a=2.5, x=pk.array(x), y=w) is None
    assert_same(z, 2.5 * x + y)
    assert_same(w, y - np.arange(9, dtype=np.float32))


def test_numbers_of_every_kind_keep_their_digits():
    big, low, z = pk.empty((), "uint64"), pk.empty((), "int64"), pk.empty((), "complex128")
    pk.map(
        "big = a; low = b + c; z = d * e", big=big, low=low, z=z, a=2**64 - 1, b=-(2**63), c=True, d=0.1j, e=np.int8(3)
    )
    assert (int(big), int(low), complex(z)) == (2**64 - 1, 1 - 2**63, 0.1j * 3)


def test_a_dict_gives_operands_the_names_of_options():
    x = pk.array(whole_numbers(9))
    out = pk.empty(9, "float32")
    pk.map("out = program + statements", {"program": x}, out=out, statements=1)
    assert_same(out, x.numpy() + 1)
    assert float(pk.reduce("sum", "axis * init", {"axis": x, "init": x}, init=1)) == 1 + x.numpy() @ x.numpy()


def test_map_and_reduce_use_a_programs_helpers():
    program = pk.Program("f64 cube(f64 x) { return x * x * x; }")
    x = pk.array(np.float32([1, 2, 3]))
    assert_same(pk.reduce("sum", "cube(x)", x=x, program=program), 36.0)
    pk.map("x = cube(x)", x=x, program=program)
    assert_same(x, np.float32([1, 8, 27]))


@given(
    st.sampled_from(["sum", "prod", "min", "max", "argmin", "argmax", "any", "all"]),
    st.sampled_from(["int8", "uint16", "float64"]),
    hnp.array_shapes(min_dims=1, max_dims=3, min_side=2, max_side=3),
    st.booleans(),
    st.data(),
)
def test_reduce_agrees_with_numpy(op, dtype, shape, keepdims, data):
    axes = st.none() | st.integers(-len(shape), len(shape) - 1)
    axis = data.draw(axes if op.startswith("arg") else axes | hnp.valid_tuple_axes(len(shape)))
    host = whole_numbers(shape, dtype, data.draw(st.integers(0, 99)))
    expected = getattr(np, op)(host, axis=axis, keepdims=keepdims)
    assert_same(pk.reduce(op, "x", x=pk.array(host), axis=axis, keepdims=keepdims), expected)


def test_results_have_numpys_types():
    """Empty results compile nothing."""
    for op, dtype in itertools.product(["sum", "prod", "max", "argmin", "any"], DTYPES):
        if "complex" not in dtype or op in ("sum", "prod", "any"):
            host = np.empty((0, 2), dtype)
            assert_same(pk.reduce(op, "x", x=pk.array(host), axis=1), getattr(np, op)(host, axis=1))
    for first, second, alpha in itertools.product(DTYPES, DTYPES, [None, 0.5, 1j]):
        A, x = np.empty((0, 2), first), np.zeros(2, second)
        assert_same(pk.matvec(pk.array(A), pk.array(x), alpha=alpha), A @ x if alpha is None else alpha * (A @ x))


def test_a_reduction_has_the_type_of_its_expression():
    x = pk.empty((0, 2), "complex64")
    for op, expression, dtype in [
        ("sum", "abs(x)", "float32"),
        ("sum", "x != 0", "int64"),
        ("max", "f64(real(x))", "float64"),
    ]:
        assert pk.reduce(op, expression, x=x, axis=1).dtype == dtype


def test_reduce_broadcasts_and_takes_init_out_and_combine():
    column, row = whole_numbers((3, 1)), whole_numbers(4)
    out = pk.empty(3, "float32")
    assert pk.reduce("sum", "a * b", a=column, b=row, axis=-1, init=pk.array(np.float32(5)), out=out) is out
    assert_same(out, (column * row).sum(-1) + 5)
    assert int(pk.reduce("custom", "x", x=pk.array([1, 2, 12]), combine="a ^ b")) == 15


@given(st.sampled_from(["float32", "complex64", "int32"]), st.booleans(), st.data())
def test_a_gathered_matvec_agrees_with_numpy(dtype, is_transposed, data):
    rows, columns = (data.draw(st.lists(st.integers(-9, 8), min_size=1, max_size=12)) for _ in range(2))
    host = whole_numbers((9, 9), dtype)
    view, expected = pk.array(host).oindex[rows, columns], host[np.ix_(rows, columns)]
    if is_transposed:
        view, expected = view.H, expected.conj().T
    x = whole_numbers(expected.shape[1], dtype, 1)
    assert_same(pk.matvec(view, pk.array(x)), expected @ x)


def test_matvec_takes_batches_scales_and_structures():
    A, x, y = whole_numbers((2, 1, 3, 3)), whole_numbers((4, 3), seed=1), whole_numbers(3, seed=2)
    assert_same(pk.matvec(pk.array(A), pk.array(x)), (A @ x[..., None])[..., 0])
    out = pk.array(y)
    assert pk.matvec(A[0, 0], x[0], out, 2, beta=pk.array(np.float32(-1))) is out
    assert_same(out, 2 * A[0, 0] @ x[0] - y)
    lower = np.tril(A[0, 0])
    assert_same(pk.matvec(A=A[0, 0], x=y, structure="symmetric_lower"), (lower + np.tril(lower, -1).T) @ y)


def test_scatter_add_counts_every_repeat():
    totals, places, values = pk.zeros(4, "float32"), [3, 0, 3, 3, -3], np.float32([1, 2, 4, 8, 16])
    pk.scatter_add(totals.oindex[places], values)
    assert_same(totals, np.float32([2, 16, 0, 13]))


X, M = np.zeros(3, np.float32), np.zeros((2, 3), np.float32)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: pk.map("x = ", x=X), pk.SourceError, "<map>:1"),
        (lambda: pk.map("x = y", x=X), pk.SourceError, "'y'"),
        (lambda: pk.map("x = 1\0", x=X), pk.ArgumentError, "null character"),
        (lambda: pk.map(None, x=X), pk.ArgumentTypeError, "statements"),
        (lambda: pk.map(), pk.ArgumentTypeError, "by position"),
        (lambda: pk.map("x = y", x=X, y="1"), pk.ArgumentTypeError, "y is of <class 'str'>"),
        (lambda: pk.map("x = y", x=X, y=None), pk.ArgumentTypeError, "y is of"),
        (lambda: pk.map("x = y", x=X, y=2**64), pk.ArgumentError, "more than 64 bits"),
        (lambda: pk.map("x = y", x=X, y=np.zeros(4)), pk.ArgumentError, "broadcast"),
        (lambda: pk.map("x = 1", x=[0.0]), pk.ArgumentError, "read-only"),
        (lambda: pk.map("x = 1", [X]), pk.ArgumentTypeError, "dict"),
        (lambda: pk.map("x = 1", {1: X}), pk.ArgumentTypeError, "name"),
        (lambda: pk.map("x = 1", {"x": X}, x=X), pk.Error, "x"),
        (lambda: pk.map("x = 1", x=X, program=X), pk.ArgumentTypeError, "Program"),
        (lambda: pk.map("x0 = 1", {f"x{i}": X for i in range(33)}), pk.LimitError, "33"),
        (lambda: pk.reduce("mean", "x", x=X), pk.ArgumentError, "one of sum, prod"),
        (lambda: pk.reduce("sum", "x +", x=X), pk.SourceError, "<reduce>:1"),
        (lambda: pk.reduce("sum", "x", x=X, axis=-2), pk.ArgumentError, "-2"),
        (lambda: pk.reduce("sum", "x", x=X, axis=2**32), pk.ArgumentError, "4294967296"),
        (lambda: pk.reduce("sum", "x", x=M, axis=(1, -1)), pk.ArgumentError, "twice"),
        (lambda: pk.reduce("sum", "x", x=X, axis=0.0), pk.ArgumentTypeError, "axis"),
        (lambda: pk.reduce("sum", "x", x=X, out=0), pk.ArgumentTypeError, "out"),
        (lambda: pk.reduce("sum", "x", x=X, combine="a"), pk.ArgumentError, "custom"),
        (lambda: pk.reduce("max", "x", x=X[:0]), pk.ArgumentError, "needs init"),
        (lambda: pk.matvec(M.T, X), pk.ArgumentError, "x has 3 elements, but A has 2 columns"),
        (lambda: pk.matvec(X, X), pk.ArgumentError, "A has rank 1"),
        (lambda: pk.matvec(M, 1), pk.ArgumentTypeError, "x is of"),
        (lambda: pk.matvec(M), pk.ArgumentError, "needs A and x"),
        (lambda: pk.matvec(M, X, x=X), pk.ArgumentError, "twice"),
        (lambda: pk.matvec(M, X, gamma=1), pk.ArgumentError, "gamma"),
        (lambda: pk.matvec(M, X, beta=1), pk.ArgumentError, "beta scales out"),
        (lambda: pk.matvec(M, X, structure="banded"), pk.ArgumentError, "banded"),
    ],
    ids=range(32),
)
def test_a_wrong_call_says_what_is_wrong(call, error, words):
    with pytest.raises(error, match=words):
        call()
