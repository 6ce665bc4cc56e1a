// Every reduction, steered by run-time parameters so that one build serves them all; norms have a second.
// Needs lanes.cl and outliers.cl.
// VECTORS and IN_FLIGHT come from src/codegen/reduce.rs.
// The folded range is cut into chunks; with more than one, a second launch folds the partial results.

enum { SUM, PRODUCT, MAX, MIN };
enum { ALONE, TIMES, MINUS };

// Up to three dimensions, innermost first, with the strides of x, y, the results and their positions.
// The strides are one flat array, since some drivers miscount a nested one in an argument.
typedef struct { uint size[3], strides[4 * 3]; } Space;
#define STRIDE(space, of, dim) (space).strides[3 * (of) + (dim)]

typedef struct {
  Space kept, folded;
  uint results, depth, chunk;
  uint across;  // neighbours in memory belong to different results
  uint width;   // on a GPU, how many work-items share a result
  uint fold, pairing, powered, has_positions, inherits_positions;
} Job;

#define PARAMETERS \
  IN(x), IN(y), OUT(out), INDICES_OUT(positions), number power, number alpha, number beta, const Job job MAP_PARAMETERS

// The distance to element i of a space, for operand number `of`.
#define DISTANCE(space, of, i) \
  ((space).size[1] == 1 ? (i) * STRIDE(space, of, 0) \
                        : (i) % (space).size[0] * STRIDE(space, of, 0) + \
                              (i) / (space).size[0] % (space).size[1] * STRIDE(space, of, 1) + \
                              (i) / (space).size[0] / (space).size[1] * STRIDE(space, of, 2))

#define IDENTITY (job.fold == SUM ? 0 : job.fold == PRODUCT ? 1 : job.fold == MAX ? LOWEST : HIGHEST)
#define MEASURE(a, b) measure(job.pairing, job.powered, power, a, b)

#if HAS_MAP || SQUARES
// There are no registers for both, so a reduction that needs this has no epilogue. Squares do not need it.
#define raised(a, b) (T)NAN
#elif CLTORCH_WIDE_NUMBERS && !CLTORCH_INTEGERS
T raised(T a, T b) { RETURN_BY_LANE(number, a, b, pow(a, b)); }
#else
#define raised pow
#endif

T measure(uint pairing, uint powered, number power, T a, T b) {
  T v = pairing == ALONE ? a : pairing == TIMES ? a * b : a - b;
  if (!powered) return v;
  if (power == 2) return v * v;
  if (power == 0) return v != (T)0 ? (T)1 : (T)0;
#if CLTORCH_INTEGERS
  return v < (T)0 ? -v : v;
#else
  return power == 1 ? fabs(v) : raised(fabs(v), (T)power);
#endif
}

// NaN beats every number, and the earlier position wins a tie, so the order of folding does not matter.
#define FOLD(held, held_at, next, next_at) \
  if (job.fold == SUM) { \
    held += next; \
  } else if (job.fold == PRODUCT) { \
    held *= next; \
  } else { \
    held_at = BEATS(next, next_at, held, held_at) ? next_at : held_at; \
    held = held_at == next_at ? next : held; \
  }
#define BEATS(a, a_at, b, b_at) \
  (((job.fold == MAX ? a > b : a < b) | (IS_NAN(a) & !IS_NAN(b))) | (((a == b) | (IS_NAN(a) & IS_NAN(b))) & (a_at < b_at)))

// In a second launch, y holds the position that each partial result came from, or its outliers.
#define INHERITED(result, at) \
  ((global const index_t *)y_base + y_offset)[DISTANCE(job.kept, 1, result) + DISTANCE(job.folded, 1, at)]
#if OUTLIERS
#define SECOND_RESULT(result, outliers) (outliers)
#else
#define SECOND_RESULT(result, at) (job.inherits_positions ? INHERITED(result, at) : (at) + 1)
#endif
#define FINISH(result, part, value, at) { \
    global output_t *cell = AT(out) + DISTANCE(job.kept, 2, result) + (part) * job.results; \
    WRITE(cell, beta == 0 ? alpha * (value) : alpha * (value) + beta * READ_OUTPUT(cell)); \
    if (job.has_positions) \
      AT(positions)[DISTANCE(job.kept, 3, result) + (part) * job.results] = SECOND_RESULT(result, at); \
  }

