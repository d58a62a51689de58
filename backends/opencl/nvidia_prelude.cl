// What CUDA has built in, and NVIDIA's OpenCL reaches only through inline PTX. OpenCL C 1.2 adds reals by
// compare-and-swap, which crawls when many items share one address.

//@ pk_atomic_add_f32_global
PK_FUNCTION pk_f32 add_float_global(__global pk_f32 *address, pk_f32 x) {
    pk_f32 old;
    asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"(address), "f"(x) : "memory");
    return old;
}
#define pk_atomic_add_f32_global(space, type, address, x) add_float_global(address, x)
