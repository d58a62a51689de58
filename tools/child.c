#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/command.h"

int in_child(int (*work)(const void *state), const void *state) {
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        const int result = work(state);
        _exit(fflush(NULL) == 0 ? result : EXIT_FAILURE);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return !complain("cannot start a process: %s", strerror(errno));
    if (WIFSIGNALED(status))
        return !complain("the process ended with the signal '%s'", strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status);
}
