#include "backends/backend.h"

extern const pk_backend pk_cuda_backend, pk_hip_backend, pk_opencl_backend;

const pk_backend *const pk_backends[] = {&pk_cuda_backend, &pk_hip_backend, &pk_opencl_backend};
const int pk_backend_total = (int)(sizeof pk_backends / sizeof(const pk_backend *));

const pk_backend *pk_backend_find(const char *name) {
    for (int i = 0; i < pk_backend_total; i++)
        if (pk_same_letters(pk_backends[i]->name, name))
            return pk_backends[i];
    return NULL;
}

pk_traits pk_typical_traits(void) {
    return (pk_traits){
        .name = "a typical GPU",
        .has_f64 = true,
        .has_atomics64 = true,
        .has_addresses = true,
        .compute_units = 1,
        .subgroup_size = 32,
        .max_group_size = 1024,
        .max_group_extent = {1024, 1024, 64},
        .max_groups = {INT32_MAX, 65535, 65535},
        .max_items = UINT32_MAX, /* HIP's limit; CUDA loses nothing by keeping to it */
        .local_memory = 48 << 10,
        .private_per_group = INT64_MAX,
        .argument_bytes = 4096,
    };
}
