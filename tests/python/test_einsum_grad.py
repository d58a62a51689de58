import numpy as np
import polykern as pk
import pytest
from random_einsum import random_dtypes, random_expression, random_view, seeds, whole, widened
from support import assert_same, whole_numbers

pytestmark = pytest.mark.einsum

INEXACT = ["float32", "float64", "complex64", "complex128"]


def slope(subscripts, operands, cotangent, place, direction):
    """A central difference of the loss Re <cotangent, result>. That is linear in each operand, so this is exact."""
    ends = [[*operands[:place], operands[place] + sign * direction, *operands[place + 1 :]] for sign in (1, -1)]
    return np.vdot(cotangent, np.einsum(subscripts, *ends[0]) - np.einsum(subscripts, *ends[1])).real / 2


@pytest.mark.parametrize("seed", seeds(6, 20))
def test_random_gradients_match_finite_differences(seed):
    random = np.random.default_rng([1, seed])
    subscripts, shapes = random_expression(random)
    dtypes = random_dtypes(random, len(shapes), INEXACT)
    operands = [random_view(random, whole(random, *both)) for both in zip(shapes, dtypes, strict=True)]
    values = [widened(operand.values) for operand in operands]
    cotangent = random_view(random, whole(random, np.shape(np.einsum(subscripts, *values)), np.result_type(*dtypes)))
    alpha = (1 - 2j if cotangent.values.dtype.kind == "c" else -2) if random.random() < 0.3 else 1
    beta = int(random.random() < 0.3)
    outs = [
        random_view(random, whole(random, shape, dtype)) if random.random() < 0.8 else None
        for shape, dtype in zip(shapes, dtypes, strict=True)
    ]
    print(subscripts, shapes, dtypes)
    views = [operand.view for operand in operands]
    pk.einsum_grad(subscripts, views, cotangent.view, out=[out and out.view for out in outs], alpha=alpha, beta=beta)

    for place, out in enumerate(outs):
        if out is None:
            continue
        written = np.asarray(out.base).flat[out.places]
        written = np.conj(written) if out.is_conjugated else written
        out.check(written)
        gradient = widened(np.asarray(written)) - beta * out.values
        for _ in range(3):
            direction = 1000 * widened(whole(random, shapes[place], dtypes[place])) + random.integers(
                1, 999, shapes[place]
            )
            expected = slope(subscripts, values, np.conj(alpha) * widened(cotangent.values), place, direction)
            assert np.vdot(gradient, direction).real == expected


def test_a_trace_a_broadcast_axis_and_a_real_operand_of_a_complex_product():
    assert_same(pk.einsum_grad("ii", [pk.array(whole_numbers((3, 3)))], 2)[0], 2 * np.eye(3, dtype="float32"))
    row, A, g = whole_numbers((1, 4)), whole_numbers((3, 4), "complex64"), whole_numbers((3, 4), "complex64", 1)
    d_row, dA = pk.einsum_grad("ij,ij->ij", [pk.array(row), pk.array(A)], pk.array(g))
    assert_same(d_row, (g * A.conj()).real.sum(0, keepdims=True))
    assert_same(dA, g * row)


def test_wrt_chooses_and_an_integer_operand_has_a_real_gradient():
    A, x, g = whole_numbers((3, 4)), whole_numbers(4, "int8"), whole_numbers(3, seed=1)
    dA, dx = pk.einsum_grad("ij,j", [pk.array(A), pk.array(x)], pk.array(g), wrt=[-1])
    assert dA is None
    assert_same(dx, g @ A)


def test_a_narrow_gradient_is_as_precise_as_the_other_operands_on_its_way():
    A, ones = pk.array(np.float32([[1e8] * 2, [1] * 2, [-1e8] * 2])), pk.array(np.ones(3, "float32"))
    dx = pk.zeros(2, "float32")
    pk.einsum_grad("ij,j", [A, pk.array(np.ones(2))], ones, out=[None, dx])
    assert_same(dx, np.float32([1, 1]))
    dA, dx = pk.zeros(3, "float64"), pk.zeros(3, "float32")
    pk.einsum_grad("i,i", [ones * 2.0**-100, ones], 1, out=[dA, dx], alpha=2.0**200)
    assert_same(dx, np.full(3, 2.0**100, "float32"))


def test_a_repeated_operand_adds_up_in_one_array():
    A, g = whole_numbers((3, 3)), whole_numbers((3, 3), seed=1)
    array, total = pk.array(A), pk.zeros((3, 3), "float32")
    pk.einsum_grad("ij,jk", [array, array], pk.array(g), out=[total, total], beta=1)
    assert_same(total, g @ A.T + A.T @ g)
    with pytest.raises(pk.ArgumentError, match="overlaps that of operand 0"):
        pk.einsum_grad("ij,jk", [array, array], pk.array(g), out=[total, total])


