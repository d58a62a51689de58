/* Choosing a device from a selector such as "cuda:1,opencl:cpu", or with none. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/runtime/device.h"

enum { MAX_SELECTOR = 1024, MAX_CHOICES = 32 };

typedef struct choice {
    const pk_backend *backend;
    const char *which; /* "" for the backend's best */
} choice;

static char *trim(char *text) {
    text += strspn(text, " \t\r\n");
    for (size_t length = strlen(text); length > 0 && strchr(" \t\r\n", text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static pk_status unknown_backend(const char *name) {
    pk_text known = {0};
    for (int i = 0; i < pk_backend_total; i++)
        pk_text_print(&known, "%s%s", i ? ", " : "", pk_backends[i]->name);
    pk_set_error("there is no backend named '%s'; the backends are %s", name, pk_text_string(&known));
    pk_text_free(&known);
    return PK_ERROR_ARGUMENT;
}

/* Cuts up a copy in `text`. A mistake anywhere in it is an error, even after a choice that would have served. */
static pk_status parse(const char *selector, char text[MAX_SELECTOR], choice *choices, int *count) {
    if (strlen(selector) >= MAX_SELECTOR)
        return pk_fail(PK_ERROR_LIMIT, "it is longer than %d characters", MAX_SELECTOR - 1);
    memcpy(text, selector, strlen(selector) + 1);
    char *rest;
    for (char *item = strtok_r(text, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        char *colon = strchr(item, ':');
        if (colon)
            *colon = '\0';
        item = trim(item);
        if (!*item && !colon)
            continue;
        if (*count == MAX_CHOICES)
            return pk_fail(PK_ERROR_LIMIT, "it lists more than %d choices", MAX_CHOICES);
        const pk_backend *backend = pk_backend_find(item);
        if (!backend)
            return unknown_backend(item);
        choices[(*count)++] = (choice){backend, colon ? trim(colon + 1) : ""};
    }
    return PK_OK;
}

static bool matches(const pk_device *device, const char *which) {
    const pk_traits *traits = &device->description.traits;
    if (which[strspn(which, "0123456789")] == '\0')
        return strtol(which, NULL, 10) == device->ordinal;
    if (pk_same_letters(which, "cpu") || pk_same_letters(which, "gpu"))
        return pk_is_processor(traits) == pk_same_letters(which, "cpu");
    return pk_contains_letters(traits->name, which) || pk_contains_letters(traits->architecture, which);
}

/* If nothing matches, adds a line to `tried` that says why. That is no failure. */
static pk_status find(choice wanted, pk_text *tried, pk_device **device) {
    pk_device *devices;
    int count;
    const pk_status status = pk_backend_devices(wanted.backend, &devices, &count);
    if (status == PK_ERROR_UNAVAILABLE) {
        pk_text_print(tried, "\n  %s: %s", wanted.backend->name, pk_last_error());
        return PK_OK;
    }
    if (status != PK_OK)
        return status;
    int at = 0;
    while (at < count && !matches(&devices[at], *wanted.which ? wanted.which : "gpu"))
        at++;
    if (at < count || !*wanted.which) {
        *device = &devices[at < count ? at : 0];
        return PK_OK;
    }
    pk_text_print(tried, "\n  %s: no device matches '%s'; it has", wanted.backend->name, wanted.which);
    for (int i = 0; i < count; i++)
        pk_text_print(tried, "%s %s (%s)", i ? "," : "", devices[i].selector, devices[i].description.traits.name);
    return PK_OK;
}

static int default_choices(choice *choices) {
    int count = 0;
    for (int native = 1; native >= 0; native--)
        for (int i = 0; i < pk_backend_total; i++)
            if (pk_backends[i]->is_native == native)
                choices[count++] = (choice){pk_backends[i], ""};
    return count;
}

static pk_status select_from(const char *selector, const pk_logger *log, pk_device **device) {
    char text[MAX_SELECTOR];
    choice choices[MAX_CHOICES];
    int count = 0;
    PK_TRY(parse(selector, text, choices, &count));
    if (count == 0)
        count = default_choices(choices);

    pk_text tried = {0};
    *device = NULL;
    pk_status status = PK_OK;
    for (int i = 0; i < count && !*device && status == PK_OK; i++)
        status = find(choices[i], &tried, device);
    if (*device)
        pk_log(log, "chose %s (%s), %s%s%s", (*device)->selector, (*device)->description.traits.name,
               *selector ? "as asked" : "the best device", tried.length ? ", after trying" : "",
               pk_text_string(&tried));
    else if (status == PK_OK)
        status = pk_fail(PK_ERROR_UNAVAILABLE, "no device is available:%s", pk_text_string(&tried));
    pk_text_free(&tried);
    return status;
}

pk_status pk_device_select(const char *selector, const pk_logger *log, pk_device **device) {
    const bool is_given = selector && *selector;
    if (!is_given)
        selector = pk_environment("POLYKERN_BACKEND");
    char earlier[PK_MESSAGE_SIZE]; /* a backend that is passed over is no failure */
    snprintf(earlier, sizeof earlier, "%s", pk_last_error());
    const pk_status status = select_from(selector ? selector : "", log, device);
    if (status == PK_OK)
        pk_set_last_error(earlier);
    if (status != PK_OK && selector)
        pk_set_error("%s is '%.200s': %s", is_given ? "the selector" : "POLYKERN_BACKEND", selector, pk_last_error());
    return status;
}

pk_status pk_device_of_stream(const char *selector, void *stream, pk_device **device, pk_stream_home *home) {
    char text[MAX_SELECTOR];
    choice choices[MAX_CHOICES];
    int count = 0;
    PK_TRY(parse(selector ? selector : "", text, choices, &count));
    if (count != 1)
        return pk_fail(PK_ERROR_ARGUMENT, "the backend is '%s', but must name the one that the stream is of",
                       selector ? selector : "");
    pk_device *devices, *named = NULL;
    PK_TRY(pk_backend_devices(choices[0].backend, &devices, &count));
    if (*choices[0].which)
        PK_TRY(select_from(selector, NULL, &named));
    *home = (pk_stream_home){.ordinal = named ? named->ordinal : -1};
    PK_TRY(choices[0].backend->stream_locate(stream, home));
    if (home->ordinal >= count || (named && !matches(&devices[home->ordinal], choices[0].which)))
        return pk_fail(PK_ERROR_ARGUMENT, "the stream is on device %d, which is not '%s'", home->ordinal, selector);
    return pk_device_adopt(&devices[home->ordinal], home, device);
}
