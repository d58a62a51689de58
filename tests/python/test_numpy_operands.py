"""NumPy's arrays are moved in, and written back if they are outputs."""

import sys

import numpy as np
import polykern as pk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same, whole_numbers

steps = st.tuples(*[st.sampled_from([slice(None), slice(None, None, -1), slice(1, None, 2), slice(3, 0, -2)])] * 2)


@given(steps, st.booleans())
def test_only_the_elements_of_a_view_are_written(key, is_transposed):
    whole = whole_numbers((5, 6))
    expected = whole.copy()
    view, same = (x[key].T if is_transposed else x[key] for x in (whole, expected))
    row = np.broadcast_to(whole_numbers(view.shape[1], seed=1), view.shape)
    pk.map("y += x", y=view, x=row)
    same += row
    np.testing.assert_array_equal(whole, expected)


def test_an_output_that_overlaps_an_input_sees_the_old_values():
    x = np.arange(9, dtype=np.float32)
    pk.map("y += x", y=x, x=x[::-1])
    np.testing.assert_array_equal(x, np.full(9, 8))


def unaligned(values):
    memory = np.zeros(values.nbytes + 1, np.uint8)
    view = memory[1:].view(values.dtype)
    view[:] = values
    return view


def swapped(values):
    return values.astype(values.dtype.newbyteorder())


def packed(values):
    records = np.zeros(len(values), [("value", values.dtype), ("flag", "u1")])
    records["value"] = values
    return records["value"]


@pytest.mark.parametrize("store", [unaligned, swapped, packed])
def test_oddly_stored_elements_are_read_and_written(store):
    values = np.arange(9, dtype=np.float32)
    x, y = store(values), store(values)
    x.flags.writeable = False
    pk.map("y += x", y=y, x=x)
    np.testing.assert_array_equal(y, 2 * values)
    with pytest.raises(pk.ArgumentError, match="read-only"):
        pk.map("y += x", y=x, x=y)


@pytest.mark.parametrize("store", [unaligned, swapped, packed])
def test_oddly_stored_outputs_that_overlap_are_refused(store):
    ones, y = np.ones(2, np.float32), store(np.zeros(4, np.float32))
    with pytest.raises(pk.ArgumentError, match="overlaps another output"):
        pk.einsum_grad("i,i", [ones, ones], 1, out=[y[:2], y[1:3]], beta=1)
    with pytest.raises(pk.ArgumentError, match="overlaps itself"):
        pk.scatter_add(np.lib.stride_tricks.as_strided(y[1:], (2,), (0,)), ones)
    assert not y.any()
    pk.map("even = 1; odd = 2", even=y[::2], odd=y[1::2])
    np.testing.assert_array_equal(y, [1, 2, 1, 2])


def test_outputs_come_back_from_every_operation():
    A, x = whole_numbers((4, 3)), whole_numbers(3)
    y, total = np.ones(4, np.float32), np.zeros((), np.float32)
    assert pk.matvec(A, x, out=y, beta=1) is y
    np.testing.assert_array_equal(y, A @ x + 1)
    pk.reduce("sum", "x", x=x, out=total)
    assert total == x.sum()
    assert_same(pk.matvec(A.tolist(), x), A.astype(np.float64) @ x)


def test_a_read_only_array_is_never_written():
    data = bytes(12)
    with pytest.raises(pk.ArgumentError, match="y is read-only"):
        pk.map("y = 1", y=np.frombuffer(data, np.float32))
    assert data == bytes(12)


def test_types_that_no_device_has_are_refused():
    for dtype in ["longdouble", "datetime64[s]", "U1", "object", "V4"]:
        with pytest.raises(pk.ArgumentTypeError, match="x has the type"):
            pk.reduce("sum", "x", x=np.zeros(2, dtype))
    with pytest.raises(pk.Error, match="33"):
        pk.reduce("sum", "x", x=np.zeros((1,) * 33, np.float32))


def test_a_call_keeps_no_reference_whether_or_not_it_succeeds():
    operands = {"y": swapped(np.zeros(9, np.float32)), "x": np.zeros(9, np.float32), "z": pk.empty(9), "a": 1e9}
    before = [sys.getrefcount(value) for value in operands.values()]
    pk.map("y += x", operands)
    for wrong in [{"w": np.zeros(2)}, {"w": None}]:
        with pytest.raises(pk.Error):
            pk.map("y += x", operands, **wrong)
    assert [sys.getrefcount(value) for value in operands.values()] == before
