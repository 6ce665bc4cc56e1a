// The product for GPUs. A work-group owns TILE_M by TILE_N of the result and walks along k. Local memory holds STAGES
// pairs of tiles: it multiplies the oldest while the others arrive.
//
//   WARPGROUPS   whether warpgroups.cl multiplies
//   STAGGERED    with that, for a tile that has a compute unit to itself: its two warpgroups take turns, so that one
//                multiplies while the other prepares the next pair of tiles
//   BATCHED      whether a launch computes up to four products, which differ only in their tensors and scales
//   FINISHES     whether the kernel can add up the ranges of a split product itself

enum { STAGE = A_ELEMENTS + B_ELEMENTS, LEAD = (STAGES - 1) * TILE_K };

// A tile that does not divide evenly among its work-items fails to build.
typedef char DividesEvenly[(TOGETHER == 0) + BAND % PART_M + A_LEFT_OVER + B_LEFT_OVER == 0 ? 1 : -1];

// The split form of b comes before the stages.
#if WARPGROUPS
enum { SPLIT_SIZE = (1 + STAGGERED) * 4 * SPLIT_FOURS, ALIGNMENT = 128 };
#else
enum { SPLIT_SIZE = 0, ALIGNMENT = sizeof(number4) };
#endif
enum { TILES_SIZE = GREATER(SPLIT_SIZE + STAGES * STAGE * sizeof(Staged) / sizeof(number), SLICES * BAND * BAND_PITCH) };
#define TILES(name) local number name[TILES_SIZE] __attribute__((aligned(ALIGNMENT)))

