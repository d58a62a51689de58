// For Rusticl, whose optimiser can drop a store that only a copy of a whole struct reads. Volatile members prevent most
// of that, and complex numbers avoid it by being vectors. These sections come before the OpenCL prelude's.

//@ PK_MEMBER
#define PK_MEMBER volatile

//@ PK_PARTS_AS_LANES
#define PK_PARTS_AS_LANES
#define re s0
#define im s1

//@ pk_c64 pk_make_c64
PK_PARTS_AS_LANES
typedef float2 pk_c64;
#define pk_make_c64(a, b) ((pk_c64)((pk_f32)(a), (pk_f32)(b)))

//@ pk_c128 pk_make_c128
PK_PARTS_AS_LANES
#define pk_make_c128(a, b) ((pk_c128)((pk_f64)(a), (pk_f64)(b)))
typedef double2 pk_c128;
