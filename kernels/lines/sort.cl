// Sorting and searching, both by bisection. Needs cells.cl.

bool precedes(number a, number b, uint descending) {
  number low = descending ? b : a, high = descending ? a : b;
  return low < high || (IS_NAN(high) && !IS_NAN(low));
}

// A line of `length` elements consists of sorted runs of `run`. Several of those are merged into one, of which the first
// `kept` elements are stored; that makes `results` in a line. At first the runs are of 1, and there are no origins.
typedef struct { uint length, run, kept, results, share, descending, has_origin; } Merge;

#define MERGE_PARAMETERS \
  const Triple grid, LINES_OUT(out), INDEX_LINES_OUT(positions), LINES_IN(x), INDEX_LINES_IN(origin), const Merge job
#define PRECEDES(a, b) precedes(a, b, job.descending)
#define MOVE(to, from) \
  WRITE(CELL(out, to), VALUE(x, from)), *CELL(positions, to) = job.has_origin ? *CELL(origin, from) : (from) + 1

#if CPU_STYLE
// Merges runs in pairs. A work-item makes `share` results: it finds by bisection where they start in the two runs, and
// goes on from there in order.
kernel void merge(MERGE_PARAMETERS) {
  LOCATE(grid)
  uint share_end = min(job.results, (j + 1) * job.share);
  FOR_SPAN for (uint to = j * job.share; to < share_end;) {
    uint first = to / job.kept * 2 * job.run, rank = to % job.kept, place = first + rank;
    uint second = min(job.length, first + job.run), end = min(job.length, second + job.run);
    // `left` and `right` are the next elements of the two runs, and at first add up to `place + second`.
    uint left = max(first + end, place + second) - end;
    BISECT(left, min(place, second), !PRECEDES(VALUE(x, place + second - middle - 1), VALUE(x, middle)))
    for (uint right = place + second - left, stop = min(share_end, to - rank + job.kept); to < stop; to++) {
      bool takes_right = left == second || (right < end && PRECEDES(VALUE(x, right), VALUE(x, left)));
      uint from = takes_right ? right++ : left++;
      MOVE(to, from);
    }
  }
}

#else
// Merges every `share` runs. Each element finds its own rank by counting those that go before it, so nothing is shared
// and there are no barriers.
kernel void merge(MERGE_PARAMETERS) {
  LOCATE(grid)
  uint merged = job.run * job.share, which = j / merged;
  uint own = j - j % job.run, first = which * merged, end = min(job.length, first + merged);
  FOR_SPAN {
    number value = VALUE(x, j);
    uint rank = j - own;
    for (uint start = first; start < end && rank < job.kept; start += job.run) {
      if (start == own) continue;
      // Ties go to the earlier run, which makes the sort stable.
      uint low = start;
      BISECT(low, min(end, start + job.run),
             start < own ? !PRECEDES(value, VALUE(x, middle)) : PRECEDES(VALUE(x, middle), value))
      rank += low - start;
    }
    if (rank < job.kept) MOVE(which * job.kept + rank, j);
  }
}

// A first round for when few are kept. A work-item passes over `share` elements, with the best so far in registers.
#define MOST_SELECTED 16  // as in src/codegen/lines/sort.rs
kernel void select_first(MERGE_PARAMETERS) {
  LOCATE(grid)
  const uint i = span_start, end = min(job.length, (j + 1) * job.share);
  number best[MOST_SELECTED];
  uint origins[MOST_SELECTED];  // from 1, and 0 while a place is empty
#pragma unroll
  for (int rank = 0; rank < MOST_SELECTED; rank++) best[rank] = 0, origins[rank] = 0;
  for (uint at = j * job.share; at < end; at++) {
    const number value = VALUE(x, at);
#define GOES_BEFORE(rank) (origins[rank] == 0 || PRECEDES(value, best[rank]))
    if (!GOES_BEFORE(MOST_SELECTED - 1)) continue;
    bool displaces = true;
#pragma unroll
    for (int rank = MOST_SELECTED - 1; rank >= 0; rank--) {
      const int above = max(rank - 1, 0);
      const bool shifts = rank > 0 && GOES_BEFORE(above);
      if (displaces) best[rank] = shifts ? best[above] : value, origins[rank] = shifts ? origins[above] : at + 1;
      displaces = shifts;
    }
  }
#pragma unroll
  for (int rank = 0; rank < MOST_SELECTED; rank++)
    if (rank < job.kept && origins[rank] != 0)
      WRITE(CELL(out, j * job.kept + rank), best[rank]), *CELL(positions, j * job.kept + rank) = origins[rank];
}
#endif

kernel void search(const Triple grid, INDEX_LINES_OUT(out), LINES_IN(sorted), LINES_IN(bounds), uint length,
                   uint inclusive) {
  LOCATE(grid)
  FOR_SPAN {
    number bound = VALUE(bounds, j);
    uint count = 0;
    BISECT(count, length, inclusive ? VALUE(sorted, middle) <= bound : VALUE(sorted, middle) < bound)
    *CELL(out, j) = count;
  }
}
