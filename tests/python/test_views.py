import numpy as np
import polykern as pk
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import IS_FULL, assert_same, whole_numbers

SHAPE = (4, 3, 5)
HOST = np.arange(60, dtype=np.float32).reshape(SHAPE)


def positions(size):
    return st.integers(-size, size - 1)


def lists(size):
    return (
        st.lists(positions(size), max_size=6) | hnp.arrays(bool, size) | hnp.arrays("i1", 3, elements=positions(size))
    )


def slices():
    bound = st.none() | st.integers(-7, 7)
    return st.builds(slice, bound, bound, st.sampled_from([None, 1, 2, -1, -3, 10**30]))


@st.composite
def subscripts(draw):
    """With at most one list."""
    listed = draw(st.integers(0, len(SHAPE)))
    key = [draw(lists(n) if axis == listed else slices() | positions(n)) for axis, n in enumerate(SHAPE)]
    start = draw(st.integers(0, len(SHAPE)))
    stop = draw(st.integers(start, len(SHAPE)))
    if draw(st.booleans()):
        key[start:stop] = [...]
    for _ in range(draw(st.integers(0, 2))):
        key.insert(draw(st.integers(0, len(key))), None)
    return tuple(key)


@settings(max_examples=3000 if IS_FULL else 400)
@given(subscripts(), st.data())
@example((0, slice(None), [1, 2]), None)
@example((slice(None), 0, ..., [1, 2]), None)
def test_a_subscript_picks_numpys_elements(key, data):
    """Reading single elements compiles nothing, so this can try many."""
    view, expected = pk.array(HOST)[key], HOST[key]
    assert view.shape == expected.shape
    for place in list(np.ndindex(expected.shape))[:: max(expected.size // 4, 1)]:
        assert float(view[place]) == expected[place]


@given(subscripts())
def test_a_view_reads_and_writes_as_numpys(key):
    A, host = pk.array(HOST), HOST.copy()
    assert_same(A[key], host[key])
    if len(np.unique(host[key])) == host[key].size:
        A[key] = host[key] = -host[key] - 1
        assert_same(A, host)
    else:
        with pytest.raises(pk.ArgumentError, match="overlaps itself"):
            A[key] = 0


@settings(max_examples=30 if IS_FULL else 4)
@given(lists(4), lists(5))
@example([3, -4, 0], [4, 0, 1, 1])
def test_oindex_takes_each_list_on_its_own_axis(rows, columns):
    assert_same(pk.array(HOST).oindex[rows, 1, columns], HOST[:, 1][rows][:, columns])


def test_lists_may_be_on_the_device():
    x = pk.array(HOST[0, 0])
    assert_same(x[pk.array([4, -5, 1], "int16")], HOST[0, 0, [4, 0, 1]])
    assert_same(x[pk.array([True, True, False, False, True])], HOST[0, 0, [0, 1, 4]])
    assert_same(x[pk.array(-2)], HOST[0, 0, -2])


def test_views_share_the_elements():
    A = pk.zeros((3, 3), "float32")
    rows = A.oindex[[2, 0]]
    rows[0] = 7
    A.oindex[[0], [1, 2]] = [[1, 2]]
    del rows
    assert_same(A, np.float32([[0, 1, 2], [0, 0, 0], [7, 7, 7]]))


def test_rearranging_follows_numpy():
    A = pk.array(HOST)
    assert_same(A.T, HOST.T)
    assert_same(A.mT, HOST.mT)
    assert_same(A.transpose(-1, 0, 1), HOST.transpose(2, 0, 1))
    assert A.transpose().shape == A.transpose((2, 1, 0)).shape == HOST.T.shape
    assert_same(A.reshape(-1, 10), HOST.reshape(6, 10))
    assert_same(A.reshape((60,)), HOST.reshape(60))
    assert_same(A[0, 0].broadcast_to((2, 5)), np.broadcast_to(HOST[0, 0], (2, 5)))
    assert_same(A.diagonal(1), HOST.diagonal(1))
    assert_same(A.imag, HOST.imag)


def test_parts_of_complex_numbers_are_views():
    host = whole_numbers((2, 3), "complex64")
    Z = pk.array(host)
    assert_same(Z.H, host.conj().T)
    assert_same(Z.real, host.real)
    Z.imag = host.imag = 9
    assert_same(Z, host)


@pytest.mark.parametrize(
    ("key", "error", "words"),
    [
        (4, pk.BoundsError, "axis 0 is 4"),
        ((0, -4), pk.BoundsError, "axis 1 is -4"),
        (10**30, pk.BoundsError, "axis 0"),
        ([0, -5], pk.BoundsError, "position 1 .* holds -5"),
        (np.uint64([2**64 - 1]), pk.BoundsError, "holds 18446744073709551615"),
        (([0, 1], [0, 1]), pk.BoundsError, "oindex"),
        ((0, 0, 0, 0), pk.BoundsError, "4 indices"),
        ((..., ...), pk.BoundsError, "ellipsis"),
        ([True, False], pk.BoundsError, "mask"),
        ([[0, 1]], pk.BoundsError, "one axis"),
        ([0.0], pk.BoundsError, "float64"),
        (1.0, pk.BoundsError, "float"),
        (True, pk.BoundsError, "bool"),
        (slice(0, 1, 0), pk.ArgumentError, "zero"),
        (slice(0.5), pk.ArgumentTypeError, "slice"),
        ((None,) * 70, pk.LimitError, "32"),
    ],
    ids=range(16),
)
def test_a_wrong_subscript_is_refused(key, error, words):
    with pytest.raises(error, match=words):
        pk.array(HOST)[key]


def test_a_wrong_rearrangement_is_refused():
    A = pk.array(HOST)
    for wrong, words in [
        (lambda: A.T.reshape(60), "without a copy"),
        (lambda: A.reshape(7, -1), "cannot take"),
        (lambda: A.reshape(-1, -1), "cannot take"),
        (lambda: A.transpose(0, 1, 3), "no axis 3"),
        (lambda: A.transpose(0, 0, 1), "once"),
        (lambda: A.broadcast_to((4, 3, 6)), "broadcast"),
        (lambda: A.diagonal(0, 1, -2), "two axes"),
    ]:
        with pytest.raises(pk.ArgumentError, match=words):
            wrong()
