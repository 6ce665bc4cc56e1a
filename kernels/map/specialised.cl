// The frame of a kernel built for one fused group. src/codegen/map defines, for that group:
//   EACH_OPERAND(X), EACH_LOAD(X), EACH_CROSSED_LOAD(X), EACH_STORE(X)   X(k) for the operands k of each kind
//   TYPE_k               the name of an operand's element type
//   STEP_k, ADDRESS(k)   an operand's innermost stride, and its index at coordinates c
//   COMPUTE              the values result_k, from VALUE(k) and POSITION(k)

#define PARAMETER(k) global JOIN(TYPE_##k, _t) *p##k,

#if CPU_STYLE
#define VALUE(k) LOAD_LANES(TYPE_##k, p##k + ADDRESS(k), STEP_##k, n)
#define POSITION(k) (ADDRESS(k) + LANE_NUMBERS * STEP_##k)
#define STORE(k) STORE_LANES(TYPE_##k, p##k + ADDRESS(k), STEP_##k, n, result_##k);

kernel void map(EACH_OPERAND(PARAMETER) const Words w) {
  uint c[RANK + 1];
  FOR_EACH_VECTOR {
    COMPUTE
    EACH_STORE(STORE)
  }
}

#elif ADJACENT
// A work-item takes four neighbours in a row, so it finds their coordinates once, and moves them as one vector.
#define NUMBERS(k) JOIN(JOIN(TYPE_##k, _number), 4)
#define IS_ALIGNED(k) (ADDRESS(k) % 4 == 0)
#define GET(k, j) JOIN(TYPE_##k, _get)(p##k + ADDRESS(k) + j)
#define LOAD(k) \
  const NUMBERS(k) loaded_##k = STEP_##k == 0 ? (NUMBERS(k))GET(k, 0) \
                                : IS_ALIGNED(k) ? JOIN(TYPE_##k, _get_aligned_4)(p##k + ADDRESS(k)) \
                                                : (NUMBERS(k))(GET(k, 0), GET(k, 1), GET(k, 2), GET(k, 3));
#define VALUE(k) (j == 0 ? loaded_##k.x : j == 1 ? loaded_##k.y : j == 2 ? loaded_##k.z : loaded_##k.w)
#define POSITION(k) (ADDRESS(k) + j * STEP_##k)
#define DECLARE(k) JOIN(TYPE_##k, _number) results_##k[4];
#define KEEP(k) results_##k[j] = result_##k;
#define STORE(k) \
  if (IS_ALIGNED(k)) { \
    const NUMBERS(k) vector = (NUMBERS(k))(results_##k[0], results_##k[1], results_##k[2], results_##k[3]); \
    JOIN(TYPE_##k, _put_aligned_4)(p##k + ADDRESS(k), vector); \
  } else { \
    _Pragma("unroll") for (uint j = 0; j < 4; j++) JOIN(TYPE_##k, _put)(p##k + ADDRESS(k) + j, results_##k[j]); \
  }

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void map(EACH_OPERAND(PARAMETER) const Words w) {
  const uint first = 4 * ((uint)get_group_id(0) * GROUP + (uint)get_local_id(0));
  if (first >= ELEMENTS) return;
  uint c[RANK + 1];
  LOCATE(first, 0)
  EACH_LOAD(LOAD)
  EACH_STORE(DECLARE)
#pragma unroll
  for (uint j = 0; j < 4; j++) {
    COMPUTE
    EACH_STORE(KEEP)
  }
  EACH_STORE(STORE)
}

#else
// A work-item takes EACH elements, and issues all their loads before it uses one, to keep the memory busy.
#define GET(k) JOIN(TYPE_##k, _get)(p##k + ADDRESS(k))
#define DECLARE(k) JOIN(TYPE_##k, _number) loaded_##k[EACH];
#define LOAD(k) loaded_##k[j] = GET(k);
#define VALUE(k) loaded_##k[j]
#define POSITION(k) ADDRESS(k)
#define STORE(k) JOIN(TYPE_##k, _put)(p##k + ADDRESS(k), result_##k);
#define FOR_EACH_ELEMENT _Pragma("unroll") for (uint j = 0; j < EACH; j++)
#define SLOT (j * GROUP + (uint)get_local_id(0))

#if TILE
// A work-group takes a square of the first two dimensions. A crossed operand lies along the second of them: it is
// read that way round, and turned in local memory.
#define DECLARE_TILE(k) local JOIN(TYPE_##k, _number) tile_##k[TILE][TILE + 1];
#define LOAD_TILE(k) tile_##k[SLOT / TILE][SLOT % TILE] = GET(k);
#define TURN(k) loaded_##k[j] = tile_##k[SLOT % TILE][SLOT / TILE];
#define PLACE_IN_TILE(across, down) (c[0] = left + (across), c[1] = top + (down), c[0] < SIZE(0) && c[1] < SIZE(1))
#define WHERE_IN_RANGE if (PLACE_IN_TILE(SLOT % TILE, SLOT / TILE))
#else
#define WHERE_IN_RANGE \
  LOCATE((uint)get_group_id(0) * (EACH * GROUP) + SLOT, 0) \
  if ((uint)get_group_id(0) * (EACH * GROUP) + SLOT < ELEMENTS)
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void map(EACH_OPERAND(PARAMETER) const Words w) {
  uint c[RANK + 1];
  EACH_LOAD(DECLARE)
#if TILE
  EACH_CROSSED_LOAD(DECLARE)
  EACH_CROSSED_LOAD(DECLARE_TILE)
  uint columns = (SIZE(0) + TILE - 1) / TILE, rows = (SIZE(1) + TILE - 1) / TILE, tile = get_group_id(0);
  uint left = tile % columns * TILE, top = tile / columns % rows * TILE;
  LOCATE(tile / columns / rows, 2)
  FOR_EACH_ELEMENT {
    if (PLACE_IN_TILE(SLOT / TILE, SLOT % TILE)) { EACH_CROSSED_LOAD(LOAD_TILE) }
  }
  // Global too: where a crossed operand is also a result, another work-item stores what this one has loaded.
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  FOR_EACH_ELEMENT {
    WHERE_IN_RANGE { EACH_CROSSED_LOAD(TURN) }
  }
#endif
  FOR_EACH_ELEMENT {
    WHERE_IN_RANGE { EACH_LOAD(LOAD) }
  }
  FOR_EACH_ELEMENT {
    WHERE_IN_RANGE {
      COMPUTE
      EACH_STORE(STORE)
    }
  }
}
#endif
