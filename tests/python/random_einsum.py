"""Seeded random contractions over views. The values are small whole numbers, so results must match to the bit."""

import dataclasses
import math
import os

import numpy as np
import polykern as pk
from support import DTYPES, IS_FULL

LETTERS = "abcXYZk"
MOST_TERMS = 200_000


def seeds(quick, full):
    """PK_TEST_SEED runs one, and PK_TEST_SEEDS that many, from that one on."""
    first = os.environ.get("PK_TEST_SEED")
    count = os.environ.get("PK_TEST_SEEDS", 1 if first else full if IS_FULL else quick)
    return range(int(first or 0), int(first or 0) + int(count))


def whole(random, shape, dtype):
    kind = np.dtype(dtype).kind
    values = random.integers(0 if kind in "ub" else -2, 3, shape)
    return np.asarray(values + 1j * random.integers(-2, 3, shape) if kind == "c" else values).astype(dtype)


def widened(array):
    return np.asarray(array, {"c": np.complex128, "f": np.float64}.get(array.dtype.kind, np.int64))


@dataclasses.dataclass
class View:
    """`view` holds `values`. The rest of its memory is NaN, or 100 in an integer type."""

    values: np.ndarray
    view: object
    base: object
    memory: np.ndarray
    places: np.ndarray
    is_conjugated: bool

    def check(self, expected):
        self.memory.flat[self.places] = np.conj(expected) if self.is_conjugated else expected
        np.testing.assert_array_equal(np.asarray(self.base), self.memory, strict=True)


def _random_subscript(random, size, may_gather):
    """The size in memory, and what picks `size` entries of it."""
    way = random.choice(["whole", "padded", "stepped", "reversed", "listed"], p=[0.6, 0.1, 0.1, 0.1, 0.1])
    if way == "listed" and may_gather and size > 0:
        return size + 2, random.permutation(size + 2)[:size]
    if way == "padded":
        return size + 2, slice(1, size + 1)
    if way == "stepped":
        return 2 * size, slice(None, None, 2)
    return size, slice(None, None, -1 if way == "reversed" else 1)


def random_view(random, values):
    is_on_host = random.random() < 0.05
    picks = [_random_subscript(random, size, not is_on_host) for size in values.shape]
    order = random.permutation(values.ndim) if random.random() < 0.5 else np.arange(values.ndim)
    poison = {"f": np.nan, "c": np.nan, "b": True}.get(values.dtype.kind, 100)
    memory = np.full([picks[axis][0] for axis in order], poison, values.dtype)
    back = [int(axis) for axis in np.argsort(order)]
    places = np.arange(memory.size).reshape(memory.shape).transpose(back)
    for axis, (_, pick) in enumerate(picks):
        places = places[(slice(None),) * axis + (pick,)]
    is_conjugated = values.dtype.kind == "c" and not is_on_host and random.random() < 0.3
    memory.flat[places] = np.conj(values) if is_conjugated else values

    base = memory.copy() if is_on_host else pk.array(memory)
    view, subscripts = base.transpose(back), tuple(pick for _, pick in picks)
    view = view[(*subscripts, ...)] if is_on_host else view.oindex[subscripts]
    return View(values, view.H.T if is_conjugated else view, base, memory, places, is_conjugated)


def _random_sizes(random):
    sizes = {letter: int(random.choice([1, 2, 3, 4, 5], p=[0.1, 0.3, 0.2, 0.2, 0.2])) for letter in LETTERS + "01"}
    if random.random() < 0.4:
        for letter in random.choice(list(LETTERS[:4]), 3, replace=False):
            sizes[letter] = int(random.choice([8, 12, 17, 32, 40, 70]))
    if random.random() < 0.03:
        sizes[random.choice(list(LETTERS))] = 0
    return sizes


def _random_terms(random):
    """The digits stand for the axes under the ellipsis."""
    letters = list(LETTERS[: random.integers(2, len(LETTERS) + 1)])
    has_ellipsis = random.random() < 0.25
    terms = []
    for _ in range(random.choice([1, 2, 3, 4, 5], p=[0.15, 0.4, 0.2, 0.15, 0.1])):
        rank = min(random.choice(5, p=[0.05, 0.15, 0.35, 0.3, 0.15]), len(letters))
        term = "".join(random.choice(letters, rank, replace=random.random() < 0.25))
        if has_ellipsis and random.random() < 0.8:
            place = random.integers(0, rank + 1)
            term = term[:place] + "<" + "01"[random.integers(0, 3) :] + ">" + term[place:]
        terms.append(term)
    return terms


def _written(term):
    return term if "<" not in term else term[: term.index("<")] + "..." + term[term.index(">") + 1 :]


def random_expression(random):
    """The subscripts, and the operands' shapes."""
    while True:
        sizes, terms = _random_sizes(random), _random_terms(random)
        used = sorted(set("".join(terms)) & sizes.keys())
        if math.prod(sizes[label] for label in used) <= MOST_TERMS:
            break
    shapes = []
    for term in terms:
        own = {label: 1 if random.random() < 0.07 else size for label, size in sizes.items()}
        shapes.append(tuple(own[label] for label in term if label in own))
    subscripts = ",".join(map(_written, terms))
    if random.random() < 0.75:
        kept = [label for label in used if label.isalpha() and random.random() < 0.5]
        subscripts += "->" + "".join(random.permutation(kept + ["..."] * ("..." in subscripts)))
    return subscripts, shapes


def random_dtypes(random, count, choices=DTYPES):
    usual = random.choice(["float32", "float64", "complex64", random.choice(choices)], p=[0.55, 0.1, 0.15, 0.2])
    return [str(random.choice(choices) if random.random() < 0.07 else usual) for _ in range(count)]
