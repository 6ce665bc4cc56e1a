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

// For long lines of neighbours. A work-group makes TILE results in local memory, in shares of EACH, which is odd so that
// work-items keep to different banks. At first it sorts that many elements. Later it merges parts of two runs.
enum { EACH = 7, TILE = EACH * (CLTORCH_WIDE_NUMBERS ? 128 : 256) };  // as in src/codegen/lines/sort.rs

// Merges the elements from `first` to `second` with those from there to `end`, for the results from `place` on.
void merge_share(local number *values, local ushort *origins, uint turn, uint first, uint second, uint end, uint place,
                 const Merge job) {
  local const number *from = values + turn * TILE;
  uint left = max(first + end, place + second) - end;
  BISECT(left, min(place, second), !PRECEDES(from[place + second - middle - 1], from[middle]))
  uint right = place + second - left;
  for (const uint stop = min(end, place + EACH); place < stop; place++) {
    const bool takes_right = left == second || (right < end && PRECEDES(from[right], from[left]));
    const uint taken = takes_right ? right++ : left++;
    values[(turn ^ 1) * TILE + place] = from[taken];
    origins[(turn ^ 1) * TILE + place] = origins[turn * TILE + taken];
  }
}

#define EACH_SHARE for (uint place = id * EACH; place < count; place += size * EACH)
#define EACH_ELEMENT for (uint at = id; at < count; at += size)

kernel void merge_tiles(MERGE_PARAMETERS) {
  local number values[2 * TILE];
  local ushort origins[2 * TILE];
  local uint lefts[2];
  const uint id = get_local_id(0), size = get_local_size(0), o = get_group_id(0) / grid.along, i = 0;
  const uint start = get_group_id(0) % grid.along * TILE, count = min((uint)TILE, job.length - start);
  const uint merged = job.run == 1 ? TILE : 2 * job.run, first = start / merged * merged;
  const uint end = first + min(merged, job.length - first), second = job.run == 1 ? end : min(end, first + job.run);
  // Where the tile's results begin and end in the first run.
  for (uint side = id; side < 2; side += size) {
    const uint place = start + side * count;
    uint left = max(first + end, place + second) - end;
    BISECT(left, min(place, second), !PRECEDES(VALUE(x, place + second - middle - 1), VALUE(x, middle)))
    lefts[side] = left;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint left = lefts[0], from_left = lefts[1] - left, right = start + second - left;
#define IN_LINE(at) ((at) < from_left ? left + (at) : right + (at) - from_left)
  EACH_ELEMENT values[at] = VALUE(x, IN_LINE(at)), origins[at] = at;
  barrier(CLK_LOCAL_MEM_FENCE);

  EACH_SHARE {
    if (job.run > 1) merge_share(values, origins, 0, 0, from_left, count, place, job);
    // Each element of a share counts those that go before it.
    for (uint at = place, stop = min(count, place + EACH); job.run == 1 && at < stop; at++) {
      uint rank = TILE + place;
      for (uint other = place; other < stop; other++)
        rank += other < at ? !PRECEDES(values[at], values[other]) : PRECEDES(values[other], values[at]);
      values[rank] = values[at], origins[rank] = at;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint turn = 1;
  for (uint run = job.run == 1 ? EACH : TILE; run < count; run *= 2, turn ^= 1) {
    EACH_SHARE {
      const uint pair = place / (2 * run) * 2 * run;
      merge_share(values, origins, turn, pair, min(count, pair + run), min(count, pair + 2 * run), place, job);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  EACH_ELEMENT {
    const uint from = IN_LINE(origins[turn * TILE + at]);
    MOVE(start + at, from);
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
