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
