/* Driving NVRTC or hipRTC. */
#include "backends/common/driver.h"

typedef pk_rtc_result (*size_getter)(pk_rtc_program, size_t *);
typedef pk_rtc_result (*data_getter)(pk_rtc_program, char *);

static bool fetch(pk_rtc_program program, size_getter get_size, data_getter get_data, pk_text *out) {
    size_t size = 0;
    if (get_size(program, &size) != 0 || size == 0)
        return false;
    if (!pk_text_reserve(out, size) || get_data(program, out->data + out->length) != 0)
        return false;
    out->length += size;
    out->data[out->length] = '\0';
    return true;
}

pk_status pk_rtc_compile(const pk_rtc_calls *rtc, const char *compiler, const char *source, int option_count,
                         const char *const *options, pk_text *binary) {
    pk_rtc_program program;
    pk_rtc_result result = rtc->create(&program, source, "polykern.cu", 0, NULL, NULL);
    if (result != 0)
        return pk_fail(PK_ERROR_BACKEND, "%s could not start (error %d)", compiler, result);

    pk_status status = PK_OK;
    result = rtc->compile(program, option_count, options);
    if (result != 0) {
        pk_text log = {0};
        fetch(program, rtc->log_size, rtc->log, &log);
        status = pk_fail(PK_ERROR_BACKEND, "%s rejected generated code (error %d); please report this:\n%s", compiler,
                         result, pk_text_string(&log));
        pk_text_free(&log);
    } else if (!fetch(program, rtc->code_size, rtc->code, binary)) {
        status = binary->failed ? pk_out_of_memory()
                                : pk_fail(PK_ERROR_BACKEND, "%s compiled a kernel, but gave no code", compiler);
    }
    rtc->destroy(&program);
    return status;
}
