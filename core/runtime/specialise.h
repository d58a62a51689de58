/* What about a call its generated code may depend on. Sizes and the values of numbers are not part of it. */
#ifndef PK_RUNTIME_SPECIALISE_H
#define PK_RUNTIME_SPECIALISE_H

#include "core/runtime/launch.h"

/* See pk_spec. Only a caller's memory can start or end within 16 bytes. */
static inline bool pk_is_padded(const pk_array *array) {
    return array->buffer && (array->buffer->first | array->buffer->capacity) % 16 == 0;
}

pk_spec pk_number_spec(pk_value number, const pk_traits *traits);
void pk_specialise_argument(pk_named_spec *named, const pk_call *call, int argument, const pk_traits *traits);

/* Whether code that was generated for one argument is right for this one too. A number is checked when it is packed. */
bool pk_argument_fits(const pk_named_spec *generated, const pk_call *call, int argument, const pk_traits *traits);

/* Whether `index` needs 64 bits. */
bool pk_needs_wide_index(const pk_call *call);

/* See pk_request. */
bool pk_needs_offsets(const pk_call *call, const pk_traits *traits);
bool pk_may_need_pieces(const pk_call *call, const pk_traits *traits);

#endif
