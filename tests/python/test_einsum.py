import numpy as np
import polykern as pk
import pytest
from random_einsum import random_dtypes, random_expression, random_view, seeds, whole, widened
from support import assert_same, whole_numbers

pytestmark = pytest.mark.einsum


@pytest.mark.parametrize("seed", seeds(12, 40))
def test_random_expressions_over_views_match_numpy(seed):
    random = np.random.default_rng(seed)
    subscripts, shapes = random_expression(random)
    dtypes = random_dtypes(random, len(shapes))
    operands = [random_view(random, whole(random, *both)) for both in zip(shapes, dtypes, strict=True)]
    exact = np.asarray(np.einsum(subscripts, *[widened(operand.values) for operand in operands]))
    views = [operand.view for operand in operands]
    print(subscripts, shapes, dtypes)
    if random.random() < 0.5:
        got = pk.einsum(subscripts, *views)
        assert got.dtype == np.result_type(*dtypes) or len(set(dtypes)) > 2  # where NumPy's rule is not associative
        assert_same(got, exact.astype(got.dtype))
        return
    dtype = np.result_type(*dtypes, np.int8)
    alpha, beta = (
        random.choice([1, -2]) * (1j if dtype.kind == "c" and random.random() < 0.5 else 1),
        random.integers(3),
    )
    out = random_view(random, whole(random, exact.shape, dtype) if beta else np.full(exact.shape, 100, dtype))
    assert pk.einsum(subscripts, *views, out=out.view, alpha=alpha.item(), beta=int(beta)) is out.view
    out.check(np.asarray(alpha * exact + beta * widened(out.values)).astype(dtype))


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("ii", [(4, 4)]),
        ("iji->ij", [(3, 2, 3)]),
        ("ba", [(2, 3)]),
        ("aZ, Z B", [(2, 3), (3, 4)]),
        ("i,j", [(3,), (4,)]),
        (",i->", [(), (3,)]),
        ("", [()]),
        ("i...j,j...", [(2, 5, 1, 3), (3, 4)]),
        ("...i->...", [(3,)]),
        ("i...->i", [(3,)]),
        ("ij,ij->i", [(3, 1), (1, 4)]),
        ("bij,bjk,bk->bi", [(2, 3, 4), (2, 4, 5), (2, 5)]),
        ("ij,jk", [(3, 0), (0, 2)]),
        ("ij,jk", [(0, 3), (3, 2)]),
    ],
)
def test_subscripts_mean_what_they_do_in_numpy(subscripts, shapes):
    operands = [whole_numbers(shape, seed=seed) for seed, shape in enumerate(shapes)]
    assert_same(pk.einsum(subscripts, *map(pk.array, operands)), np.einsum(subscripts, *operands))


def test_integer_labels_serve_more_indices_than_there_are_letters():
    count, random = 150, np.random.default_rng(0)
    matrices = [np.eye(3, dtype="float32")[random.permutation(3)] * random.choice([-1, 1], 3) for _ in range(count)]
    matrices = [matrix.astype("float32") for matrix in matrices]
    labels = [[-i, -i - 1] for i in range(count)] + [[0, -count]]
    assert_same(pk.einsum(labels, *map(pk.array, matrices)), np.linalg.multi_dot(matrices))


def test_numpys_paths_are_followed():
    operands = [whole_numbers(shape, seed=seed) for seed, shape in enumerate([(2, 3), (3, 4), (4, 5), (5, 2)])]
    arrays, expected = [*map(pk.array, operands)], np.einsum("ab,bc,cd,de", *operands)
    for path in np.einsum_path("ab,bc,cd,de", *operands)[0], np.array([[0, 1, 2, 3]]), [(1,), (0, 2), (1, 0), (0, 1)]:
        assert_same(pk.einsum("ab,bc,cd,de", *arrays, path=path), expected)
    assert pk.einsum_path("ab,bc,cd,de", *arrays, path=[(1,), (0, 2), (1, 0), (0, 1)]).path == [(0, 3), (0, 1), (0, 1)]


def test_intermediates_are_as_precise_as_the_result():
    third = np.float32([[1 / 3]] * 2).T
    got = pk.einsum("ij,jk,k", third, third.T.repeat(2, 1), np.float64([1, 1]), path=[(0, 1), (0, 1)])
    assert got.item() == 4 * np.float64(third[0, 0]) ** 2
    large = pk.array(np.full((2, 2), 300, "float16"))
    assert pk.einsum("ij,jk,ki", large, large, large / 300 / 256, path=[(0, 1), (0, 1)]).item() == np.float16(2812.5)


@pytest.mark.parametrize("path", [[(0, 1), (0, 1)], [(0, 2), (0, 1)]])
@pytest.mark.parametrize(
    ("subscripts", "size"), [("i,i,i", 2), ("i,j,k", 2), ("i,i,i", 40000), ("ij,j,i", 200), ("ij,jk,ik", 64)]
)
def test_integers_do_not_wrap_where_another_operand_is_real(subscripts, size, path):
    values = [2**62, 2**40, np.float64(0.5)]
    operands = [np.full((size,) * len(term), x) for term, x in zip(subscripts.split(","), values, strict=True)]
    arrays = [*map(pk.array, operands)]
    expected = np.einsum(subscripts + "->", *operands)
    assert_same(pk.einsum(subscripts + "->", *arrays, path=path), expected)
    gradient = pk.einsum_grad(subscripts + "->", arrays, 1, wrt=2, path=path)[2]
    assert_same(gradient, np.full(gradient.shape, 2 * expected / gradient.size))


