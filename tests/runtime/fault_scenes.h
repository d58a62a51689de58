/* Short programs that together make every kind of call, and check their results. Each runs on `q`. */
#ifndef TESTS_FAULT_SCENES_H
#define TESTS_FAULT_SCENES_H

#include "tests/support/faults.h"

typedef struct scene {
    const char *name;
    void (*play)(void);
    bool uses_disk; /* and really compiles or loads its kernels each time */
} scene;

extern const scene scenes[];
extern const int scene_count;

/* Around each call. If the call met a planted fault, the second says true, and the call is made again. If the device
 * is lost, it leaves the scene. */
void before_call(void);
bool must_repeat(pk_status status, const char *call);

#define DO(call) \
    do \
        before_call(); \
    while (must_repeat((call), #call))

#endif
