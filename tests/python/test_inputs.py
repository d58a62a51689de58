"""No input is ignored, narrowed or read as something else."""

import numpy as np
import polykern as pk
import pytest
from support import HAS_F64, assert_same, whole_numbers


@pytest.mark.parametrize(
    ("extra", "advice"),
    [
        ({"axes": 0}, "did you mean 'axis'"),
        ({"axes": (0, 1)}, "did you mean 'axis'"),
        ({"dim": 0}, "did you mean 'axis'"),
        ({"keepdim": True}, "did you mean 'keepdims'"),
        ({"initial": 5}, "did you mean 'init'"),
        ({"where": np.ones((2, 3), bool)}, "dict of operands"),
    ],
)
def test_a_keyword_that_is_neither_an_option_nor_used_is_refused(extra, advice):
    with pytest.raises(pk.ArgumentError, match=advice):
        pk.reduce("sum", "A", A=pk.array(whole_numbers((2, 3))), **extra)


def test_only_the_dict_and_arrays_that_give_the_shape_may_go_unused():
    x = pk.zeros(3, "float32")
    with pytest.raises(pk.ArgumentError, match="alpha is no option"):
        pk.map("x = alphas", x=x, alphas=1, alpha=2)
    with pytest.raises(pk.ArgumentError, match="axis is no option"):
        pk.select("x > 0", x=x, axis=0)
    assert int(pk.reduce("sum", "position(0)", {"unused": 1}, x=x)) == 3


@pytest.mark.parametrize(
    "use",
    [
        lambda m: pk.reduce("sum", "m", m=m),
        lambda m: pk.array(m),
        lambda m: pk.array([m, m]),
        lambda m: pk.from_dlpack(m),
        lambda m: pk.array([1, 2, 3]) + m,
        lambda m: pk.array([1, 2, 3]) * m[1],
        lambda m: pk.array([1, 2, 3, 4])[m],
        lambda m: pk.array([1, 2, 3]).__setitem__(..., m),
        lambda m: pk.einsum("i->", m),
        lambda m: pk.Sparse.from_triplets(m, [0, 0, 0], [0, 1, 2], (1, 3)),
    ],
)
def test_masked_elements_are_refused(use):
    with pytest.raises(pk.ArgumentError, match=r"masked elements.*filled\(\)"):
        use(np.ma.array([1, 2, 3], mask=[0, 1, 0]))


def test_a_masked_array_that_hides_nothing_is_an_array():
    plain = np.ma.array([1, 2, 3], mask=False)
    pk.map("m *= 2", m=plain)
    assert plain.tolist() == [2, 4, 6]


def test_a_scalar_of_numpy_keeps_its_type():
    x, z = pk.array([100000], "int32"), pk.zeros(1, "int64")
    pk.map("z = a * x", z=z, a=np.int64(100000), x=x)
    assert_same(z, [10**10])
    assert_same(pk.reduce("max", "a * x", a=np.uint32(100000), x=x), 10**10)
    assert_same(pk.matvec(x[None], pk.array([1], "int32"), alpha=np.int64(100000)), [10**10])
    pk.Program("kernel k<T>(i64 z[:], T a) { z[0] = a * a * a; }").k(z, np.int64(100000), range=1)
    assert_same(z, [10**15])
    if HAS_F64:
        assert_same(pk.reduce("sum", "a * x", a=np.float64(0.1), x=np.float32([3])), 0.1 * 3)


def test_a_0_d_array_must_fit_its_parameter():
    program, y = pk.Program("kernel k(i64 y[:], i32 n) { y[0] = n; }"), pk.zeros(1, "int64")
    for n in np.array(2**32 + 5), pk.array(2**32 + 5):
        with pytest.raises(pk.ArgumentError, match="does not fit i32"):
            program.k(y, n, range=1)
            y.numpy()
        assert_same(y, [0])


def test_a_list_must_fit_the_array_that_it_is_assigned_to():
    x = pk.zeros(2, "uint8")
    with pytest.raises(pk.ArgumentError, match="300"):
        x[:] = [1, 300]


def test_reals_into_integers_are_a_type_error():
    x = pk.array(np.float32([0.5, 1]))
    with pytest.raises(TypeError, match="would drop its fraction"):
        pk.einsum("i,i", x, x, out=pk.zeros((), "int32"))
    with pytest.raises(TypeError, match="would drop its fraction"):
        pk.reduce("sum", "x", x=x, out=np.zeros((), int))
    with pytest.raises(pk.ArgumentError) as later:
        pk.einsum("ij", x)
    assert not isinstance(later.value, TypeError)


def test_a_kernel_assigns_to_a_0_d_array_through_inout():
    s = pk.zeros((), "float32")
    with pytest.raises(pk.SourceError, match="inout f32 s"):
        pk.Program("kernel k(f32 s) { s = 7; }").k(s, range=1)
    pk.Program("kernel k(inout f32 s) { s = 7; }").k(s, range=1)
    assert float(s) == 7


STRUCTS = pk.Program("""
struct Place { f32 x, y; };
struct P { i32 id; f32 mass; Place at[2]; c64 z; };
kernel of_array(f32 out[:], const P all[:]) { out[0] = all[0].mass + all[0].at[1].y + imag(all[0].z); }
kernel of_value(f32 out[:], P one) { out[0] = one.mass + one.at[1].y + imag(one.z); }
""")
PLACE = [("x", "f4"), ("y", "f4")]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([("mass", "f4"), ("id", "i4"), ("at", PLACE, 2), ("z", "c8")], "'id' of (all|one) is at byte 4"),
        ([("id", "i4"), ("mass", "f4"), ("at", PLACE[::-1], 2), ("z", "c8")], "'at.x' of (all|one) is at byte 12"),
        ([("id", "i4"), ("mass", "i4"), ("at", PLACE, 2), ("z", "c8")], "has i32 at byte 4, but .* has f32"),
        ([("a", "i4"), ("b", "f4"), ("c", "f8", 3)], "has f64 at byte 8"),
    ],
)
def test_a_dtype_must_have_the_members_of_the_kernels_struct(members, message):
    out, given = pk.zeros(1, "float32"), np.zeros(1, members)
    for launch, argument in (
        (STRUCTS.of_array, given),
        (STRUCTS.of_array, pk.array(given)),
        (STRUCTS.of_value, given[0]),
    ):
        with pytest.raises(pk.ArgumentError, match=message):
            launch(out, argument, range=1)


def test_members_may_be_named_and_grouped_otherwise():
    out, given = pk.zeros(1, "float32"), np.array([(1, np.arange(7))], [("number", "i4"), ("reals", "f4", 7)])
    STRUCTS.of_array(out, all=given, range=1)
    assert_same(out, np.float32([10]))


def test_structs_are_not_copied_into_other_members():
    one = pk.array(np.zeros(1, [("id", "i4"), ("mass", "f4")]))
    other = np.zeros(1, [("mass", "f4"), ("id", "i4")])
    with pytest.raises(TypeError, match="one member at a time"):
        one[:] = other
    with pytest.raises(TypeError, match="one member at a time"):
        one.astype(other.dtype)


def test_the_manuals_norm_is_right_for_one_element():
    assert float(pk.reduce("custom", "abs(x)", x=np.float32([-3]), combine="hypot(a, b)")) == 3


@pytest.mark.parametrize("expression", ["1 / (k * k)", "dt / 2 * x", "~(x > 0)"])
def test_a_sum_that_c_would_misread_is_refused(expression):
    with pytest.raises(pk.SourceError):
        pk.reduce("sum", expression, {"k": np.arange(1, 3), "dt": np.int64(1), "x": np.ones(2)})