#if CPU_STYLE
// Sums `count` steps of whole, adjacent vectors: the case that nearly all the time goes to.
#define SUM_VECTORS(value) \
  for (uint step = 0; step < count; step++, a += x_jump, b += y_jump) { \
    UNROLL for (uint v = 0; v < VECTORS; v++) { \
      T x = READ_N(8, a + v * LANES), y = y_step == 0 ? (T)READ(b) : READ_N(8, b + v * LANES); \
      held[v] += value; \
    } \
  }

#if OUTLIERS
// The norm of one result's elements from `start` to `end`, each divided by the largest on the way.
float scaled_norm(global const input_t *xs, global const input_t *ys, const Job job, uint start, uint end, float power) {
#define MAGNITUDE_AT(i) \
  MAGNITUDE(READ(xs + DISTANCE(job.folded, 0, i)) - (job.pairing == MINUS ? READ(ys + DISTANCE(job.folded, 1, i)) : 0))
  // Zeros come here too, and are common, so the largest is looked for in whole vectors where there are any.
  const uint x_step = STRIDE(job.folded, 0, 0), y_step = STRIDE(job.folded, 1, 0);
  T in_lanes = 0;
  uint rest = start;
  for (; job.folded.size[1] == 1 && x_step == 1 && rest + LANES <= end; rest += LANES) {
    T values = READ_N(8, xs + rest);
    if (job.pairing == MINUS) values -= load_lanes(ys + rest * y_step, y_step, (uint)LANES);
    in_lanes = fmax(in_lanes, MAGNITUDE(values));
  }
  const float4 four = fmax(in_lanes.lo, in_lanes.hi);
  float largest = fmax(fmax(four.x, four.y), fmax(four.z, four.w)), sum = 0;
  for (uint i = rest; i < end; i++) {
    const float magnitude = MAGNITUDE_AT(i);
    largest = magnitude > largest ? magnitude : largest;
  }
  if (largest == 0 || isinf(largest)) return largest;
  // Short runs keep the sum accurate.
  for (uint first = start; first < end; first += 128) {
    float run = 0;
    for (uint i = first; i < min(end, first + 128); i++) {
      const float ratio = MAGNITUDE_AT(i) / largest;
      run += POWER(ratio);
    }
    sum += run;
  }
  return largest * ROOT(sum);
}
#endif