def test_uint64_meets_a_signed_type_as_a_real():
    A, x = np.uint64([[2**63 + 2048, 2048]]), np.int8([1, -1])
    assert_same(pk.matvec(pk.array(A), pk.array(x)), A @ x)
    assert_same(pk.matmul(pk.array(A), pk.array(x[:, None])), A @ x[:, None])
    assert_same(pk.einsum("ij,i,j", pk.array(A), pk.array(np.uint8([4])), pk.array(x)), np.float64(2**65))
    assert_same(pk.einsum("i,i", pk.array(A[0]), pk.array(np.uint8([1, 1]))), np.uint64(2**63 + 4096))


@pytest.mark.parametrize("seed", seeds(6, 16))
def test_what_random_index_sets_leave_out_has_no_effect(seed):
    """Several sets may pick along one label. Wherever one has a hole, every operand and the cotangent hold NaN."""
    random = np.random.default_rng([3, seed])
    terms = ["".join(random.choice(list("abc"), random.integers(1, 3), replace=False)) for _ in range(1 + seed % 4)]
    kept = "".join(label for label in "abc" if label in "".join(terms) and random.random() < 0.4)
    subscripts = f"{','.join(terms)}->{kept}"
    counts = [{label: int(random.integers(1, 5)) for label in term if random.random() < 0.6} for term in terms]
    print(subscripts, counts)

    def common(term):
        return tuple(slice(min(own.get(label, 4) for own in counts)) for label in term)

    def padded(values, term, filling):
        made = np.full((4,) * len(term), filling, "float32")
        made[common(term)] = values
        return made

    def picked(values, term, own):
        sets = [pk.IndexSet(pk.array([3, 2, 1, 0]), pk.array(own[x])) if x in own else slice(None) for x in term]
        memory = np.flip(padded(values, term, np.nan), [axis for axis, x in enumerate(term) if x in own])
        return pk.array(memory).oindex[tuple(sets)]

    *values, cotangent = (whole(random, (4,) * len(term), "float32")[common(term)] for term in [*terms, kept])
    operands = [picked(*all_three) for all_three in zip(values, terms, counts, strict=True)]
    path = [tuple(random.choice(left, 2, replace=False)) for left in range(len(terms), 1, -1)]
    assert_same(pk.einsum(subscripts, *operands, path=path), np.einsum(subscripts, *values))
    gradients = pk.einsum_grad(subscripts, operands, pk.array(padded(cotangent, kept, np.nan)), path=path)
    for place, term in enumerate(terms):
        factors = [np.ones_like(x) if k == place else x for k, x in enumerate(values)]
        expected = np.einsum(f"{','.join(terms)},{kept}->{term}", *factors, cotangent)
        assert_same(gradients[place], padded(expected, term, 0)[tuple(slice(counts[place].get(x)) for x in term)])


def test_a_count_of_true_terms_does_not_wrap_to_false():
    true = pk.array(np.ones(2, bool))
    assert_same(pk.einsum([[i] for i in range(64)] + [[]], *[true] * 64), True)


def test_matmul_and_its_operator_match_numpy():
    A, B, C = whole_numbers((2, 1, 3, 4)), whole_numbers((5, 4, 4), seed=1), whole_numbers((2, 5, 3, 4), seed=2)
    assert_same(pk.array(A) @ pk.array(B), A @ B)
    out = pk.array(C)
    assert pk.matmul(pk.array(A), pk.array(B), out, alpha=2, beta=-1) is out
    assert_same(out, 2 * A @ B - C)
    out @= pk.array(B)
    assert_same(out, (2 * A @ B - C) @ B)
    with pytest.raises(pk.ArgumentError, match="cannot replace"):
        out @= pk.array(B[..., :2])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda A: pk.einsum("ij,jk", A), pk.ArgumentError, "are for 2 operands, but there are 1"),
        (lambda A: pk.einsum("ij"), pk.ArgumentError, "one operand or more"),
        (lambda A: pk.einsum(A, A), pk.ArgumentTypeError, "must be a string, or a list of labels"),
        (lambda A: pk.einsum([[0, 1]], A), pk.ArgumentError, "1 operands and the result need one each"),
        (lambda A: pk.einsum([[0], [0]], A), pk.ArgumentError, "operand 0 has 2 axes, but 1 labels"),
        (lambda A: pk.einsum([[0, "j"], []], A), pk.ArgumentTypeError, "lists of integers"),
        (lambda A: pk.einsum([[0, 2**40], []], A), pk.ArgumentError, "32 bits"),
        (lambda A: pk.einsum("ij", "text"), pk.ArgumentTypeError, "an operand"),
        (lambda A: pk.einsum("ij", A, beta=1), pk.ArgumentError, "beta scales out"),
        (lambda A: pk.einsum("ij,ij", A, A, path=[(0, 2)]), pk.ArgumentError, r"step 0 of the path is \(0, 2\)"),
        (lambda A: pk.einsum("ij,ij", A, A, path=[]), pk.ArgumentError, "leaves 2 tensors"),
        (lambda A: pk.einsum("ij,ij", A, A, path="greedy"), pk.ArgumentTypeError, "a list of steps"),
        (lambda A: pk.einsum("ij", A, memory_limit=0), pk.ArgumentError, "memory_limit is 0"),
        (lambda A: pk.einsum("ij,ij,ij", A, A, A, memory_limit=1), pk.LimitError, "memory_limit is 1"),
        (lambda A: pk.matmul(A, A), pk.ArgumentError, "B has 2 rows, but A has 3 columns"),
    ],
)
def test_mistakes_are_refused_by_name(call, error, message):
    with pytest.raises(error, match=message):
        call(pk.array(whole_numbers((2, 3))))
