// What CUDA spells its own way. Any kernel has registers for a group of 256. Stating so small a bound only makes the
// assembler save registers by recomputing addresses inside loops, so it is given 0, which is no bound.

//@ PK_KERNEL_WITH_GROUP
#define PK_KERNEL_WITH_GROUP(x, y, z) PK_KERNEL __launch_bounds__((x) * (y) * (z) > 256 ? (x) * (y) * (z) : 0)

//@ PK_KERNEL_RESIDENT
#define PK_KERNEL_RESIDENT(x, y, z, groups) PK_KERNEL __launch_bounds__((x) * (y) * (z), groups)
