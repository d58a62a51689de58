// What every backend spells alike. These sections come after a backend's own.

//@ PK_KERNEL_RESIDENT
#define PK_KERNEL_RESIDENT(x, y, z, groups) PK_KERNEL_WITH_GROUP(x, y, z)

//@ PK_MEMBER
#define PK_MEMBER

//@ pk_bool
typedef pk_u8 pk_bool;

//@ pk_f16
typedef pk_u16 pk_f16;

//@ pk_bf16
typedef pk_u16 pk_bf16;

//@ pk_c64 pk_make_c64
typedef struct __attribute__((aligned(8))) {
    pk_f32 re, im;
} pk_c64;
PK_FUNCTION pk_c64 pk_make_c64(pk_f32 re, pk_f32 im) {
    pk_c64 z = {re, im};
    return z;
}

//@ pk_c128 pk_make_c128
typedef struct __attribute__((aligned(16))) {
    pk_f64 re, im;
} pk_c128;
PK_FUNCTION pk_c128 pk_make_c128(pk_f64 re, pk_f64 im) {
    pk_c128 z = {re, im};
    return z;
}

//@ pk_c64_parts pk_c64_join pk_c64_split
typedef struct {
    PK_MEMBER pk_f32 re, im;
} pk_c64_parts;
PK_FUNCTION pk_c64 pk_c64_join(pk_c64_parts z) {
    return pk_make_c64(z.re, z.im);
}
PK_FUNCTION pk_c64_parts pk_c64_split(pk_c64 z) {
    pk_c64_parts parts = {z.re, z.im};
    return parts;
}

//@ pk_c128_parts pk_c128_join pk_c128_split
typedef struct {
    PK_MEMBER pk_f64 re, im;
} pk_c128_parts;
PK_FUNCTION pk_c128 pk_c128_join(pk_c128_parts z) {
    return pk_make_c128(z.re, z.im);
}
PK_FUNCTION pk_c128_parts pk_c128_split(pk_c128 z) {
    pk_c128_parts parts = {z.re, z.im};
    return parts;
}

//@ pk_shuffle_alone
#define pk_shuffle_alone(x, mask) (x)

//@ pk_load_once_i32 pk_load_once_i64 pk_load_once_f32 pk_load_once_f64
#define pk_load_once_i32(address) (*(address))
#define pk_load_once_i64(address) (*(address))
#define pk_load_once_f32(address) (*(address))
#define pk_load_once_f64(address) (*(address))

//@ pk_funnel
PK_FUNCTION pk_u32 pk_funnel(pk_u32 low, pk_u32 high, pk_u32 bytes) {
    return (pk_u32)(((pk_u64)high << 32 | low) >> (bytes * 8 & 31));
}

//@ pk_load_shifted8
// Bytes from any address, cut out of the one or two aligned pieces that hold them. `phase` has the address's low bits.
PK_FUNCTION pk_bytes8 pk_load_shifted8(PK_GLOBAL const pk_u8 *address, pk_u32 phase) {
    const pk_u32 shift = phase & 7;
    PK_GLOBAL const pk_bytes8 *piece = (PK_GLOBAL const pk_bytes8 *)(address - shift);
    const pk_bytes8 a = piece[0], b = piece[shift != 0];
    const pk_u32 w0 = shift & 4 ? a.y : a.x, w1 = shift & 4 ? b.x : a.y, w2 = shift & 4 ? b.y : b.x;
    pk_bytes8 cut;
    cut.x = pk_funnel(w0, w1, shift);
    cut.y = pk_funnel(w1, w2, shift);
    return cut;
}

//@ pk_load_shifted16
PK_FUNCTION pk_bytes16 pk_load_shifted16(PK_GLOBAL const pk_u8 *address, pk_u32 phase) {
    const pk_u32 shift = phase & 15;
    PK_GLOBAL const pk_bytes16 *piece = (PK_GLOBAL const pk_bytes16 *)(address - shift);
    const pk_bytes16 a = piece[0], b = piece[shift != 0];
    const pk_u32 v0 = shift & 8 ? a.z : a.x, v1 = shift & 8 ? a.w : a.y, v2 = shift & 8 ? b.x : a.z;
    const pk_u32 v3 = shift & 8 ? b.y : a.w, v4 = shift & 8 ? b.z : b.x, v5 = shift & 8 ? b.w : b.y;
    const pk_u32 w0 = shift & 4 ? v1 : v0, w1 = shift & 4 ? v2 : v1, w2 = shift & 4 ? v3 : v2;
    const pk_u32 w3 = shift & 4 ? v4 : v3, w4 = shift & 4 ? v5 : v4;
    pk_bytes16 cut;
    cut.x = pk_funnel(w0, w1, shift);
    cut.y = pk_funnel(w1, w2, shift);
    cut.z = pk_funnel(w2, w3, shift);
    cut.w = pk_funnel(w3, w4, shift);
    return cut;
}
