#include "backends/opencl/pocl.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/base/table.h"

enum { PAUSE_MS = 10 };

bool pk_cl_is_pocl(cl_platform_id platform) {
    char name[256] = "";
    pk_cl.GetPlatformInfo(platform, PK_CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    return strcmp(name, "Portable Computing Language") == 0;
}

/* The file is in PoCL's folder, since that is what the processes share. It stays empty. */
static int open_lock_file(void) {
    static const struct {
        const char *variable, *below;
    } places[] = {{"POCL_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/pocl/kcache"}, {"HOME", "/.cache/pocl/kcache"}};
    for (size_t i = 0; i < PK_LENGTH(places); i++) {
        const char *folder = secure_getenv(places[i].variable);
        if (!folder || !*folder)
            continue;
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s/polykern.lock", folder, places[i].below) >= PATH_MAX)
            return -1;
        return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    }
    return -1;
}

/* A turn is a lock on one byte, so that builds of different sources do not wait for each other. */
int pk_pocl_take_turn(const char *source, int patience_ms) {
    const int fd = open_lock_file();
    if (fd < 0)
        return PK_POCL_NO_TURN;
    const off_t byte = (off_t)(pk_hash(source, strlen(source)) % INT32_MAX);
    const struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    for (int waited = 0; fcntl(fd, F_OFD_SETLK, &lock) != 0; waited += PAUSE_MS) {
        if ((errno != EAGAIN && errno != EACCES) || waited >= patience_ms) {
            close(fd);
            return PK_POCL_NO_TURN;
        }
        nanosleep(&(const struct timespec){.tv_nsec = PAUSE_MS * 1000000L}, NULL);
    }
    return fd;
}

/* Closing alone would leave the lock with a child that was forked meanwhile. */
void pk_pocl_end_turn(int turn) {
    if (turn == PK_POCL_NO_TURN)
        return;
    fcntl(turn, F_OFD_SETLK, &(const struct flock){.l_type = F_UNLCK, .l_whence = SEEK_SET});
    close(turn);
}
