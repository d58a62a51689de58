"""Devices, queues and recordings."""

from __future__ import annotations

import contextvars
import dataclasses
import functools
import os
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._errors import ArgumentError, CaptureError

if TYPE_CHECKING:
    from typing_extensions import Self

# The innermost queue and the stack beneath it. Each thread and each asyncio task has its own.
ENTERED: contextvars.ContextVar[tuple[Queue, Any] | None] = contextvars.ContextVar("polykern.Queue", default=None)

Blas = Literal["off", "on", "tf32"]
_BLAS_NUMBERS = {None: 0, "off": 1, "on": 2, "tf32": 3}


@dataclasses.dataclass(frozen=True)
class Device:
    """`selector` names exactly this device, as "cuda:1" does, and `memory` is in bytes."""

    selector: str
    backend: str
    name: str
    memory: int
    is_cpu: bool
    has_float64: bool


@dataclasses.dataclass(frozen=True)
class Memory:
    """Bytes that the library holds on a device: in use, the most that were in use, and kept for reuse."""

    used: int
    peak: int
    pooled: int


@functools.cache
def device_of(selector: str) -> Device:
    return Device(*_core.describe_device(selector))


def devices() -> list[Device]:
    """Every device of every backend that works here."""
    return [device_of(f"{backend}:{i}") for backend, count in _core.count_devices().items() for i in range(count)]


def _switch(is_on: bool | None) -> int:
    return 0 if is_on is None else 1 if is_on else -1


class Queue(_core.Queue):
    """A device and an in-order stream of work. Calls inside `with queue:` go to it. Threads may share one.

    `device` is a Device or a selector such as "cuda:1" or "opencl:cpu". `check` checks every index in its kernels.
    `profile` is True for a table of times on stderr when the queue is freed, or the name of a trace file. `blas` says
    whether large matrix products may go to cuBLAS, and whether that may round to TF32. `reproducible` makes sums,
    mat-vecs and contractions give the same bits on every device. The defaults come from POLYKERN_BACKEND,
    POLYKERN_CHECK, POLYKERN_PROFILE, POLYKERN_BLAS and POLYKERN_REPRODUCIBLE. `pool_limit` is the bytes kept for reuse.
    """

    _check: bool | None = None
    _blas: Blas | None = None
    _reproducible: bool | None = None
    _is_recording = False

    def __new__(
        cls,
        device: Device | str | None = None,
        *,
        check: bool | None = None,
        profile: bool | str | os.PathLike[str] | None = None,
        pool_limit: int | None = None,
        blas: Blas | None = None,
        reproducible: bool | None = None,
    ) -> Self:
        if not isinstance(blas, str | None) or blas not in _BLAS_NUMBERS:
            raise ArgumentError(f"blas is {blas!r}, but must be 'off', 'on' or 'tf32'")
        if pool_limit is not None and pool_limit < 0:
            raise ArgumentError(f"pool_limit is {pool_limit}, but must not be negative")
        queue = super().__new__(
            cls,
            device.selector if isinstance(device, Device) else device,
            _switch(check),
            None if profile is None else str(int(profile)) if isinstance(profile, int) else os.fspath(profile),
            0 if pool_limit is None else pool_limit or -1,
            _BLAS_NUMBERS[blas],
            _switch(reproducible),
        )
        queue._check, queue._blas, queue._reproducible = check, blas, reproducible
        return queue

    @property
    def device(self) -> Device:
        return device_of(self._selector)

    def memory(self) -> Memory:
        """What the library holds on this queue's device."""
        return Memory(*self._memory())

    def __enter__(self) -> Self:
        outer = ENTERED.get()
        if outer and outer[0]._is_recording and outer[0] is not self:
            raise CaptureError("no other queue or recording can be entered while calls are being recorded")
        ENTERED.set((self, outer))
        return self

    def __exit__(self, *exception: object) -> None:
        stack = ENTERED.get()
        if not stack or stack[0] is not self:
            raise ArgumentError("this queue is not the one that was entered last")
        ENTERED.set(stack[1])

    def __repr__(self) -> str:
        return f"<polykern.Queue on {self._selector}, {self.device.name}>"


def current_queue() -> Queue:
    """The queue of the innermost `with`, or else the default one."""
    stack = ENTERED.get()
    return stack[0] if stack else _core.usual_queue()


class Recording:
    """Keeps the calls inside `with Recording() as steps:` and does not run them. `steps.replay()` does."""

    def __init__(self) -> None:
        self._recording: _core.Recording | None = None

    def __enter__(self) -> Self:
        if self._recording is not None:
            raise CaptureError("this Recording has been made already")
        # On a queue that other threads share, their calls would be recorded too.
        outer = current_queue()
        self._queue = Queue(
            outer.device, check=outer._check, profile=False, blas=outer._blas, reproducible=outer._reproducible
        )
        self._queue._is_recording = True
        recording = _core.Recording(self._queue)
        self._queue.__enter__()
        self._recording = recording
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        recording, self._recording = self._recording, None
        self._queue.__exit__()
        if recording is not None:
            recording.end()
        if kind is None:  # half of a sequence must not be replayed as if it were the whole
            self._recording = recording

    def replay(self) -> None:
        """Runs the calls, with numbers as they were recorded and arrays as they are now."""
        if self._recording is None:
            raise CaptureError("nothing has been recorded")
        self._recording.replay()
