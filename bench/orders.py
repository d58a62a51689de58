"""Compares the orders that Polykern finds with opt_einsum's, in multiply-adds, and times the search."""

import statistics
import time
from collections.abc import Iterable

import numpy as np
from networks import Network, count_operations, lattice, path_by_opt_einsum, query, random_network

LATTICES = [(200,), (2, 100), (3, 66), (4, 50), (7, 8), (10, 10), (10, 20), (14, 14), (4, 4, 4), (5, 5, 5), (5, 6, 6)]


def compare(name: str, networks: Iterable[Network], optimize: str) -> None:
    ratios, seconds = [], []
    for network in networks:
        began = time.perf_counter()
        ours = query(*network).path
        seconds.append(time.perf_counter() - began)
        theirs = path_by_opt_einsum(*network, optimize)
        ratios.append(count_operations(*network, ours) / count_operations(*network, theirs))
    figures = f"{statistics.median(ratios):.2g} | {max(ratios):.3g} | {1e3 * max(seconds):.0f}"
    print(f"| {len(ratios)} {name} | `{optimize}` | {figures} |", flush=True)


def main() -> None:
    random = np.random.default_rng(1)
    holders = [(2,), (2, 2, 1, 3), (2, 2, 3)]
    query(*lattice((2,), 2))  # which opens the device
    print("| Networks | Against | Median | Worst | Longest search, ms |\n|---|---|--:|--:|--:|")
    few = (random_network(random, 3 + i % 10, holders[i % 3]) for i in range(300))
    compare("random ones of 3 to 12 operands", few, "dp")
    many = (random_network(random, int(random.integers(50, 201)), holders[i % 3]) for i in range(100))
    compare("random ones of 50 to 200", many, "greedy")
    lattices = (lattice(sides, size) for sides in LATTICES for size in (2, 3, 5, 10))
    compare("lattices of 56 to 200, in one to three dimensions", lattices, "greedy")


if __name__ == "__main__":
    main()
