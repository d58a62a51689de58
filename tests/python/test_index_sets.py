import numpy as np
import polykern as pk
import pytest
from support import assert_same, copy_late, twice, whole_numbers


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
