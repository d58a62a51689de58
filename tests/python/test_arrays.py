import copy
import operator
import pickle

import numpy as np
import polykern as pk
import pytest
from support import DTYPES, assert_same, whole_numbers

BODY = np.dtype([("mass", "f4"), ("charge", "i4"), ("speed", "f8")])


def test_every_type_comes_back_as_it_went():
    for dtype in DTYPES:
        for shape in [(), (0, 3), (5,), (2, 3, 4)]:
            host = whole_numbers(shape, dtype)
            A = pk.array(host)
            assert (A.shape, A.ndim, A.size, A.dtype) == (host.shape, host.ndim, host.size, host.dtype)
            assert_same(A, host)


def test_array_takes_what_numpy_takes_and_copies_it():
    for given in [3, 2.5, True, [[1, 2], [3, 4]], [1j], np.arange(6.0).reshape(2, 3).T, np.arange(4)[::-1]]:
        assert_same(pk.array(given), given)
    assert_same(pk.array([1, 2], "float32"), np.float32([1, 2]))
    assert_same(pk.array(np.arange(3, dtype=">i4")), np.int32([0, 1, 2]))
    host = np.ones(3, np.float32)
    A = pk.array(host)
    copies = [pk.array(A), A.copy(), copy.copy(A), copy.deepcopy(A), pickle.loads(pickle.dumps(A))]
    host[:] = 2
    A[:] = 3
    for made in copies:
        assert_same(made, np.ones(3, np.float32))


def test_empty_and_zeros_have_numpys_defaults():
    assert (pk.empty(4).shape, pk.empty(4).dtype) == ((4,), np.float64)
    assert pk.empty((2, 3), "float32").shape == (2, 3)
    assert pk.empty([np.int64(2)], np.int8).dtype == np.int8
    assert_same(pk.zeros((2, 3), "float32"), np.zeros((2, 3), np.float32))


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: pk.empty(-1), pk.ArgumentError, "-1"),
        (lambda: pk.empty(2.5), pk.ArgumentTypeError, "shape must be integers"),
        (lambda: pk.empty(2**70), pk.LimitError, "64 bits"),
        (lambda: pk.empty((1,) * 33), pk.LimitError, "32"),
        (lambda: pk.empty(2**50, "uint8"), pk.OutOfMemoryError, "bytes"),
        (lambda: pk.empty(1, "real"), pk.ArgumentTypeError, "'real'"),
        (lambda: pk.array(["a"]), pk.ArgumentTypeError, "<U1"),
        (lambda: pk.array([object()]), pk.ArgumentTypeError, "object"),
        (lambda: pk.array([[1], [1, 2]]), pk.ArgumentError, "do not make an array"),
        (lambda: pk.array(np.zeros(1, [("a", "O")])), pk.ArgumentTypeError, "structs"),
        (lambda: pk.array([1j]).astype("float64"), pk.ArgumentError, "complex"),
        (pk.Array, TypeError, "cannot create"),
    ],
    ids=range(12),
)
def test_what_makes_no_array_is_refused(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_one_element_converts_to_pythons_numbers():
    assert float(pk.array(np.float32(2.5))) == 2.5
    assert int(pk.array(np.uint64(2**64 - 1))) == 2**64 - 1
    assert complex(pk.array([1 + 2j])) == 1 + 2j
    assert pk.array(1) and not pk.array([0.0])
    assert operator.index(pk.array(7)) == 7
    assert f"{pk.array(2.5):.2f}" == "2.50"
    with pytest.raises(ValueError, match="2 elements"):
        bool(pk.array([1, 2]))
    with pytest.raises(TypeError):
        operator.index(pk.array(7.0))
    with pytest.raises(TypeError):
        hash(pk.array(7))


def test_an_array_is_a_sequence_of_its_rows():
    host = whole_numbers((3, 2))
    A = pk.array(host)
    assert len(A) == 3
    assert [row.numpy().tolist() for row in A] == host.tolist()
    assert float(host[1, 1]) in A and 99.0 not in A
    with pytest.raises(TypeError):
        iter(pk.array(1))


def test_repr_shows_what_numpy_shows():
    device = pk.current_queue().device.selector
    assert repr(pk.array([[1, 2], [3, 4]], "int8")) == f"Array([[1, 2],\n       [3, 4]], dtype=int8, device='{device}')"
    large = np.arange(5000, dtype=np.float32).reshape(1000, 5)
    assert str(pk.array(large)) == str(large)
    assert "shape=(1000, 5)" in repr(pk.array(large))
    assert "shape=(0, 2)" in repr(pk.empty((0, 2)))


def test_numpy_takes_an_array_as_a_copy():
    host = whole_numbers(5)
    A = pk.array(host)
    np.testing.assert_array_equal(np.asarray(A, np.float64), host.astype(np.float64), strict=True)
    np.testing.assert_array_equal(np.sin(A), np.sin(host))
    assert np.sum(A) == host.sum() and np.allclose(A, host)
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(A, copy=False)
    with pytest.raises(TypeError):
        np.sin(host, out=A)
    with pytest.raises(TypeError):
        np.add.at(A, [0], 1)


def test_bfloat16_works_whether_or_not_numpy_knows_it():
    A = pk.array(np.float32([1, 2.5, 257]), "bfloat16")
    assert "bfloat16" in str(A.dtype) and "256" in repr(A)
    doubled = A * 2.0
    assert doubled.dtype == A.dtype == pk.empty(1, A.dtype).dtype
    assert_same(doubled.astype("float32"), np.float32([2, 5, 512]))
    assert (A + pk.empty(3, "float16")).dtype == np.float32


def test_structs_keep_their_dtype_and_have_members():
    host = np.array([(1, 2, 3), (4, 5, 6)], BODY)
    bodies = pk.array(host)
    assert_same(bodies[1:], host[1:])
    bodies["speed"] = host["speed"] = -1
    assert_same(bodies, host)
    with pytest.raises(pk.ArgumentError, match="no member 'spin'"):
        bodies["spin"]
    with pytest.raises(pk.ArgumentTypeError, match="structs"):
        bodies + 1


def test_every_error_is_the_packages_and_pickles():
    errors = [getattr(pk, name) for name in pk.__all__ if name.endswith("Error")]
    assert len(errors) == 15
    for error in errors:
        assert issubclass(error, pk.Error)
        assert type(pickle.loads(pickle.dumps(error("why")))) is error
