// Sorting and searching, both by bisection. Needs cells.cl.

bool precedes(float a, float b, uint descending) {
  float low = descending ? b : a, high = descending ? a : b;
  return low < high || (isnan(high) && !isnan(low));
}

// Merges every `ways` sorted runs of `run` elements into one. Each element finds its own place by counting those that
// go before it, so nothing is shared and there are no barriers. At first the runs are of 1, and there are no origins.
kernel void merge(const Triple grid, LINES_OUT(out), LINES_OUT(positions), LINES_IN(x), LINES_IN(origin), uint run,
                  uint ways, uint descending) {
  LOCATE(grid)
  uint own = j - j % run, first = j - j % (run * ways), end = min(grid.along, first + run * ways);
  FOR_SPAN {
    float value = CELL(x, j);
    uint place = first + j - own;
    for (uint start = first; start < end; start += run) {
      if (start == own) continue;
      // Ties go to the earlier run, which makes the sort stable.
      uint low = start;
      BISECT(low, min(end, start + run),
             start < own ? !precedes(value, CELL(x, middle), descending) : precedes(CELL(x, middle), value, descending))
      place += low - start;
    }
    CELL(out, place) = value;
    CELL(positions, place) = run == 1 ? j + 1 : CELL(origin, j);
  }
}

kernel void search(const Triple grid, LINES_OUT(out), LINES_IN(sorted), LINES_IN(bounds), uint length, uint inclusive) {
  LOCATE(grid)
  FOR_SPAN {
    float bound = CELL(bounds, j);
    uint count = 0;
    BISECT(count, length, inclusive ? CELL(sorted, middle) <= bound : CELL(sorted, middle) < bound)
    CELL(out, j) = count;
  }
}
