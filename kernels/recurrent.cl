// The cells of nn.ClRNN, nn.ClGRU and nn.ClLSTM, told apart by their number of GATES: 1, 3 or 4.
//
// All tensors are of one type, and dense: batch x steps x hidden, or batch x steps x GATES x hidden. `gates` comes in as the input's
// projection and is left holding the activations. `memory` is an LSTM's cell state, or the recurrent part of a GRU's
// candidate. `carry`, batch x hidden, is the gradient that reaches the step before without passing through the weights.

typedef struct {
  uint batch, steps, hidden;
  // Whether there is an initial h or c; one that is absent is zero.
  uint has_h0, has_c0;
  // Whether `carry` comes in with a gradient for the last step.
  uint has_carry;
} Shape;

// A work-item's units: `lanes` of them from `unit`, at one step of one row.
typedef struct {
  uint row, step, unit, lanes;
} Site;

#define LOAD(p) load_lanes(p, 1, at.lanes)
#define STORE(p, value) store_lanes(p, 1, at.lanes, value)
#define EACH_GATE _Pragma("unroll") for (uint g = 0; g < GATES; g++)

T sigmoid(T x) { return 1.0f / (1.0f + exp(-x)); }

uint state_index(Shape s, Site at) { return (at.row * s.steps + at.step) * s.hidden + at.unit; }

uint gate_index(Shape s, Site at, uint g) { return ((at.row * s.steps + at.step) * GATES + g) * s.hidden + at.unit; }

T state_before(Shape s, Site at, global const input_t *states, global const input_t *initial, uint has_initial) {
  if (at.step > 0) return LOAD(states + state_index(s, at) - s.hidden);
  if (has_initial) return LOAD(initial + at.row * s.hidden + at.unit);
  return 0.0f;
}

#define FORWARD_PARAMETERS Shape s, IN(h0), IN(c0), OUT(gates), OUT(output), OUT(memory)
#define FORWARD_ARGUMENTS s, AT(h0), AT(c0), AT(gates), AT(output), AT(memory)

// One step, given the product of the state before with the recurrent weights. Returns the new h.
T advance(Site at, const T *recurrent, Shape s, global const input_t *h0, global const input_t *c0, global output_t *gates,
          global output_t *output, global output_t *memory) {
  T a[GATES];
  EACH_GATE a[g] = LOAD(gates + gate_index(s, at, g));
#if GATES == 1
  T h = tanh(a[0] + recurrent[0]);
#else
#if GATES == 3  // reset, update, candidate
  a[0] = sigmoid(a[0] + recurrent[0]);
  a[1] = sigmoid(a[1] + recurrent[1]);
  a[2] = tanh(a[2] + a[0] * recurrent[2]);
  T kept = recurrent[2];
  T h = a[2] + a[1] * (state_before(s, at, output, h0, s.has_h0) - a[2]);
#else  // input, forget, output, candidate
  EACH_GATE a[g] = g < 3 ? sigmoid(a[g] + recurrent[g]) : tanh(a[g] + recurrent[g]);
  T kept = a[1] * state_before(s, at, memory, c0, s.has_c0) + a[0] * a[3];
  T h = a[2] * tanh(kept);
#endif
  EACH_GATE { STORE(gates + gate_index(s, at, g), a[g]); }
  STORE(memory + state_index(s, at), kept);
#endif
  STORE(output + state_index(s, at), h);
  return h;
}

#define BACKWARD_PARAMETERS \
  Shape s, IN(h0), IN(c0), IN(gates), IN(output), IN(memory), IN(grad_output), OUT(grad_gates), OUT(grad_recurrent), \
      OUT(carry)
#define BACKWARD_ARGUMENTS \
  s, AT(h0), AT(c0), AT(gates), AT(output), AT(memory), AT(grad_output), AT(grad_gates), AT(grad_recurrent), AT(carry)

// One step back, given the gradient `dh` that the next step sends through the weights. Leaves in `d` the gradient of
// this step's recurrent product. Only a GRU's differs from `grad_gates`, and is stored in `grad_recurrent`.
void retreat(Site at, T dh, T *d, Shape s, global const input_t *h0, global const input_t *c0, global const input_t *gates,
             global const input_t *output, global const input_t *memory, global const input_t *grad_output,
             global output_t *grad_gates, global output_t *grad_recurrent, global output_t *carry) {
  dh += LOAD(grad_output + state_index(s, at));
#if GATES == 1
  T h = LOAD(output + state_index(s, at));
  d[0] = dh * (1.0f - h * h);
#else
  T a[GATES], kept = LOAD(memory + state_index(s, at)), carried = 0.0f;
  EACH_GATE a[g] = LOAD(gates + gate_index(s, at, g));
  carry += at.row * s.hidden + at.unit;
  if (at.step + 1 < s.steps || s.has_carry) carried = LOAD(carry);
#if GATES == 3
  dh += carried;
  d[2] = dh * (1.0f - a[1]) * (1.0f - a[2] * a[2]);
  d[1] = dh * (state_before(s, at, output, h0, s.has_h0) - a[2]) * a[1] * (1.0f - a[1]);
  d[0] = d[2] * kept * a[0] * (1.0f - a[0]);
  STORE(carry, dh * a[1]);
#else
  T squashed = tanh(kept), dc = carried + dh * a[2] * (1.0f - squashed * squashed);
  d[0] = dc * a[3] * a[0] * (1.0f - a[0]);
  d[1] = dc * state_before(s, at, memory, c0, s.has_c0) * a[1] * (1.0f - a[1]);
  d[2] = dh * squashed * a[2] * (1.0f - a[2]);
  d[3] = dc * a[0] * (1.0f - a[3] * a[3]);
  STORE(carry, dc * a[1]);
#endif
#endif
  EACH_GATE { STORE(grad_gates + gate_index(s, at, g), d[g]); }
#if GATES == 3
  d[2] *= a[0];
  EACH_GATE { STORE(grad_recurrent + gate_index(s, at, g), d[g]); }
#endif
}

