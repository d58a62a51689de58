/* polykern cache info|clear */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "tools/command.h"

static void print_bytes(const char *label, int64_t bytes) {
    printf("%-9s%lld bytes (%.1f MiB)\n", label, (long long)bytes, (double)bytes * 0x1p-20);
}

static bool print_info(const char *folder) {
    pk_cache_info info = {.size = sizeof info};
    if (pk_cache_inspect(folder, &info) != PK_OK)
        return false;
    printf("Folder:  %s\nKernels: %lld\n", folder, (long long)info.kernels);
    print_bytes("Size:", info.bytes);
    if (info.default_limit < 0)
        printf("Limit:   0, so the cache is off\n");
    else
        print_bytes("Limit:", info.default_limit);
    return true;
}

static bool clear(const char *folder) {
    if (pk_cache_clear(folder) != PK_OK)
        return false;
    printf("Cleared the cache in %s\n", folder);
    return true;
}

int command_cache(int argc, char **argv) {
    if (argc == 0)
        return usage_error("cache needs 'info' or 'clear'");
    const bool is_info = strcmp(argv[0], "info") == 0;
    if (!is_info && strcmp(argv[0], "clear") != 0)
        return usage_error("cache needs 'info' or 'clear', but is given '%s'", argv[0]);
    if (argc > 1)
        return usage_error("cache %s takes no arguments, but is given '%s'; POLYKERN_CACHE_DIR names the folder",
                           argv[0], argv[1]);
    char folder[PATH_MAX];
    if (pk_cache_default_dir(folder, sizeof folder) != PK_OK || !(is_info ? print_info(folder) : clear(folder)))
        return !complain("%s", library_message());
    return 0;
}
