#include "core/runtime/profile_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/base/integer.h"

/* Below this share of the ceiling, a row gets a hint. Well above the whole of it, its bytes were overcounted. */
static const double LOW_SHARE = 0.5, IMPOSSIBLE_SHARE = 1.25, LOW_OCCUPANCY = 0.3;

/* A launch and its two events take some microseconds, and memory needs about as long to reach its speed. */
static const double BRIEF_SECONDS = 15e-6, BRIEF_CPU_SECONDS = 150e-6;

enum { FEW_CALLS = 10 }; /* fewer brief calls of a built-in operation are not worth a hint */

void pk_tally_add(pk_tally *tally, double seconds, double bytes, double compile_seconds) {
    if (compile_seconds == 0) {
        tally->warm_calls++;
        tally->warm_seconds += seconds;
        tally->warm_bytes += bytes;
    }
    tally->calls++;
    tally->seconds += seconds;
    tally->bytes += bytes;
    tally->compile_seconds += compile_seconds;
}

static double seconds_each(const pk_tally *t) {
    return t->warm_calls ? t->warm_seconds / (double)t->warm_calls : t->seconds / (double)t->calls;
}

static double rate_of(const pk_tally *t) {
    const double bytes = t->warm_calls ? t->warm_bytes / (double)t->warm_calls : t->bytes / (double)t->calls;
    return seconds_each(t) > 0 ? bytes / seconds_each(t) : 0;
}

typedef struct table {
    pk_text *out, hints;
    const pk_traits *traits;
    double ceiling;
    int width, hint_count;
} table;

static void print_cause(pk_text *out, const pk_work *work, const pk_traits *traits) {
    const pk_launch_info *launch = &work->launch;
    const int64_t groups = launch->group_count[0] * launch->group_count[1] * launch->group_count[2];
    const int64_t items = launch->group[0] * launch->group[1] * launch->group[2];
    if (groups < traits->compute_units)
        pk_text_print(out,
                      "It has fewer groups (%" PRId64 ") than compute units (%d). Spread the work over more items.",
                      groups, traits->compute_units);
    else if (work->scattered[0])
        pk_text_print(out,
                      "Neighbouring items take elements of '%s' that are far apart. Let the range's last dimension "
                      "run along memory, or go through a local tile.",
                      work->scattered);
    else if (launch->spilled_bytes > 0)
        pk_text_print(out,
                      "%" PRId64 " bytes of each item's variables live in memory. Use fewer, and index private "
                      "arrays only in unrolled loops.",
                      launch->spilled_bytes);
    else if (items < traits->subgroup_size)
        pk_text_print(out, "Groups of %" PRId64 " items fill only part of a sub-group of %d. Use larger ones.", items,
                      traits->subgroup_size);
    else if (launch->occupancy >= 0 && launch->occupancy < LOW_OCCUPANCY)
        pk_text_print(out,
                      "Too few items run at once to hide the wait for memory, with %" PRId64
                      " registers each and %" PRId64 " local bytes a group. Use less of either, or another group.",
                      launch->registers, launch->local_bytes);
    else if (work->has_atomics)
        pk_text_print(out, "Atomics on one address take turns. Add up within an item or a group first.");
    else
        pk_text_print(out, "If it computes much for each byte, this is no fault. If not, give each item several "
                           "elements, so that more loads are under way at once.");
}

/* Returns the hint's number, or 0. Of a built-in operation, the caller can change only the size. */
static int add_hint(table *t, const char *name, const pk_tally *tally, const pk_work *work) {
    const double share = rate_of(tally) / t->ceiling;
    const bool is_brief = seconds_each(tally) < (t->traits->is_cpu ? BRIEF_CPU_SECONDS : BRIEF_SECONDS);
    if (t->ceiling <= 0 || (share >= LOW_SHARE && share <= IMPOSSIBLE_SHARE) ||
        (!work->is_users && (!is_brief || tally->warm_calls < FEW_CALLS)))
        return 0;
    pk_text_print(&t->hints, "[%d] %s: ", ++t->hint_count, name);
    if (share > IMPOSSIBLE_SHARE)
        pk_text_print(&t->hints, "Its arrays stay in a cache, or it touches only part of them.");
    else if (is_brief)
        pk_text_print(&t->hints, "Each call is over before the device is up to speed. Give it more work, or fuse "
                                 "several calls into one.");
    else
        print_cause(&t->hints, work, t->traits);
    pk_text_print(&t->hints, "%s\n", tally->warm_calls == 0 ? " (A first call is a poor guide, so run it again.)" : "");
    return t->hint_count;
}

