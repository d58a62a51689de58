"""What copies in NumPy copies here, and what is a view there is a view here."""

import operator

import numpy as np
import polykern as pk
import pytest
from support import IS_FULL, assert_same, whole_numbers


def test_elements_can_be_swapped():
    x = pk.array([1, 2, 3, 4])
    x[0], x[1] = x[1], x[0]
    assert_same(x, [2, 1, 3, 4])


def test_a_mask_a_list_and_conj_give_copies():
    x, z = pk.array([1, 2, 3, 4]), pk.array(np.complex64([1j, 2]))
    masked, listed, conjugate = x[x > 2], x[[0, 1]], z.conj()
    masked *= 10
    listed[0] = 7
    z *= 1j
    assert_same(x, [1, 2, 3, 4])
    assert_same(masked, [30, 40])
    assert_same(conjugate, np.complex64([-1j, 2]))


def test_an_element_is_a_number_that_operators_in_place_leave_alone():
    x = pk.array(np.int8([1, 2]))
    first = same = x[0]
    first /= 2
    x[1] += 5
    assert (float(first), int(same)) == (0.5, 1)
    assert_same(x, np.int8([1, 7]))


def test_an_operators_single_result_is_a_number_too():
    x, total, running = pk.array([1.0, 2, 3]), 0, []
    for element in x:
        total += element
        running.append(total)
    assert list(map(float, running)) == [1, 3, 6]
    square = before = x @ x
    square *= 2
    assert (float(before), float(square)) == (14, 28)
    pk.reduce("sum", "x", x=x, out=before)
    assert float(before) == 6


def test_a_number_that_something_follows_changes_in_place():
    x = pk.array([1, 2, 3])
    counter, step, count, viewed = x[0], x[1] * 5, x[0] + 0, x[2] + 0
    chosen, view = x[pk.IndexSet(pk.array([2, 1, 0]), count)], viewed[None]
    with pk.Recording() as steps:
        counter += step
    steps.replay()
    step *= 10
    steps.replay()
    count += 1
    viewed += 1
    assert (int(counter), chosen.numpy().tolist(), view.item()) == (111, [3, 2], 4)


def test_slices_oindex_and_the_adjoint_stay_views():
    z = pk.array(np.complex64([1j, 2, 3]))
    views = z[0, ...], z.oindex[[0, 2, 1]], z.oindex[0], z.H, z[:1]
    z[0] = 5j
    assert [view.numpy().flat[0] for view in views] == [5j, 5j, 5j, -5j, 5j]


def test_one_struct_is_a_view_but_a_number_from_it_is_a_copy():
    bodies = pk.array(np.array([(1, 2), (3, 4)], [("id", "i4"), ("mass", "f4")]))
    bodies[0]["mass"], bodies[1]["mass"] = bodies[1]["mass"], bodies[0]["mass"]
    assert_same(bodies["mass"], np.float32([4, 2]))


@pytest.mark.parametrize(
    "write",
    [
        lambda z, ones: pk.map("y = x", y=z[[0, 2]], x=ones),
        lambda z, ones: pk.map("y += x", y=z[[0, 2, 1]][:2], x=ones),
        lambda z, ones: pk.map("y = 1", y=z.conj()),
        lambda z, ones: pk.reduce("sum", "x", x=ones, out=z[0]),
        lambda z, ones: pk.matvec(ones.broadcast_to(2, 2), ones, out=z[np.array([True, False, True])]),
        lambda z, ones: pk.einsum("i->i", ones, out=z[[0, 2]]),
        lambda z, ones: pk.scan("sum", ones, out=z[[0, 2]]),
        lambda z, ones: pk.scatter_add(z[[0, 0]], ones),
        lambda z, ones: pk.random("normal", seed=1, out=z[[0, 2]].real),
        lambda z, ones: np.add(ones, ones, out=z[[0, 2]]),
        lambda z, ones: pk.Program("kernel k(const c64 x[:], c64 y[:]) { y[0] = x[0]; }").k(ones, z[[0, 2]], range=1),
        lambda z, ones: pk.IndexSet(pk.array([0, 1]), count=pk.array([2])[0]),
        lambda z, ones: pk.Sparse.from_csr(z[[0, 2]], [0, 1], [0, 2], (1, 2)),
    ],
)
def test_a_copy_is_refused_where_a_view_was_meant(write):
    z = pk.zeros(3, "complex64")
    with pytest.raises(pk.ArgumentError, match=r"oindex.*copy\(\)"):
        write(z, pk.array(np.ones(2, "complex64")))


