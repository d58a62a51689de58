// Sub-groups of 64 on PoCL 7; see subgroups.h. These sections come before the OpenCL prelude's.
// PoCL exchanges values through memory, and does not wait for all to have read it before the next turn of a loop
// writes it again. So a barrier follows each exchange.

//@ PK_KERNEL
#define PK_KERNEL __kernel __attribute__((intel_reqd_sub_group_size(64))) void

//@ pk_shuffle
PK_FUNCTION pk_u32 pk_shuffle(pk_u32 x, pk_u32 lane) {
    const pk_u32 got = sub_group_shuffle(x, lane);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    return got;
}

//@ pk_shuffle_xor
#define pk_shuffle_xor(x, mask) pk_shuffle(x, get_sub_group_local_id() ^ (mask))

//@ pk_ballot
PK_FUNCTION pk_u64 pk_ballot(int vote) {
    const pk_u64 votes = as_ulong(sub_group_ballot(vote).xy);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    return votes;
}

//@ pk_whole_group
PK_FUNCTION int pk_whole_group(int vote) {
    const int is_unanimous = work_group_all(vote != 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    return is_unanimous;
}
