// Running folds. A work-item takes one chunk of a line. Needs cells.cl.

enum { SUM, PRODUCT, MAX, MIN };

float folded(uint fold, float held, float next) {
  if (fold == SUM) return held + next;
  if (fold == PRODUCT) return held * next;
  return isnan(next) || (fold == MAX ? next > held : next < held) ? next : held;
}

// With `totals_only` there is one result for each chunk. Otherwise `earlier` holds the running fold of those totals.
kernel void scan(const Triple grid, LINES_OUT(out), LINES_IN(x), LINES_IN(earlier), uint length, uint chunk, uint fold,
                 uint totals_only) {
  LOCATE(grid)
  uint start = j * chunk, end = min(length, start + chunk);
  float identity = fold == SUM ? 0.0f : fold == PRODUCT ? 1.0f : fold == MAX ? -INFINITY : INFINITY;
  FOR_SPAN {
    float held = identity, before = totals_only || j == 0 ? identity : CELL(earlier, j - 1);
    for (uint at = start; at < end; at++) {
      held = folded(fold, held, CELL(x, at));
      if (!totals_only) CELL(out, at) = folded(fold, before, held);
    }
    if (totals_only) CELL(out, j) = held;
  }
}
