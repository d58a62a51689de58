// Sub-groups of 32 on Oclgrind, which has none; see subgroups.h. These sections come before the OpenCL prelude's.
// Lanes exchange values by atomics, between barriers that order no memory. So no race is hidden by them.

//@ pk_exchange
#define PK_OWN_ITEM ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))
PK_FUNCTION pk_u32 pk_exchange(volatile __local pk_u32 *lanes, pk_u32 x, pk_u32 lane) {
    atomic_xchg(&lanes[PK_OWN_ITEM], x);
    barrier(0);
    const pk_u32 got = atomic_or(&lanes[PK_OWN_ITEM / 32 * 32 + lane % 32], 0);
    barrier(0);
    return got;
}

// All the bits that the items of a run give.
PK_FUNCTION pk_u32 pk_pool(volatile __local pk_u32 *lanes, pk_u32 bits, pk_u32 run) {
    atomic_xchg(&lanes[PK_OWN_ITEM], 0);
    barrier(0);
    atomic_or(&lanes[PK_OWN_ITEM / run], bits);
    barrier(0);
    const pk_u32 got = atomic_or(&lanes[PK_OWN_ITEM / run], 0);
    barrier(0);
    return got;
}

//@ pk_shuffle pk_shuffle_xor pk_ballot pk_whole_group
#define pk_shuffle(x, lane) pk_exchange(c->lanes, x, lane)
#define pk_shuffle_xor(x, mask) pk_exchange(c->lanes, x, PK_OWN_ITEM ^ (mask))
#define pk_ballot(vote) ((pk_u64)pk_pool(c->lanes, (pk_u32)((vote) != 0) << PK_OWN_ITEM % 32, 32))
#define pk_whole_group(vote) (!pk_pool(c->lanes, !(vote), 1024))
