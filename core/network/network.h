/* A contraction, as far as its order and its memory depend on it. Nothing in this folder knows a device. */
#ifndef PK_NETWORK_NETWORK_H
#define PK_NETWORK_NETWORK_H

#include "core/network/labels.h"

/* Its bytes are part of a key, so it starts as zeros. */
typedef struct pk_vertex {
    pk_labels labels; /* ascending, each once, and without those along which it is broadcast */
    bool is_complex;
    bool is_wanted;   /* its gradient is */
    bool is_indirect; /* that gradient needs an intermediate of its own on the way to the caller's array */
} pk_vertex;

typedef struct pk_network {
    int count;
    pk_vertex *vertices; /* the operands, and then the result */
    int label_count;
    const int64_t *sizes;
    int real_bytes; /* of an intermediate's element, or of each part of a complex one */
    bool is_gradient;
} pk_network;

#endif
