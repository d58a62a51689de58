import copy

import numpy as np
import polykern as pk
import pytest
from support import Tensor, assert_same, copy_late, twice, whole_numbers


def test_a_view_follows_the_indices_and_the_count():
    host, indices, count = whole_numbers((5, 3)), pk.array([4, 0, 2], "int32"), pk.array(2)
    rows = pk.array(host)[pk.IndexSet(indices, count)]
    assert rows.shape == (3, 3)
    assert float(pk.reduce("sum", "x", x=rows)) == host[[4, 0]].sum()
    indices[1], count[...] = 1, 3
    assert float(pk.reduce("sum", "x", x=rows)) == host[[4, 1, 2]].sum()


@twice
def test_reading_a_set_follows_a_write_on_another_queue():
    late, indices, x = pk.zeros(2, "float32"), pk.array([0, 1], "int32"), pk.array(np.float32([1, 2, 4, 8]))
    view, wanted = x[pk.IndexSet(indices, distinct=True)], pk.array(np.float32([2, 3]))
    with pk.Queue():
        copy_late(late, wanted)
        indices[:] = late
    with pk.Queue():
        total = pk.reduce("sum", "x", x=view)
    assert float(total) == 12


def test_a_bad_index_is_skipped_and_reported_at_the_next_wait():
    with pk.Queue() as queue:
        x = pk.zeros(3, "float32")
        x[pk.IndexSet(pk.array([2, -1], "int32"), distinct=True)] = 1
        with pytest.raises(pk.BoundsError):
            queue.wait()
        assert_same(x, np.float32([0, 0, 1]))


def test_a_set_needs_integers_on_the_device():
    for indices in [[0, 1], np.arange(2), pk.array([0.5]), pk.array([[0]])]:
        with pytest.raises(pk.ArgumentError):
            pk.IndexSet(indices)


def negative_three():
    x = pk.array(np.float32([3, -1, 4, -2, 5, -6]))
    return x, pk.select("x < 0", x=x)


def test_what_is_absent_stays_absent_in_a_result():
    x, s = negative_three()
    doubled = x[s] * 2
    assert doubled.shape == (6,)
    assert float(pk.reduce("sum", "v", v=doubled)) == -18
    assert float(pk.reduce("max", "v", v=doubled + 1, init=-np.inf)) == -1
    assert (np.max(doubled), np.mean(doubled), len(doubled), 0 in doubled) == (-2, -6, 3, False)
    assert [float(value) for value in doubled] == [-2, -4, -12]
    assert repr(doubled).startswith("Array([ -2.,  -4., -12.], shape=(6,)")
    assert float(doubled[-1]) == -12
    assert pk.from_dlpack(Tensor(doubled)).shape == (3,)
    for made in x[s], x[s].copy(), +x[s], x[s].astype("int8").astype("float32"), pk.array(x[s]), copy.deepcopy(x[s]):
        assert_same(made, np.float32([-1, -2, -6]))
    assert_same(x[s].imag, np.zeros(3, "float32"))
    assert_same(pk.sort(x[s]), np.float32([-6, -2, -1]))
    assert_same(pk.argsort(doubled), np.int64([2, 1, 0]))
    assert_same(pk.scan("sum", doubled), np.float32([-2, -6, -18]))
    x[s] = -doubled
    assert_same(x, np.float32([3, 2, 4, 4, 5, 12]))


def test_a_result_keeps_its_entries_when_the_set_changes():
    x, s = negative_three()
    doubled = x[s] * 2
    pk.select("x != 5", x=x, out=s)
    assert_same(doubled, np.float32([-2, -4, -12]))
    assert_same(x[s] + doubled, np.float32([1, -5, -8]))
    pk.select("x > 9", x=x, out=s)
    assert_same(x[s] + doubled, np.float32([]))


def test_products_and_reductions_are_absent_along_the_axes_that_they_keep():
    host, v = whole_numbers((2, 4, 4)), whole_numbers(4, seed=1)
    A, s = pk.array(host), pk.IndexSet(pk.array([1, 0, 1, 1]), pk.array(2))
    rows, columns, batch = A.oindex[:, s], A.oindex[:, :, s], A[pk.IndexSet(pk.array([1, 0]), pk.array(1))]
    assert_same(rows @ v, host[:, [1, 0]] @ v)
    assert_same(columns @ v, host[:, :, [1, 0]] @ v[:2])
    assert_same(rows @ columns, host[:, [1, 0]] @ host[:, :, [1, 0]])
    assert_same(A[0] @ batch, host[0] @ host[1:])
    assert_same(pk.matvec(A, batch[:, 0]), host[:1] @ host[1, 0])
    assert_same(pk.reduce("sum", "a", a=rows, axis=0), host[:, [1, 0]].sum(0))
    assert_same(
        pk.reduce("sum", "a * v", a=columns, v=v, axis=1, keepdims=True), host[:, :, [1, 0]].sum(1)[:, None] * v[:2]
    )


