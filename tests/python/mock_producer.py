"""A module in CuPy's place, on whichever device is tested, so that ordering with a current stream needs no GPU.

Its streams are Polykern's queues. Polykern does not know that an `ndarray` and the array inside it share memory.
"""

import sys
import types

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

    pk._hooks._DLPACK_CUDA = pk.empty(1).__dlpack_device__()[0]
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


def check():
    install()
    for prepare in (lambda tensor: tensor, pk.from_dlpack):
        for ours in (lambda call: call(), on_another_queue):
            check_both_directions(prepare, ours)
