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

void choose_wide_subgroups(void) {
    static pk_source prelude = {.name = "subgroups_prelude.cl"};
    const char *text = read_text(SOURCE_ROOT "/tests/support/subgroups_prelude.cl");
    if (!text || !(prelude.text = strdup(text)))
        FAIL("cannot read %s", prelude.name);

    pk_device *chosen;
    choose_pocl7();
    OK(pk_device_select(NULL, NULL, &chosen));
    pk_description *description = &chosen->description;
    description->preludes[1] = description->preludes[0];
    description->preludes[0] = &prelude;
    description->traits.subgroup_size = WIDTH;
    description->traits.is_cpu = description->traits.needs_item_loops = false;
    description->traits.needs_lockstep = true;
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
