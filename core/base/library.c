#include "core/base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <polykern/device.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct vendor_library {
    const char *name, *variable;
    char *path;
    bool was_sought;
} vendor_library;

static vendor_library libraries[] = {
    {.name = "cuda", .variable = "POLYKERN_CUDA_LIBRARY"},
    {.name = "nvrtc", .variable = "POLYKERN_NVRTC_LIBRARY"},
    {.name = "cublas", .variable = "POLYKERN_CUBLAS_LIBRARY"},
    {.name = "hip", .variable = "POLYKERN_HIP_LIBRARY"},
    {.name = "hiprtc", .variable = "POLYKERN_HIPRTC_LIBRARY"},
    {.name = "opencl", .variable = "POLYKERN_OPENCL_LIBRARY"},
};
static pk_text folders; /* each ends with a NUL */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static vendor_library *find_library(const char *which) {
    for (size_t i = 0; i < PK_LENGTH(libraries); i++)
        if (pk_same_letters(libraries[i].name, which))
            return &libraries[i];
    return NULL;
}

static pk_status set_path(const char *which, const char *path) {
    if (!which || !path || !*path)
        return pk_fail(PK_ERROR_ARGUMENT, which ? "the path is NULL or empty" : "the library is NULL");
    vendor_library *library = find_library(which);
    if (!library)
        return pk_fail(PK_ERROR_ARGUMENT, "the library is '%s', but must be cuda, nvrtc, cublas, hip, hiprtc or opencl",
                       which);
    if (library->was_sought)
        return pk_fail(PK_ERROR_ARGUMENT, "the %s library has been looked for already", library->name);
    char *kept = strdup(path);
    if (!kept)
        return pk_out_of_memory();
    free(library->path);
    library->path = kept;
    return PK_OK;
}

pk_status pk_library_set_path(const char *library, const char *path) {
    pthread_mutex_lock(&lock);
    const pk_status status = set_path(library, path);
    pthread_mutex_unlock(&lock);
    return pk_report(__func__, status);
}

pk_status pk_library_add_folder(const char *folder) {
    if (!folder || !*folder)
        return pk_report(__func__, pk_fail(PK_ERROR_ARGUMENT, "the folder is NULL or empty"));
    pthread_mutex_lock(&lock);
    pk_text_add(&folders, folder, strlen(folder) + 1);
    const bool has_failed = folders.failed;
    pthread_mutex_unlock(&lock);
    return has_failed ? pk_report(__func__, pk_out_of_memory()) : PK_OK;
}

static const char *named_path(vendor_library *library) {
    pthread_mutex_lock(&lock);
    library->was_sought = true;
    pthread_mutex_unlock(&lock);
    return library->path ? library->path : pk_environment(library->variable);
}

bool pk_library_is_named(const char *which) {
    return named_path(find_library(which)) != NULL;
}

static void *try_file(const char *name, pk_text *tried) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (library)
        return library;
    /* A file that is there but does not load has a reason worth showing. */
    const char *reason = dlerror();
    const bool absent = strncmp(reason, name, strlen(name)) == 0 && strstr(reason, "cannot open");
    pk_text_print(tried, "%s%s", tried->length ? ", " : "", absent ? name : reason);
    return NULL;
}

static void *try_folders(const char *name, pk_text *tried) {
    void *library = NULL;
    pthread_mutex_lock(&lock);
    for (size_t at = 0; at < folders.length && !library; at += strlen(folders.data + at) + 1) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folders.data + at, name);
        library = try_file(path, tried);
    }
    pthread_mutex_unlock(&lock);
    return library;
}

pk_status pk_library_open(void **library, const char *which, const char *const *names) {
    vendor_library *wanted = find_library(which);
    const char *path = named_path(wanted);
    if (path) {
        *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        return *library ? PK_OK
                        : pk_fail(PK_ERROR_UNAVAILABLE, "%s does not load (%s)", wanted->path ? path : wanted->variable,
                                  dlerror());
    }
    pk_text tried = {0};
    *library = NULL;
    for (const char *const *name = names; *name && !*library; name++)
        *library = try_file(*name, &tried);
    for (const char *const *name = names; *name && !*library; name++)
        *library = strchr(*name, '/') ? NULL : try_folders(*name, &tried);
    if (!*library)
        pk_set_error("could not load %s (%s can give its path)", pk_text_string(&tried), wanted->variable);
    pk_text_free(&tried);
    return *library ? PK_OK : PK_ERROR_UNAVAILABLE;
}

void pk_library_identify(const void *slot, pk_text *key) {
    void *address;
    memcpy(&address, slot, sizeof address);
    Dl_info where;
    struct stat file;
    char *path = dladdr(address, &where) ? realpath(where.dli_fname, NULL) : NULL;
    if (path && stat(path, &file) == 0)
        pk_text_print(key, "%s %lld %lld\n", path, (long long)file.st_size, (long long)file.st_mtime);
    free(path);
}

bool pk_library_find(void *library, const char *name, void *slot) {
    void *address = dlsym(library, name);
    memcpy(slot, &address, sizeof address);
    return address != NULL;
}

pk_status pk_library_bind(void *library, const pk_symbol *symbols, size_t count, void *table) {
    for (size_t i = 0; i < count; i++)
        if (!pk_library_find(library, symbols[i].name, (char *)table + symbols[i].offset))
            return pk_fail(PK_ERROR_UNAVAILABLE, "the library has no %s, so it is too old or the wrong file",
                           symbols[i].name);
    return PK_OK;
}
