// Every reduction, steered by run-time parameters so that one build serves them all. Needs lanes.cl.
// The folded range is cut into chunks; with more than one, a second launch folds the partial results.

enum { SUM, PRODUCT, MAX, MIN };
enum { ALONE, TIMES, MINUS };

// Up to three dimensions, innermost first, with the strides of x, y, the results and their positions.
typedef struct { uint size[3], stride[4][3]; } Space;

typedef struct {
  Space kept, folded;
  uint results, depth, chunk;
  uint across;  // neighbours in memory belong to different results
  uint width;   // on a GPU, how many work-items share a result
  uint fold, pairing, powered, has_positions, inherits_positions;
  float power, alpha, beta;
} Job;

#define PARAMETERS IN(x), IN(y), OUT(out), OUT(positions), const Job job

// The distance to element i of a space, for operand number `of`.
#define DISTANCE(space, of, i) \
  ((space).size[1] == 1 ? (i) * (space).stride[of][0] \
                        : (i) % (space).size[0] * (space).stride[of][0] + \
                              (i) / (space).size[0] % (space).size[1] * (space).stride[of][1] + \
                              (i) / (space).size[0] / (space).size[1] * (space).stride[of][2])

#define IDENTITY (job.fold == SUM ? 0.0f : job.fold == PRODUCT ? 1.0f : job.fold == MAX ? -INFINITY : INFINITY)
#define MEASURE(a, b) measure(job.pairing, job.powered, job.power, a, b)

T measure(uint pairing, uint powered, float power, T a, T b) {
  T v = pairing == ALONE ? a : pairing == TIMES ? a * b : a - b;
  if (!powered) return v;
  if (power == 2.0f) return v * v;
  if (power == 1.0f) return fabs(v);
  if (power == 0.0f) return v != 0.0f ? (T)1 : (T)0;
  return pow(fabs(v), (T)power);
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
  (((job.fold == MAX ? a > b : a < b) | (isnan(a) & !isnan(b))) | (((a == b) | (isnan(a) & isnan(b))) & (a_at < b_at)))

// In a second launch, y holds the position that each partial result came from.
#define FINISH(result, part, value, at) { \
    global float *cell = AT(out) + DISTANCE(job.kept, 2, result) + (part) * job.results; \
    *cell = job.beta == 0.0f ? job.alpha * (value) : job.alpha * (value) + job.beta * *cell; \
    if (job.has_positions) \
      AT(positions)[DISTANCE(job.kept, 3, result) + (part) * job.results] = \
          job.inherits_positions ? AT(y)[DISTANCE(job.kept, 1, result) + DISTANCE(job.folded, 1, at)] : (at) + 1; \
  }

#if CPU_STYLE
// A work-item takes one chunk: of one result, along which its lanes lie, or of as many results as it has lanes.
kernel void reduce(PARAMETERS) {
  uint per_row = job.across ? (job.kept.size[0] + LANES - 1) / LANES : job.kept.size[0];
  uint column = get_group_id(0) % per_row * (job.across ? LANES : 1);
  uint result = get_group_id(0) / per_row * job.kept.size[0] + column;
  uint part = get_group_id(1), start = part * job.chunk, end = min(job.depth, start + job.chunk);
  global const float *xs = AT(x) + DISTANCE(job.kept, 0, result), *ys = AT(y) + DISTANCE(job.kept, 1, result);
  uint x_step = job.across ? job.kept.stride[0][0] : job.folded.stride[0][0];
  uint y_step = job.across ? job.kept.stride[1][0] : job.folded.stride[1][0];
  uint lanes_kept = min((uint)LANES, job.kept.size[0] - column);

  T held = IDENTITY;
  U held_at = UINT_MAX;
  for (uint i = start; i < end;) {
    global const float *a = xs + DISTANCE(job.folded, 0, i), *b = ys + DISTANCE(job.folded, 1, i);
    uint row_end = min(end, i - i % job.folded.size[0] + job.folded.size[0]);
    while (i < row_end) {
      uint n = job.across ? lanes_kept : min((uint)LANES, row_end - i), taken = job.across ? 1 : n;
      T next = load_lanes(a, x_step, n);
      next = MEASURE(next, job.pairing == ALONE ? next : load_lanes(b, y_step, n));
      U next_at = job.across ? (U)i : i + LANE_NUMBERS;
      if (n < LANES) {
        next = LANE_NUMBERS < n ? next : (T)IDENTITY;
        next_at = LANE_NUMBERS < n ? next_at : (U)UINT_MAX;
      }
      FOLD(held, held_at, next, next_at)
      a += taken * job.folded.stride[0][0];
      b += taken * job.folded.stride[1][0];
      i += taken;
    }
  }

  float values[LANES];
  uint places[LANES];
  vstore8(held, 0, values);
  vstore8(held_at, 0, places);
  for (uint lane = 1; !job.across && lane < LANES; lane++) {
    FOLD(values[0], places[0], values[lane], places[lane])
  }
  for (uint lane = 0; lane < (job.across ? lanes_kept : 1); lane++) FINISH(result + lane, part, values[lane], places[lane])
}

