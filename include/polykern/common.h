/* Statuses, element types, handles, and the conventions for shapes and params.
 *
 * Threads: any thread may call these at any time. */
#ifndef POLYKERN_COMMON_H
#define POLYKERN_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define PK_VISIBLE __attribute__((visibility("default")))
#else
#define PK_VISIBLE
#endif

#ifdef __cplusplus
#define PK_API extern "C" PK_VISIBLE
#else
#define PK_API PK_VISIBLE
#endif

/* Of these headers. pk_version gives that of the library in use. */
#define PK_VERSION_MAJOR 1
#define PK_VERSION_MINOR 1
#define PK_VERSION_PATCH 0

#define PK_MAX_RANK 32
#define PK_MAX_OPERANDS 32
#define PK_MAX_STRUCT_BYTES 4096

/* Later releases may add statuses. Everything but PK_OK is a failure. */
typedef enum pk_status {
    PK_OK = 0,
    PK_ERROR_ARGUMENT = 1,      /* a wrong handle, shape, type or option */
    PK_ERROR_INDEX = 2,         /* an index outside its axis, in a view or in checked mode */
    PK_ERROR_SOURCE = 3,        /* a mistake in kernel source or in an expression */
    PK_ERROR_LIMIT = 4,         /* beyond a stated limit of the library or the device */
    PK_ERROR_UNSUPPORTED = 5,   /* the device lacks a feature, such as f64 */
    PK_ERROR_UNAVAILABLE = 6,   /* no such backend or device here */
    PK_ERROR_HOST_MEMORY = 7,   /* out of host memory */
    PK_ERROR_DEVICE_MEMORY = 8, /* out of device memory */
    PK_ERROR_DEVICE_LOST = 9,   /* the device faulted, or a wait failed; from now on only releasing works */
    PK_ERROR_FORKED = 10,       /* used in a child forked after a backend was loaded */
    PK_ERROR_BACKEND = 11,      /* any other failure in a vendor's library */
    PK_ERROR_FILE = 12,         /* a file could not be read or written */
    PK_ERROR_CAPTURE = 13,      /* the call cannot be part of a graph capture or a recording */
    PK_ERROR_OTHER_RANK = 14    /* a call that several processes make together failed in another of them */
} pk_status;

typedef enum pk_dtype {
    PK_BOOL = 1, /* one byte; anything but 0 is true */
    PK_I8 = 2,
    PK_I16 = 3,
    PK_I32 = 4,
    PK_I64 = 5,
    PK_U8 = 6,
    PK_U16 = 7,
    PK_U32 = 8,
    PK_U64 = 9,
    PK_F16 = 10,
    PK_BF16 = 11,
    PK_F32 = 12,
    PK_F64 = 13,
    PK_C64 = 14,                /* two f32: real, then imaginary */
    PK_C128 = 15,               /* two f64 */
    PK_DTYPE_RANGE = 0x7fffffff /* no type; makes room for the values of pk_struct_type */
} pk_dtype;

typedef struct pk_queue pk_queue;
typedef struct pk_event pk_event;
typedef struct pk_array pk_array;
typedef struct pk_program pk_program;

/* Gives something that the library has borrowed back to its owner. It may release handles, but not queue work. */
typedef void (*pk_release_function)(void *data);

/* What went wrong in this thread's latest failed call. Read it before the next call, which may replace it even if it
 * succeeds. */
PK_API const char *pk_last_error(void);

/* Sets that message, for code that is layered on the library and reports as it does. A long one is cut short. */
PK_API void pk_set_last_error(const char *text);

/* The enumerator's name, such as "PK_ERROR_INDEX". */
PK_API const char *pk_status_name(pk_status status);

/* The library's version, such as "1.1.0". */
PK_API const char *pk_version(void);

/* Bytes in one element, or 0 if this is no type. */
PK_API size_t pk_dtype_size(pk_dtype type);

/* The type's name in the kernel language, such as "f32". */
PK_API const char *pk_dtype_name(pk_dtype type);

/* The element type for arrays of a struct of 1 to PK_MAX_STRUCT_BYTES bytes; for any other size, no type. Such
 * arrays can be viewed, read, written, copied, and given to a kernel that declares a struct of the same size.
 * The other operations take numbers, which pk_array_member gives. */
PK_API pk_dtype pk_struct_type(size_t bytes);
#define PK_STRUCT(type) pk_struct_type(sizeof(type))

/* PK_COUNTED(type, a, b, c) expands to two arguments: 3, and a pointer to the values. The pointer lasts to
 * the end of the enclosing block in C, and of the full expression in C++. */
#ifdef __cplusplus
namespace pk_detail {
template <class T, size_t N> struct list {
    T items[N];
    const T *data() const {
        return items;
    }
};
template <class T, class... Items> list<T, sizeof...(Items)> make_list(Items... items) {
    return {{static_cast<T>(items)...}};
}
} // namespace pk_detail
#define PK_COUNTED(type, ...) \
    static_cast<int>(sizeof(pk_detail::make_list<type>(__VA_ARGS__)) / sizeof(type)), \
        pk_detail::make_list<type>(__VA_ARGS__).data()
#else
#define PK_COUNTED(type, ...) (int)(sizeof((const type[]){__VA_ARGS__}) / sizeof(type)), ((const type[]){__VA_ARGS__})
#endif

/* A shape or a launch range: PK_SHAPE(6, 12). For no axes, pass `0, NULL`. */
#define PK_SHAPE(...) PK_COUNTED(int64_t, __VA_ARGS__)

/* A list of axes: PK_AXES(2, 0, 1). */
#define PK_AXES(...) PK_COUNTED(int, __VA_ARGS__)

/* Options travel in a params struct. Zero in a field means its default, and NULL means all defaults. The
 * first field, `size`, must be the struct's sizeof, so that later releases can add fields. In C,
 *     PK_PARAMS(pk_matvec_params, .alpha = pk_real(2))
 * is a pointer to such a struct, with its size filled in. */
#ifndef __cplusplus
#define PK_PARAMS(type, ...) (&(const type){.size = sizeof(type), __VA_ARGS__})
#endif

#endif
