// Lets the work-group that ends last finish a job that several have shared, which spares a second launch. Standard
// OpenCL does not show one work-group what another has stored, so this is for NVIDIA's cards alone.
#if FINISHES

// Every work-item calls this after its stores. It is true in the last of the `count` work-groups that use this counter,
// which can then read what the others stored. Each counter is zero again after that.
// src/codegen/mod.rs knows how many counters there are.
INLINE bool arrives_last(uint counter, uint count) {
  uint is_last;
  barrier(CLK_GLOBAL_MEM_FENCE);
  asm volatile("{ .global .align 4 .u32 counters[4096];\n"
               "  .reg .pred is_leader, is_last, has_last; .reg .u64 at; .reg .u32 earlier;\n"
               "  setp.eq.u32 is_leader, %3, 0; mov.u64 at, counters; mad.wide.u32 at, %1, 4, at;\n"
               "  @is_leader atom.acq_rel.gpu.global.inc.u32 earlier, [at], %2;\n"
               "  setp.eq.and.u32 is_last, earlier, %2, is_leader;\n"
               "  bar.red.or.pred has_last, 0, is_last; selp.u32 %0, 1, 0, has_last; }"
               : "=r"(is_last) : "r"(counter), "r"(count - 1), "r"((uint)get_local_id(0)) : "memory");
  return is_last;
}

#endif