static void print_row(table *t, const char *indent, const char *name, const pk_tally *tally, const pk_work *work,
                      bool is_on_device, int hint) {
    char group[64] = "", occupancy[16] = "", share[32] = "", note[16] = "";
    for (int d = 0; work && d < work->rank; d++)
        snprintf(group + strlen(group), sizeof group - strlen(group), "%s%" PRId64, d ? "x" : "",
                 work->launch.group[d]);
    if (work && work->binary && work->launch.occupancy >= 0)
        snprintf(occupancy, sizeof occupancy, "%.0f%%", 100 * work->launch.occupancy);
    if (is_on_device && t->ceiling > 0)
        snprintf(share, sizeof share, "%.0f%%", 100 * rate_of(tally) / t->ceiling);
    if (hint)
        snprintf(note, sizeof note, " [%d]", hint);
    pk_text_print(t->out, "%s%-*s %7" PRId64 " %10.3f %10.1f %10.1f %9s %9s %8.1f %7s%s\n", indent,
                  t->width - (int)strlen(indent), name, tally->calls, tally->seconds * 1e3, seconds_each(tally) * 1e6,
                  tally->compile_seconds * 1e3, group, occupancy, rate_of(tally) * 1e-9, share, note);
}

/* A caller's kernel is a row of its own. Anything else is an operation, above its parts if it has several. */
static void print_operation(table *t, const pk_operation_row *operation) {
    const pk_work_row *first = operation->works;
    if (!first)
        return;
    bool is_on_device = true;
    for (const pk_work_row *row = first; row; row = row->next)
        is_on_device &= row->work.binary != 0;
    if (!first->work.is_users)
        print_row(t, "", operation->name, &operation->tally, first->next ? NULL : &first->work, is_on_device,
                  is_on_device ? add_hint(t, operation->name, &operation->tally, &first->work) : 0);
    for (const pk_work_row *row = first; row; row = row->next) {
        const pk_work *work = &row->work;
        if (work->is_users)
            print_row(t, "", work->name, &row->tally, work, true, add_hint(t, work->name, &row->tally, work));
        else if (first->next)
            print_row(t, "  ", work->name, &row->tally, work, work->binary != 0, 0);
    }
}

void pk_profile_table(pk_text *out, const pk_operation_row *operations, const char *selector, const pk_traits *traits,
                      double ceiling) {
    table t = {.out = out, .traits = traits, .ceiling = ceiling};
    for (const pk_operation_row *operation = operations; operation; operation = operation->next) {
        t.width = (int)pk_max(t.width, (int64_t)strlen(operation->name));
        for (const pk_work_row *row = operation->works; row; row = row->next)
            t.width = (int)pk_max(t.width, (int64_t)strlen(row->work.name) + 2);
    }
    pk_text_print(out, "Polykern's profile of %s (%s)", selector, traits->name);
    if (ceiling > 0)
        pk_text_print(out, ", whose ceiling is %.0f GB/s", ceiling * 1e-9);
    if (!operations) {
        pk_text_print(out, ": nothing ran.\n");
        return;
    }
    pk_text_print(out, "\n%*s %7s %10s %10s %10s %9s %9s %8s %7s\n", t.width, "", "calls", "total ms", "each us",
                  "compile ms", "group", "occupancy", "GB/s", "ceiling");
    for (const pk_operation_row *operation = operations; operation; operation = operation->next)
        print_operation(&t, operation);
    pk_text_print(out, "%s", pk_text_string(&t.hints));
    pk_text_free(&t.hints);
}
