// Running folds. A work-item takes one chunk of a line. Needs cells.cl.

enum { SUM, PRODUCT, MAX, MIN };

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
  number identity = fold == SUM ? 0 : fold == PRODUCT ? 1 : fold == MAX ? LOWEST : HIGHEST;
  FOR_SPAN {
    number held = identity, before = totals_only || j == 0 ? identity : *CELL(earlier, j - 1);
    for (uint at = start; at < end; at++) {
      held = folded(fold, held, VALUE(x, at));
      if (!totals_only) WRITE(CELL(out, at), folded(fold, before, held));
    }
    if (totals_only) WRITE(CELL(out, j), held);
  }
}
