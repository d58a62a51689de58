/* The input as a selector of devices. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = text_of(data, size);
    pk_device_info found = {.size = sizeof found}, again = {.size = sizeof again};
    if (is_accepted(pk_device_find(text, &found))) {
        REQUIRE(pk_device_find(found.selector, &again) == PK_OK);
        REQUIRE(again.name == found.name);
    }
    int count;
    is_accepted(pk_device_count(text, &count));
    free(text);
    return 0;
}
