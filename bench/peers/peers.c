#include "bench/peers/peers.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

bool find_function(void *library, const char *name, void *pointer) {
    void *function = library ? dlsym(library, name) : NULL;
    memcpy(pointer, &function, sizeof function);
    return function;
}

int ordinal_of(const pk_device_info *device) {
    return (int)strtol(device->selector + strlen(device->backend) + 1, NULL, 10);
}

int open_peers(contender *peers, const pk_device_info *device) {
    int count = 0;
#ifdef HAVE_CUBLAS
    count += open_cublas(&peers[count], device);
#endif
    count += open_cub(&peers[count], device);
    count += open_clblast(&peers[count], device);
    count += open_openblas(&peers[count], device);
    return count;
}