def test_repeats_in_a_gathered_matvec_accumulate():
    M, v, g = whole_numbers((5, 6)), whole_numbers(6, seed=1), whole_numbers(4, seed=2)
    rows, cols = [4, 0, 4, 1], [2, 2, 5, 0, 2]
    dM, dv = pk.zeros(M.shape, "float32"), pk.zeros(v.shape, "float32")
    A, x = pk.array(M).oindex[rows, cols], pk.array(v).oindex[cols]
    pk.matvec_grad(A, x, pk.array(g), out=[dM.oindex[rows, cols], dv.oindex[cols]], beta=1)
    expected = np.zeros_like(M), np.zeros_like(v)
    np.add.at(expected[0], np.ix_(rows, cols), np.outer(g, v[cols]))
    np.add.at(expected[1], cols, g @ M[np.ix_(rows, cols)])
    assert_same(dM, expected[0])
    assert_same(dv, expected[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wrt": 2}, "there are 2 operands"),
        ({"wrt": [False, True]}, "must be the positions of operands"),
        ({"out": [None]}, "out has 1 entries"),
        ({"beta": 1}, "no array for operand 0"),
        ({"wrt": 0, "out": [None, np.zeros(3)]}, "which wrt leaves out"),
        ({"out": [None, np.zeros(4)]}, r"the gradient of operand 1 has shape \(4\)"),
        ({"out": [None, np.zeros(3, int)]}, "must be real or complex"),
        ({"out": [None, np.zeros(3)], "beta": 2}, "0 to overwrite"),
    ],
)
def test_mistakes_in_asking_for_gradients_are_refused_by_name(options, message):
    with pytest.raises(pk.ArgumentError, match=message):
        pk.einsum_grad("ij,j", [np.ones((2, 3)), np.ones(3)], np.ones(2), **options)


def torch_device():
    torch = pytest.importorskip("torch")
    return torch, "cuda" if pk.current_queue().device.backend == "cuda" and torch.cuda.is_available() else "cpu"


@pytest.mark.parametrize("seed", seeds(6, 20))
def test_autograd_matches_pytorchs_own(seed):
    torch, device = torch_device()
    import polykern.torch

    random = np.random.default_rng([2, seed])
    subscripts, shapes = random_expression(random)
    dtypes = random_dtypes(random, len(shapes), INEXACT)
    operands = [torch.tensor(whole(random, *both), device=device) for both in zip(shapes, dtypes, strict=True)]
    for operand in operands:
        operand.requires_grad_()
    ours = polykern.torch.einsum(subscripts, *[operand.conj() for operand in operands])
    theirs = torch.einsum(subscripts, *[operand.conj().to(ours.dtype) for operand in operands])
    assert torch.equal(ours, theirs)
    cotangent = torch.tensor(whole(random, ours.shape, np.result_type(*dtypes)), device=device)
    for got, expected in zip(*(torch.autograd.grad(y, operands, cotangent) for y in (ours, theirs)), strict=True):
        assert got.dtype == expected.dtype
        assert torch.equal(got, expected)


def test_autograd_passes_gradcheck_with_a_repeated_operand():
    torch, device = torch_device()
    import polykern.torch

    A = torch.tensor(whole_numbers((3, 3), "complex128"), device=device, requires_grad=True)
    x = torch.tensor(whole_numbers(3, "float64"), device=device)
    assert torch.autograd.gradcheck(lambda A: polykern.torch.einsum("ij,jj,j->i", A, A, x), A)


def test_autograd_has_higher_derivatives():
    torch, device = torch_device()
    import polykern.torch

    def loss(einsum):
        return lambda x: einsum("i,i,i", x, x, x)

    A = torch.tensor(whole_numbers((3, 3), "complex128"), device=device, requires_grad=True)
    x = torch.tensor(whole_numbers(3, "float64"), device=device, requires_grad=True)
    constant = torch.tensor(whole_numbers(3, "float64", 1), device=device)
    assert torch.autograd.gradgradcheck(lambda A, x: polykern.torch.einsum("ij,jj,j,k->i", A, A, x, constant), (A, x))
    hessian = torch.autograd.functional.hessian
    assert torch.equal(hessian(loss(polykern.torch.einsum), x), hessian(loss(torch.einsum), x))


def test_autograd_keeps_the_labels_that_it_was_given():
    torch, device = torch_device()
    import polykern.torch

    A, labels = torch.ones(2, 2, device=device, requires_grad=True), [[0, 1], [0]]
    sums = polykern.torch.einsum(labels, A)
    labels[1][0] = 1
    sums.backward(torch.tensor([1.0, 2.0], device=device))
    assert A.grad.tolist() == [[1, 1], [2, 2]]
