/* The seam between the library and a vendor. A backend knows memory, streams and compiled kernels, and
 * nothing of arrays or operations. Callers have checked every argument: no size or range is empty. */
#ifndef PK_BACKEND_H
#define PK_BACKEND_H

#include <stdatomic.h>

#include "core/base/dlpack_abi.h"
#include "core/base/embedded.h"
#include "core/base/text.h"
#include "core/base/traits.h"

/* The one entry point of every generated source. */
#define PK_ENTRY_POINT "pk_main"

enum { PK_MAX_PRELUDES = 3, PK_MAX_KERNEL_BUFFERS = 500 };

typedef struct pk_description {
    pk_traits traits;
    /* The files that define the emitter's intrinsics (docs/architecture.md), ending with NULL. Where two
     * define a name, the earlier one wins. */
    const pk_source *preludes[PK_MAX_PRELUDES + 1];
} pk_description;

/* -1 for what the vendor does not tell. */
typedef struct pk_kernel_limits {
    int max_group_size; /* given the kernel's registers and local memory */
    int registers, local_bytes, spilled_bytes;
} pk_kernel_limits;

/* Every kernel takes some buffers and then one struct by value. Axis 0 varies fastest. */
typedef struct pk_dispatch {
    uint32_t groups[3], group_size[3];
    int buffer_count;
    void **buffers;
    void *words;
    size_t word_bytes;
    double compile_seconds; /* the backend adds any time that the vendor spent compiling during the launch */
} pk_dispatch;

/* Where a caller's stream runs. */
typedef struct pk_stream_home {
    int ordinal;
    void *context, *device; /* the vendor's handles; NULL if the context is the one that the library opens itself */
    void *for_marks;        /* a stream in which any thread can record an event that follows the caller's work */
} pk_stream_home;

/* A caller's memory, of which the bytes from `low` up to `high` are to be used. */
typedef struct pk_foreign_memory {
    void *memory;
    int64_t low, high;
    int64_t origin; /* where that memory starts in the handle that the backend puts in its place */
    bool is_read_only;
} pk_foreign_memory;

/* A batch of row-major matrices, or of their transposes, counted in elements. */
typedef struct pk_matrix {
    pk_dtype type;
    bool is_transposed, is_conjugated; /* only a transposed one may be conjugated */
    int64_t offset, pitch, batch_stride;
} pk_matrix;

/* out = alpha * left right + beta * out. The operands have one real or complex type. The output has that too, or f32
 * for half types, which are added up in f32. It is not transposed, and overlaps neither. Sizes and pitches fit 31 bits.
 */
typedef struct pk_gemm {
    int64_t batches, rows, columns, terms;
    pk_matrix out, left, right;
    double alpha, beta;
    bool may_use_tf32;
    int64_t workspace_bytes;
} pk_gemm;

enum { PK_GEMM_OUT, PK_GEMM_LEFT, PK_GEMM_RIGHT, PK_GEMM_WORKSPACE, PK_GEMM_BUFFERS };