def test_the_present_entries_meet_arrays_of_their_own_length():
    v = pk.array([3.0, -1, 4, -2, 5, -3, -4])
    negative = pk.select("v < 0", v=v)
    doubled = v[negative] * 2
    assert (doubled.shape, doubled.size) == ((7,), 4)
    assert_same(doubled.reshape(2, -1), np.float64([[-2, -4], [-6, -8]]))
    assert_same(doubled + np.abs(doubled), np.zeros(4))
    assert float(doubled @ np.ones(4)) == -20
    v[negative] = np.abs(v[negative])
    v[negative] += [10, 20, 30, 40]
    assert_same(v, np.float64([3, 11, 4, 22, 5, 33, 44]))
    with pytest.raises(pk.ArgumentError):
        v[negative] = [1, 2, 3]
    with pk.Recording(), pytest.raises(pk.CaptureError, match="`shape`"):
        len(doubled)


def test_what_a_set_with_no_count_gives_is_a_plain_array():
    x = pk.array([1.0, 2, 3, 4])
    doubled = x[pk.IndexSet(pk.array([2, 0, 1, 3]))] * 2
    assert float(pk.reduce("max", "d", d=doubled)) == 8
    assert_same(pk.sort_by_key(-x, doubled)[1], np.float64([8, 4, 2, 6]))


@pytest.mark.parametrize("compute", [lambda v: v * 1, lambda v: v.copy(), lambda v: pk.scan("max", v)])
def test_a_bad_index_leaves_no_old_memory_in_a_result(compute):
    x = pk.array([1.0, 2, 3, 4])
    picked = x[pk.IndexSet(pk.array([0, 9, 1, 2]))]
    assert_same(x * 77, 77 * np.float64([1, 2, 3, 4]))  # whose memory goes back to the pool
    result = compute(picked)
    with pytest.raises(pk.BoundsError, match="held 9"):
        result.numpy()
    assert_same(result, np.float64([1, 0, 2, 3]))


def test_the_places_of_a_strided_matrix_are_refused_with_a_way_to_write_them():
    A = pk.array([[1, -2], [-3, 4]]).T
    with pytest.raises(pk.ArgumentError, match="write with a map"):
        A[pk.select("A < 0", A=A)] = 0


def test_a_recorded_result_follows_each_replay():
    x, s = negative_three()
    with pk.Recording() as steps:
        doubled = x[s] * 2
    with pytest.raises(pk.CaptureError, match="not been replayed"):
        doubled.numpy()
    steps.replay()
    assert_same(doubled, np.float32([-2, -4, -12]))
    pk.select("x > 3", x=x, out=s)
    steps.replay()
    assert_same(doubled, np.float32([8, 10]))


def test_the_places_of_a_matrix_are_its_elements():
    host = whole_numbers((2, 3, 4))
    A = pk.array(host)
    s = pk.select("A < 0", A=A[0])
    assert_same(A[0][s], host[0][host[0] < 0])
    assert_same(A[0].reshape(-1)[s], host[0][host[0] < 0])
    assert_same(A[:, s], host[:, host[0] < 0])
    assert_same(A[..., s], host[:, host[0] < 0])
    with pytest.raises(pk.BoundsError, match=r"places in the shape \(3, 4\)"):
        A[s] = 0
    A[pk.select("A < 0", A=A)] = 0
    assert_same(A, np.maximum(host, 0))


def test_a_fault_reaches_whoever_reads_what_depends_on_it():
    x, outside = pk.array(np.float32([1, 2, 3])), pk.IndexSet(pk.array([0, 7]))

    def faulty_total():
        with pk.Queue():
            return pk.reduce("sum", "x", x=x[outside])

    def through_a_third_queue(total):
        with pk.Queue():
            doubled = total * 2
        return float(doubled + 1)

    for read in lambda total: (total / 2).numpy(), through_a_third_queue, lambda total: pk.from_dlpack(Tensor(total)):
        with pytest.raises(pk.BoundsError, match="held 7"):
            read(faulty_total())
        assert_same(x + 1, np.float32([2, 3, 4]))
