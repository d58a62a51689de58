/* The examples and the self-test run, and the manual shows only what they hold. */
#include <string.h>

#include "core/runtime/queue.h"
#include "tests/support/shell.h"

static void every_example_gives_the_right_results(void **state) {
    static const char *const examples[][2] = {
        {"map", "32 50 68.9\n86 104 212.9\n"},
        {"blur", "0 2 4 2 1 3\n"},
        {"bounds", "bounds.pk:4:12: error: index 5 is outside 'x', whose extent is 5 (kernel 'differences', item 4)"},
        {"views", "ours: 3430 400 2420\nbuilt in: 3430 400 2420\ntransposed: 2030 2232 2434\n"},
        {"embed",
         "host: 6 15\nactive: 301 604\nplan: -1 -4\nrecording: 2246 4574\npinned: 2246 4574\ntensor: 2246 4574\n"},
        {"sparse", "product: 102 0 -30 5\nsums before: 0 102 102 72\nlargest first: 0 3 1 2\npositive: 0 3\n"
                   "dice: 1 3 1 2\n"},
        /* These compare every number with the host themselves. */
        {"histogram", "match the host"},
        {"dot", "match the host"},
        {"transpose", "match the host"},
        {"stencil", "match the host"},
        {"nbody", "matches the host"},
        {"matmul", "matches the host"},
        {"fit", "The fit is within"},
    };
    for (int i = 0; i < LENGTH(examples); i++) {
        const outcome got = shell(BUILD_ROOT "/examples/%s", examples[i][0]);
        if (strcmp(examples[i][0], "sparse") == 0 && pk_queue_traits(q)->has_loose_f32) {
            ENDED(got, 1, "reproducible mode needs");
            continue;
        }
        ENDED(got, 0, "");
        CONTAINS(got.out, examples[i][1]);
    }
    ENDED(shell(POLYKERN " check " SOURCE_ROOT "/examples/mistakes/barrier.pk"), 1,
          "barrier.pk:7:5: error: only some items of a group reach this barrier");
}

/* With runs of white space as one space, so that a listing may be indented less than its file. */
static const char *squeezed(const char *start, const char *end) {
    char *text = keep_memory((size_t)(end - start) + 1), *at = text;
    for (; start < end; start++)
        if (!strchr(" \n", *start) || (at > text && at[-1] != ' '))
            *at++ = (char)(*start == '\n' ? ' ' : *start);
    return text;
}

static void every_listing_in_the_manual_is_part_of_an_example(void **state) {
    const char *all = shell("cd " SOURCE_ROOT "/examples && cat *.c *.h *.pk mistakes/*").out;
    const char *pages =
        shell("cd " SOURCE_ROOT "/docs && cat tutorial.md language.md launches.md porting.md embedding.md plans.md "
              "einsum.md sparse.md random.md reproducible.md && "
              "sed -n '/^## Index sets/,/^## Map/p; /^## Scan/,/^## Numbers/p' operations.md")
            .out;
    all = squeezed(all, all + strlen(all));
    int count = 0;
    for (const char *start = pages; (start = strstr(start, "```c\n")); count++) {
        start += strlen("```c\n");
        const char *listing = squeezed(start, strstr(start, "```"));
        if (!strstr(all, listing))
            FAIL("no example has: %s", listing);
    }
    assert_true(count > 10);
}

static void the_self_test_passes_and_describes_the_device(void **state) {
    const outcome got = shell(POLYKERN " selftest");
    ENDED(got, 0, "");
    CONTAINS(got.out, device.driver);
    CONTAINS(got.out, " passed, 0 failed, ");
}

SUITE(examples, TEST(every_example_gives_the_right_results), TEST(every_listing_in_the_manual_is_part_of_an_example),
      TEST(the_self_test_passes_and_describes_the_device));
