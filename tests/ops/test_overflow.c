/* Results that fit, though a plain way to them would overflow or underflow. */
#include <math.h>

#include "tests/support/sample.h"

static pk_array *computed(pk_dtype type, int rank, const int64_t *sizes, const char *statement) {
    pk_array *x = array_of(type, rank, sizes, NULL);
    OK(pk_map(q, statement, PK_ARGS(PK_ARG("x", x)), NULL));
    return x;
}

static pk_array *reduced(pk_dtype type, pk_reduce_op op, const pk_array *x, pk_value init) {
    pk_array *out = SCALAR(type, 77);
    OK(pk_reduce(q, out, op, "x", PK_ARGS(PK_ARG("x", x)), PK_PARAMS(pk_reduce_params, .init = init)));
    return out;
}

static pk_array *product_of(const pk_array *x) {
    return reduced(pk_array_dtype(x), PK_PROD, x, (pk_value){0});
}

static void check_all(const pk_array *x, const char *condition) {
    pk_array *holds = SCALAR(PK_I32, 0);
    OK(pk_reduce(q, holds, PK_ALL, condition, PK_ARGS(PK_ARG("x", x)), NULL));
    HOLDS(holds, 1);
}

/* Long enough for partial results in a second launch, each of which is far out of range. */
static const char there_and_back[] = "x = position(0) < 150000 ? 0x1p100 : 0x1p-100";

static void check_products(void) {
    HOLDS(product_of(computed(PK_F32, PK_SHAPE(64), "x = position(0)")), 0);
    HOLDS(product_of(computed(PK_F32, PK_SHAPE(256), "x = position(0) % 2 ? 0.5 : 2")), 1);
    HOLDS(product_of(computed(PK_F32, PK_SHAPE(300000), there_and_back)), 1);
    pk_array *columns = array_of(PK_F32, PK_SHAPE(5), NULL);
    OK(pk_reduce(q, columns, PK_PROD, "x", PK_ARGS(PK_ARG("x", computed(PK_F32, PK_SHAPE(300000, 5), there_and_back))),
                 PK_PARAMS(pk_reduce_params, .axis_count = PK_AXES(0))));
    HOLDS(columns, 1, 1, 1, 1, 1);
}

static void a_product_carries_its_exponent_apart(void **state) {
    check_products();
    HOLDS(product_of(VECTOR(PK_F32, 0x1p-149, 0x1p127, 0x3p100, -0x1p-140)), -0x3p-62);
    HOLDS(product_of(VECTOR(PK_F32, 0x1p-100, 0x1p-100, 0x1p100, 0x1p-49)), 0x1p-149);
    HOLDS(product_of(VECTOR(PK_F32, 0x1p100, -0x1p100, 1, 1)), -INFINITY);
    HOLDS(product_of(VECTOR(PK_F32, 0x1p-100, 0x1p-100, INFINITY, 1)), INFINITY);
    HOLDS(product_of(VECTOR(PK_F32, 0, 1, INFINITY, 1)), NAN);
    HOLDS(reduced(PK_F32, PK_PROD, VECTOR(PK_F32, 0x1p100, 0x1p100), pk_real(0x1p-120)), 0x1p80);
    pk_array *z = computed(PK_C64, PK_SHAPE(402), "x = complex(0, position(0) < 201 ? 0x1p90 : 0x1p-90)");
    HOLDS(derived(pk_array_real, product_of(z)), -1);
    if (device.has_f64)
        HOLDS(product_of(VECTOR(PK_F64, 0x1p1000, 0x1p1023, 0x3p-1074, 0x1p-1000)), 0x3p-51);
}

static void so_does_a_reproducible_one(void **state) {
    pk_queue *probe;
    SKIP_IF(pk_queue_create(&probe, PK_PARAMS(pk_queue_params, .reproducible = 1)) != PK_OK, pk_last_error());
    pk_queue_release(probe);
    use_queue(PK_PARAMS(pk_queue_params, .reproducible = 1));
    check_products();
}

static void so_does_a_running_product(void **state) {
    for (int rank = 1; rank <= 2; rank++) {
        pk_array *x = computed(PK_F32, rank, (const int64_t[]){300000, 5}, there_and_back);
        OK(pk_scan(q, x, PK_PROD, x, 0, NULL));
        check_all(x, "x == (position(0) == 299999 ? 1 : position(0) % 299998 == 0 ? 0x1p100 : INFINITY)");
    }
    pk_array *x = VECTOR(PK_F32, 0x1p-100, 0x1p-100, 0x1p100, 3);
    OK(pk_scan(q, x, PK_PROD, x, 0, PK_PARAMS(pk_scan_params, .is_exclusive = 1, .init = pk_real(0x1p90))));
    HOLDS(x, 0x1p90, 0x1p-10, 0x1p-110, 0x1p-10);
}

static void integers_do_not_wrap_on_their_way_into_a_real(void **state) {
    pk_array *large = VECTOR(PK_I64, 0x1p62, 0x1p62, 0x1p62), *out = VECTOR(PK_F32, 0, 0, 0), *one = SCALAR(PK_F32, 0);
    HOLDS(reduced(PK_F32, PK_SUM, large, (pk_value){0}), 0x3p62);
    HOLDS(reduced(PK_F32, PK_PROD, filled(PK_U8, PK_SHAPE(70), 2), (pk_value){0}), 0x1p70);
    OK(pk_scan(q, out, PK_SUM, large, 0, NULL));
    HOLDS(out, 0x1p62, 0x1p63, 0x3p62);
    OK(pk_scatter_add(q, view_of(out, PK_INDEX(PK_LIST(0, 0, 0))), large, NULL));
    HOLDS(out, 0x1p64, 0x1p63, 0x3p62);

    pk_array *x = filled(PK_I32, PK_SHAPE(3), INT32_MIN);
    OK(pk_matvec(q, out, filled(PK_I32, PK_SHAPE(3, 3), INT32_MIN), x, NULL));
    HOLDS(out, 0x3p62, 0x3p62, 0x3p62);
    OK(pk_einsum(q, one, "i,j,k->", PK_ARRAYS(x, x, x), NULL));
    HOLDS(one, -27 * 0x1p93);
    OK(pk_einsum(q, one, "i,i->", PK_ARRAYS(VECTOR(PK_U64, 0x1p63), VECTOR(PK_I8, -2)), NULL));
    HOLDS(one, -0x1p64);
}

SUITE(overflow, TEST(a_product_carries_its_exponent_apart), TEST(so_does_a_reproducible_one),
      TEST(so_does_a_running_product), TEST(integers_do_not_wrap_on_their_way_into_a_real));
