"""DLPack with no other library but NumPy. Polykern's own arrays stand in for tensors on the device."""

import os
import pathlib
import sys
import weakref

import numpy as np
import polykern as pk
import pytest
from support import Tensor, assert_same, copy_late, run_script, twice, whole_numbers

ONES = np.ones(8, np.float32)


class OldTensor(Tensor):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


@pytest.mark.parametrize("kind", [Tensor, OldTensor])
def test_a_strided_tensor_is_shared_and_not_copied(kind):
    host = whole_numbers((4, 6))
    A = pk.array(host)
    shared = pk.from_dlpack(kind(A[::-1, 1::2]))
    assert_same(shared, host[::-1, 1::2])
    shared[0] = host[-1, 1::2] = 9
    assert_same(A, host)
    del A
    assert_same(shared, host[::-1, 1::2])


@twice
def test_an_unknown_library_is_ordered_in_both_directions():
    x, y, ones = pk.zeros(8, "float32"), pk.zeros(8, "float32"), pk.array(ONES)
    theirs, ours = pk.Queue(), pk.Queue()
    with theirs:
        copy_late(x, ones)
    with ours:
        assert float(pk.reduce("sum", "x", x=Tensor(x))) == 8
    imported = pk.from_dlpack(Tensor(y))
    with ours:
        copy_late(imported, ones)
    with theirs:
        assert_same(y, ONES)


def test_memory_is_held_by_a_capsule_until_that_is_dropped():
    with pk.Queue() as queue:
        before = queue.memory().used
        capsules = [pk.empty(1 << 20, "uint8").__dlpack__(max_version=version) for version in (None, (1, 3))]
        assert ["dltensor_versioned" in repr(capsule) for capsule in capsules] == [False, True]
        assert queue.memory().used == before + (2 << 20)
        del capsules
        queue.wait()
        assert queue.memory().used == before


def test_a_tensor_on_the_host_is_kept_and_moved_by_each_call():
    host = ONES.copy()
    x, alive = pk.from_dlpack(host), weakref.ref(host)
    assert x.__dlpack_device__() == (1, 0)
    x += x
    pk.map("y += x", y=Tensor(host), x=x)
    np.testing.assert_array_equal(host, 4 * ONES)
    reversed_view = np.from_dlpack(x[::-1])
    assert reversed_view.strides == (-4,) and np.shares_memory(reversed_view, host)
    del host, x
    assert alive() is not None
    del reversed_view
    pk.current_queue().wait()
    assert alive() is None


def test_a_refused_tensor_goes_back_to_its_owner():
    host = np.zeros(3, np.float32)
    before = sys.getrefcount(host)
    for wrong in [lambda: pk.map("x = y", x=Tensor(host), y=None), lambda: pk.map("x = ", x=Tensor(host))]:
        with pytest.raises(pk.Error):
            wrong()
    assert sys.getrefcount(host) == before


def test_numpy_gets_a_copy_if_it_asks_for_the_host():
    A = pk.array(ONES)
    np.testing.assert_array_equal(np.from_dlpack(Tensor(A), device="cpu"), ONES)
    with pytest.raises(BufferError, match="as a copy"):
        A.__dlpack__(dl_device=(1, 0), copy=False)


def test_what_dlpack_cannot_describe_is_refused_unless_it_may_be_copied():
    A = pk.array(np.complex64([1j, 2, 3, 4]))
    for view in (A.oindex[[0, 3, 1]], A.H):
        with pytest.raises(pk.ExportError):
            view.__dlpack__()

    class Copying(Tensor):
        def __dlpack__(self, **options):
            return super().__dlpack__(copy=True, **options)

    assert_same(pk.from_dlpack(Copying(A.H)), A.numpy().conj())


def test_a_wrong_tensor_is_refused():
    class Elsewhere(Tensor):
        def __dlpack_device__(self):
            return 8, 0

    class Broken(Tensor):
        def __dlpack__(self, **options):
            return "a capsule"

    for wrong, words in [
        (Elsewhere(None), "type 8"),
        (Broken(ONES), "capsule"),
        (2, "__dlpack__"),
        ([2], "__dlpack__"),
    ]:
        with pytest.raises(pk.Error, match=words):
            pk.from_dlpack(wrong)


def test_a_library_with_a_current_stream_is_ordered_with_it():
    """In a process of its own, since what Polykern learns of a library lasts."""
    path = os.pathsep.join([str(pathlib.Path(__file__).parent), *sys.path])
    run_script("import mock_producer; mock_producer.check()", env={**os.environ, "PYTHONPATH": path})
