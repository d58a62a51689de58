"""Measures one library on some workloads, in a process of its own that `pool` starts.

It reads its task as a line of JSON, compiles, and says that it is ready. After another line, which means that the device
is now its alone, it checks and times each workload. It answers in lines of JSON.
"""

# Whatever a library raises becomes a note.
# ruff: noqa: BLE001

import contextlib
import importlib
import itertools
import json
import os
import statistics
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy

from peers.expressions import Array, Call
from peers.library import Formulation, Library, memory_shape
from peers.workload import Operand, Workload, parse

BATCHES = 7
BATCH_SECONDS = 0.01  # long enough to hide the wait at its end
MOST_CALLS = 64
GPU_CLIFF_SECONDS, CPU_CLIFF_SECONDS = 0.02, 0.25  # a slower call is timed only once
TOLERANCES = {"f16": 4e-3, "f32": 1e-4, "c64": 1e-4, "f64": 1e-12, "i32": 0, "i64": 0}


def make_lists(library: Library, o: Operand, generator: numpy.random.Generator) -> list[Array]:
    lists = []
    for axis in o.listed:
        positions = generator.permutation(o.stored[axis])[: o.sizes[axis]].astype(numpy.int32)
        lists.append(library.positions(numpy.sort(positions) if o.picks[axis] == "sorted" else positions))
    return lists


class Trial:
    """A workload's operands on the device."""

    def __init__(self, library: Library, w: Workload) -> None:
        generator = numpy.random.default_rng(1)
        self.library, self.workload = library, w
        self.lists = [make_lists(library, o, generator) for o in w.inputs]
        self.memories = [library.random(memory_shape(o), o.type) for o in w.inputs]
        self.copies = [[library.copy(self.memories[0]), *self.memories[1:]] for _ in range(w.copies - 1)]

    def call(self, way: Formulation) -> Call:
        return way(self.memories, self.lists)

    def check(self, way: Formulation) -> None:
        error = float(self.library.error(self.workload, self.call(way)(), self.memories, self.lists))
        if not error <= TOLERANCES[self.workload.output.type]:
            raise ArithmeticError(f"wrong, by a relative error of {error:.2g}")

    def median_seconds(self, way: Formulation) -> float:
        rotation = itertools.cycle([way(memories, self.lists) for memories in (*self.copies, self.memories)])

        def seconds(count: int) -> float:
            return self.library.seconds(lambda: next(rotation)(), count) / count

        once = seconds(1)
        if once > (CPU_CLIFF_SECONDS if self.library.is_cpu else GPU_CLIFF_SECONDS):
            return once
        count = max(2, min(MOST_CALLS, round(BATCH_SECONDS / once)))
        return statistics.median(seconds(count) for _ in range(BATCHES))


def rehearse(library: Library, w: Workload, ways: Sequence[Formulation]) -> None:
    """Compiles all that `measure` will need. What fails here is tried again there, with the device's memory free."""
    with contextlib.suppress(Exception):
        trial = Trial(library, w)
        for way in ways:
            with contextlib.suppress(ArithmeticError):
                trial.check(way)


def measure(library: Library, w: Workload, ways: Sequence[Formulation]) -> dict[str, Any]:
    """Times the fastest formulation whose result is right."""
    trial = Trial(library, w)
    timed: list[tuple[float, Formulation]] = []
    failure: Exception | None = None
    for way in ways:
        try:
            trial.check(way)
            timed.append((trial.median_seconds(way), way))
        except Exception as error:
            failure = error.with_traceback(None)
    if failure and not timed:
        raise failure
    seconds, way = min(timed, key=lambda pair: pair[0])
    return {"seconds": seconds, "extra_bytes": library.extra_bytes(trial.call(way))}


def describe(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


def serve(task: dict[str, Any], say: Callable[..., None]) -> None:
    try:
        library: Library = getattr(importlib.import_module(task["module"]), task["class"])(task["ordinal"])
    except Exception as error:
        say(kind="failure", text=describe(error))
        return
    work = [(w, ways) for w in map(parse, task["workloads"]) if (ways := library.formulations(w))]
    for w, ways in work:
        rehearse(library, w, ways)
        library.free_memory()
        say(kind="compiled")  # a sign of life
    say(kind="ready", version=library.version)
    if not sys.stdin.readline():
        return
    for w, ways in work:
        try:
            say(kind="result", workload=w.name, **measure(library, w, ways))
        except Exception as error:
            say(kind="failure", text=f"{w.name}: {describe(error)}")
        library.free_memory()
    say(kind="done")


def main() -> None:
    # Libraries and their compilers print too, so the answers get a descriptor of their own.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    serve(json.loads(sys.stdin.readline()), lambda **fields: print(json.dumps(fields), file=answers, flush=True))


if __name__ == "__main__":
    main()
