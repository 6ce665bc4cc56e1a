// Maximum, sum and average over windows. Gradients gather from the windows that cover an input position.

enum { REGULAR, TABULATED, FRACTIONAL, ADAPTIVE };
enum { BY_ONE, BY_PADDED_SIZE, BY_SIZE };

// `table` is where this axis starts in the table: a range of inputs for each output, then one of outputs for each input.
typedef struct { int input, output, size, stride, padding, dilation, table; float ratio; Divisor by_input, by_output; } Axis;
typedef struct { Axis z, y, x; int kind, samples; } Windows;

#define TABLE global const int *table_base, uint table_offset

// Replaces what the program was built for by constants.
Windows specialised(Windows w) {
#if FLAT
  Axis single = {1, 1, 1, 1, 0, 1, w.z.table, 0.0f, {1, 1, 0}, {1, 1, 0}};
  w.z = single;
#endif
#ifdef SIZE_X
  w.kind = REGULAR;
  w.y.size = SIZE_Y, w.y.stride = STRIDE_Y, w.y.dilation = 1;
  w.x.size = SIZE_X, w.x.stride = STRIDE_X, w.x.dilation = 1;
#endif
  return w;
}

Range listed(global const int *table, int row) {
  Range range = {table[2 * row], table[2 * row + 1]};
  return range;
}

// The parts that part `i` of a line meets, when the line is cut evenly both into `own` parts and into `others`.
Range overlapped(int i, Divisor own, int others) {
  uint first = i * others, end = first + others + own.size - 1;
  take_digit(&first, own), take_digit(&end, own);
  Range range = {first, end - first};
  return range;
}

// The inputs of output `o`, which are `dilation` apart.
Range window(Axis a, int kind, global const int *table, int o) {
  if (kind == ADAPTIVE) return overlapped(o, a.by_output, a.input);
  if (kind == TABULATED) return listed(table, a.table + o);
  int start = o * a.stride - a.padding;
  int skipped = (max(-start, 0) + a.dilation - 1) / a.dilation;
  Range range = {start + skipped * a.dilation, min(a.size, (a.input - start + a.dilation - 1) / a.dilation) - skipped};
  return range;
}

Range fractional_window(Axis a, global const input_t *samples, uint which, int o) {
  Range range = {a.input - a.size, a.size};
  if (o == a.output - 1) return range;
  float u = fmin(fmax((float)READ(samples + which), 0.0f), 1.0f);
  range.first = clamp((int)((o + u) * a.ratio) - (int)(u * a.ratio), 0, range.first);
  return range;
}

// The outputs whose windows may hold input `i`.
Range covering(Axis a, int kind, global const int *table, int i) {
  if (kind == ADAPTIVE) return overlapped(i, a.by_input, a.output);
  if (kind != REGULAR) return listed(table, a.table + a.output + i);
  uint padded = i + a.padding, span = (a.size - 1) * a.dilation + 1, stride = a.stride;
  return between((max(padded + stride, span) - span) / stride, padded / stride + 1, a.output);
}

number divisor(Axis a, int kind, global const int *table, int o, int rule) {
  if (rule == BY_ONE) return 1.0f;
  if (rule == BY_SIZE) return max(window(a, kind, table, o).count, 1);
  return clamp(a.input + 2 * a.padding - o * a.stride, 1, a.size);
}

#define EACH(i, range, step) for (int i##_n = 0, i = range.first; i##_n < range.count; i##_n++, i += step)
#ifdef OVER_FRAMES
// Windows are one element wide and may be very long, so several of their reads are made together.
#define EACH_INPUT(w) \
  const int x = site.x; \
  EACH(z, zs, w.z.dilation) _Pragma("unroll 8") EACH(y, ys, w.y.dilation)
#else
#define EACH_INPUT(w) EACH(z, zs, w.z.dilation) EACH(y, ys, w.y.dilation) EACH(x, xs, w.x.dilation)
#endif
#define EACH_OUTPUT EACH(z, zs, 1) EACH(y, ys, 1) EACH(x, xs, 1)
#define RANGES(find, w)                            \
  Range zs = find(w.z, w.kind, AT(table), site.z); \
  Range ys = find(w.y, w.kind, AT(table), site.y); \
  Range xs = find(w.x, w.kind, AT(table), site.x)
#define DIVISOR(w, oz, oy, ox, rule)                                                       \
  (divisor(w.z, w.kind, AT(table), oz, rule) * divisor(w.y, w.kind, AT(table), oy, rule) * \
   divisor(w.x, w.kind, AT(table), ox, rule))

