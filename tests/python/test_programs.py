import numpy as np
import polykern as pk
import pytest
from support import ROOT, assert_same, whole_numbers

SOURCE = """
struct Rule { f32 scale; i32 shift; };
kernel fill<T, i32 STEP = 1>(f32 y[:, :], Rule rule, i32 range) {
    index i = global_id(0), j = global_id(1);
    y[i, j] = T(rule.scale * (i * STEP + j)) + rule.shift + range;
}
kernel sizes(i32 y[:]) { y[global_id(0)] = group_size(0); }
"""
RULE = np.array((0.5, 10), [("scale", "f4"), ("shift", "i4")])[()]


def test_the_designs_histogram_counts_numpys_bytes():
    program = pk.Program((ROOT / "examples/samples.pk").read_text())
    data = np.random.default_rng(0).integers(0, 256, 1000).astype(np.uint8)
    counts = np.zeros(64, np.uint32)
    assert program.histogram(counts, data, range=len(data), group=None, BINS=64) is None
    np.testing.assert_array_equal(counts, np.bincount(data % 64, minlength=64))


def test_a_kernel_takes_types_constants_structs_and_a_dict():
    y = pk.empty((2, 3), "float32")
    pk.Program(SOURCE)["fill"](y, {"range": 100}, rule=RULE, T=np.int32, STEP=3, range=y.shape)
    assert_same(y, np.float32([[110, 110, 111], [111, 112, 112]]))


def test_the_group_can_be_given_or_tuned():
    program, y = pk.Program(SOURCE), pk.empty(32, "int32")
    program.sizes(y, range=32, group=8)
    assert_same(y, np.full(32, 8, np.int32))
    program.sizes(y, range=[32], tune={"group": [4, (16,)]})
    assert set(y.numpy()) in ({4}, {16})


def test_a_program_uses_others_and_lists_its_kernels():
    helpers = pk.Program("f32 twice(f32 x) { return 2 * x; }")
    program = pk.Program("kernel go(f32 x[:]) { x[global_id(0)] = twice(x[global_id(0)]); }", uses=[helpers])
    del helpers
    host = whole_numbers(5)
    x = pk.array(host)
    program.go(x, range=5)
    assert_same(x, 2 * host)
    assert "go" in dir(program) and "go" in repr(program) and not hasattr(program, "stop")


def test_mistakes_are_named():
    with pytest.raises(pk.SourceError, match=r"mine\.pk:1:"):
        pk.Program("kernel (", name="mine.pk")
    program, y = pk.Program(SOURCE), pk.empty(4, "int32")
    for wrong, words in [
        (lambda: pk.Program(b""), "source"),
        (lambda: pk.Program("", uses=[None]), "Programs"),
        (lambda: program.size, "it has fill, sizes"),
        (lambda: program.sizes(y), "needs a range"),
        (lambda: program.sizes(range=4), "y is missing"),
        (lambda: program.sizes(y, y, range=4), "given more"),
        (lambda: program.sizes(z=y, range=4), "no parameter named 'z'"),
        (lambda: program.sizes(y, range=(1, 1, 1, 1)), "limit is 3"),
        (lambda: program.sizes(y, range=4.0), "integer"),
        (lambda: program.sizes(y, range=4, tune=[4]), "dict"),
        (lambda: program.sizes(y, range=4, tune={"group": 4}), "list"),
        (lambda: program.sizes(object(), range=4), "an argument is of"),
    ]:
        with pytest.raises(pk.Error, match=words):
            wrong()


def test_a_checked_queue_reports_when_the_array_is_read():
    with pk.Queue(check=True):
        y = pk.empty(4, "int32")
        pk.Program(SOURCE).sizes(y, range=5)
    with pytest.raises(pk.BoundsError, match="sizes"):
        y.numpy()