// A work-item takes one chunk: of one result, along which its lanes lie, or of as many results as it has lanes.
kernel void reduce(PARAMETERS) {
  uint wide = VECTORS * LANES, per_row = job.across ? (job.kept.size[0] + wide - 1) / wide : job.kept.size[0];
  uint column = get_group_id(0) % per_row * (job.across ? wide : 1);
  uint result = get_group_id(0) / per_row * job.kept.size[0] + column;
  uint part = get_group_id(1), start = part * job.chunk, end = min(job.depth, start + job.chunk);
  global const input_t *xs = AT(x) + DISTANCE(job.kept, 0, result), *ys = AT(y) + DISTANCE(job.kept, 1, result);
  uint x_step = job.across ? STRIDE(job.kept, 0, 0) : STRIDE(job.folded, 0, 0);
  uint y_step = job.across ? STRIDE(job.kept, 1, 0) : STRIDE(job.folded, 1, 0);
  uint results = job.across ? min(wide, job.kept.size[0] - column) : 1;
  // What one step takes of the folded range, and how far it moves.
  uint taken = job.across ? 1 : wide, x_jump = taken * STRIDE(job.folded, 0, 0), y_jump = taken * STRIDE(job.folded, 1, 0);
  bool is_plain = job.fold == SUM && x_step == 1 && y_step <= 1 && (!job.across || results == wide) &&
                  (!job.powered || (power == 2 && job.pairing != TIMES));

  T held[VECTORS];
  U held_at[VECTORS];
  for (uint v = 0; v < VECTORS; v++) held[v] = IDENTITY, held_at[v] = UINT_MAX;
  for (uint i = start; i < end;) {
    global const input_t *a = xs + DISTANCE(job.folded, 0, i), *b = ys + DISTANCE(job.folded, 1, i);
    uint row_end = min(end, i - i % job.folded.size[0] + job.folded.size[0]);
    MAP_RANGE(a - AT(x), row_end - i);
    uint count = is_plain ? (row_end - i) / taken : 0;
    if (job.pairing == TIMES) SUM_VECTORS(x * y)
    else if (job.pairing == MINUS && job.powered) SUM_VECTORS((x - y) * (x - y))
    else if (job.pairing == MINUS) SUM_VECTORS(x - y)
    else if (job.powered) SUM_VECTORS(x * x)
    else SUM_VECTORS(x)

    for (i += count * taken; i < row_end; i = min(row_end, i + taken), a += x_jump, b += y_jump) {
      uint lanes = job.across ? results : min(wide, row_end - i);
      for (uint v = 0; v * LANES < lanes; v++) {
        uint n = min((uint)LANES, lanes - v * LANES);
        T next = load_lanes(a + v * LANES * x_step, x_step, n);
        next = MEASURE(next, job.pairing == ALONE ? next : load_lanes(b + v * LANES * y_step, y_step, n));
        U next_at = job.across ? (U)i : i + v * LANES + LANE_NUMBERS;
        if (n < LANES) {
          next = LANE_NUMBERS < n ? next : (T)IDENTITY;
          next_at = LANE_NUMBERS < n ? next_at : (U)UINT_MAX;
        }
        FOLD(held[v], held_at[v], next, next_at)
      }
    }
  }

  number values[VECTORS * LANES];
  lane_t places[VECTORS * LANES];
  for (uint v = 0; v < VECTORS; v++) {
    if (!job.across && v > 0) { FOLD(held[0], held_at[0], held[v], held_at[v]) }
    vstore8(held[job.across ? v : 0], job.across ? v : 0, values);
    vstore8(held_at[job.across ? v : 0], job.across ? v : 0, places);
  }
  for (uint lane = 1; !job.across && lane < LANES; lane++) {
    FOLD(values[0], places[0], values[lane], places[lane])
  }
#if OUTLIERS
  // A chunk whose sum is out of range is still in the cache, and is gone through again.
  for (uint lane = 0; lane < results; lane++) {
    float outliers = 0;
    if (job.inherits_positions) {
      for (uint i = start; i < end; i++) outliers = joined(outliers, INHERITED(result + lane, i), power);
    } else if (IS_OUTLYING(values[lane])) {
      outliers = scaled_norm(xs + lane * x_step, ys + lane * y_step, job, start, end, power);
      values[lane] = 0;
    }
    FINISH(result + lane, part, values[lane], outliers)
  }
#else
  for (uint lane = 0; lane < results; lane++) FINISH(result + lane, part, values[lane], (uint)places[lane])
#endif
}

#else
// An element of x is read in two steps, as an epilogue may compute it.
#if HAS_MAP
// The more operands it has, the fewer elements fit in the registers at once.
#define COUNT(k) +1
enum { TOGETHER = 0 EACH_OPERAND(COUNT) <= 2 ? 8 : 4 };
typedef MapInputs Fetched;
#define FETCH(position) MAP_READ(position, 1)
#define ELEMENT(fetched, position) MAP_FINISH(fetched, position, 1, (number4)(0)).x
#else
#ifdef __AMDGCN__
// With more, a compute unit has the registers for only one wave.
enum { TOGETHER = IN_FLIGHT / 2 };
#else
enum { TOGETHER = IN_FLIGHT };
#endif
typedef number Fetched;
#define FETCH(position) READ(AT(x) + (position))
#define ELEMENT(fetched, position) (fetched)
#endif

// What goes with each partial result: the position of an extreme, or the outliers of a sum.
#if OUTLIERS
typedef float Companion;
#define NO_COMPANION 0
#define PAIRED_MAGNITUDE(a, b) MAGNITUDE(job.pairing == MINUS ? (a) - (b) : (a))
#else
typedef uint Companion;
#define NO_COMPANION UINT_MAX
#endif

