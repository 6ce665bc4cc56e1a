// The NVIDIA instructions that OpenCL C has no words for. They need compute capability 8.0.
#if MMA

// Copies 4, 8 or 16 bytes to local memory without passing through registers, or zeros if they are not wanted.
INLINE void copy_async(local void *to, global const void *from, int bytes, bool wanted) {
  const uint address = (uint)(size_t)to, read = wanted ? bytes : 0;
  if (bytes == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(read) : "memory");
  else if (bytes == 8)
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(address), "l"(from), "r"(read) : "memory");
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(address), "l"(from), "r"(read) : "memory");
}

// The copies of one stage are a group, and only the oldest group is waited for.
#define END_OF_COPIES asm volatile("cp.async.commit_group;" ::: "memory")
#define AWAIT_OLDEST_COPIES asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory")

// sum (16 by 8) += a (16 by 8) * b (8 by 8), each spread over the 32 work-items of a warp.
INLINE void mma(float *sum, const uint *a, const uint *b) {
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
               "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// The same for halves, in pairs: a is 16 by 16, and b 16 by 8.
INLINE void mma_halves(float *sum, const uint *a, uint b0, uint b1) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
               "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

INLINE uint bfloat16_pair(float first, float second) {
  uint pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
}

// The same for pairs of bfloat16.
INLINE void mma_bfloat16(float *sum, const uint *a, const uint *b) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
               "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// Spreads four matrices of 8 by 8 halves over a warp. Each work-item says where one of their 32 rows is.
INLINE void load_matrices(uint *to, local const ushort *row, bool transposes) {
  const uint address = (uint)(size_t)row;
  if (transposes)
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(address));
  else
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(address));
}

#else
#define END_OF_COPIES
#define AWAIT_OLDEST_COPIES
#endif