// Computes block number `index`. Only WINDOWED uses the three tables in local memory. `partial` is null, or the memory
// for `total_ranges`. `member` is the product's number in a batch.
INLINE void multiply_block(PRODUCT_PARAMETERS, uint member, uint index, local number *tiles,
                           local Address *a_places, local Address *b_places, local uint *c_rows, global float4 *partial) {
  Block block = block_of(p, index);
  a_start += origin(p.a, block.batch);
  b_start += origin(p.b, block.batch);

  A_Loader a_loader;
  B_Loader b_loader;
  A_begin(&a_loader, p.a, a_start, block.row, p.m, a_places);
  B_begin(&b_loader, p.b, b_start, block.column, p.n, b_places);
#if WINDOWED
  A_locate(p.a, block.k, block.k_end, 0, a_places);
  B_locate(p.b, block.k, block.k_end, 0, b_places);
  barrier(CLK_LOCAL_MEM_FENCE);
#endif

#define FETCH_NEXT \
  if (k < block.k_end) { \
    A_fetch(&a_loader, a, p.a, k, block.k_end, turn, a_places, next); \
    B_fetch(&b_loader, b, p.b, k, block.k_end, turn, b_places, next + A_ELEMENTS); \
    A_locate(p.a, k + TILE_K, block.k_end, turn ^ 1, a_places); \
    B_locate(p.b, k + TILE_K, block.k_end, turn ^ 1, b_places); \
  } \
  END_OF_COPIES

  Sums sums;
  clear(&sums);
#if WARPGROUPS
  Sums few = sums;
  local uint4 *split_b = (local uint4 *)tiles;
#endif
#if STAGGERED
  // Each round multiplies what the one before has prepared. Until there is such a thing, the product is thrown away.
  uint whole_rows[STEPS][4] = {{0}};
  SplitRows rows;
  const bool prepares_first = get_local_id(0) >= THREADS / 2;
#define PREPARE \
  FETCH_NEXT; \
  if (k >= block.k + LEAD) { \
    split_columns(split_b + (turn ^ 1) * SPLIT_FOURS, oldest + A_ELEMENTS); \
    read_rows(whole_rows, oldest); \
  }
#endif

  // The first rounds only read, and the last only multiply. The tables of places have two halves, which take turns.
  uint stage = 0, turn = 0;
  ROLLED for (uint k = block.k; k < block.k_end + LEAD; k += TILE_K, turn ^= 1) {
    local Staged *next = (local Staged *)(tiles + SPLIT_SIZE) + stage * STAGE;
    stage = STAGES == 2 ? turn ^ 1 : (stage + 1) % STAGES;
    local Staged *oldest = (local Staged *)(tiles + SPLIT_SIZE) + stage * STAGE;
#if STAGGERED
    split_rows(&rows, whole_rows);
    if (prepares_first) { PREPARE }
    start_product(&few, &rows, split_b + turn * SPLIT_FOURS);
    if (!prepares_first) { PREPARE }
    add_product(&sums, &few, k > block.k + LEAD);
#elif WARPGROUPS
    FETCH_NEXT;
    if (k >= block.k + LEAD) multiply_as_warpgroups(&sums, &few, oldest, oldest + A_ELEMENTS, split_b);
#else
    FETCH_NEXT;
    if (k >= block.k + LEAD) multiply(&sums, oldest, oldest + A_ELEMENTS);
    if (k < block.k_end) {
      A_deliver(&a_loader, next);
      B_deliver(&b_loader, next + A_ELEMENTS);
    }
#endif
    AWAIT_OLDEST_COPIES;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#if STAGGERED
  split_rows(&rows, whole_rows);
  start_product(&few, &rows, split_b + turn * SPLIT_FOURS);
  add_product(&sums, &few, true);
  barrier(CLK_LOCAL_MEM_FENCE);
#endif

#if FINISHES
  if (partial) {
    if (!total_ranges(&sums, partial, p, block, member, index)) return;
    block.k = 0, block.k_end = p.k, block.layer = block.batch;
  }
#endif
  store_block(PRODUCT_ARGUMENTS, block, &sums, tiles, a_places, c_rows);
#if RESULT_SLICES
  map_stored_block(p, block MAP_ARGUMENTS);
#endif
}

#ifdef BATCHED
#define MEMBER(i) \
  , global output_t *out##i, uint out_start##i, global const input_t *a##i, uint a_start##i, global const input_t *b##i, \
    uint b_start##i, global const output_t *c##i, uint c_start##i, number alpha##i, number beta##i
#define BATCH_PARAMETERS , uint groups_a_member MEMBER(1) MEMBER(2) MEMBER(3)
#define TAKE_MEMBER(i) \
  if (member == i) { \
    out = out##i, out_start = out_start##i, a = a##i, a_start = a_start##i, b = b##i, b_start = b_start##i; \
    c = c##i, c_start = c_start##i, alpha = alpha##i, beta = beta##i; \
  }
#else
#define BATCH_PARAMETERS
#endif

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
#if FINISHES
void product(global float *partial_base, uint partial_offset, uint has_partial, PRODUCT_PARAMETERS BATCH_PARAMETERS) {
  global float4 *partial = has_partial ? (global float4 *)AT(partial) : 0;
#else
void product(PRODUCT_PARAMETERS BATCH_PARAMETERS) {
  global float4 *partial = 0;
#endif
#if WARPGROUPS && PART_N == 64
  // With more, a compute unit would hold fewer work-groups.
  LIMIT_REGISTERS(128);
#endif
  TILES(tiles);
  local Address a_places[WINDOWED ? TILE_M + 2 * TILE_K : 1] __attribute__((aligned(16)));
  local Address b_places[WINDOWED ? TILE_N + 2 * TILE_K : 1] __attribute__((aligned(16)));
  local uint c_rows[WINDOWED ? TILE_M : 1];
  uint member = 0, index = GROUP_NUMBER(THREADS);
#ifdef BATCHED
  member = index / groups_a_member;
  index -= member * groups_a_member;
  TAKE_MEMBER(1) TAKE_MEMBER(2) TAKE_MEMBER(3)
#endif
  multiply_block(PRODUCT_ARGUMENTS, member, index, tiles, a_places, b_places, c_rows, partial);
}
