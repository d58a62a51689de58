#include "tests/support/subgroups.h"

#include <stdlib.h>
#include <string.h>

#include "core/runtime/device.h"
#include "tests/support/shell.h"

enum { WIDTH = 64 };

static void choose_pocl7(void) {
    const char *loader = in_conda("lib/libOpenCL.so.1"), *driver = in_conda("etc/OpenCL/vendors/pocl.icd");
    if (!loader || !driver)
        FAIL("PK_TEST_CONDA names no environment with pocl-cpu and ocl-icd");
    setenv("POLYKERN_OPENCL_LIBRARY", loader, true);
    setenv("OCL_ICD_VENDORS", driver, true);
    setenv("POLYKERN_BACKEND", "opencl", true);
}

static pk_device *give_subgroups(const char *prelude_file, int width) {
    static pk_source prelude;
    const char *text = read_text(prelude.name = prelude_file);
    if (!text || !(prelude.text = strdup(text)))
        FAIL("cannot read %s", prelude_file);

    pk_device *chosen;
    OK(pk_device_select(NULL, NULL, &chosen));
    pk_description *description = &chosen->description;
    description->preludes[1] = description->preludes[0];
    description->preludes[0] = &prelude;
    description->traits.subgroup_size = width;
    description->traits.is_cpu = description->traits.needs_item_loops = false;
    description->traits.needs_lockstep = true;
    return chosen;
}

void choose_wide_subgroups(void) {
    choose_pocl7();
    give_subgroups(SOURCE_ROOT "/tests/support/subgroups_prelude.cl", WIDTH);
}

static const pk_backend *plain;

/* Only a kernel can declare local memory, so the prelude finds its own in the context that every function has. */
static pk_status build_with_lanes(void *context, const char *source, pk_text *binary, void **kernel,
                                  pk_kernel_limits *limits) {
    const char *field = strstr(source, "} pk_context;"), *start = strstr(source, "    const pk_context *c = &context;");
    assert_true(field && start);
    pk_text edited = {0};
    pk_text_print(&edited,
                  "%.*s    __local uint *lanes;\n%.*s    __local uint lanes[1024];\n    context.lanes = lanes;\n%s",
                  (int)(field - source), source, (int)(start - field), field, start);
    const pk_status status = plain->build(context, pk_text_string(&edited), binary, kernel, limits);
    pk_text_free(&edited);
    return status;
}

void emulate_subgroups(void) {
    static pk_backend editing;
    pk_device *chosen = give_subgroups(SOURCE_ROOT "/tests/support/emulated_prelude.cl", 32);
    plain = chosen->backend;
    editing = *plain;
    editing.build = build_with_lanes;
    chosen->backend = &editing;
}

void check_wide_subgroups(void) {
    pk_array *y = array_of(PK_I32, PK_SHAPE(3), NULL);
    OK(run_kernel("kernel k(i32 y[:]) {"
                  "  i32 votes = popcount(subgroup_ballot(true)), first = subgroup_shuffle(local_id(0), 0);"
                  "  if (local_id(0) == 127) { y[0] = subgroup_size(); y[1] = votes; y[2] = first; } }",
                  128, 128, PK_ARGS(ARG(y))));
    HOLDS(y, WIDTH, WIDTH, WIDTH);
    release_kept(NULL);
}
