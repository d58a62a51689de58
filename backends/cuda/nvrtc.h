/* Finding NVRTC, and compiling with it. Neither needs a GPU or a driver. */
#ifndef PK_CUDA_NVRTC_H
#define PK_CUDA_NVRTC_H

#include "core/base/text.h"

/* Loads the newest NVRTC whose code a driver of this major version runs; 0 means any. The first call decides. */
pk_status pk_nvrtc_load(int driver_major);

/* Once it is loaded; 13000 for 13.0, as the driver counts. */
int pk_nvrtc_version(void);

/* Adds what tells this NVRTC from any other, once it is loaded. */
void pk_nvrtc_identify(pk_text *key);

/* `architecture` is like "sm_90". */
pk_status pk_nvrtc_compile(const char *architecture, const char *source, pk_text *binary);

#endif
