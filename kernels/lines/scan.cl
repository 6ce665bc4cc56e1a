// Running folds. A work-item takes one chunk of a line. Needs cells.cl.

enum { SUM, PRODUCT, MAX, MIN };
#define IDENTITY(fold) (fold == SUM ? 0 : fold == PRODUCT ? 1 : fold == MAX ? LOWEST : HIGHEST)

number folded(uint fold, number held, number next) {
  if (fold == SUM) return held + next;
  if (fold == PRODUCT) return held * next;
  return IS_NAN(next) || (fold == MAX ? next > held : next < held) ? next : held;
}

// With `totals_only` there is one result for each chunk. Otherwise `earlier` holds the running fold of those totals.
kernel void scan(const Triple grid, LINES_OUT(out), LINES_IN(x), global const number *earlier_base, uint earlier_offset,
                 const Triple earlier_steps, uint length, uint chunk, uint fold, uint totals_only) {
  LOCATE(grid)
  uint start = j * chunk, end = min(length, start + chunk);
  number identity = IDENTITY(fold);
  FOR_SPAN {
    number held = identity, before = totals_only || j == 0 ? identity : *CELL(earlier, j - 1);
    for (uint at = start; at < end; at++) {
      held = folded(fold, held, VALUE(x, at));
      if (!totals_only) WRITE(CELL(out, at), folded(fold, before, held));
    }
    if (totals_only) WRITE(CELL(out, j), held);
  }
}

#if !CPU_STYLE
// The same for long lines of neighbours, with a work-group to each chunk. It reads and writes through local memory, so
// that neighbouring work-items touch neighbouring elements, and each folds EACH of them in between.
#define EACH (CLTORCH_WIDE_NUMBERS ? 4 : 8)
#define SLOT(at) tile[(at) + (at) / 32]

kernel void scan_by_groups(const Triple grid, LINES_OUT(out), LINES_IN(x), global const number *earlier_base,
                           uint earlier_offset, const Triple earlier_steps, uint length, uint chunk, uint fold,
                           uint totals_only) {
  local number tile[EACH * GROUP_LIMIT + EACH * GROUP_LIMIT / 32], totals[GROUP_LIMIT];
  const uint id = get_local_id(0), size = get_local_size(0), group = get_group_id(0);
  const uint o = group / grid.along, j = group % grid.along, i = 0, end = min(length, (j + 1) * chunk);
  const number identity = IDENTITY(fold);
  number before = totals_only || j == 0 ? identity : *CELL(earlier, j - 1);
  for (uint start = j * chunk; start < end; start += EACH * size) {
    number own[EACH];
#pragma unroll
    for (uint n = 0; n < EACH; n++) own[n] = start + n * size + id < end ? VALUE(x, start + n * size + id) : identity;
#pragma unroll
    for (uint n = 0; n < EACH; n++) SLOT(n * size + id) = own[n];
    barrier(CLK_LOCAL_MEM_FENCE);
    number held = identity;
#pragma unroll
    for (uint n = 0; n < EACH; n++) own[n] = held = folded(fold, held, SLOT(id * EACH + n));
    totals[id] = held;
    for (uint apart = 1; apart < size; apart *= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (id >= apart) held = folded(fold, totals[id - apart], held);
      barrier(CLK_LOCAL_MEM_FENCE);
      totals[id] = held;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const number ahead = id == 0 ? before : folded(fold, before, totals[id - 1]);
    before = folded(fold, before, totals[size - 1]);
#pragma unroll
    for (uint n = 0; n < EACH; n++) SLOT(id * EACH + n) = folded(fold, ahead, own[n]);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint n = 0; n < EACH; n++)
      if (!totals_only && start + n * size + id < end) WRITE(CELL(out, start + n * size + id), SLOT(n * size + id));
  }
  if (totals_only && id == 0) WRITE(CELL(out, j), before);
}
#endif
