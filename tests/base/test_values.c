#include <math.h>

#include "core/base/dtype.h"
#include "core/base/table.h"
#include "core/base/value.h"
#include "tests/support/harness.h"

static void mixed_types_convert_as_in_c(void **state) {
    static const pk_dtype cases[][3] = {
        {PK_U8, PK_U8, PK_I32},   {PK_BOOL, PK_I16, PK_I32}, {PK_I32, PK_U32, PK_U32},  {PK_U32, PK_I64, PK_I64},
        {PK_I64, PK_U64, PK_U64}, {PK_I64, PK_F32, PK_F32},  {PK_F16, PK_BF16, PK_F32}, {PK_F32, PK_F64, PK_F64},
        {PK_C64, PK_I64, PK_C64}, {PK_C64, PK_F64, PK_C128},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        assert_int_equal(pk_common_type(cases[i][0], cases[i][1]), cases[i][2]);
        assert_int_equal(pk_common_type(cases[i][1], cases[i][0]), cases[i][2]);
    }
}

static void a_number_must_fit_its_type(void **state) {
    const struct {
        pk_value fits, too_much;
        pk_dtype type;
    } cases[] = {
        {pk_integer(255), pk_integer(256), PK_U8},
        {pk_integer(-128), pk_integer(-129), PK_I8},
        {pk_unsigned(UINT64_MAX), pk_integer(-1), PK_U64},
        {pk_integer(INT64_MIN), pk_unsigned(UINT64_C(1) << 63), PK_I64},
        {pk_real(-0x1p63), pk_real(0x1p63), PK_I64},
        {pk_real(2), pk_real(2.5), PK_I32},
        {pk_real(0), pk_real(NAN), PK_I32},
        {pk_integer(1), pk_integer(2), PK_BOOL},
        {pk_real(INFINITY), pk_real(1e39), PK_F32},
        {pk_real(65519), pk_real(65520), PK_F16},
        {pk_complex(1, 1e38), pk_complex(1, 1e39), PK_C64},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        OK(pk_number_check("a", cases[i].fits, cases[i].type));
        REFUSED(pk_number_check("a", cases[i].too_much, cases[i].type), PK_ERROR_ARGUMENT, "which does not fit");
    }
}

static void params_of_older_and_newer_releases_are_read(void **state) {
    struct {
        size_t size;
        int64_t first, second;
    } theirs = {sizeof(size_t), 7, 0};
    struct {
        size_t size;
        int64_t first;
    } ours;
    OK(pk_params_read(&ours, sizeof ours, &theirs));
    assert_int_equal(ours.first, 0);
    theirs.size = sizeof theirs;
    OK(pk_params_read(&ours, sizeof ours, &theirs));
    assert_int_equal(ours.first, 7);
    theirs.second = 1;
    REFUSED(pk_params_read(&ours, sizeof ours, &theirs), PK_ERROR_ARGUMENT, "sets an option that version");
}

static void a_table_gives_up_what_was_used_longest_ago(void **state) {
    static int values[1000];
    pk_table table = {0};
    for (int i = 0; i < LENGTH(values); i++)
        assert_true(pk_table_put(&table, &i, sizeof i, &values[i]));
    assert_ptr_equal(pk_table_find(&table, &(int){0}, sizeof(int)), &values[0]);
    assert_ptr_equal(pk_table_take_oldest(&table), &values[1]);
    assert_null(pk_table_find(&table, &(int){1}, sizeof(int)));
    assert_ptr_equal(pk_table_find(&table, &(int){999}, sizeof(int)), &values[999]);
    pk_table_free(&table);
}

static void the_headers_have_the_librarys_version(void **state) {
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", PK_VERSION_MAJOR, PK_VERSION_MINOR, PK_VERSION_PATCH);
    assert_string_equal(version, pk_version());
}

SUITE(values, TEST(the_headers_have_the_librarys_version), TEST(mixed_types_convert_as_in_c),
      TEST(a_number_must_fit_its_type), TEST(params_of_older_and_newer_releases_are_read),
      TEST(a_table_gives_up_what_was_used_longest_ago));
