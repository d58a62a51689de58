"""Pairs that are large enough for a GPU's largest tiles, and for cuBLAS. The values are whole, so results are exact."""

import math

import numpy as np
import polykern as pk
import pytest
from random_einsum import random_view, seeds, whole, widened
from support import assert_same

pytestmark = pytest.mark.einsum

SIZES = [3, 7, 8, 12, 20, 24, 33, 48, 64, 100, 255, 384, 1024]
ROLES = ["ab", "cd", "ef", "g"]  # rows, columns, terms and batch
MOST_ELEMENTS = 3_000_000


@pytest.fixture(autouse=True)
def _needs_a_gpu():
    if pk.current_queue().device.is_cpu:
        pytest.skip("these are for a GPU")


def random_pair(random):
    """The subscripts, and the shapes of both operands and of the result."""
    least = random.choice([2**22, 2**27, 2**30])
    while True:
        roles = [letters[: random.integers(letters != "g", len(letters) + 1)] for letters in ROLES]
        rows, columns, terms, batch = roles
        sizes = {letter: int(random.choice(SIZES)) for letter in "".join(roles)}
        is_plain = random.random() < 0.3
        parts = [batch + rows + terms, batch + terms + columns, batch + rows + columns]
        parts = [part if is_plain else "".join(random.permutation(list(part))) for part in parts]
        shapes = [tuple(sizes[letter] for letter in part) for part in parts]
        if math.prod(sizes.values()) >= least and max(map(math.prod, shapes)) <= MOST_ELEMENTS:
            return "{},{}->{}".format(*parts), shapes


@pytest.mark.parametrize("seed", seeds(8, 40))
def test_large_pairs_match_numpy_with_and_without_the_vendors_library(seed):
    random = np.random.default_rng([3, seed])
    subscripts, shapes = random_pair(random)
    dtype = str(random.choice(["float32", "float32", "float16", "float64", "complex64", "complex128"]))
    A, B, C = (whole(random, shape, dtype) for shape in shapes)
    a, b = (random_view(random, x).view if random.random() < 0.2 else pk.array(x) for x in (A, B))
    alpha, beta = [(1, 0), (1, 0), (-2, 1)][random.integers(3)]
    expected = (alpha * np.einsum(subscripts, widened(A), widened(B), optimize=True) + beta * C).astype(dtype)
    print(subscripts, shapes, dtype)
    for blas in "on", "off":
        with pk.Queue(blas=blas):
            assert_same(pk.einsum(subscripts, a, b, out=pk.array(C), alpha=alpha, beta=beta), expected)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_gradients_of_large_pairs_match_pytorch(dtype):
    torch = pytest.importorskip("torch")
    if pk.current_queue().device.backend != "cuda" or not torch.cuda.is_available():
        pytest.skip("this is for CUDA")
    import polykern.torch

    random = np.random.default_rng(4)
    A, B, cotangent = (torch.tensor(whole(random, (36, 36, 36, 36), dtype), device="cuda") for _ in range(3))
    operands = A.requires_grad_(), B.requires_grad_()
    for subscripts in "aebf,dfce->abcd", "abef,cdef->abcd":
        ours, theirs = (einsum(subscripts, *operands) for einsum in (polykern.torch.einsum, torch.einsum))
        assert torch.equal(ours, theirs)
        for got, expected in zip(*(torch.autograd.grad(y, operands, cotangent) for y in (ours, theirs)), strict=True):
            assert torch.equal(got, expected)
