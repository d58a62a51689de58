/* Opening the libraries that come with a CUDA toolkit or with NVIDIA's wheels, and not with the driver. */
#ifndef PK_CUDA_TOOLKIT_H
#define PK_CUDA_TOOLKIT_H

#include "core/base/library.h"

enum { PK_NEWEST_CUDA = 13, PK_CUDA_RELEASES = 3 };

/* `files` names the library in each release, from the newest down. Those newer than a driver, if its major version is
 * not 0, are passed over. */
pk_status pk_toolkit_open(void **library, const char *which, const char *const files[PK_CUDA_RELEASES],
                          int driver_major);

#endif
