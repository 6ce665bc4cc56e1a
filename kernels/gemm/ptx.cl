// The NVIDIA instructions that OpenCL C has no words for. They need compute capability 8.0.
#if MMA

// Copies one float or four to local memory without passing through registers, or zeros if they are not wanted.
INLINE void copy_async(local float *to, global const float *from, int floats, bool wanted) {
  const uint address = (uint)(size_t)to, bytes = wanted ? 4 * floats : 0;
  if (floats == 4)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(bytes) : "memory");
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(address), "l"(from), "r"(bytes) : "memory");
}

INLINE void await_copies(void) { asm volatile("cp.async.wait_all;" ::: "memory"); }

INLINE uint nearest_tf32(float x) {
  uint rounded;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(x));
  return rounded;
}

// sum (16 by 8) += a (16 by 8) * b (8 by 8), each spread over the 32 work-items of a warp.
INLINE void mma(float *sum, const uint *a, const uint *b) {
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
               "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

#endif
