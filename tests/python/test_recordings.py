import numpy as np
import polykern as pk
import pytest
from support import assert_same, copy_late, twice

ONES = np.ones(8, np.float32)


def test_recorded_calls_run_only_when_replayed():
    x = pk.array(ONES)
    with pk.Recording() as steps:
        x += x
        total = pk.reduce("sum", "x", x=x)
    assert_same(x, ONES)
    for _ in range(3):
        steps.replay()
    assert_same(x, 8 * ONES)
    assert float(total) == 64


@twice
def test_a_replay_is_ordered_with_other_queues():
    x, y, ones = pk.zeros(8, "float32"), pk.zeros(8, "float32"), pk.array(ONES)
    with pk.Recording() as steps:
        copy_late(y, x)
    with pk.Queue():
        copy_late(x, ones)
        copy_late(x, ones)
    reader = pk.Queue()
    steps.replay()
    with reader:
        result = y.copy()
    assert_same(result, ONES)


def test_what_would_wait_is_refused_and_the_rest_is_kept():
    x = pk.array(ONES)
    with pk.Recording() as steps:
        for wrong in [
            x.numpy,
            lambda: x + ONES,
            x.__dlpack__,
            pk.Queue().__enter__,
            pk.Recording().__enter__,
            steps.replay,
        ]:
            with pytest.raises(pk.CaptureError):
                wrong()
        x += x
    steps.replay()
    assert_same(x, 2 * ONES)


def test_a_recording_that_failed_cannot_be_replayed():
    x, default, steps = pk.array(ONES), pk.current_queue(), pk.Recording()
    with pytest.raises(ZeroDivisionError), steps:
        x += x
        raise ZeroDivisionError
    assert pk.current_queue() is default
    with pytest.raises(pk.CaptureError, match="nothing has been recorded"):
        steps.replay()
    assert_same(x, ONES)
