// A fused group as functions that another kernel calls: for the elements of a result as it stores them, or for those of
// an input as it reads them. A position counts the elements of that tensor. kernels/map/no_epilogue.cl has the interface.
// src/codegen/map defines what it does for specialised.cl, and:
//   SHARED              the number of the operand that is that tensor, if any is
//   SHARES_RESULT       1 if the kernel gives the group its values
//   IS_STORED           0 if the value that passes between them need not reach memory
//   AS_STORED(value)    the value that an element of that tensor would hold

#define HAS_MAP 1

#if CPU_STYLE
#define VALUE(k) LOAD_LANES(TYPE_##k, p##k + ADDRESS(k), STEP_##k, n)
#define POSITION(k) (ADDRESS(k) + LANE_NUMBERS * STEP_##k)
#define STORE(k) STORE_LANES(TYPE_##k, p##k + ADDRESS(k), STEP_##k, n, result_##k);

__attribute__((noinline)) void map_range(uint position, uint count MAP_PARAMETERS) {
  uint c[RANK + 1];
  while (count > 0) {
    LOCATE(position, 0)
    const uint length = min(count, SIZE(0) - c[0]), end = c[0] + length;
    for (uint n; n = min((uint)LANES, end - c[0]), c[0] < end; c[0] += LANES) {
      COMPUTE
      EACH_STORE(STORE)
    }
    position += length, count -= length;
  }
}

#else
#define FIELD(k) float4 loaded_##k;
typedef struct { EACH_LOAD(FIELD) char never_empty; } MapInputs;

#define LANE(vector) (j == 0 ? (vector).x : j == 1 ? (vector).y : j == 2 ? (vector).z : (vector).w)
#define SET_LANE(vector, value) \
  if (j == 0) (vector) = (float4)(value); \
  else if (j == 1) (vector).y = value; \
  else if (j == 2) (vector).z = value; \
  else (vector).w = value;
#define IS_GIVEN(k) (SHARES_RESULT && k == SHARED)
#define IS_ALIGNED(k) (ADDRESS(k) % 4 == 0)
#define CELL(k, j) (p##k + ADDRESS(k) + j)
#define GET(k, j) JOIN(TYPE_##k, _get)(CELL(k, j))
#define LOAD_ONE(k) if (!IS_GIVEN(k)) { SET_LANE(inputs.loaded_##k, GET(k, 0)) }
#define LOAD_FOUR(k) \
  if (!IS_GIVEN(k)) \
    inputs.loaded_##k = STEP_##k == 0   ? (float4)GET(k, 0) \
                        : IS_ALIGNED(k) ? JOIN(TYPE_##k, _get_aligned_4)(CELL(k, 0)) \
                                        : (float4)(GET(k, 0), GET(k, 1), GET(k, 2), GET(k, 3));

INLINE MapInputs map_read(uint position, int width MAP_PARAMETERS) {
  MapInputs inputs;
  uint c[RANK + 1];
  if (ADJACENT && width == 4) {
    LOCATE(position, 0)
    EACH_LOAD(LOAD_FOUR)
  } else {
    UNROLL for (int j = 0; j < 4; j++) {
      if (j >= width) continue;
      LOCATE(position + j, 0)
      EACH_LOAD(LOAD_ONE)
    }
  }
  return inputs;
}

#define VALUE(k) (IS_GIVEN(k) ? AS_STORED(LANE(shared)) : LANE(inputs.loaded_##k))
#define POSITION(k) ADDRESS(k)
#define IS_WANTED(k) (IS_STORED || IS_GIVEN(k) || k != SHARED)
#define DECLARE(k) float4 results_##k;
#define KEEP(k) \
  SET_LANE(results_##k, result_##k) \
  if (!are_adjacent && IS_WANTED(k)) JOIN(TYPE_##k, _put)(CELL(k, 0), result_##k); \
  if (!SHARES_RESULT && k == SHARED) { SET_LANE(shared, AS_STORED(result_##k)) }
#define STORE(k) \
  if (IS_WANTED(k) && IS_ALIGNED(k)) { \
    JOIN(TYPE_##k, _put_aligned_4)(CELL(k, 0), results_##k); \
  } else if (IS_WANTED(k)) { \
    UNROLL for (int j = 0; j < 4; j++) JOIN(TYPE_##k, _put)(CELL(k, j), LANE(results_##k)); \
  }

INLINE float4 map_finish(const MapInputs inputs, uint position, int width, float4 shared MAP_PARAMETERS) {
  const bool are_adjacent = ADJACENT && width == 4;
  uint c[RANK + 1];
  EACH_STORE(DECLARE)
  UNROLL for (int j = 0; j < 4; j++) {
    if (j >= width) continue;
    if (are_adjacent && j > 0) c[0]++;
    else LOCATE(position + j, 0)
    COMPUTE
    EACH_STORE(KEEP)
  }
  if (are_adjacent) {
    c[0] -= 3;
    EACH_STORE(STORE)
  }
  return shared;
}
#endif

// The kernel that follows has its own uses for these.
#undef CELL
#undef LANE
#undef POSITION
#undef STRIDE