kernel void reduce(PARAMETERS) {
  local number values[GROUP_LIMIT];
  local Companion places[GROUP_LIMIT];
  uint id = get_local_id(0), width = min(job.width, (uint)get_local_size(0)), height = get_local_size(0) / width;
  uint lane = job.across ? id / height : id % width, row = job.across ? id % height : id / width;
  uint part = get_group_id(1), start = part * job.chunk, end = min(job.depth, start + job.chunk);

  for (uint first = get_group_id(0) * height; first < job.results; first += get_num_groups(0) * height) {
    uint result = first + row;
    number held = IDENTITY;
    Companion held_at = NO_COMPANION;
    if (result < job.results) {
      const uint x_first = DISTANCE(job.kept, 0, result);
      global const input_t *ys = AT(y) + DISTANCE(job.kept, 1, result);
      uint i = start + lane;
      // Several loads are issued before any is used, to keep the memory busy. The order of the sums does not depend on
      // how many, so it is the same with a map and without.
      const bool has_rows = job.folded.size[1] > 1;
      const bool joins_outliers = OUTLIERS ? job.inherits_positions : false;
      const bool is_regular = !joins_outliers && (!has_rows || (job.folded.size[2] == 1 && job.pairing == ALONE));
      const uint rounds = is_regular ? sub_sat(end + width - 1, i) / width / IN_FLIGHT : 0;
      ROLLED for (uint round = 0; round < rounds * (IN_FLIGHT / TOGETHER); round++, i += TOGETHER * width) {
#define EACH_LOADED UNROLL for (uint j = 0; j < TOGETHER; j++)
        uint at[TOGETHER];
        EACH_LOADED at[j] = x_first + (i + j * width) * STRIDE(job.folded, 0, 0);
        if (has_rows) {
          const uint gap = STRIDE(job.folded, 0, 1) - job.folded.size[0] * STRIDE(job.folded, 0, 0);
          EACH_LOADED at[j] += (i + j * width) / job.folded.size[0] * gap;
        }
        Fetched fetched[TOGETHER];
        number a[TOGETHER], b[TOGETHER];
        EACH_LOADED fetched[j] = FETCH(at[j]);
        EACH_LOADED a[j] = ELEMENT(fetched[j], at[j]);
#if OUTLIERS
        EACH_LOADED b[j] = job.pairing == ALONE ? 0 : READ(ys + (i + j * width) * STRIDE(job.folded, 1, 0));
        EACH_LOADED a[j] = PAIRED_MAGNITUDE(a[j], b[j]);
        UNROLL for (uint j = 0; j < TOGETHER; j += 4) add_powers(a[j], a[j + 1], a[j + 2], a[j + 3], power, &held, &held_at);
#else
        if (job.pairing != ALONE || job.powered) {
          EACH_LOADED b[j] = job.pairing == ALONE ? 0 : READ(ys + (i + j * width) * STRIDE(job.folded, 1, 0));
          EACH_LOADED a[j] = MEASURE(a[j], b[j]);
        }
        if (job.fold == SUM) {
          UNROLL for (uint j = 0; j < TOGETHER; j += 4) held += (a[j] + a[j + 1]) + (a[j + 2] + a[j + 3]);
          continue;
        }
        EACH_LOADED {
          uint next_at = i + j * width;
          FOLD(held, held_at, a[j], next_at)
        }
#endif
      }
      for (; i < end; i += width) {
        number other = job.pairing == ALONE ? 0 : READ(ys + DISTANCE(job.folded, 1, i));
        const uint position = x_first + DISTANCE(job.folded, 0, i);
        const number element = ELEMENT(FETCH(position), position);
#if OUTLIERS
        if (job.inherits_positions) {
          held += element;
          held_at = joined(held_at, INHERITED(result, i), power);
        } else {
          add_powers(PAIRED_MAGNITUDE(element, other), 0, 0, 0, power, &held, &held_at);
        }
#else
        number next = MEASURE(element, other);
        FOLD(held, held_at, next, i)
#endif
      }
    }

    for (uint apart = width / 2; apart > 0; apart /= 2) {
      values[id] = held;
      places[id] = held_at;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (lane < apart) {
        uint other = id + apart * (job.across ? height : 1);
#if OUTLIERS
        held += values[other];
        held_at = joined(held_at, places[other], power);
#else
        FOLD(held, held_at, values[other], places[other])
#endif
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0 && result < job.results) FINISH(result, part, held, held_at)
  }
}
#endif
