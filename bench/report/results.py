"""A run's results, with a row for each workload."""

import math
from dataclasses import dataclass
from typing import Any

LARGE_BYTES = 256 << 20  # from here on, neither the cache nor the launch hides the memory's speed
FAMILIES = {
    "dense": "Dense mat-vecs",
    "view": "Mat-vecs of views",
    "map": "Maps",
    "reduce": "Reductions",
    "narrow": "Contractions with a small operand or a short inner axis",
    "compute": "Compute-bound contractions",
}
BACKENDS = {"cuda": "CUDA", "hip": "HIP", "opencl": "OpenCL"}


@dataclass(frozen=True)
class Timing:
    contender: str
    seconds: float
    extra_bytes: int | None


@dataclass(frozen=True)
class Row:
    workload: dict[str, Any]
    ours: Timing  # on the chosen device
    twins: dict[str, Timing]  # Polykern on the other devices, by selector
    peers: dict[str, Timing]
    floor_seconds: float

    @property
    def name(self) -> str:
        return str(self.workload["name"])

    @property
    def family(self) -> str:
        return str(self.workload["family"])

    @property
    def is_contraction(self) -> bool:
        return self.family in ("narrow", "compute")

    @property
    def gigaflops(self) -> float:
        """Of a contraction."""
        return 2e-9 * float(math.prod(self.workload["sizes"])) / self.ours.seconds

    @property
    def is_large(self) -> bool:
        return bool(self.workload["read_bytes"] + self.workload["written_bytes"] >= LARGE_BYTES)

    @property
    def share(self) -> float:
        """Of the floor's speed."""
        return self.floor_seconds / self.ours.seconds

    @property
    def best_peer(self) -> Timing | None:
        return min(self.peers.values(), key=lambda peer: peer.seconds, default=None)

    def lead(self, peer: Timing) -> float:
        """Below 1 is a loss."""
        return peer.seconds / self.ours.seconds

    @property
    def scratch_share(self) -> float:
        """Extra memory beyond the size of the vectors, over that of the first input."""
        operands = [*self.workload["inputs"], self.workload["output"]]
        vectors = sum(self.bytes_of(o) for o in operands if "absent" in o["picks"])
        return max(0, (self.ours.extra_bytes or 0) - vectors) / self.bytes_of(operands[0])

    def bytes_of(self, operand: dict[str, Any]) -> int:
        sizes = [n for n, pick in zip(self.workload["sizes"], operand["picks"], strict=True) if pick != "absent"]
        return int(math.prod(sizes)) * int(operand["type"].lstrip("bcfiu")) // 8


@dataclass(frozen=True)
class Run:
    device: dict[str, Any]
    rows: list[Row]
    versions: dict[str, str]
    notes: list[str]

    @property
    def is_sweep(self) -> bool:
        return any(row.family == "sweep" for row in self.rows)

    @property
    def twins(self) -> list[str]:
        return list(dict.fromkeys(selector for row in self.rows for selector in row.twins))

    def family(self, name: str) -> list[Row]:
        return [row for row in self.rows if row.family == name]

    def label(self, selector: str) -> str:
        """The backend's name, where that is enough to tell the devices apart."""
        backends = [s.partition(":")[0] for s in (self.device["selector"], *self.twins)]
        backend = selector.partition(":")[0]
        return BACKENDS.get(backend, selector) if backends.count(backend) == 1 else selector


def floor_seconds(device: dict[str, Any], workload: dict[str, Any]) -> float:
    read, written = workload["read_bytes"], workload["written_bytes"]
    return float((read + written) / device["copy_rate" if written > read / 20 else "read_rate"])


def load(results: dict[str, Any]) -> Run:
    device = results["device"]
    rows = []
    for workload in results["workloads"]:
        ours: dict[str, Timing] = {}
        peers: dict[str, Timing] = {}
        for result in results["results"]:
            if result["workload"] == workload["name"]:
                timing = Timing(result["contender"], result["seconds"], result["extra_bytes"])
                (ours if result["is_ours"] else peers)[timing.contender] = timing
        if chosen := ours.pop(device["selector"], None):
            rows.append(Row(workload, chosen, ours, peers, floor_seconds(device, workload)))
    return Run(device, rows, results.get("versions", {}), results.get("notes", []))