// A launch for each step, after a matrix product has filled `product`.

Site own_site(Shape s, uint step) {
  uint per_row = (s.hidden + LANES - 1) / LANES, item = get_global_id(0), unit = item % per_row * LANES;
  Site at = {item / per_row, step, unit, min((uint)LANES, s.hidden - unit)};
  return at;
}

kernel void forward_step(FORWARD_PARAMETERS, IN(product), uint step) {
  Site at = own_site(s, step);
  if (at.row >= s.batch) return;
  T recurrent[GATES];
  EACH_GATE {
    recurrent[g] = 0.0f;
    if (step > 0 || s.has_h0) recurrent[g] = LOAD(AT(product) + (at.row * GATES + g) * s.hidden + at.unit);
  }
  advance(at, recurrent, FORWARD_ARGUMENTS);
}

kernel void backward_step(BACKWARD_PARAMETERS, IN(product), uint step) {
  Site at = own_site(s, step);
  if (at.row >= s.batch) return;
  T dh = 0.0f, d[GATES];
  if (step + 1 < s.steps) dh = LOAD(AT(product) + at.row * s.hidden + at.unit);
  retreat(at, dh, d, BACKWARD_ARGUMENTS);
}

// One launch for the whole sequence: a work-group for each row does its own products, with the weights in the cache.
// Needs `hidden` to be a multiple of 4, GATES * hidden <= WIDEST, and weights that start on a multiple of four elements.
#if !CPU_STYLE

// Multiplies `vector`, `depth` long, by a matrix `width` wide. Spare work-items share out the depth, so the result is
// left in `partial` as a number of vectors, which is returned, that still have to be added up.
uint multiply(local const number *vector, uint depth, global const input_t *matrix, uint width, local number4 *partial) {
  uint quads = width / 4, parts = max(1u, (uint)get_local_size(0) / quads);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint task = get_local_id(0); task < quads * parts; task += get_local_size(0)) {
    global const input_t *column = matrix + task % quads * 4;
    number4 sum = 0.0f;
    uint k = task / quads;
    // The loads of a block are all issued before the first is needed.
    for (; k + 15 * parts < depth; k += 16 * parts) {
      number4 rows[16];
#pragma unroll
      for (uint i = 0; i < 16; i++) rows[i] = READ_ALIGNED_4(column + 4 * (size_t)((k + i * parts) * quads));
#pragma unroll
      for (uint i = 0; i < 16; i++) sum += vector[k + i * parts] * rows[i];
    }
    for (; k < depth; k += parts) sum += vector[k] * READ_ALIGNED_4(column + k * width);
    partial[task] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return parts;
}

number add_up(local const number4 *partial, uint parts, uint width, uint column) {
  number sum = 0.0f;
  for (uint part = 0; part < parts; part++) sum += ((local const number *)partial)[part * width + column];
  return sum;
}

#define EACH_UNIT for (uint unit = get_local_id(0); unit < s.hidden; unit += get_local_size(0))

kernel void forward_sequence(FORWARD_PARAMETERS, IN(weights)) {
  local number state[WIDEST / GATES];
  local number4 partial[WIDEST / 4];
  uint row = get_group_id(0), width = GATES * s.hidden;
  EACH_UNIT state[unit] = s.has_h0 ? READ(AT(h0) + row * s.hidden + unit) : 0.0f;
  for (uint step = 0; step < s.steps; step++) {
    uint parts = multiply(state, s.hidden, AT(weights), width, partial);
    EACH_UNIT {
      Site at = {row, step, unit, 1};
      number recurrent[GATES];
      EACH_GATE recurrent[g] = add_up(partial, parts, width, g * s.hidden + unit);
      state[unit] = advance(at, recurrent, FORWARD_ARGUMENTS);
    }
  }
}

// `weights` is transposed here.
kernel void backward_sequence(BACKWARD_PARAMETERS, IN(weights)) {
  local number gradient[WIDEST];
  local number4 partial[WIDEST / 4];
  uint row = get_group_id(0), parts = 0;
  for (uint step = s.steps; step-- > 0;) {
    EACH_UNIT {
      Site at = {row, step, unit, 1};
      number d[GATES];
      retreat(at, add_up(partial, parts, s.hidden, unit), d, BACKWARD_ARGUMENTS);
      EACH_GATE gradient[g * s.hidden + unit] = d[g];
    }
    parts = multiply(gradient, GATES * s.hidden, AT(weights), s.hidden, partial);
  }
}

#endif
