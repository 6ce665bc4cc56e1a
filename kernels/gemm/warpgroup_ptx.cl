// The instructions of compute capability 9.0 that four warps, a warpgroup, issue together. NVIDIA's OpenCL compiler
// refuses them, so they pass through it as comments, and src/opencl/amendment.rs puts them to work.

#define AMENDED "// sm_90a: "

#define QUOTED(text) #text
#define LIMIT_REGISTERS(count) asm volatile(AMENDED ".maxnreg " QUOTED(count))

// Tells tensor cores where columns of 16 bytes lie, with `count` of them to each four terms. Adding 1 moves on a column.
INLINE ulong describe_columns(local const uint4 *first, uint count) {
  return upsample(8u, ((uint)(size_t)first & 0x3ffff) >> 4 | count << 16);
}

// Comes between a store to local memory and the barrier after which tensor cores read it.
#define SHOW_TO_TENSOR_CORES asm volatile("fence.proxy.async.shared::cta;" ::: "memory")

#define START_OF_WARPGROUP_PRODUCTS asm volatile(AMENDED "wgmma.fence.sync.aligned;" ::: "memory")
#define END_OF_WARPGROUP_PRODUCTS asm volatile(AMENDED "wgmma.commit_group.sync.aligned;" ::: "memory")
#define AWAIT_WARPGROUP_PRODUCTS asm volatile(AMENDED "wgmma.wait_group.sync.aligned 0;" ::: "memory")
// Stops the compiler from moving a use of a value above this point.
#define KEEP_IN_PLACE(value) asm volatile("" : "+f"(value)::"memory")

#define FOUR_SUMS(i) "+f"(sum[i]), "+f"(sum[i + 1]), "+f"(sum[i + 2]), "+f"(sum[i + 3])
#define WARPGROUP_MMA(shape_and_types, more_operands) \
  asm volatile("{ .reg .pred adds; setp.ne.u32 adds, %37, 0;\n" \
               AMENDED "wgmma.mma_async.sync.aligned." shape_and_types " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12," \
               "%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, " \
               "%36, adds, 1, 1" more_operands ";\n }" \
               : FOUR_SUMS(0), FOUR_SUMS(4), FOUR_SUMS(8), FOUR_SUMS(12), FOUR_SUMS(16), FOUR_SUMS(20), FOUR_SUMS(24), \
                 FOUR_SUMS(28) \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"((uint)adds))

// Starts sum (64 by 64) = a (64 by 8) * b (8 by 64), or with `adds` +=. Each warp has 16 rows, spread as for `mma`.
INLINE void warpgroup_mma(float *sum, bool adds, const uint *a, ulong b) {
  WARPGROUP_MMA("m64n64k8.f32.tf32.tf32", "");
}

// The same for pairs of bfloat16.
INLINE void warpgroup_mma_bfloat16(float *sum, bool adds, const uint *a, ulong b) {
  WARPGROUP_MMA("m64n64k16.f32.bf16.bf16", ", 0");
}
