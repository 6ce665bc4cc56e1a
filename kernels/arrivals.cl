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

// Like `arrives_last`, but each work-group waits for the others, and can then read what they have stored. They must be
// neighbours in the grid, and few enough to run at once. Nothing promises that they do, so after some tens of
// milliseconds this gives up and is false. `is_first` holds in one of them.
INLINE bool all_arrive(uint counter, uint count, bool is_first, local uint *have_arrived) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    enum { MOST_POLLS = 1 << 16 };
    // The steps add up to 2^31, so the last one flips the top bit and leaves the others zero.
    const uint step = is_first ? 0x80000000u - (count - 1) : 1;
    ulong address;
    uint earlier, now, polls = 0;
    asm volatile("{ .global .align 4 .u32 meetings[4096];\n"
                 "  mov.u64 %0, meetings; mad.wide.u32 %0, %2, 4, %0;\n"
                 "  atom.release.gpu.global.add.u32 %1, [%0], %3; }"
                 : "=l"(address), "=r"(earlier) : "r"(counter), "r"(step) : "memory");
    do asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(now) : "l"(address) : "memory");
    while (((now ^ earlier) >> 31) == 0 && ++polls < MOST_POLLS);
    *have_arrived = (now ^ earlier) >> 31;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return *have_arrived;
}

#endif
