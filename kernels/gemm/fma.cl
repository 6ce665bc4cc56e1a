// The portable way to multiply two tiles: each work-item keeps PART_M by PART_N sums in registers. With SLICES
// above 1, that many sets of work-items share out the tile's k, which keeps a small tile's work-group busy.
#if !MMA

enum {
  ITEMS_M = TILE_M / PART_M,
  ITEMS_N = TILE_N / PART_N,
  // Work-items that run in lockstep cover a patch and not a line, so that they read fewer distinct words.
  PATCH_N = LESSER(ITEMS_N, 8),
  BAND_PITCH = TILE_N + 4,
};

typedef struct { number4 at[PART_M][PART_N / 4]; } Sums;

INLINE uint own_row(void) { return get_local_id(0) / PATCH_N % ITEMS_M * PART_M; }

// Its columns come in fours, ITEMS_N fours apart.
INLINE uint own_column(void) {
  const uint id = get_local_id(0);
  return (id % PATCH_N + id % (ITEMS_M * ITEMS_N) / (PATCH_N * ITEMS_M) * PATCH_N) * 4;
}

INLINE uint own_slice(void) { return SLICES == 1 ? 0 : get_local_id(0) / (ITEMS_M * ITEMS_N); }

INLINE void clear(Sums *sums) {
  UNROLL for (int i = 0; i < PART_M; i++)
    UNROLL for (int j = 0; j < PART_N / 4; j++) sums->at[i][j] = 0;
}

INLINE void multiply(Sums *sums, local const number *a, local const number *b) {
  a += own_slice() * A_K_PITCH + own_row();
  b += own_slice() * B_K_PITCH + own_column();
  UNROLL for (int k = 0; k < TILE_K; k += SLICES) {
    number4 right[PART_N / 4];
    UNROLL for (int j = 0; j < PART_N / 4; j++)
      right[j] = *(local const number4 *)(b + k * B_K_PITCH + j * 4 * ITEMS_N);
    UNROLL for (int i = 0; i < PART_M; i += 4) {
      const number4 left = *(local const number4 *)(a + k * A_K_PITCH + i);
      UNROLL for (int j = 0; j < PART_N / 4; j++) {
        sums->at[i][j] += left.x * right[j];
        sums->at[i + 1][j] += left.y * right[j];
        sums->at[i + 2][j] += left.z * right[j];
        sums->at[i + 3][j] += left.w * right[j];
      }
    }
  }
}

// Lays out the sums of the BAND rows from `first` on, one slice after another.
INLINE void lay_out(const Sums *sums, uint first, local number *band) {
  const uint row = own_row() - first;
  if (row >= BAND) return;
  band += (own_slice() * BAND + row) * BAND_PITCH + own_column();
  UNROLL for (int i = 0; i < PART_M; i++)
    UNROLL for (int j = 0; j < PART_N / 4; j++)
      *(local number4 *)(band + i * BAND_PITCH + j * 4 * ITEMS_N) = sums->at[i][j];
}

#endif