// As in Torch, NaNs are passed over, and a window with nothing above -LARGEST gets index 0.
#if CLTORCH_WIDE_NUMBERS
#define LARGEST DBL_MAX
#else
#define LARGEST FLT_MAX
#endif
kernel void max_forward(Walk walk, Windows given, TABLE, IN(samples), IN(input), OUT(output),
                        INDICES_OUT(indices)) {
  LOCATE(site, walk);
  Windows w = specialised(given);
  RANGES(window, w);
  if (w.kind == FRACTIONAL) {
    uint first = site.plane * w.samples;
    zs = fractional_window(w.z, AT(samples), first + 2, site.z);
    ys = fractional_window(w.y, AT(samples), first + 1, site.y);
    xs = fractional_window(w.x, AT(samples), first, site.x);
  }
  number best[PLANES];
  int where[PLANES];
  EACH_PLANE(p) best[p] = -LARGEST, where[p] = -1;
  EACH_INPUT(w) {
    int position = (z * w.y.input + y) * w.x.input + x;
    EACH_PLANE(p) {
      number value = READ(SOURCE(input, p, position));
      where[p] = value > best[p] ? position : where[p];
      best[p] = value > best[p] ? value : best[p];
    }
  }
  EACH_PLANE(p) WRITE(RESULT(output, p), best[p]), *RESULT(indices, p) = where[p] + 1;
}

kernel void max_backward(Walk walk, Windows given, TABLE, INDICES_IN(indices), IN(grad_output), OUT(grad_input),
                         FAULTS) {
  LOCATE(site, walk);
  Windows w = specialised(given);
  RANGES(covering, w);
  index_t own = site.position + 1;
  number sum[PLANES];
  EACH_PLANE(p) sum[p] = 0.0f;
  EACH_OUTPUT {
    int position = (z * w.y.output + y) * w.x.output + x;
    EACH_PLANE(p) {
      number gradient = READ(SOURCE(grad_output, p, position));
      sum[p] += *SOURCE(indices, p, position) == own ? gradient : 0.0f;
    }
  }
  // Indices are only compared, so each needs checking just once, to report it.
  for (uint position = site.position; position < walk.source_area; position += walk.result_area) {
    bool valid = true;
    EACH_PLANE(p) valid &= (*SOURCE(indices, p, position) >= 0) & (*SOURCE(indices, p, position) <= walk.result_area);
    for (uint p = 0; !valid && p < PLANES; p++)
      if (*SOURCE(indices, p, position) != 0) CHECKED_INDEX(*SOURCE(indices, p, position), walk.result_area);
  }
  EACH_PLANE(p) WRITE(RESULT(grad_input, p), sum[p]);
}

// From positions in the plane to rows and columns in the window, and back. All count from 1.
kernel void to_rows_and_columns(Walk walk, Windows given, TABLE, INDICES_IN(positions), INDICES_OUT(rows),
                                INDICES_OUT(columns)) {
  LOCATE(site, walk);
  RANGES(window, given);
  EACH_PLANE(p) {
    const int position = *RESULT(positions, p) - 1;
    *RESULT(rows, p) = position / given.x.input - ys.first + 1;
    *RESULT(columns, p) = position % given.x.input - xs.first + 1;
  }
}

kernel void to_positions(Walk walk, Windows given, TABLE, INDICES_IN(rows), INDICES_IN(columns), INDICES_OUT(positions)) {
  LOCATE(site, walk);
  RANGES(window, given);
  EACH_PLANE(p) *RESULT(positions, p) = (*RESULT(rows, p) - 1 + ys.first) * given.x.input + *RESULT(columns, p) + xs.first;
}

kernel void sum_forward(Walk walk, Windows given, TABLE, int rule, IN(input), OUT(output)) {
  LOCATE(site, walk);
  Windows w = specialised(given);
  RANGES(window, w);
  number sum[PLANES];
  EACH_PLANE(p) sum[p] = 0.0f;
  EACH_INPUT(w) {
    EACH_PLANE(p) sum[p] += READ(SOURCE(input, p, (z * w.y.input + y) * w.x.input + x));
  }
  number count = DIVISOR(w, site.z, site.y, site.x, rule);
  EACH_PLANE(p) WRITE(RESULT(output, p), sum[p] / count);
}

kernel void sum_backward(Walk walk, Windows given, TABLE, int rule, IN(grad_output), OUT(grad_input)) {
  LOCATE(site, walk);
  Windows w = specialised(given);
  RANGES(covering, w);
  number sum[PLANES];
  EACH_PLANE(p) sum[p] = 0.0f;
  EACH_OUTPUT {
    number share = 1.0f / DIVISOR(w, z, y, x, rule);
    EACH_PLANE(p) sum[p] += share * READ(SOURCE(grad_output, p, (z * w.y.output + y) * w.x.output + x));
  }
  EACH_PLANE(p) WRITE(RESULT(grad_input, p), sum[p]);
}
