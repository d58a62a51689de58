#include "bench/peers/cub_module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cub_function *call_cub;

bool load_cub(void) {
    char program[PATH_MAX] = "", path[PATH_MAX + 32];
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return false;
    snprintf(path, sizeof path, "%.*s/peers/cub_calls.so", (int)(strrchr(program, '/') - program), program);
    void *module = dlopen(path, RTLD_NOW), *found = module ? dlsym(module, "call_cub") : NULL;
    memcpy(&call_cub, &found, sizeof found);
    return found != NULL;
}

void run_cub(cub_request *request) {
    const int error = call_cub(request);
    if (error) {
        fprintf(stderr, "CUB failed with %d\n", error);
        exit(1);
    }
}
