// Padding and upsampling: along each axis, an output is one input or a blend of two neighbours.

// The two passes must round a position alike.
#pragma OPENCL FP_CONTRACT OFF

enum { REFLECT, REPLICATE, NEAREST, LINEAR };

// `amount` is the padding in front, or the scale of NEAREST. `ratio` is the inputs per output of LINEAR.
typedef struct { int input, output, amount; float ratio; } Axis;
typedef struct { Axis z, y, x; int rule; } Resampling;

#ifndef RULE
#define RULE r.rule
#endif

// The input `first`, and if `count` is 2 the next one, whose weight is `blend`.
typedef struct { int first, count; float blend; } Taps;

Taps taps(Axis a, int rule, int o) {
  int last = a.input - 1, i = o - a.amount;
  Taps t = {0, 1, 0.0f};
  if (rule == REFLECT) t.first = i < 0 ? -i : i > last ? 2 * last - i : i;
  if (rule == REPLICATE) t.first = clamp(i, 0, last);
  if (rule == NEAREST) t.first = (uint)o / (uint)a.amount;
  if (rule == LINEAR) {
    float position = a.ratio * o;
    t.first = min((int)position, last);
    if (t.first < last && position > t.first) t.count = 2, t.blend = position - t.first;
  }
  return t;
}

number weight(Taps t, int n) { return n == 0 ? (number)1 - t.blend : n == 1 ? t.blend : 0.0f; }

kernel void forward(Walk walk, Resampling r, IN(input), OUT(output)) {
  LOCATE(site, walk);
  Taps single = {0, 1, 0.0f};
  Taps zs = FLAT ? single : taps(r.z, RULE, site.z), ys = taps(r.y, RULE, site.y), xs = taps(r.x, RULE, site.x);
  number sum[PLANES];
  EACH_PLANE(p) sum[p] = -0.0f;
  for (int z = 0; z < zs.count; z++)
    for (int y = 0; y < ys.count; y++)
      for (int x = 0; x < xs.count; x++) {
        int position = ((zs.first + z) * r.y.input + ys.first + y) * r.x.input + xs.first + x;
        number share = weight(zs, z) * weight(ys, y) * weight(xs, x);
        EACH_PLANE(p) sum[p] += share * READ(SOURCE(input, p, position));
      }
  EACH_PLANE(p) WRITE(RESULT(output, p), sum[p]);
}

// The outputs that may read input `i`. Under REFLECT they are not a run: the first is followed by its mirror images.
Range readers(Axis a, int rule, int i) {
  int o = i + a.amount, last = a.input - 1;
  if (rule == REFLECT) {
    Range range = {o, i <= a.amount || a.amount + 2 * last - i < a.output ? 3 : 1};
    return range;
  }
  if (rule == REPLICATE) return between(i == 0 ? 0 : o, i == last ? a.output : o + 1, a.output);
  if (rule == NEAREST) return between(i * a.amount, (i + 1) * a.amount, a.output);
  if (a.ratio == 0.0f) return between(0, a.output, a.output);
  return between((i - 1) / a.ratio * 0.99999f, (i + 1) / a.ratio * 1.00001f + 1.0f, a.output);
}

// Sets *o to reader number `n`, and gives the weight of input `i` in it.
number reader(Axis a, int rule, int i, Range range, int n, int *o) {
  *o = range.first + n;
  if (rule == REFLECT && n > 0) {
    int mirror = n == 1 ? 0 : a.input - 1;
    *o = i == mirror ? -1 : a.amount + 2 * mirror - i;
  }
  if (rule != LINEAR) return *o >= 0 && *o < a.output;
  Taps t = taps(a, LINEAR, *o);
  return weight(t, i - t.first);
}

kernel void backward(Walk walk, Resampling r, IN(grad_output), OUT(grad_input)) {
  LOCATE(site, walk);
  Range single = {0, 1};
  Range zs = FLAT ? single : readers(r.z, RULE, site.z);
  Range ys = readers(r.y, RULE, site.y), xs = readers(r.x, RULE, site.x);
  number sum[PLANES];
  EACH_PLANE(p) sum[p] = 0.0f;
  for (int i = 0, z = 0; i < zs.count; i++) {
    number wz = FLAT ? 1.0f : reader(r.z, RULE, site.z, zs, i, &z);
    for (int j = 0, y; wz != 0.0f && j < ys.count; j++) {
      number wy = reader(r.y, RULE, site.y, ys, j, &y);
      for (int k = 0, x; wy != 0.0f && k < xs.count; k++) {
        number share = wz * wy * reader(r.x, RULE, site.x, xs, k, &x);
        if (share == 0.0f) continue;
        EACH_PLANE(p) sum[p] += share * READ(SOURCE(grad_output, p, (z * r.y.output + y) * r.x.output + x));
      }
    }
  }
  EACH_PLANE(p) WRITE(RESULT(grad_input, p), sum[p]);
}
