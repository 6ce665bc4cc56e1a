// Multiplies two tiles with the instructions of warpgroup_ptx.cl, which are quicker than those of mma.cl and leave the
// work-items less to do. Each warp keeps 16 rows of PART_N sums, and splits its rows of a in registers. The whole
// work-group splits b, once, into local memory, where the tensor cores read it. Needs mma.cl.

// The split form of b has the heads and then the tails. Each is a column of 16 bytes for each four terms.
enum { STEPS = TILE_K / 8, FOURS = TILE_K / 4 * TILE_N, SPLIT_FOURS = 2 * FOURS, PANELS = PART_N / 64 };

typedef struct { uint head[STEPS][4], tail[STEPS][4]; } SplitRows;

INLINE void read_rows(uint (*rows)[4], local const float *a) {
  const uint lane = (uint)get_local_id(0) % 32;
  a += warp_row() * A_ROW_PITCH;
  UNROLL for (int s = 0; s < STEPS; s++) {
    if (A_BY_ROWS) {
      load_matrices(rows[s], (local const ushort *)(a + lane % 16 * A_ROW_PITCH + 8 * s + lane / 16 * 4), false);
      continue;
    }
    UNROLL for (int e = 0; e < 4; e++)
      rows[s][e] = as_uint(a[quad_number() + e % 2 * 8 + (within_quad() + 8 * s + e / 2 * 4) * A_K_PITCH]);
  }
}

INLINE void split_rows(SplitRows *to, uint (*rows)[4]) {
  UNROLL for (int s = 0; s < STEPS; s++)
    UNROLL for (int e = 0; e < 4; e++) split(as_float(rows[s][e]), true, &to->head[s][e], &to->tail[s][e]);
}

INLINE void split_columns(local uint4 *to, local const float *b) {
  const uint id = get_local_id(0);
  b += id % TILE_N * B_ROW_PITCH + id / TILE_N * 4 * B_K_PITCH;
  float4 fours[FOURS / THREADS];
  UNROLL for (int i = 0; i < FOURS / THREADS; i++) {
    local const float *first = b + i * (THREADS / TILE_N) * 4 * B_K_PITCH;
    fours[i] = B_BY_ROWS ? *(local const float4 *)first
                         : (float4)(first[0], first[B_K_PITCH], first[2 * B_K_PITCH], first[3 * B_K_PITCH]);
  }
  UNROLL for (int i = 0; i < FOURS / THREADS; i++) {
    const float terms[4] = {fours[i].x, fours[i].y, fours[i].z, fours[i].w};
    uint head[4], tail[4];
    UNROLL for (int e = 0; e < 4; e++) split(terms[e], false, &head[e], &tail[e]);
    to[i * THREADS + id] = (uint4)(head[0], head[1], head[2], head[3]);
    if (MMA > 1) to[FOURS + i * THREADS + id] = (uint4)(tail[0], tail[1], tail[2], tail[3]);
  }
  SHOW_TO_TENSOR_CORES;
}

// Sets `few` to the product of the tiles, some time before `add_product` returns. Tensor cores round towards zero,
// which would bias a long sum. So they only add up one tile's terms, smallest first.
INLINE void start_product(Sums *few, const SplitRows *a, local const uint4 *b) {
  const ulong first = describe_columns(b + warp_column(), TILE_N);
  START_OF_WARPGROUP_PRODUCTS;
  UNROLL for (int panel = 0; panel < PANELS; panel++) {
    float *sums = few->at[0][8 * panel];
#define HEADS(s) (first + (64 * panel + 2 * TILE_N * (s)))
    UNROLL for (int s = 0; s < STEPS; s++) {
      if (MMA == 2) warpgroup_mma_bfloat16(sums, s > 0, a->tail[s], HEADS(s) + FOURS);
      if (MMA == 3) warpgroup_mma(sums, s > 0, a->tail[s], HEADS(s));
      if (MMA == 3) warpgroup_mma(sums, true, a->head[s], HEADS(s) + FOURS);
    }
    UNROLL for (int s = 0; s < STEPS; s++) warpgroup_mma(sums, MMA > 1 || s > 0, a->head[s], HEADS(s));
  }
  END_OF_WARPGROUP_PRODUCTS;
}

INLINE void add_product(Sums *sums, Sums *few, bool is_wanted) {
  AWAIT_WARPGROUP_PRODUCTS;
  UNROLL for (int j = 0; j < ACROSS; j++)
    UNROLL for (int e = 0; e < 4; e++) KEEP_IN_PLACE(few->at[0][j][e]);
  if (!is_wanted) return;
  UNROLL for (int j = 0; j < ACROSS; j++)
    UNROLL for (int e = 0; e < 4; e++) sums->at[0][j][e] += few->at[0][j][e];
}

// All of those steps in turn. Other work-groups keep the tensor cores busy while this one splits.
INLINE void multiply_as_warpgroups(Sums *sums, Sums *few, local const float *a, local const float *b, local uint4 *split_b) {
  uint whole_rows[STEPS][4];
  SplitRows rows;
  read_rows(whole_rows, a);
  split_columns(split_b, b);
  split_rows(&rows, whole_rows);
  barrier(CLK_LOCAL_MEM_FENCE);
  start_product(few, &rows, split_b);
  add_product(sums, few, true);
}
