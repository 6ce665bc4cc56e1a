// Local response normalisation across planes. A work-item takes one pixel of RUN planes, whose windows share loads.

typedef struct { uint items, area, runs; int planes, before, after; } Shape;

// Sets sum[j] to the sum of `term` over the planes from `before` below to `after` above plane first + j.
#define SUM_WINDOWS(before, after, term)                                                   \
  uint item = get_global_id(0);                                                            \
  if (item >= s.items) return;                                                             \
  uint run = item / s.area, pixel = run / s.runs * s.planes * s.area + item % s.area;      \
  int first = run % s.runs * RUN;                                                          \
  float sum[RUN] = {0.0f};                                                                 \
  for (int c = max(first - before, 0); c < min(first + RUN + after, s.planes); c++) {      \
    uint i = pixel + c * s.area;                                                           \
    float value = term;                                                                    \
    _Pragma("unroll") for (int j = 0; j < RUN; j++)                                        \
      sum[j] += c >= first + j - before && c <= first + j + after ? value : 0.0f;          \
  }

// `alpha` is already divided by the size of the window.
kernel void forward(Shape s, float alpha, float beta, float k, IN(input), OUT(output), OUT(scale)) {
  SUM_WINDOWS(s.before, s.after, AT(input)[i] * AT(input)[i]);
#pragma unroll
  for (int j = 0; j < RUN; j++) {
    if (first + j >= s.planes) continue;
    uint i = pixel + (first + j) * s.area;
    float base = k + alpha * sum[j];
    AT(output)[i] = AT(input)[i] * powr(base, -beta);
    AT(scale)[i] = base;
  }
}

kernel void backward(Shape s, float alpha, float beta, IN(input), IN(output), IN(scale), IN(grad_output),
                     OUT(grad_input)) {
  SUM_WINDOWS(s.after, s.before, AT(grad_output)[i] * AT(output)[i] / AT(scale)[i]);
#pragma unroll
  for (int j = 0; j < RUN; j++) {
    if (first + j >= s.planes) continue;
    uint i = pixel + (first + j) * s.area;
    AT(grad_input)[i] = AT(grad_output)[i] * powr(AT(scale)[i], -beta) - 2.0f * alpha * beta * AT(input)[i] * sum[j];
  }
}
