// Local response normalisation across planes. A work-item takes one pixel of eight planes, whose windows share loads.

typedef struct { uint items, area, runs; int planes, before, after; } Sizes;

// Sets `sums`, for each plane from `first`, to the sum of `term` from `before` planes below it to `after` above.
#define SUM_WINDOWS(before, after, term)                                                    \
  uint item = get_global_id(0);                                                             \
  if (item >= s.items) return;                                                              \
  uint run = item / s.area, pixel = run / s.runs * s.planes * s.area + item % s.area;       \
  int first = run % s.runs * 8;                                                             \
  int8 own = first + (int8)(0, 1, 2, 3, 4, 5, 6, 7);                                        \
  number8 sums = 0.0f;                                                                       \
  for (int c = max(first - before, 0); c < min(first + 8 + after, s.planes); c++) {         \
    uint i = pixel + c * s.area;                                                            \
    sums += select((number8)0.0f, (number8)(term), MASK_8((own <= c + before) & (own >= c - after))); \
  }

// Past the last plane, loads repeat it and stores do nothing.
#define PLANE(tensor, j) AT(tensor)[pixel + min(first + j, s.planes - 1) * s.area]
#define LOAD(t) \
  (number8)(PLANE(t, 0), PLANE(t, 1), PLANE(t, 2), PLANE(t, 3), PLANE(t, 4), PLANE(t, 5), PLANE(t, 6), PLANE(t, 7))
#define STORE(tensor, values) store_planes(&PLANE(tensor, 0), s.area, s.planes - first, values)

void store_planes(global number *start, uint area, int count, number8 values) {
  number lanes[8];
  vstore8(values, 0, lanes);
#pragma unroll
  for (int j = 0; j < 8; j++)
    if (j < count) start[j * area] = lanes[j];
}

// Several times faster than pow, and as good for the scales that occur.
number8 power(number8 base, number exponent) { return exp(exponent * log(base)); }

// `alpha` is already divided by the size of the window.
kernel void forward(Sizes s, number alpha, number beta, number k, IN(input), OUT(output), OUT(scale)) {
  SUM_WINDOWS(s.before, s.after, AT(input)[i] * AT(input)[i]);
  number8 scales = k + alpha * sums;
  STORE(output, LOAD(input) * power(scales, -beta));
  STORE(scale, scales);
}

kernel void backward(Sizes s, number alpha, number beta, IN(input), IN(output), IN(scale), IN(grad_output),
                     OUT(grad_input)) {
  SUM_WINDOWS(s.after, s.before, AT(grad_output)[i] * AT(output)[i] / AT(scale)[i]);
  STORE(grad_input, LOAD(grad_output) * power(LOAD(scale), -beta) - 2.0f * alpha * beta * LOAD(input) * sums);
}
