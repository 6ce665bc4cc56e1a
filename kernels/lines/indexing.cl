// Gathering and scattering. No two work-items write one element, so repeated indices need no atomics. Needs cells.cl.

kernel void gather(const Triple grid, LINES_OUT(out), LINES_IN(source), INDEX_LINES_IN(index), uint limit, FAULTS) {
  LOCATE(grid)
  FOR_SPAN {
    int from = CHECKED_INDEX(*CELL(index, j), limit);
    WRITE(CELL(out, j), from < 0 ? 0 : VALUE(source, from));
  }
}

kernel void compact(const Triple grid, LINES_OUT(out), LINES_IN(source), INDEX_LINES_IN(ranks), uint limit) {
  LOCATE(grid)
  FOR_SPAN {
    const uint before = j == 0 ? 0 : (uint)*CELL(ranks, j - 1);
    if (*CELL(ranks, j) > before && before < limit) WRITE(CELL(out, before), VALUE(source, j));
  }
}

typedef struct { uint count, limit, skipped, adds, has_source; } Scatter;

#define SOURCE(j) (job.has_source ? VALUE(source, j) : 1)
#define PUT(to, value) WRITE(CELL(out, to), job.adds ? READ_OUTPUT(CELL(out, to)) + alpha * (value) : alpha * (value))

// A work-item goes through all the indices of its lines.
kernel void scatter(const Triple grid, LINES_OUT(out), LINES_IN(source), INDEX_LINES_IN(index), number alpha,
                    const Scatter job, FAULTS) {
  LOCATE(grid)
  for (j = 0; j < job.count; j++) FOR_SPAN {
    int to = CHECKED_INDEX(*CELL(index, j), job.limit);
    if (to >= 0 && to + 1 != job.skipped) PUT(to, SOURCE(j));
  }
}

#define IN_FLIGHT 8
#define SORTED_SOURCE(j) SOURCE((uint)*CELL(origin, j) - 1)

// The indices are sorted, and `origin` says where each came from. The first of equal ones does the work of all.
kernel void scatter_sorted(const Triple grid, LINES_OUT(out), LINES_IN(source), INDEX_LINES_IN(index),
                           INDEX_LINES_IN(origin), number alpha, const Scatter job, FAULTS) {
  LOCATE(grid)
  FOR_SPAN {
    index_t own = WHOLE(*CELL(index, j));
    int to = CHECKED_INDEX(*CELL(index, j), job.limit);
    if (to < 0 || to + 1 == job.skipped || (j > 0 && WHOLE(*CELL(index, j - 1)) == own)) continue;
    uint end = j + 1;
    if (end < job.count && WHOLE(*CELL(index, end)) == own) BISECT(end, job.count, WHOLE(*CELL(index, middle)) == own)

    uint next = job.adds ? j : end - 1;
    number total = SORTED_SOURCE(next);
    for (next++; next + IN_FLIGHT <= end; next += IN_FLIGHT) {
      number v[IN_FLIGHT];
#pragma unroll
      for (uint k = 0; k < IN_FLIGHT; k++) v[k] = SORTED_SOURCE(next + k);
      total += ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]));
    }
    for (; next < end; next++) total += SORTED_SOURCE(next);
    PUT(to, total);
  }
}
