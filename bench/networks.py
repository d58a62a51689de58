"""Networks to find orders for, and one count of multiply-adds by which to judge anybody's order."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polykern as pk

Terms = list[list[int]]  # the labels of each operand, and then of the result
Network = tuple[Terms, list[int]]  # with the size of each label
Path = Iterable[Sequence[int]]


def random_network(random: np.random.Generator, count: int, holders: Sequence[int] = (2,)) -> Network:
    """Connected, with three or four labels for each operand. `holders` are the choices for how many share a label."""
    edges: list[Any] = [(place, random.integers(place)) for place in range(1, count)]
    more = count * random.integers(2, 5) // 4
    edges += [random.choice(count, random.choice(holders), replace=False) for _ in range(more)]
    kept = [(place,) for place in random.integers(count, size=random.integers(4))]
    terms = [[label for label, edge in enumerate(edges + kept) if place in edge] for place in range(count)]
    sizes = [int(size) for size in random.integers(2, random.choice([3, 5, 9]), len(edges + kept))]
    return [*terms, list(range(len(edges), len(sizes)))], sizes


def lattice(sides: Sequence[int], size: int) -> Network:
    sites = list(itertools.product(*map(range, sides)))
    edges = [(a, b) for a, b in itertools.combinations(sites, 2) if math.dist(a, b) == 1]
    return [[label for label, edge in enumerate(edges) if site in edge] for site in sites] + [[]], [size] * len(edges)


def shapes_of(terms: Terms, sizes: list[int]) -> list[list[int]]:
    return [[sizes[label] for label in term] for term in terms[:-1]]


def query(terms: Terms, sizes: list[int], **options: Any) -> pk.EinsumPath:
    one = pk.empty((), "float32")
    return pk.einsum_path(terms, *map(one.broadcast_to, shapes_of(terms, sizes)), **options)


def path_by_opt_einsum(terms: Terms, sizes: list[int], optimize: Any) -> Path:
    import opt_einsum

    written = ["".join(map(opt_einsum.get_symbol, term)) for term in terms]
    subscripts = f"{','.join(written[:-1])}->{written[-1]}"
    path: Path = opt_einsum.contract_path(subscripts, *shapes_of(terms, sizes), shapes=True, optimize=optimize)[0]
    return path


def count_operations(terms: Terms, sizes: list[int], path: Path) -> int:
    """A label that only one operand has is summed first."""
    left, result, total = [set(term) for term in terms[:-1]], set(terms[-1]), 0
    for place, term in enumerate(left):
        left[place] = term & result.union(*left[:place], *left[place + 1 :])
        total += math.prod(sizes[label] for label in term) if left[place] != term else 0
    for step in path:
        both = set[int]().union(*[left.pop(place) for place in sorted(step, reverse=True)])
        total += math.prod(sizes[label] for label in both) if len(step) > 1 else 0
        left.append(both & result.union(*left))
    return total
