"""Runs the Python peers: they compile side by side, and are then timed one at a time, alone on the device."""

import importlib.util
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Line = dict[str, Any]

PATIENCE_SECONDS = 300  # for one workload's compilation, or its timing
PROCESS_MEBIBYTES = 5000  # of a GPU's memory: a context, and the largest operands


@dataclass(frozen=True)
class Peer:
    name: str
    package: str
    module: str
    library: str
    effort: int  # its share of the processes, which follows the time that it takes to compile
    needs_gpu: bool = False


# JAX is timed first, since its processes keep their memory until they end.
PEERS = (
    Peer("JAX", "jax", "peers.with_jax", "Jax", 6),
    Peer("PyTorch", "torch", "peers.with_torch", "Eager", 1),
    Peer("torch.compile", "torch", "peers.with_torch", "Compiled", 7),
    Peer("CuPy", "cupy", "peers.with_cupy", "CuPy", 2, needs_gpu=True),
)


class Worker:
    def __init__(self, peer: Peer, workloads: list[Line], ordinal: int | None) -> None:
        self.peer = peer
        self.log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.answers: queue.Queue[str] = queue.Queue()
        folders = [str(Path(__file__).resolve().parents[1]), os.environ.get("PYTHONPATH")]
        settings = {
            "PYTHONPATH": os.pathsep.join(filter(None, folders)),
            "TORCHINDUCTOR_COMPILE_THREADS": "1",  # the cores are already shared out
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # or else each JAX takes most of the GPU's memory
        }
        self.process = subprocess.Popen(
            [sys.executable, "-m", "peers.worker"],
            env=os.environ | settings,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            text=True,
        )
        threading.Thread(target=self.listen, daemon=True).start()
        self.tell({"module": peer.module, "class": peer.library, "ordinal": ordinal, "workloads": workloads})

    def listen(self) -> None:
        for line in self.process.stdout or ():
            self.answers.put(line)
        self.answers.put("")

    def tell(self, message: Line) -> None:
        try:
            print(json.dumps(message), file=self.process.stdin, flush=True)
        except BrokenPipeError:
            pass  # `hear` reports it

    def hear(self, last: str) -> Iterator[Line]:
        """Its answers, up to one of the kind `last`, or else up to a failure that ends it."""
        while True:
            try:
                line = self.answers.get(timeout=PATIENCE_SECONDS)
            except queue.Empty:
                yield {"kind": "failure", "text": f"no answer in {PATIENCE_SECONDS} seconds"}
                return
            if not line:
                if status := self.process.wait():
                    self.log.seek(0)
                    words = self.log.read().strip().rpartition("\n")[2][:200]
                    yield {"kind": "failure", "text": f"ended with status {status}: {words}"}
                return
            answer = json.loads(line)
            yield answer
            if answer["kind"] == last:
                return

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self.log.close()


def process_count(ordinal: int | None) -> int:
    cores = len(os.sched_getaffinity(0))
    if ordinal is None:
        return 1  # each would hold operands in the host's memory
    query = ["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits"]
    try:
        free = min(map(int, subprocess.run(query, capture_output=True, text=True, check=True).stdout.split()))
    except (OSError, ValueError, subprocess.CalledProcessError):
        return 1
    return min(cores, free // PROCESS_MEBIBYTES)


def note(peer: Peer, text: str) -> Line:
    return {"kind": "note", "text": f"{peer.name}: {text}"}


def run_together(shares: list[tuple[Peer, list[Line]]], ordinal: int | None) -> Iterator[Line]:
    began = time.monotonic()
    workers = [Worker(peer, workloads, ordinal) for peer, workloads in shares]
    try:
        ready = []
        for worker in workers:
            for answer in worker.hear("ready"):
                if answer["kind"] == "failure":
                    yield note(worker.peer, answer["text"])
                elif answer["kind"] == "ready":
                    ready.append(worker)
                    yield {"kind": "peer", "name": worker.peer.name, "version": answer["version"]}
            if worker not in ready:
                worker.end()
            print(f"{worker.peer.name}: a process has compiled, at {time.monotonic() - began:.0f} s", file=sys.stderr)
        for worker in ready:
            worker.tell({"kind": "go"})
            for answer in worker.hear("done"):
                if answer["kind"] == "failure":
                    yield note(worker.peer, answer["text"])
                elif answer["kind"] == "result":
                    print(f"{answer['workload']}: {worker.peer.name} {answer['seconds'] * 1e6:.1f} us", file=sys.stderr)
                    yield answer | {"contender": worker.peer.name, "is_ours": False}
            worker.end()
    finally:
        for worker in workers:
            worker.end()


def run_peers(workloads: list[Line], ordinal: int | None) -> Iterator[Line]:
    """Yields results, versions and notes, for the GPU with this ordinal, or for the CPU."""
    present = []
    for peer in PEERS:
        if peer.needs_gpu and ordinal is None:
            continue
        if importlib.util.find_spec(peer.package):
            present.append(peer)
        else:
            yield note(peer, "not installed")
    if not present:
        return
    print(f"Compiling for {', '.join(peer.name for peer in present)}", file=sys.stderr)
    processes = process_count(ordinal)
    if processes < len(present):
        for peer in present:
            yield from run_together([(peer, workloads)], ordinal)
        return
    shares = []
    for peer in present:
        count = max(1, min(len(workloads), peer.effort * processes // sum(p.effort for p in present), 2 * peer.effort))
        shares += [(peer, workloads[first::count]) for first in range(count)]
    yield from run_together(shares, ordinal)
