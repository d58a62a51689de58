/* polykern info */
#include <stdio.h>

#include "tools/command.h"

static int print_backend(const void *name) {
    const char *backend = name;
    int count;
    if (pk_device_count(backend, &count) != PK_OK)
        printf("%-9s unavailable: %s\n", backend, library_message());
    for (int i = 0; i < count; i++) {
        char selector[64];
        pk_device_info device = {.size = sizeof device};
        snprintf(selector, sizeof selector, "%s:%d", backend, i);
        if (pk_device_find(selector, &device) != PK_OK)
            continue;
        printf("%-9s %s (%s)\n", device.selector, device.name, device.architecture);
        printf("%9s %s, %d compute units, %.1f GiB (%.1f in one array), %s, ", "", device.is_cpu ? "CPU" : "GPU",
               device.compute_units, (double)device.memory * 0x1p-30, (double)device.largest_allocation * 0x1p-30,
               device.has_f64 ? "f64" : "no f64");
        if (device.subgroup_size > 1)
            printf("sub-groups of %d\n", device.subgroup_size);
        else
            printf("no sub-groups\n");
    }
    return 0;
}

void print_devices(void) {
    for (int i = 0; i < pk_backend_count(); i++)
        in_child(print_backend, pk_backend_name(i));
}

int command_info(int argc, char **argv) {
    if (argc > 0)
        return usage_error("info takes no arguments, but is given '%s'", argv[0]);
    printf("Polykern %s\n\n", pk_version());
    print_devices();
    pk_device_info chosen = {.size = sizeof chosen};
    if (pk_device_find(NULL, &chosen) != PK_OK) {
        printf("\nChosen: none\n");
        fflush(stdout);
        return !complain("%s", library_message());
    }
    printf("\nChosen: %s (%s). POLYKERN_BACKEND sets the choice.\n", chosen.selector, chosen.name);
    return 0;
}
