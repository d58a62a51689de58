"""A module in CuPy's place, on whichever device is tested, so that ordering with a current stream needs no GPU.

Its streams are Polykern's queues. Polykern does not know that an `ndarray` and the array inside it share memory.
"""

import sys
import types
import weakref

import numpy as np
import polykern as pk
from support import assert_same, copy_late, twice

ONES = np.ones(8, np.float32)
streams = [pk.Queue()]


class ndarray:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        assert options["stream"] == -1
        return self.array.__dlpack__(**options)


def install():
    def get_current_stream(device):
        return types.SimpleNamespace(ptr=streams[-1].stream, queue=streams[-1])

    pk._hooks._DLPACK_CUDA = pk.empty(1, "float32").__dlpack_device__()[0]
    runtime = types.SimpleNamespace(is_hip=False)
    cuda = types.SimpleNamespace(get_current_stream=get_current_stream, runtime=runtime)
    sys.modules["cupy"] = types.SimpleNamespace(ndarray=ndarray, cuda=cuda)


@twice
def check_both_directions(prepare, ours):
    streams.append(pk.Queue())
    with streams[-1]:
        x, y, ones = pk.zeros(8, "float32"), pk.zeros(8, "float32"), pk.array(ONES)
    x_operand, y_operand = prepare(ndarray(x)), prepare(ndarray(y))
    with streams[-1]:
        copy_late(x, ones)
    ours(lambda: copy_late(y_operand, x_operand, 1))
    with streams[-1]:
        assert_same(y, ONES)
        x[:] = 2
    ours(lambda: copy_late(y_operand, x_operand))
    with streams[-1]:
        assert_same(y, 2 * ONES)


def on_another_queue(call):
    streams.insert(0, pk.Queue())  # kept, since releasing it might wait
    with streams[0]:
        call()


def check_a_tensor_that_keeps_coming_back():
    with streams[-1]:
        x = pk.array(np.arange(8, dtype=np.float32))
    tensor = ndarray(x)
    for part, total in [(x, 28), (x[:4], 6), (x[::2], 12), (x[1::2], 16), (x[1::2].reshape(2, 2), 16), (x[3], 3)]:
        tensor.array = part
        for _ in range(4):
            assert float(pk.reduce("sum", "a + b", a=tensor, b=tensor)) == 2 * total
    assert float(pk.from_dlpack(tensor)) == 3
    pk.current_queue().wait()
    alive = weakref.ref(tensor)
    del tensor
    assert alive() is not None, "it is imported again for every call"
    pk.current_queue().wait()
    assert alive() is None


def check_more_tensors_than_are_kept():
    with streams[-1]:
        tensors = [ndarray(pk.array(np.float32([i]))) for i in range(50)]
    for _ in range(3):
        assert [float(pk.reduce("sum", "a + b", a=t, b=t)) for t in tensors] == list(range(0, 100, 2))


def check():
    install()
    check_a_tensor_that_keeps_coming_back()
    check_more_tensors_than_are_kept()
    for prepare in (lambda tensor: tensor, pk.from_dlpack):
        for ours in (lambda call: call(), on_another_queue):
            check_both_directions(prepare, ours)
