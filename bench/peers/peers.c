#include "bench/operations/contender.h"

int open_peers(contender *peers, const pk_device_info *device) {
    return 0;
}
