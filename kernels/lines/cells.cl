// Tensors seen as outer x along x inner, where `along` is the dimension that an operation works on.

typedef struct { uint outer, along, inner; } Triple;

#define LINES_IN(name) IN(name), const Triple name##_steps
#define LINES_OUT(name) OUT(name), const Triple name##_steps
#define INDEX_LINES_IN(name) INDICES_IN(name), const Triple name##_steps
#define INDEX_LINES_OUT(name) INDICES_OUT(name), const Triple name##_steps

// The address of element j of the line (o, i), and its value.
#define CELL(name, j) (AT(name) + (o * name##_steps.outer + (j) * name##_steps.along + i * name##_steps.inner))
#define VALUE(name, j) READ(CELL(name, j))

// A work-item has one o and one j of the grid, and a span of neighbouring i.
#define SPAN (CPU_STYLE ? 64u : 1u)
#define LOCATE(grid) \
  uint spans = (grid.inner + SPAN - 1) / SPAN, row = (uint)get_global_id(0) / spans; \
  uint o = row / grid.along, j = row % grid.along, span_start = (uint)get_global_id(0) % spans * SPAN; \
  if (o >= grid.outer) return; \
  uint span_end = CPU_STYLE ? min(grid.inner, span_start + SPAN) : span_start + 1;
#define FOR_SPAN for (uint i = span_start; i < span_end; i++)

// Moves `low` to the first `middle` before `end` at which `holds` fails, or to `end`.
#define BISECT(low, end, holds) \
  for (uint high = (end); low < high;) { \
    uint middle = low + (high - low) / 2; \
    if (holds) low = middle + 1; else high = middle; \
  }
