/* Choosing a device by a rank's place on its node. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/mpi/team.h"

#define SPACES " \t\r\n"

/* The core refuses a longer selector. */
enum { MAX_SELECTOR = 1024 };

static pk_status find_place(pk_mpi_team *team, int *place) {
    PK_TRY(pk_mpi_vote(team));
    MPI_Comm node;
    PK_TRY(pk_mpi_check(MPI_Comm_split_type(team->mpi, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node),
                        "find the ranks of this node"));
    MPI_Comm_rank(node, place);
    MPI_Comm_free(&node);
    return PK_OK;
}

/* What follows the colon in the first of the selector's choices that has a device. Cuts up `selector`. */
static const char *winning_filter(char *selector) {
    pk_device_info info = {.size = sizeof info};
    char *rest;
    for (char *choice = strtok_r(selector, ",", &rest); choice; choice = strtok_r(NULL, ",", &rest)) {
        if (!choice[strspn(choice, SPACES)] || pk_device_find(choice, &info) != PK_OK)
            continue;
        char *filter = strchr(choice, ':');
        if (!filter)
            break;
        filter += 1 + strspn(filter + 1, SPACES);
        for (size_t length = strlen(filter); length > 0 && strchr(SPACES, filter[length - 1]);)
            filter[--length] = '\0';
        return filter;
    }
    return "";
}

static bool is_like(const pk_device_info *device, const pk_device_info *first, const char *filter) {
    const bool is_kind = strcasecmp(filter, "cpu") == 0 || strcasecmp(filter, "gpu") == 0;
    return device->is_cpu == first->is_cpu &&
           (is_kind || strcasestr(device->name, filter) || strcasestr(device->architecture, filter));
}

/* Counts the devices that are like the first. `chosen` gets the one at `place` among them, if there is one. */
static pk_status list_alike(const pk_device_info *first, const char *filter, int place, const char **chosen,
                            int *count) {
    int total;
    PK_TRY(pk_device_count(first->backend, &total));
    *count = 0;
    for (int ordinal = 0; ordinal < total; ordinal++) {
        char selector[64];
        snprintf(selector, sizeof selector, "%s:%d", first->backend, ordinal);
        pk_device_info device = {.size = sizeof device};
        PK_TRY(pk_device_find(selector, &device));
        if (is_like(&device, first, filter) && (*count)++ == place)
            *chosen = device.selector;
    }
    return PK_OK;
}

/* Replaces a selector by one that names a single device. */
static pk_status choose(const char **selector, int place) {
    pk_device_info first = {.size = sizeof first};
    PK_TRY(pk_device_find(*selector, &first));
    const char *given = *selector && **selector ? *selector : getenv("POLYKERN_BACKEND");
    char text[MAX_SELECTOR];
    snprintf(text, sizeof text, "%s", given ? given : "");
    const char *filter = winning_filter(text);
    *selector = first.selector;
    if (*filter && !filter[strspn(filter, "0123456789")])
        return PK_OK;
    int count;
    PK_TRY(list_alike(&first, filter, place, selector, &count));
    return count > 0 && place >= count ? list_alike(&first, filter, place % count, selector, &count) : PK_OK;
}

/* Stands between a queue and the caller's release callback. If another rank fails, this rank's queue is released, but a
 * refused call must not run the callback. */
typedef struct held_callback {
    pk_release_function release;
    void *data;
} held_callback;

static void run_callback(void *data) {
    held_callback *held = data;
    if (held->release)
        held->release(held->data);
    free(held);
}

/* Succeeds on all ranks or on none. */
static pk_status open_together(pk_mpi_team *team, pk_queue **queue, pk_queue_params params) {
    held_callback *held = NULL;
    if (params.release) {
        if (!(held = malloc(sizeof *held)))
            return pk_mpi_fail(PK_ERROR_HOST_MEMORY, "out of host memory");
        *held = (held_callback){params.release, params.release_data};
        params.release = run_callback;
        params.release_data = held;
    }
    pk_status status = pk_queue_create(queue, &params);
    if (status != PK_OK) {
        free(held);
        return status;
    }
    status = pk_mpi_vote(team);
    if (status != PK_OK) {
        if (held)
            held->release = NULL;
        pk_queue_release(*queue);
        *queue = NULL;
    }
    return status;
}

static pk_status create(pk_mpi_team *team, pk_queue **queue, const pk_queue_params *theirs) {
    if (!queue)
        return pk_mpi_fail(PK_ERROR_ARGUMENT, "the place for the queue is NULL");
    pk_queue_params params;
    PK_TRY(pk_params_read(&params, sizeof params, theirs));
    int place;
    PK_TRY(find_place(team, &place));
    PK_TRY(choose(&params.backend, place));
    return open_together(team, queue, params);
}

pk_status pk_mpi_queue_create(pk_queue **queue, MPI_Comm ranks, const pk_queue_params *params) {
    if (queue)
        *queue = NULL;
    pk_mpi_team team;
    PK_TRY(pk_mpi_report(__func__, pk_mpi_team_open(&team, ranks)));
    pk_mpi_team_begin(&team, __func__);
    pk_status status = create(&team, queue, params);
    if (status != PK_OK)
        status = pk_mpi_team_finish(&team, status);
    pk_mpi_team_close(&team);
    return pk_mpi_report(__func__, status);
}

pk_status pk_mpi_queue_create_f(pk_queue **queue, MPI_Fint ranks, const pk_queue_params *params) {
    return pk_mpi_queue_create(queue, pk_mpi_from_fortran(ranks), params);
}
