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
} Sizes;

// A work-item's units: `lanes` of them from `unit`, at one step of one row.
typedef struct {
  uint row, step, unit, lanes;
} Site;

#define LOAD(p) load_lanes(p, 1, at.lanes)
#define STORE(p, value) store_lanes(p, 1, at.lanes, value)
#define EACH_GATE _Pragma("unroll") for (uint g = 0; g < GATES; g++)

T sigmoid(T x) { return 1.0f / (1.0f + exp(-x)); }

uint state_index(Sizes s, Site at) { return (at.row * s.steps + at.step) * s.hidden + at.unit; }

uint gate_index(Sizes s, Site at, uint g) { return ((at.row * s.steps + at.step) * GATES + g) * s.hidden + at.unit; }

T state_before(Sizes s, Site at, global const input_t *states, global const input_t *initial, uint has_initial) {
  if (at.step > 0) return LOAD(states + state_index(s, at) - s.hidden);
  if (has_initial) return LOAD(initial + at.row * s.hidden + at.unit);
  return 0.0f;
}

#define FORWARD_PARAMETERS Sizes s, IN(h0), IN(c0), OUT(gates), OUT(output), OUT(memory)

// What a step reads from memory. It is fetched apart from the step, so that a product can hide the wait.
// `before` is a GRU's h or an LSTM's c of the step before, and the last three are for the backward pass.
typedef struct { T a[GATES], before, kept, carried, gradient; } Fetched;

#define FETCH_FORWARD(at) fetch_forward(at, s, AT(h0), AT(c0), AT(gates), AT(output), AT(memory))

Fetched fetch_forward(Site at, Sizes s, global const input_t *h0, global const input_t *c0, global const input_t *gates,
                      global const input_t *output, global const input_t *memory) {
  Fetched in = {{0.0f}, 0.0f, 0.0f, 0.0f, 0.0f};
  EACH_GATE in.a[g] = LOAD(gates + gate_index(s, at, g));
  if (GATES == 3) in.before = state_before(s, at, output, h0, s.has_h0);
  if (GATES == 4) in.before = state_before(s, at, memory, c0, s.has_c0);
  return in;
}

#define ADVANCE(at, in, recurrent) advance(at, in, recurrent, s, AT(gates), AT(output), AT(memory))

// One step, given the product of the state before with the recurrent weights. Returns the new h.
T advance(Site at, Fetched in, const T *recurrent, Sizes s, global output_t *gates, global output_t *output,
          global output_t *memory) {
  T a[GATES];
  EACH_GATE a[g] = in.a[g];
#if GATES == 1
  T h = tanh(a[0] + recurrent[0]);
#else
#if GATES == 3  // reset, update, candidate
  a[0] = sigmoid(a[0] + recurrent[0]);
  a[1] = sigmoid(a[1] + recurrent[1]);
  a[2] = tanh(a[2] + a[0] * recurrent[2]);
  T kept = recurrent[2];
  T h = a[2] + a[1] * (in.before - a[2]);
#else  // input, forget, output, candidate
  EACH_GATE a[g] = g < 3 ? sigmoid(a[g] + recurrent[g]) : tanh(a[g] + recurrent[g]);
  T kept = a[1] * in.before + a[0] * a[3];
  T h = a[2] * tanh(kept);
#endif
  EACH_GATE { STORE(gates + gate_index(s, at, g), a[g]); }
  STORE(memory + state_index(s, at), kept);
#endif
  STORE(output + state_index(s, at), h);
  return h;
}

#define BACKWARD_PARAMETERS \
  Sizes s, IN(h0), IN(c0), IN(gates), IN(output), IN(memory), IN(grad_output), OUT(grad_gates), OUT(grad_recurrent), \
      OUT(carry)

#define FETCH_BACKWARD(at) \
  fetch_backward(FETCH_FORWARD(at), at, s, GATES == 1 ? AT(output) : AT(memory), AT(grad_output), AT(carry))