#else
#define IN_FLIGHT 8

kernel void reduce(PARAMETERS) {
  local float values[GROUP_LIMIT];
  local uint places[GROUP_LIMIT];
  uint id = get_local_id(0), width = min(job.width, (uint)get_local_size(0)), height = get_local_size(0) / width;
  uint lane = job.across ? id / height : id % width, row = job.across ? id % height : id / width;
  uint part = get_group_id(1), start = part * job.chunk, end = min(job.depth, start + job.chunk);

  for (uint first = get_group_id(0) * height; first < job.results; first += get_num_groups(0) * height) {
    uint result = first + row;
    float held = IDENTITY;
    uint held_at = UINT_MAX;
    if (result < job.results) {
      global const float *xs = AT(x) + DISTANCE(job.kept, 0, result), *ys = AT(y) + DISTANCE(job.kept, 1, result);
      uint i = start + lane;
      // Several loads are issued before any is used, to keep the memory busy.
      for (; job.folded.size[1] == 1 && i + (IN_FLIGHT - 1) * width < end; i += IN_FLIGHT * width) {
        float a[IN_FLIGHT], b[IN_FLIGHT];
#pragma unroll
        for (uint j = 0; j < IN_FLIGHT; j++) a[j] = xs[(i + j * width) * job.folded.stride[0][0]];
        if (job.pairing != ALONE || job.powered) {
#pragma unroll
          for (uint j = 0; j < IN_FLIGHT; j++)
            b[j] = job.pairing == ALONE ? 0.0f : ys[(i + j * width) * job.folded.stride[1][0]];
#pragma unroll
          for (uint j = 0; j < IN_FLIGHT; j++) a[j] = MEASURE(a[j], b[j]);
        }
        if (job.fold == SUM) {
          held += ((a[0] + a[1]) + (a[2] + a[3])) + ((a[4] + a[5]) + (a[6] + a[7]));
          continue;
        }
#pragma unroll
        for (uint j = 0; j < IN_FLIGHT; j++) {
          uint next_at = i + j * width;
          FOLD(held, held_at, a[j], next_at)
        }
      }
      for (; i < end; i += width) {
        float next = MEASURE(xs[DISTANCE(job.folded, 0, i)], job.pairing == ALONE ? 0.0f : ys[DISTANCE(job.folded, 1, i)]);
        FOLD(held, held_at, next, i)
      }
    }

    for (uint apart = width / 2; apart > 0; apart /= 2) {
      values[id] = held;
      places[id] = held_at;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (lane < apart) {
        uint other = id + apart * (job.across ? height : 1);
        FOLD(held, held_at, values[other], places[other])
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0 && result < job.results) FINISH(result, part, held, held_at)
  }
}
#endif
