/* Each allocation and each backend call of each scene fails in turn. The call must then succeed all the same, or report
 * it and succeed when it is made again, or say that the device is lost. Nothing may leak, or be freed too early. */
#include <string.h>

#include "core/runtime/cache.h"
#include "core/runtime/queue.h"
#include "tests/runtime/fault_scenes.h"

/* Unless the run is full, the allocations that come by one chain of callers fail only this many times. */
enum { MOST_CHANCES = 1 << 18, TURNS_OF_A_PLACE = 1 };

static const scene *playing;
static fault_plan *plan;
static pk_status planted;
static jmp_buf leave_scene;
static int64_t victim;
static int failed_trials;

/* The other trials go on, since one fault often has relatives. */
static void fail_trial(const char *what, const char *detail) {
    print_error("in '%s', with %s at chance %lld%s: %s: %s\n", playing->name, pk_status_name(planted),
                (long long)victim, plan->is_lasting ? " and after" : "", what, detail);
    show_victim();
    failed_trials++;
}

static void arm(bool is_armed) {
    allocation_faults.is_armed = backend_faults.is_armed = is_armed;
}

void before_call(void) {
    pk_set_last_error("");
    arm(true);
}

bool must_repeat(pk_status status, const char *call) {
    arm(false);
    if (status == PK_OK)
        return false;
    const bool is_lost = q->device->is_lost && status == PK_ERROR_DEVICE_LOST;
    if (!(is_lost ? victim >= 0 : plan->has_struck && status == planted) || !*pk_last_error()) {
        pk_set_error("%s: %s", pk_status_name(status), pk_last_error());
        fail_trial(call, pk_last_error());
        longjmp(leave_scene, 1);
    }
    plan->has_struck = false;
    plan->victim = -1;
    if (is_lost)
        longjmp(leave_scene, 1);
    return true;
}

static void play(void) {
    if (setjmp(leave_scene) == 0)
        playing->play();
    else if (q->device->is_lost)
        REFUSED(pk_queue_wait(q), PK_ERROR_DEVICE_LOST, "lost");
}

/* Starts and ends with nothing compiled, so that every trial takes the same way. */
static void run_trial(int64_t chance) {
    pk_device *own = q->device;
    wrap_backend();
    forget_live_blocks();
    const int64_t resources = live_resources();
    use_queue(PK_PARAMS(pk_queue_params, .cache_limit = -1));
    allocation_faults.victim = backend_faults.victim = -1;
    plan->victim = victim = chance;
    plan->chances = 0;
    plan->has_struck = false;
    backend_mistake = NULL;
    play();
    arm(true);
    release_kept(NULL);
    arm(false);
    pk_cache_empty(own);
    own->is_lost = false;
    if (backend_mistake)
        fail_trial("a mistake", backend_mistake);
    if (chance >= 0 && (live_blocks() != 0 || live_resources() != resources))
        fail_trial("a leak", live_blocks() ? "of host memory" : "of the backend's");
}

static bool is_worth_a_trial(const uint64_t *places, int64_t chance) {
    int turns = 0;
    for (int64_t i = 0; i < chance && turns < TURNS_OF_A_PLACE; i++)
        turns += places[i] == places[chance];
    return turns < TURNS_OF_A_PLACE || plan == &backend_faults || (is_full_run() && !playing->uses_disk);
}

static void fail_in_turn(fault_plan *chosen, pk_status status, bool is_lasting) {
    static uint64_t places[MOST_CHANCES];
    int64_t trials = 0;
    failed_trials = 0;
    plan = chosen;
    plan->is_lasting = is_lasting;
    planted = backend_fault = status;
    for (playing = scenes; playing < scenes + scene_count; playing++) {
        shares_kernels = !playing->uses_disk;
        run_trial(-1); /* for what a process does only once */
        plan->places = places;
        plan->room = MOST_CHANCES;
        run_trial(-1);
        plan->places = NULL;
        const int64_t chances = plan->chances;
        assert_in_range(chances, 5, MOST_CHANCES);
        for (int64_t chance = 0; chance < chances; chance++) {
            if (is_worth_a_trial(places, chance)) {
                run_trial(chance);
                trials++;
            }
        }
    }
    print_message("%lld trials\n", (long long)trials);
    assert_int_equal(failed_trials, 0);
}

static void any_allocation_may_fail(void **state) {
    fail_in_turn(&allocation_faults, PK_ERROR_HOST_MEMORY, false);
}

static void host_memory_may_stay_exhausted_until_a_call_says_so(void **state) {
    fail_in_turn(&allocation_faults, PK_ERROR_HOST_MEMORY, true);
}

static void any_backend_call_may_fail(void **state) {
    fail_in_turn(&backend_faults, PK_ERROR_BACKEND, false);
}

static void device_memory_may_stay_exhausted_until_a_call_says_so(void **state) {
    fail_in_turn(&backend_faults, PK_ERROR_DEVICE_MEMORY, true);
}

static void the_device_may_be_lost_in_any_backend_call(void **state) {
    fail_in_turn(&backend_faults, PK_ERROR_DEVICE_LOST, true);
}

/* This must come before anything has loaded a backend. */
static void lack_of_memory_does_not_hide_a_backend(void **state) {
    pk_device_info found = {.size = sizeof found};
    pk_status status;
    int64_t chance = 0;
    do {
        allocation_faults = (fault_plan){.is_armed = true, .victim = chance++, .is_lasting = true};
        status = pk_device_find("opencl", &found);
        allocation_faults.is_armed = false;
    } while (status == PK_ERROR_HOST_MEMORY);
    SKIP_WITHOUT_TOOL(status == PK_ERROR_UNAVAILABLE && !allocation_faults.has_struck, pk_last_error());
    OK(status);
    assert_true(chance > 1);
}

SUITE(loading, TEST(lack_of_memory_does_not_hide_a_backend));

SUITE(faults, TEST(any_allocation_may_fail), TEST(host_memory_may_stay_exhausted_until_a_call_says_so),
      TEST(any_backend_call_may_fail), TEST(device_memory_may_stay_exhausted_until_a_call_says_so),
      TEST(the_device_may_be_lost_in_any_backend_call));