// `kept` is the output of a plain RNN, and otherwise the memory.
Fetched fetch_backward(Fetched in, Site at, Sizes s, global const input_t *kept, global const input_t *grad_output,
                       global const input_t *carry) {
  in.kept = LOAD(kept + state_index(s, at));
  in.gradient = LOAD(grad_output + state_index(s, at));
  if (GATES > 1 && (at.step + 1 < s.steps || s.has_carry)) in.carried = LOAD(carry + at.row * s.hidden + at.unit);
  return in;
}

#define RETREAT(at, in, dh, d) retreat(at, in, dh, d, s, AT(grad_gates), AT(grad_recurrent), AT(carry))

// One step back, given the gradient `dh` that the next step sends through the weights. Leaves in `d` the gradient of
// this step's recurrent product. Only a GRU's differs from `grad_gates`, and is stored in `grad_recurrent`.
void retreat(Site at, Fetched in, T dh, T *d, Sizes s, global output_t *grad_gates, global output_t *grad_recurrent,
             global output_t *carry) {
  dh += in.gradient;
#if GATES == 1
  d[0] = dh * (1.0f - in.kept * in.kept);
#else
  T a[GATES], kept = in.kept, carried = in.carried;
  EACH_GATE a[g] = in.a[g];
  carry += at.row * s.hidden + at.unit;
#if GATES == 3
  dh += carried;
  d[2] = dh * (1.0f - a[1]) * (1.0f - a[2] * a[2]);
  d[1] = dh * (in.before - a[2]) * a[1] * (1.0f - a[1]);
  d[0] = d[2] * kept * a[0] * (1.0f - a[0]);
  STORE(carry, dh * a[1]);
#else
  T squashed = tanh(kept), dc = carried + dh * a[2] * (1.0f - squashed * squashed);
  d[0] = dc * a[3] * a[0] * (1.0f - a[0]);
  d[1] = dc * in.before * a[1] * (1.0f - a[1]);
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

Site own_site(Sizes s, uint step) {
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
  ADVANCE(at, FETCH_FORWARD(at), recurrent);
}

kernel void backward_step(BACKWARD_PARAMETERS, IN(product), uint step) {
  Site at = own_site(s, step);
  if (at.row >= s.batch) return;
  T dh = 0.0f, d[GATES];
  if (step + 1 < s.steps) dh = LOAD(AT(product) + at.row * s.hidden + at.unit);
  RETREAT(at, FETCH_BACKWARD(at), dh, d);
}

// One launch for the whole sequence: a work-group for each row does its own products. As many weights as fit stay in
// registers, and the others in the cache.
// Needs `hidden` to be a multiple of 4, GATES * hidden <= WIDEST, and weights that start on a multiple of four elements.
#if !CPU_STYLE

// A product of a vector, `depth` long, with a matrix `4 * quads` wide is cut into tasks: four columns, over one of
// `parts` ranges of `span` rows. A work-item keeps the first HELD rows of its first task in registers.
enum { HELD = HELD_BYTES / sizeof(number4) / 4 * 4, AHEAD = 12 };
typedef struct { uint depth, quads, parts, span; number4 rows[HELD + 1]; } Share;

INLINE void share_out(Share *share, uint depth, global const input_t *matrix, uint width) {
  const uint quads = width / 4, most_parts = max(1u, (uint)get_local_size(0) / quads), task = get_local_id(0);
  const uint span = (depth / 4 + most_parts - 1) / most_parts * 4, first = task / quads * span;
  share->depth = depth, share->quads = quads, share->span = span, share->parts = (depth + span - 1) / span;
#pragma unroll
  for (int i = 0; i < HELD; i++)
    share->rows[i] = READ_ALIGNED_4(matrix + task % quads * 4 + min(first + i, depth - 1) * width);
}

#define DOT_4(v, rows) (v).x * (rows)[0] + (v).y * (rows)[1] + ((v).z * (rows)[2] + (v).w * (rows)[3])

// Leaves the product in `partial`, as `parts` vectors that still have to be added up.
INLINE void multiply(const Share *share, local const number4 *vector, global const input_t *matrix, local number4 *partial) {
  const uint quads = share->quads;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint task = get_local_id(0); task < quads * share->parts; task += get_local_size(0)) {
    global const input_t *column = matrix + task % quads * 4;
    const uint first = task / quads * share->span, end = min(first + share->span, share->depth);
    const uint held = task == get_local_id(0) ? min((uint)HELD, end - first) : 0;
    number4 sum = 0.0f;
    uint k = first + held;
    // The loads of a block are all issued before the first is needed.
    for (; k + AHEAD <= end; k += AHEAD) {
      number4 rows[AHEAD];
#pragma unroll
      for (uint i = 0; i < AHEAD; i++) rows[i] = READ_ALIGNED_4(column + 4 * (size_t)((k + i) * quads));
#pragma unroll
      for (uint i = 0; i < AHEAD; i += 4) sum += DOT_4(vector[(k + i) / 4], rows + i);
    }
    for (; k < end; k++) sum += ((local const number *)vector)[k] * READ_ALIGNED_4(column + 4 * k * quads);
#pragma unroll
    for (int i = 0; i < HELD; i += 4)
      if (i < held) sum += DOT_4(vector[(first + i) / 4], share->rows + i);
    partial[task] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

number add_up(local const number4 *partial, uint parts, uint width, uint column) {
  number sum = 0.0f;
  for (uint part = 0; part < parts; part++) sum += ((local const number *)partial)[part * width + column];
  return sum;
}

#define EACH_UNIT for (uint unit = get_local_id(0); unit < s.hidden; unit += get_local_size(0))

kernel void forward_sequence(FORWARD_PARAMETERS, IN(weights)) {
  local number4 state[WIDEST / GATES / 4], partial[WIDEST / 4];
  uint row = get_group_id(0), width = GATES * s.hidden;
  Share share;
  share_out(&share, s.hidden, AT(weights), width);
  EACH_UNIT((local number *)state)[unit] = s.has_h0 ? READ(AT(h0) + row * s.hidden + unit) : 0.0f;
  for (uint step = 0; step < s.steps; step++) {
    Site at = {row, step, get_local_id(0), 1};
    Fetched in;
    if (at.unit < s.hidden) in = FETCH_FORWARD(at);
    multiply(&share, state, AT(weights), partial);
    EACH_UNIT {
      if (unit != at.unit) at.unit = unit, in = FETCH_FORWARD(at);
      number recurrent[GATES];
      EACH_GATE recurrent[g] = add_up(partial, share.parts, width, g * s.hidden + unit);
      ((local number *)state)[unit] = ADVANCE(at, in, recurrent);
    }
  }
}

// `weights` is transposed here.
kernel void backward_sequence(BACKWARD_PARAMETERS, IN(weights)) {
  local number4 gradient[WIDEST / 4], partial[WIDEST / 4];
  uint row = get_group_id(0);
  Share share;
  share_out(&share, GATES * s.hidden, AT(weights), s.hidden);
  for (uint step = s.steps; step-- > 0;) {
    Site at = {row, step, get_local_id(0), 1};
    const bool is_last = step + 1 == s.steps;
    Fetched in;
    if (at.unit < s.hidden) in = FETCH_BACKWARD(at);
    if (!is_last) multiply(&share, gradient, AT(weights), partial);
    EACH_UNIT {
      if (unit != at.unit) at.unit = unit, in = FETCH_BACKWARD(at);
      number d[GATES];
      RETREAT(at, in, add_up(partial, is_last ? 0 : share.parts, s.hidden, unit), d);
      EACH_GATE((local number *)gradient)[g * s.hidden + unit] = d[g];
    }
  }
}

#endif
