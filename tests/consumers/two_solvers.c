/* two_solvers FIRST.so SECOND.so uses two libraries made from solver.c, and reports whether they disturb each other. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "solver.h"

typedef struct user {
    void *library;
    const solver_calls *calls;
    float scale, result;
} user;

/* RTLD_GLOBAL is the harder case: the second library sees whatever the first exports. */
static user load(const char *path, float scale) {
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    const solver_calls *calls = library ? dlsym(library, "solver") : NULL;
    if (!calls) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return (user){library, calls, scale, -1};
}

static void *start(void *state) {
    user *one = state;
    if (one->calls->open(one->scale))
        one->result = one->calls->multiply(1);
    if (one->result < 0)
        fprintf(stderr, "%s\n", one->calls->error());
    return NULL;
}

/* Whatever an unloaded library had asked to be run at a fork must be gone with it. */
static bool can_fork(void) {
    int status;
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    user first = load(argv[1], 1), second = load(argv[2], 2);
    pthread_t thread;
    if (pthread_create(&thread, NULL, start, &first) != 0)
        return 1;
    start(&second);
    pthread_join(thread, NULL);
    printf("together: %g %g\n", first.result, second.result);

    const bool is_refused = first.calls->multiply(7) < 0 && strstr(first.calls->error(), "pk_array_view");
    printf("errors: %s\n", is_refused && !strstr(second.calls->error(), "pk_array_view") ? "separate" : "shared");

    const long long used = second.calls->bytes_used();
    first.calls->close();
    dlclose(first.library);
    printf("memory: %s\n", used > 0 && second.calls->bytes_used() == used ? "separate" : "shared");
    printf("alone: %g\n", second.calls->multiply(0));
    second.calls->close();
    return !can_fork();
}
