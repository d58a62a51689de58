"""What a tiny call from Python costs, back to back, beside PyTorch's on the same GPU where that is present."""

import importlib.util
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import polykern as pk

SIZE, CALLS, ROUNDS = 64, 500, 21


def microseconds(call: Callable[[], object], wait: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        wait()
        times.append((time.perf_counter() - start) / CALLS * 1e6)
    return statistics.median(times)


def our_calls(A: Any, x: Any, y: Any, z: Any) -> dict[str, Callable[[], object]]:
    calls: dict[str, Callable[[], object]] = {
        "add into z": lambda: pk.map("z = x + y", z=z, x=x, y=y),
        "mat-vec into z": lambda: pk.matvec(A, x, z),
        "mat-vec": lambda: pk.matvec(A, x),
        "sum": lambda: pk.reduce("sum", "x", x=x),
    }
    return calls | {"x + y": lambda: x + y} if isinstance(x, pk.Array) else calls


def torch_calls(torch: Any, A: Any, x: Any, y: Any, z: Any) -> dict[str, Callable[[], object]]:
    return {
        "add into z": lambda: torch.add(x, y, out=z),
        "mat-vec into z": lambda: torch.mv(A, x, out=z),
        "mat-vec": lambda: torch.mv(A, x),
        "sum": lambda: x.sum(),
        "x + y": lambda: x + y,
    }


def main() -> None:
    queue = pk.current_queue()
    random = np.random.default_rng(0)
    hosts = [random.random(shape, np.float32) for shape in [(SIZE, SIZE), (SIZE,), (SIZE,), (SIZE,)]]
    columns: dict[str, tuple[dict[str, Callable[[], object]], Callable[[], object]]] = {
        "our arrays": (our_calls(*map(pk.array, hosts)), queue.wait)
    }
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    if torch and queue.device.backend == "cuda" and torch.cuda.is_available():
        tensors = [torch.tensor(host, device=queue.device.selector) for host in hosts]
        columns["its tensors"] = our_calls(*tensors), torch.cuda.synchronize
        columns["imported"] = our_calls(*map(pk.from_dlpack, tensors)), torch.cuda.synchronize
        columns["PyTorch"] = torch_calls(torch, *tensors), torch.cuda.synchronize

    print(f"Microseconds for a call on {queue.device.name}, with {SIZE} or {SIZE} x {SIZE} float32")
    print(f"{'':16}" + "".join(f"{title:>13}" for title in columns))
    for name in columns["our arrays"][0]:
        cells = (f"{microseconds(calls[name], wait):.1f}" if name in calls else "" for calls, wait in columns.values())
        print(f"{name:16}" + "".join(f"{cell:>13}" for cell in cells))


if __name__ == "__main__":
    main()
