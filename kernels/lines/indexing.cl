// Gathering and scattering. No two work-items write one element, so repeated indices need no atomics. Needs cells.cl.

kernel void gather(const Triple grid, LINES_OUT(out), LINES_IN(source), LINES_IN(index), uint limit, FAULTS) {
  LOCATE(grid)
  FOR_SPAN {
    int from = CHECKED_INDEX(CELL(index, j), limit);
    CELL(out, j) = from < 0 ? 0.0f : CELL(source, from);
  }
}

typedef struct {
  uint count, limit, skipped, adds, has_source;
  float alpha;
} Scatter;

#define SOURCE(j) (job.has_source ? CELL(source, j) : 1.0f)
#define PUT(to, value) CELL(out, to) = job.adds ? CELL(out, to) + job.alpha * (value) : job.alpha * (value)

// A work-item goes through all the indices of its lines.
kernel void scatter(const Triple grid, LINES_OUT(out), LINES_IN(source), LINES_IN(index), const Scatter job, FAULTS) {
  LOCATE(grid)
  for (j = 0; j < job.count; j++) FOR_SPAN {
    int to = CHECKED_INDEX(CELL(index, j), job.limit);
    if (to >= 0 && to + 1 != job.skipped) PUT(to, SOURCE(j));
  }
}

#define IN_FLIGHT 8
#define SORTED_SOURCE(j) SOURCE((uint)CELL(origin, j) - 1)

// The indices are sorted, and `origin` says where each came from. The first of equal ones does the work of all.
kernel void scatter_sorted(const Triple grid, LINES_OUT(out), LINES_IN(source), LINES_IN(index), LINES_IN(origin),
                           const Scatter job, FAULTS) {
  LOCATE(grid)
  FOR_SPAN {
    float own = trunc(CELL(index, j));
    int to = CHECKED_INDEX(CELL(index, j), job.limit);
    if (to < 0 || to + 1 == job.skipped || (j > 0 && trunc(CELL(index, j - 1)) == own)) continue;
    uint end = j + 1;
    if (end < job.count && trunc(CELL(index, end)) == own) BISECT(end, job.count, trunc(CELL(index, middle)) == own)

    uint next = job.adds ? j : end - 1;
    float total = SORTED_SOURCE(next);
    for (next++; next + IN_FLIGHT <= end; next += IN_FLIGHT) {
      float v[IN_FLIGHT];
#pragma unroll
      for (uint k = 0; k < IN_FLIGHT; k++) v[k] = SORTED_SOURCE(next + k);
      total += ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]));
    }
    for (; next < end; next++) total += SORTED_SOURCE(next);
    PUT(to, total);
  }
}
