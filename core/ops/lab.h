#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
static inline int lab(const char *name, long class, int usual) {
    char full[80], thread[20] = "";
    prctl(PR_GET_NAME, thread);
    const char *own = thread[0] == 'L' ? getenv(thread) : NULL;
    snprintf(full, sizeof full, "%s=", name + 4);
    for (const char *at = own; at && (at = strstr(at, full)); at++)
        if (at == own || at[-1] == ' ')
            return atoi(at + strlen(full));
    snprintf(full, sizeof full, "%s_%ld", name, class);
    const char *text = getenv(full) ? getenv(full) : getenv(name);
    return text ? atoi(text) : usual;
}