def test_a_copy_may_be_any_input_and_its_own_copy_any_output():
    x = pk.array(np.float32([1, 2, 3]))
    own = x[[2, 0]].copy()
    pk.map("y += x", y=own, x=x[[2, 0]])
    pk.Program("kernel k(f32 y[:], const f32 x[:], f32 a) { y[0] += a * x[0]; }").k(own, x[[1]], x[2], range=1)
    assert_same(own, np.float32([12, 2]))


def random_subscript(random, shape):
    """Lists have no repeats, since assigning through those is refused."""

    def item(size, kind):
        if kind == "list":
            return (random.permutation(size)[: random.integers(1, size + 1)] - size * random.integers(2)).tolist()
        if kind == "mask":
            return random.permutation(size) < random.integers(1, size + 1)
        if kind == "slice":
            return slice(random.choice([None, size // 2]), None, random.choice([1, 1, -1, 2]))
        position = int(random.integers(-size, size))
        return {"integer": position, "scalar": np.int64(position), "0-d": np.array(position)}[kind]

    kinds = random.choice(["slice", "slice", "integer", "integer", "scalar", "0-d"], len(shape)).tolist()
    if kinds and random.random() < 0.4:
        kinds[random.integers(len(kinds))] = random.choice(["list", "mask"])
    items = [item(size, kind) for size, kind in zip(shape, kinds, strict=True)]
    ending = random.integers(6)
    return tuple(
        items[:-1] if ending == 0 else [*items, ...] if ending == 1 else [None, *items] if ending == 2 else items
    )


def operand_for(random, pairs, shape):
    """One of the arrays so far, of the same shape or with none, or else a number."""
    fitting = [pair for pair in pairs if np.shape(pair[0]) in (shape, ())]
    number = complex(*random.integers(-2, 3, 2))
    return fitting[random.integers(len(fitting))] if fitting and random.random() < 0.7 else (number, number)


def take_random_step(random, pairs):
    place = random.integers(len(pairs))
    theirs, ours = pairs[place]
    key = random_subscript(random, np.shape(theirs))
    kinds = ["subscript", "subscript", "assign", "in place", "in place at", "conj", "T"]
    kind = random.choice(kinds if isinstance(theirs, np.ndarray) else ["in place", "conj"])
    apply = random.choice([operator.iadd, operator.isub, operator.imul])
    values = operand_for(random, pairs, np.shape(theirs[key] if kind in ("assign", "in place at") else theirs))
    if apply is operator.imul:  # which keeps the numbers small, and so exact
        values = 1j, 1j
    print(place, kind, key, apply.__name__)
    if kind == "subscript":
        pairs.append((theirs[key], ours[key]))
    elif kind in ("conj", "T"):
        pairs.append((theirs.conj(), ours.conj()) if kind == "conj" else (theirs.T, ours.T))
    elif kind == "in place":
        pairs.append((apply(theirs, values[0]), apply(ours, values[1])))
    else:
        # NumPy does not promise what an assignment gives where its two sides overlap.
        for array, value in (theirs, np.copy(values[0])), (ours, values[1]):
            array[key] = value if kind == "assign" else apply(array[key], value)


@pytest.mark.parametrize("seed", range(400 if IS_FULL else 40))
def test_random_sequences_leave_every_array_as_numpy_does(seed):
    random = np.random.default_rng([16, seed])
    start = whole_numbers((3, 3) if seed % 2 else 4, "complex64", seed)
    pairs = [(start.copy(), pk.array(start))]
    for _ in range(10):
        take_random_step(random, pairs)
    for theirs, ours in pairs:
        assert_same(ours, theirs)
