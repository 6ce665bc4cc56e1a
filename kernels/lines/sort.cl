// Sorting and searching, both by bisection. Needs cells.cl.

bool precedes(float a, float b, uint descending) {
  float low = descending ? b : a, high = descending ? a : b;
  return low < high || (isnan(high) && !isnan(low));
}

#if CPU_STYLE
// Merges sorted runs of `run` elements in pairs. A work-item finds by bisection where its chunk of the result starts in
// the two runs, and goes on from there in order. At first the runs are of 1, and there are no origins.
kernel void merge(const Triple grid, LINES_OUT(out), LINES_OUT(positions), LINES_IN(x), LINES_IN(origin), uint run,
                  uint descending, uint length, uint chunk) {
  LOCATE(grid)
  uint chunk_end = min(length, (j + 1) * chunk);
  FOR_SPAN for (uint place = j * chunk; place < chunk_end;) {
    uint first = place - place % (2 * run), second = min(length, first + run), end = min(length, second + run);
    // `left` and `right` are the next elements of the two runs, and always add up to `place + second`.
    uint left = max(first + end, place + second) - end;
    BISECT(left, min(place, second), !precedes(CELL(x, place + second - middle - 1), CELL(x, middle), descending))
    for (uint right = place + second - left; place < min(chunk_end, end); place++) {
      bool takes_right = left == second || (right < end && precedes(CELL(x, right), CELL(x, left), descending));
      uint from = takes_right ? right++ : left++;
      CELL(out, place) = CELL(x, from);
      CELL(positions, place) = run == 1 ? from + 1 : CELL(origin, from);
    }
  }
}

#else
// Merges every `ways` sorted runs of `run` elements into one. Each element finds its own place by counting those that
// go before it, so nothing is shared and there are no barriers. At first the runs are of 1, and there are no origins.
kernel void merge(const Triple grid, LINES_OUT(out), LINES_OUT(positions), LINES_IN(x), LINES_IN(origin), uint run,
                  uint descending, uint ways) {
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
#endif

kernel void search(const Triple grid, LINES_OUT(out), LINES_IN(sorted), LINES_IN(bounds), uint length, uint inclusive) {
  LOCATE(grid)
  FOR_SPAN {
    float bound = CELL(bounds, j);
    uint count = 0;
    BISECT(count, length, inclusive ? CELL(sorted, middle) <= bound : CELL(sorted, middle) < bound)
    CELL(out, j) = count;
  }
}
