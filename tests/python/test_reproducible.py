import numpy as np
import polykern as pk
import pytest
from support import assert_same


def pairwise_sums(rows):
    while rows.shape[1] > 1:
        rows = rows[:, ::2] + rows[:, 1::2]
    return rows[:, 0]


def test_a_reproducible_queue_and_its_recordings_add_in_pairs():
    """Any other order of adding would change some of these sums."""
    host = np.random.default_rng(9).standard_normal((64, 1024), np.float32)
    try:
        queue = pk.Queue(reproducible=True)
    except pk.UnsupportedError as error:
        pytest.skip(str(error))
    with queue:
        A = pk.array(host)
        assert_same(pk.reduce("sum", "A", A=A, axis=1), pairwise_sums(host))
        with pk.Recording() as steps:
            sums = pk.reduce("sum", "A", A=A, axis=1)
        steps.replay()
    assert_same(sums, pairwise_sums(host))
    with pk.Queue(reproducible=False), pytest.raises(pk.ArgumentError, match="made in reproducible mode"):
        steps.replay()
