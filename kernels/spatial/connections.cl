// Moves filters between a list, one for each row (from, to) of a connection table, and a dense to x from array.

typedef struct { uint rows, taps, inputs, outputs, planes; } Connections;

// Where a row's filter starts in the dense array, or -1 if the row is wrong.
int place(FAULTS, Connections c, global const index_t *table, uint row) {
  int from = CHECKED_INDEX(table[2 * row], c.inputs), to = CHECKED_INDEX(table[2 * row + 1], c.outputs);
  return from < 0 || to < 0 ? -1 : (int)((to * c.planes + from) * c.taps);
}

// An item owns the filters of an output plane, so that repeated rows add up in order.
kernel void spread(uint items, Connections c, INDICES_IN(table), IN(list), OUT(dense), FAULTS) {
  uint i = get_global_id(0), own = i * c.planes * c.taps;
  if (i >= items) return;
  for (uint row = 0; row < c.rows; row++) {
    int start = place(cltorch_faults, cltorch_site, c, AT(table), row);
    if (start < 0 || start - own >= c.planes * c.taps) continue;
    for (uint tap = 0; tap < c.taps; tap++) AT(dense)[start + tap] += AT(list)[row * c.taps + tap];
  }
}

kernel void collect(uint items, Connections c, INDICES_IN(table), IN(dense), OUT(list), FAULTS) {
  uint i = get_global_id(0);
  if (i >= items) return;
  int start = place(cltorch_faults, cltorch_site, c, AT(table), i / c.taps);
  if (start >= 0) AT(list)[i] += AT(dense)[start + i % c.taps];
}
