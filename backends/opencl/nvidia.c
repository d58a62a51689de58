/* Left to itself, the assembler saves registers by waiting for each load before it starts the next. CUDA has launch
 * bounds against that. OpenCL ignores those, and -cl-nv-maxrregcount too where the group's size is stated. */
#include "backends/opencl/nvidia.h"

#include <stdlib.h>
#include <string.h>

int pk_cl_wished_groups(const char *source) {
    const char *call = strstr(source, "\nPK_KERNEL_RESIDENT("), *end = call ? strchr(call, ')') : NULL;
    const char *comma = end ? memrchr(call, ',', (size_t)(end - call)) : NULL;
    return comma ? (int)strtol(comma + 1, NULL, 10) : 0;
}

bool pk_cl_add_wish(pk_text *wishing, const pk_text *binary, int groups) {
    static const char directive[] = "\n.reqntid ";
    const char *at = binary->length ? memmem(binary->data, binary->length, directive, sizeof directive - 1) : NULL;
    if (!at)
        return false;
    const size_t before = (size_t)(at - binary->data);
    pk_text_add(wishing, binary->data, before);
    pk_text_print(wishing, "\n.minnctapersm %d", groups);
    pk_text_add(wishing, at, binary->length - before);
    return !wishing->failed;
}
