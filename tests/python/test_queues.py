"""Each test of ordering puts slow work on one queue, so that work on another would overtake it."""

import concurrent.futures
import contextlib
import sys
import threading
import time

import numpy as np
import polykern as pk
import pytest
from support import SLOW_ROUNDS, SLOW_SOURCE, assert_same, copy_late, twice

ONES = np.ones(8, np.float32)


def test_queues_nest_and_belong_to_the_thread_that_entered():
    default = pk.current_queue()
    assert default.device in pk.devices()
    with pk.Queue(default.device) as outer, concurrent.futures.ThreadPoolExecutor(1) as pool:
        with pk.Queue(default.device.selector.upper()) as inner, outer, inner:
            assert pk.current_queue() is inner
        assert pk.current_queue() is outer
        assert pool.submit(pk.current_queue).result() is default
        A = pk.array(ONES)
    assert pk.current_queue() is default
    assert A.device == default.device
    del outer, inner
    assert_same(A, ONES)


def test_a_device_that_is_missing_is_an_error():
    with pytest.raises(pk.UnavailableError, match="no such device"):
        pk.Queue("opencl:no such device")
    with pytest.raises(pk.ArgumentError, match="no backend named"):
        pk.Queue("abacus")
    with pytest.raises(pk.ArgumentError, match="entered last"):
        pk.Queue().__exit__()


def test_blas_is_checked_and_does_not_change_a_small_product():
    for blas in "off", "on", "tf32":
        with pk.Queue(blas=blas):
            A = pk.array(np.full((2, 2), 1 + 2**-14, "float32"))
            assert float((A @ np.ones((2, 2), "float32"))[0, 0]) == 2 + 2**-13
    for wrong in "cublas", True, []:
        with pytest.raises(pk.ArgumentError, match="must be 'off', 'on' or 'tf32'"):
            pk.Queue(blas=wrong)


def test_memory_is_counted_and_given_back():
    with pk.Queue(pool_limit=1 << 24) as queue:
        before = queue.memory()
        view = pk.empty(1 << 20, "uint8")[::2]
        assert queue.memory().used == before.used + (1 << 20)
        del view
        assert (queue.memory().used, queue.memory().pooled) == (before.used, before.pooled + (1 << 20))
        queue.trim()
        assert queue.memory().pooled == before.pooled


def test_arrays_stay_on_their_device_and_are_copied_to_another():
    others = [device for device in pk.devices() if device != pk.current_queue().device and device.backend != "hip"]
    if not others:
        pytest.skip("there is only one device")
    here = pk.array(ONES)
    with pk.Queue(others[0]):
        there = pk.array(here[:4])
        with pytest.raises(pk.ArgumentError, match="but the queue is on"):
            here + 1.0
    total = there + there
    assert total.device == others[0]
    assert_same(total, 2 * ONES[:4])
    with pytest.raises(pk.ArgumentError, match="but the queue is on"):
        there + here[:4]


@twice
def test_a_read_follows_a_write_on_another_queue():
    x, ones, y = pk.zeros(8, "float32"), pk.array(ONES), pk.empty(8, "float32")
    with pk.Queue():
        copy_late(x[:], ones)
    with pk.Queue():
        pk.map("y = 2 * x", y=y, x=x)
    assert_same(y, 2 * ONES)


@twice
def test_a_write_follows_every_read_on_other_queues():
    x, slow, quick = pk.array(ONES), pk.empty(8, "float32"), pk.empty(8, "float32")
    with pk.Queue():
        copy_late(slow, x)
    with pk.Queue():
        pk.map("y = 2 * x", y=quick, x=x)
    with pk.Queue():
        pk.map("x = 5", x=x)
    assert_same(slow, ONES)
    assert_same(quick, 2 * ONES)


@twice
def test_a_queue_that_has_read_before_follows_a_new_write():
    x, ones, reader = pk.zeros(8, "float32"), pk.array(ONES), pk.Queue()
    with reader:
        before = x.copy()
    copy_late(x, ones)
    with reader:
        after = x.copy()
    assert_same(before, 0 * ONES)
    assert_same(after, ONES)


@twice
def test_halves_that_two_threads_write_are_both_followed():
    x, ones = pk.zeros(16, "float32"), pk.array(ONES)
    start = threading.Barrier(2)

    def write(half, rounds):
        with pk.Queue():
            start.wait()
            copy_late(x[8 * half : 8 * half + 8], ones, *rounds)

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        list(pool.map(write, [0, 1], [(), (1,)]))
    assert_same(x, np.ones(16, np.float32))


def test_short_lived_queues_are_not_kept_by_what_they_read():
    x, first = pk.array(ONES), pk.Queue()
    alone = sys.getrefcount(first)
    with first:
        x.copy()
    assert sys.getrefcount(first) == alone + 1
    for _ in range(40):
        with pk.Queue():
            x.copy()
    assert sys.getrefcount(first) == alone


@pytest.mark.parametrize("make_queue", [contextlib.nullcontext, pk.Queue], ids=["shared", "own"])
def test_threads_work_at_once(make_queue):
    host = np.arange(64, dtype=np.float32).reshape(8, 8)
    A = pk.array(host)

    def work(scale):
        with make_queue():
            y = pk.zeros(8, "float32")
            for _ in range(100):
                pk.matvec(A, scale * ONES, y, beta=1)
            return y

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for scale, y in enumerate(pool.map(work, range(4))):
            assert_same(y, 100 * scale * host @ ONES)


def lets_another_thread_run(prepare, action):
    """With switching turned off, a waiting thread runs only if the action gives up the GIL."""
    interval, ran, gate = sys.getswitchinterval(), [], threading.Lock()
    gate.acquire()
    thread = threading.Thread(target=lambda: ran.append(gate.acquire()))
    sys.setswitchinterval(1000)
    try:
        thread.start()
        prepare()
        gate.release()
        action()
        return bool(ran)
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_waiting_and_compiling_release_the_gil():
    x, ones, queue, numbers = pk.zeros(8, "float32"), pk.array(ONES), pk.current_queue(), iter(range(99))
    for action in [queue.wait, x.numpy, lambda: pk.map(f"x = {next(numbers)}", x=x)]:
        assert any(lets_another_thread_run(lambda: copy_late(x, ones), action) for _ in range(10))


def test_no_write_is_lost_while_another_threads_call_compiles():
    """The time makes the formula new to every cache. The other addition reads at once, and writes seconds later."""
    x, has_queue = pk.zeros(8, "float32"), threading.Barrier(2)
    reading_early = SLOW_SOURCE.replace("u32 state = rounds", "f32 old = to[0];\nu32 state = rounds + u32(old)")
    add_1 = pk.Program(reading_early.replace("from[i]", "old + from[i]")).copy_late
    for _ in range(2):
        start = time.perf_counter()
        add_1(x, ONES, SLOW_ROUNDS, range=1)
        x.numpy()
    rounds = min(int(SLOW_ROUNDS * 2.5 / (time.perf_counter() - start)), 2**31 - 1)

    def add_100():
        with pk.Queue():
            has_queue.wait()
            pk.map(f"x += 100 + (sin(x + {time.time_ns()}) > 2)", x=x)

    with pk.Queue(), concurrent.futures.ThreadPoolExecutor(1) as pool:
        compiling = pool.submit(add_100)
        has_queue.wait()
        time.sleep(0.02)
        add_1(x, ONES, rounds, range=1)
        compiling.result()
    assert_same(x, ONES * 103)
