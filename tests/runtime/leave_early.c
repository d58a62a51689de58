/* Returns from main with handles alive and work still queued, some of it just compiled. */
#include <polykern/polykern.h>

int main(void) {
    static pk_queue *q;
    static pk_array *x;
    static pk_event *event;
    if (pk_queue_create(&q, NULL) != PK_OK || pk_array_create(&x, q, PK_F32, PK_SHAPE(1 << 24), NULL) != PK_OK)
        return 1;
    for (int i = 0; i < 4; i++)
        if (pk_map(q, i < 3 ? "x = position(0)" : "x = sqrt(x)", PK_ARGS(PK_ARG("x", x)), NULL) != PK_OK)
            return 1;
    return pk_event_record(&event, q) != PK_OK;
}
