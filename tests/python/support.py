"""What the tests share."""

import functools
import os
import pathlib
import subprocess
import sys
import textwrap

import numpy as np
import polykern as pk
import pytest
from polykern._queue import device_of

ROOT = pathlib.Path(__file__).resolve().parents[2]
IS_FULL = bool(os.environ.get("PK_TEST_FULL"))

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
HAS_F64 = device_of("").has_float64
DTYPES = ["bool", *INTEGERS, "float16", "float32", "float64", "complex64", "complex128"]
DTYPES = [name for name in DTYPES if HAS_F64 or name not in ("float64", "complex128")]


class Tensor:
    """Of a library that Polykern knows only through DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def sweep(test):
    """Marks a test that compiles kernels for many types or layouts."""
    return pytest.mark.operators(pytest.mark.skipif(not IS_FULL, reason="the wide sweeps need --full")(test))


def skip_without_tool(is_missing, reason):
    if is_missing:
        (pytest.fail if os.environ.get("PK_TEST_REQUIRE_TOOLS") else pytest.skip)(reason)


def whole_numbers(shape, dtype="float32", seed=0):
    """Small enough that sums of their products are exact, so results must match to the bit."""
    random = np.random.default_rng(seed)
    values = random.integers(0 if np.dtype(dtype).kind in "ub" else -4, 5, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * random.integers(-4, 5, shape)
    return np.asarray(values).astype(dtype)


# Each takes a NumPy array or one of ours, with three axes of four elements or more.
VIEWS = {
    "whole": lambda A: A,
    "turned": lambda A: A.transpose(2, 0, 1),
    "strided": lambda A: A[::-1, 1::2, ::-3],
    "gathered": lambda A: getattr(A, "oindex", A)[:, [3, 0, 2]],
}


def assert_same(got, expected):
    """In shape and type too."""
    assert isinstance(got, pk.Array)
    np.testing.assert_array_equal(got.numpy(), np.asarray(expected), strict=True)


def run_script(source, *, python=sys.executable, **options):
    """Runs it in a new process, and expects it to succeed. The limit only turns a hang into a failure."""
    done = subprocess.run(
        [python, "-c", textwrap.dedent(source)], capture_output=True, text=True, timeout=600, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


SLOW_SOURCE = """
kernel copy_late(f32 to[:], const f32 from[:], i32 rounds) {
    u32 state = rounds;
    for (i32 i = 0; i < rounds; i++)
        state = (state ^ state >> 7) * 1664525 + 1;
    for (index i = 0; i < size(to, 0); i++)
        to[i] = state == 0 ? -1 : from[i];
}"""

# Tens of milliseconds or more on any device: far longer than the host needs to queue what follows.
SLOW_ROUNDS = 20_000_000


@functools.cache
def _slow_program():
    return pk.Program(SLOW_SOURCE)


def copy_late(to, source, rounds=SLOW_ROUNDS):
    """Keeps one item of the device busy, and only then copies. Whatever does not wait for it sees the old values."""
    _slow_program().copy_late(to, source, rounds, range=1)


def twice(test):
    """The first run compiles, which takes long enough to hide that work was not ordered."""

    @functools.wraps(test)
    def both(*arguments, **keywords):
        test(*arguments, **keywords)
        test(*arguments, **keywords)

    return both
