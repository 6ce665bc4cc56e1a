// The steps of IndexLinear whose results depend on the order of the entries with one key. Each work-item walks all the
// entries in order, and takes those whose key it owns.

// A normalised row of weights starts with these.
enum { LARGEST, INVERSE, RATE, SHIFT, STATISTICS };

// `owners` is a power of two.
typedef struct { uint entries, rows, columns, outputs, owners; } Table;

#define EACH_OWN_ENTRY \
  for (uint entry = 0; get_global_id(0) < t.owners && entry < t.entries; entry++) { \
    int row = CHECKED_INDEX(AT(keys)[entry], t.rows); \
    if (row < 0 || (row & (t.owners - 1)) != get_global_id(0)) continue; \
    global float *w = AT(weight) + row * t.columns;
#define NEXT_ENTRY }

kernel void normalise(IN(keys), OUT(weight), const Table t, FAULTS, OUT(values), uint trains) {
  EACH_OWN_ENTRY
    float value = AT(values)[entry];
    if (trains) {
      if (fabs(value) > w[LARGEST]) {
        w[LARGEST] = fabs(value);
        w[INVERSE] = 1.0f / fabs(value);
      }
      w[RATE] = 1.0f;
    }
    AT(values)[entry] = (fabs(value) > w[LARGEST] ? sign(value) : value * w[INVERSE]) + w[SHIFT];
  NEXT_ENTRY
}

// With normalisation, an entry has two rows of gradients: the output's own, and then the weights'.
kernel void descend(IN(keys), OUT(weight), const Table t, FAULTS, IN(gradients), float rate, float decay) {
  bool is_normalised = t.columns != t.outputs;
  EACH_OWN_ENTRY
    global const float *g = AT(gradients) + entry * t.outputs * (is_normalised ? 2 : 1);
    float gain = is_normalised ? w[RATE] : 1.0f;
    if (is_normalised) {
      for (uint k = 0; k < t.outputs; k++) w[SHIFT] -= g[k] * w[STATISTICS + k] * rate * gain;
      g += t.outputs;
      w += STATISTICS;
    }
    for (uint k = 0; k < t.outputs; k++) w[k] -= gain * (decay * w[k] + rate * g[k]);
  NEXT_ENTRY
}
