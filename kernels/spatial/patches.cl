// Kernels that address an image by patch and tap: the locally connected layer, whose weight is patches x filters x
// taps, and unfolding, whose columns are taps x patches. A tap counts planes, then rows, then columns.

typedef struct { int input, output, size, stride, padding; } Axis;
typedef struct { Axis y, x; uint samples, planes, filters; } Patches;

#define ITEM(i)              \
  uint i = get_global_id(0); \
  if (i >= items) return;    \
  uint patches = g.y.output * g.x.output, taps = g.planes * g.y.size * g.x.size

// The input that tap `k` of output `o` reads, or -1 in the padding.
int read_at(Axis a, int o, int k) {
  int i = o * a.stride - a.padding + k;
  return i >= 0 && i < a.input ? i : -1;
}

number tap_value(Patches g, global const number *input, uint sample, uint patch, uint tap) {
  int x = read_at(g.x, patch % g.x.output, tap % g.x.size);
  int y = read_at(g.y, patch / g.x.output, tap / g.x.size % g.y.size);
  uint plane = sample * g.planes + tap / (g.x.size * g.y.size);
  return x < 0 || y < 0 ? 0.0f : input[(plane * g.y.input + y) * g.x.input + x];
}

int first_reader(Axis a, int i) { return max(i + a.padding - a.size + a.stride, 0) / a.stride; }
int last_reader(Axis a, int i) { return min((i + a.padding) / a.stride, a.output - 1); }

// Runs `body` with each `patch` and `tap` that read input element `i`.
#define EACH_READER(i, body)                                                                            \
  int x = i % g.x.input, y = i / g.x.input % g.y.input, plane = i / (g.x.input * g.y.input) % g.planes; \
  for (int oy = first_reader(g.y, y); oy <= last_reader(g.y, y); oy++)                                  \
    for (int ox = first_reader(g.x, x); ox <= last_reader(g.x, x); ox++) {                              \
      uint patch = oy * g.x.output + ox, row = plane * g.y.size + (y + g.y.padding - oy * g.y.stride);  \
      uint tap = row * g.x.size + (x + g.x.padding - ox * g.x.stride);                                  \
      body;                                                                                             \
    }

// Neighbouring items are the filters of one patch, so that they read the same inputs.
kernel void local_forward(uint items, Patches g, IN(input), IN(weight), IN(bias), OUT(output)) {
  ITEM(i);
  uint filter = i % g.filters, sample = i / g.filters % g.samples, patch = i / (g.filters * g.samples);
  global const number *w = AT(weight) + (patch * g.filters + filter) * taps;
  int oy = patch / g.x.output, ox = patch % g.x.output;
  number sum = AT(bias)[filter * patches + patch];
  for (uint plane = sample * g.planes; plane < (sample + 1) * g.planes; plane++)
    for (int ky = 0; ky < g.y.size; ky++)
      for (int kx = 0; kx < g.x.size; kx++, w++) {
        int y = read_at(g.y, oy, ky), x = read_at(g.x, ox, kx);
        if (y >= 0 && x >= 0) sum += *w * AT(input)[(plane * g.y.input + y) * g.x.input + x];
      }
  AT(output)[(sample * g.filters + filter) * patches + patch] = sum;
}

kernel void local_grad_input(uint items, Patches g, IN(grad_output), IN(weight), OUT(grad_input)) {
  ITEM(i);
  global const number *gradient = AT(grad_output) + i / (g.planes * g.y.input * g.x.input) * g.filters * patches;
  number sum = 0.0f;
  EACH_READER(i, for (uint f = 0; f < g.filters; f++)
                   sum += gradient[f * patches + patch] * AT(weight)[(patch * g.filters + f) * taps + tap]);
  AT(grad_input)[i] = sum;
}

kernel void local_grad_weight(uint items, Patches g, number scale, IN(input), IN(grad_output), OUT(grad_weight)) {
  ITEM(i);
  uint filter = i / taps % g.filters, patch = i / (taps * g.filters);
  number sum = 0.0f;
  for (uint sample = 0; sample < g.samples; sample++)
    sum += AT(grad_output)[(sample * g.filters + filter) * patches + patch] *
           tap_value(g, AT(input), sample, patch, i % taps);
  AT(grad_weight)[i] += scale * sum;
}

kernel void unfold(uint items, Patches g, IN(input), OUT(columns)) {
  ITEM(i);
  AT(columns)[i] = tap_value(g, AT(input), 0, i % patches, i / patches);
}

kernel void fold(uint items, Patches g, IN(columns), OUT(input)) {
  ITEM(i);
  number sum = AT(input)[i];
  EACH_READER(i, sum += AT(columns)[tap * patches + patch]);
  AT(input)[i] = sum;
}
