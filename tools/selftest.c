/* polykern selftest */
#include "tools/selftest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

typedef struct score {
    int passed, failed, skipped;
} score;

bool trial_ran(trial *t, pk_status status) {
    if (status != PK_OK)
        snprintf(t->finding, sizeof t->finding, "%s: %s", pk_status_name(status), pk_last_error());
    return status == PK_OK;
}

bool trial_equal(trial *t, int64_t position, double got, double wanted) {
    if (got != wanted)
        snprintf(t->finding, sizeof t->finding, "element %lld is %.17g, but should be %.17g", (long long)position, got,
                 wanted);
    return got == wanted;
}

bool trial_skip(trial *t, const char *reason) {
    snprintf(t->finding, sizeof t->finding, "%s", reason);
    return t->is_skipped = true;
}

pk_array **trial_array(trial *t) {
    return &t->arrays[t->array_count++];
}

/* A name is printed before its check runs, so that the report shows where a driver crashed or hung. */
static void run_checks(const trial *blank, const char *(*name_of)(int), bool (*run)(trial *), score *total) {
    for (int number = 0; name_of(number); number++) {
        trial t = *blank;
        t.number = number;
        printf("  %-44s ", name_of(number));
        fflush(stdout);
        const bool passes = run(&t) && trial_ran(&t, pk_queue_wait(t.queue));
        printf("%s%s%s\n", !passes ? "FAILED" : t.is_skipped ? "skipped" : "ok", t.finding[0] ? ": " : "", t.finding);
        ++*(!passes ? &total->failed : t.is_skipped ? &total->skipped : &total->passed);
        while (t.array_count > 0)
            pk_array_release(t.arrays[--t.array_count]);
    }
}

static void test_device(const char *selector, score *total) {
    trial blank = {.device.size = sizeof blank.device};
    if (pk_queue_create(&blank.queue, PK_PARAMS(pk_queue_params, .backend = selector)) != PK_OK ||
        pk_queue_device(blank.queue, &blank.device) != PK_OK) {
        printf("\nOpening %s FAILED: %s\n", selector, library_message());
        total->failed++;
    } else {
        printf("\n%s: %s (%s; %s)\n", blank.device.selector, blank.device.name, blank.device.architecture,
               blank.device.driver);
        run_checks(&blank, operation_check_name, run_operation_check, total);
        run_checks(&blank, solver_check_name, run_solver_check, total);
        run_checks(&blank, kernel_check_name, run_kernel_check, total);
        run_checks(&blank, embedding_check_name, run_embedding_check, total);
    }
    pk_queue_release(blank.queue);
}

/* Only the settings that bear on devices, since the report is meant to be shared. */
static void print_system(void) {
    static const char *const prefixes[] = {"POLYKERN_",
                                           "OCL_ICD_",
                                           "CUDA_VISIBLE_DEVICES=",
                                           "HIP_VISIBLE_DEVICES=",
                                           "ROCR_VISIBLE_DEVICES=",
                                           "HSA_OVERRIDE_GFX_VERSION="};
    struct utsname system;
    printf("Polykern %s self-test", pk_version());
    if (uname(&system) == 0)
        printf(", on %s %s (%s)", system.sysname, system.release, system.machine);
    printf("\n");
    for (char **setting = environ; *setting; setting++)
        for (size_t i = 0; i < sizeof prefixes / sizeof prefixes[0]; i++)
            if (strncmp(*setting, prefixes[i], strlen(prefixes[i])) == 0)
                printf("%s\n", *setting);
    printf("\n");
    print_devices();
}

/* A backend's devices, or else the one that POLYKERN_BACKEND names. The score is shared with the parent. */
typedef struct assignment {
    const char *backend, *selector;
    score *total;
} assignment;

static int test_devices(const void *state) {
    const assignment *a = state;
    int count = 0;
    if (a->selector)
        test_device(a->selector, a->total);
    else
        pk_device_count(a->backend, &count);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        char selector[64];
        snprintf(selector, sizeof selector, "%s:%d", a->backend, ordinal);
        test_device(selector, a->total);
    }
    return 0;
}

int command_selftest(int argc, char **argv) {
    if (argc > 0)
        return usage_error("selftest takes no arguments, but is given '%s'; POLYKERN_BACKEND picks one device",
                           argv[0]);
    score *total = mmap(NULL, sizeof *total, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (total == MAP_FAILED)
        return !complain("out of memory");
    print_system();
    const char *asked = getenv("POLYKERN_BACKEND");
    asked = asked && asked[0] ? asked : NULL;
    for (int i = 0; i < (asked ? 1 : pk_backend_count()); i++) {
        if (in_child(test_devices, &(assignment){pk_backend_name(i), asked, total}) != 0) {
            printf("FAILED: %s crashed\n", asked ? asked : pk_backend_name(i));
            total->failed++;
        }
    }
    if (total->passed + total->failed == 0) {
        printf("\nFAILED: there is no device to test.\n");
        return 1;
    }
    printf("\n%d passed, %d failed, %d skipped\n", total->passed, total->failed, total->skipped);
    return total->failed > 0;
}