typedef struct pk_backend {
    const char *name;
    bool is_native;    /* the vendor's own way to its GPUs, and so the first choice */
    int dlpack_device; /* DLPack's number for this kind of memory */

    /* Loads the vendor's libraries; called once. Having no device is a failure that says what to install. */
    pk_status (*count_devices)(int *count);
    pk_status (*describe)(int ordinal, pk_description *description);
    /* Called once for each home. Only a context of the caller's is ever closed. */
    pk_status (*open)(const pk_stream_home *home, void **context);
    void (*close)(void *context);

    /* `home->ordinal` comes in as the device that the caller named, or -1. */
    pk_status (*stream_locate)(void *stream, pk_stream_home *home);
    pk_status (*stream_create)(void *context, void **stream);
    void (*stream_destroy)(void *context, void *stream);
    pk_status (*stream_wait)(void *context, void *stream);
    pk_status (*stream_follow)(void *context, void *stream, void *event);

    /* Only events that are timed can be given to `event_elapsed`. The others may be cheaper. */
    pk_status (*event_record)(void *context, void *stream, bool is_timed, void **event);
    void (*event_destroy)(void *context, void *event);
    pk_status (*event_wait)(void *context, void *event);
    pk_status (*event_is_done)(void *context, void *event, bool *done);
    pk_status (*event_elapsed)(void *context, void *start, void *end, double *seconds);

    /* Memory is aligned to 64 bytes or more. No queued work may use an address that is freed. */
    pk_status (*allocate)(void *context, size_t bytes, void **memory);
    void (*free)(void *context, void *memory);
    /* Checks that kernels can use the memory. A handle is retained, and `free` gives it back; an address is not. */
    pk_status (*adopt)(void *context, pk_foreign_memory *foreign);
    pk_status (*pin)(void *context, size_t bytes, void **handle, void **data);
    void (*unpin)(void *context, void *handle, void *data);
    /* These three only queue the work. */
    pk_status (*write)(void *context, void *stream, void *memory, size_t offset, const void *data, size_t bytes);
    pk_status (*read)(void *context, void *stream, void *memory, size_t offset, void *data, size_t bytes);
    pk_status (*copy)(void *context, void *stream, void *to, size_t to_offset, void *from, size_t from_offset,
                      size_t bytes);

    /* Describes a typical device of an architecture, or of the default one for NULL. Loads nothing. */
    pk_status (*describe_target)(const char *architecture, pk_description *description);
    /* Compiles for a named architecture, with no device. NULL if the vendor cannot. */
    pk_status (*compile)(const char *architecture, const char *source, pk_text *binary);
    /* Adds all that a binary depends on, apart from its source and the device's traits. */
    void (*identify)(void *context, pk_text *key);
    /* Compiles and loads. Unless `binary` is NULL, it gets what `load` takes, if the vendor gives that. */
    pk_status (*build)(void *context, const char *source, pk_text *binary, void **kernel, pk_kernel_limits *limits);
    pk_status (*load)(void *context, const pk_text *binary, void **kernel, pk_kernel_limits *limits);
    /* Safe while queued work uses the kernel. */
    void (*unload)(void *context, void *kernel);
    /* How many groups of this size one compute unit holds at once. NULL if the vendor cannot tell. */
    pk_status (*resident_groups)(void *context, void *kernel, int group_size, int *groups);
    /* Many threads may launch one kernel at once, each on its own stream. */
    pk_status (*launch)(void *context, void *stream, void *kernel, pk_dispatch *dispatch);

    /* Graphs; all NULL if the vendor has none. No primitive harms a capture in a stream that it is not given. */
    pk_status (*capture_number)(void *context, void *stream, uint64_t *number); /* 0 if there is no capture */
    /* Asks for `*is_over` to be set once the graph that is being captured can no longer run. False if it cannot be. */
    bool (*capture_watch)(void *context, void *stream, atomic_bool *is_over);
    /* What is put into the stream between these two becomes a graph. PK_ERROR_UNSUPPORTED with an old driver. */
    pk_status (*graph_begin)(void *context, void *stream);
    pk_status (*graph_end)(void *context, void *stream, void **graph);
    pk_status (*graph_launch)(void *context, void *stream, void *graph);
    void (*graph_destroy)(void *context, void *graph);

    /* The vendor's own matrix product; all NULL if there is none. */
    const char *blas_name;
    /* Whether it is likely to beat our own kernel, if this many elements must be copied for it. Loads nothing. */
    bool (*gemm_is_faster)(void *context, const pk_gemm *gemm, double copied);
    /* PK_ERROR_UNAVAILABLE, with the reason, if its library is missing or is not for operands of this type. */
    pk_status (*gemm_open)(void *context, pk_dtype type);
    /* Many threads may call it at once, each on its own stream. */
    pk_status (*gemm)(void *context, void *stream, const pk_gemm *gemm, void *const *memory);
} pk_backend;

/* What nearly every GPU can do, for checking kernels with no device. */
pk_traits pk_typical_traits(void);

/* Every backend, in order of preference. */
extern const pk_backend *const pk_backends[];
extern const int pk_backend_total;

/* The backend with this name in any letter case, or NULL. */
const pk_backend *pk_backend_find(const char *name);

#endif
