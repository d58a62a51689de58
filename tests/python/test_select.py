import numpy as np
import polykern as pk
import pytest
from support import VIEWS, assert_same, copy_late, sweep, twice, whole_numbers


def assert_picks(chosen, mask):
    assert_same(chosen.count, np.int64(np.count_nonzero(mask)))
    np.testing.assert_array_equal(chosen.numpy(), np.flatnonzero(mask), strict=True)


@pytest.mark.parametrize("limit", [-9, 0, 9], ids=["all", "some", "none"])
def test_the_places_are_those_of_flatnonzero(limit):
    host = whole_numbers(1000)
    host[::7] = np.nan
    chosen = pk.select("x > limit", x=pk.array(host), limit=limit)
    assert chosen.indices.shape == (1000,)
    assert_picks(chosen, host > limit)


def test_operands_broadcast_and_places_count_in_row_major_order():
    A, row = whole_numbers((9, 13)), whole_numbers(9, seed=1)
    assert_picks(pk.select("out < row", {"out": pk.array(A).T}, row=row), A.T < row)


def test_an_empty_operand_gives_an_empty_set():
    x = pk.empty((2, 0), "float32")
    chosen = pk.select("x > 0", x=x)
    assert_picks(chosen, [])
    assert x[:, chosen].shape == (2, 0)


def test_a_recording_refills_a_set_and_its_views_follow():
    host = whole_numbers(1000)
    x = pk.array(host)
    chosen = pk.select("x > limit", x=x, limit=9)
    active = x[chosen]
    with pk.Recording() as steps:
        assert pk.select("x > limit", x=x, limit=0, out=chosen) is chosen
        pk.map("x -= 1", x=active)
        left = pk.select("x > limit", x=x, limit=0)
    for _ in range(2):
        steps.replay()
        assert_picks(chosen, host > 0)
        host[host > 0] -= 1
        assert_same(x, host)
        assert_picks(left, host > 0)


def test_a_set_with_too_little_room_says_so():
    host = whole_numbers(1000)
    few = pk.select("x > limit", x=pk.array(host), limit=0, out=pk.IndexSet(pk.empty(8, "int64"), pk.array(0)))
    assert_same(few.indices, np.flatnonzero(host > 0)[:8])
    with pytest.raises(pk.BoundsError, match=f"count is {np.count_nonzero(host > 0)}, but it has room for 8"):
        few.numpy()


def test_a_set_with_no_count_uses_all_of_its_indices():
    indices = pk.array([2, 0])
    whole = pk.IndexSet(indices)
    assert whole.indices is indices and whole.count is None
    assert whole.numpy().tolist() == [2, 0]


def test_a_wrong_select_is_refused():
    x = pk.array(whole_numbers(300))
    for options, message in [
        ({"out": x}, "must be an IndexSet"),
        ({"out": pk.IndexSet(pk.empty(300, "int64"))}, "has no count"),
        ({"out": pk.IndexSet(pk.empty(300, "int8"), pk.array(0))}, "may have to hold 299"),
        ({"y": x[1:]}, "299"),
        ({"program": ""}, "must be a Program"),
    ]:
        with pytest.raises(pk.ArgumentError, match=message):
            pk.select("x > y", **{"x": x, "y": 0, **options})
    with pytest.raises(pk.SourceError, match="'y'"):
        pk.select("x > y", x=x)


@sweep
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views_and_helpers_agree_with_numpy(view):
    host, program = whole_numbers((5, 70, 1100), "int16"), pk.Program("bool is_odd(i32 n) { return n & 1; }")
    assert_picks(pk.select("is_odd(x)", x=view(pk.array(host)), program=program), view(host) % 2)


@sweep
@twice
def test_a_set_is_ordered_with_other_queues():
    x, wanted = pk.zeros(4, "float32"), pk.array(np.float32([0, 2, 0, 5]))
    queues = [pk.Queue() for _ in range(3)]
    with queues[0]:
        copy_late(x, wanted)
    with queues[1]:
        chosen = pk.select("x > 0", x=x)
    with queues[2]:
        assert float(pk.reduce("sum", "x", x=wanted[chosen])) == 7
