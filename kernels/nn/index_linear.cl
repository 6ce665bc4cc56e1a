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
    global number *w = AT(weight) + row * t.columns;
#define NEXT_ENTRY }

kernel void normalise(INDICES_IN(keys), OUT(weight), const Table t, FAULTS, OUT(values), uint trains) {
  EACH_OWN_ENTRY
    number value = AT(values)[entry];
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
kernel void descend(INDICES_IN(keys), OUT(weight), const Table t, FAULTS, IN(gradients), number rate, number decay) {
  bool is_normalised = t.columns != t.outputs;
  EACH_OWN_ENTRY
    global const number *g = AT(gradients) + entry * t.outputs * (is_normalised ? 2 : 1);
    number gain = is_normalised ? w[RATE] : 1.0f;
    for (uint k = 0; is_normalised && k < t.outputs; k++) w[SHIFT] -= g[k] * w[STATISTICS + k] * rate * gain;
    uint first_weight = is_normalised ? STATISTICS : 0, first_gradient = is_normalised ? t.outputs : 0;
    for (uint k = 0; k < t.outputs; k++)
      w[first_weight + k] -= gain * (decay * w[first_weight + k] + rate * g[first_gradient + k]);
  NEXT_ENTRY
}
