/* Which backends and devices there are. Vendor libraries are loaded when first needed, and the strings returned here
 * last as long as the process.
 *
 * Threads: any thread may call these at any time. */
#ifndef POLYKERN_DEVICE_H
#define POLYKERN_DEVICE_H

#include "common.h"

/* Set `size` to this struct's sizeof before asking for it to be filled. */
typedef struct pk_device_info {
    size_t size;
    const char *backend;        /* "cuda", "hip" or "opencl" */
    const char *selector;       /* names exactly this device, as in "opencl:1" */
    const char *name;           /* the vendor's name for it */
    const char *architecture;   /* "sm_90", "gfx90a", or the OpenCL platform's name */
    int64_t memory;             /* bytes */
    int64_t largest_allocation; /* bytes in one array */
    int64_t local_memory;       /* bytes for one group's local arrays */
    int32_t compute_units;
    int32_t max_group_size;
    int32_t subgroup_size; /* 1 if there are no sub-groups */
    int32_t is_cpu;
    int32_t has_f64;
    int32_t has_atomics64;
    const char *driver; /* the versions of the vendor's software, for people to read */
} pk_device_info;

/* The backends built into the library, usable here or not. Beyond the count, the name is NULL. */
PK_API int pk_backend_count(void);
PK_API const char *pk_backend_name(int index);

/* Counts a backend's devices. If it has none, the count is 0 and the status is PK_ERROR_UNAVAILABLE, with a
 * message that says why and what to install. */
PK_API pk_status pk_device_count(const char *backend, int *count);

/* Describes the device that pk_queue_create would open for this selector (see queue.h), without opening it.
 * NULL or "" means POLYKERN_BACKEND, or else the best device. */
PK_API pk_status pk_device_find(const char *selector, pk_device_info *info);

/* Names the file of a vendor's library, as POLYKERN_<LIBRARY>_LIBRARY does: "cuda", "nvrtc", "cublas", "hip", "hiprtc"
 * or "opencl". A process loads each once, so this is for programs, and is refused once that one has been looked for. */
PK_API pk_status pk_library_set_path(const char *library, const char *path);

/* Adds a folder in which vendors' libraries are looked for, after all the usual places. */
PK_API pk_status pk_library_add_folder(const char *folder);

#endif
