// Brings one operand's tile, ROWS by TILE_K, into local memory. This file is compiled twice: SIDE(name) gives
// A_name the first time and B_name the second.
//
//   SIDE(ORDER)   which way neighbouring work-items read: ALONG_ROWS, ALONG_K, or EITHER to go by the strides
//   SIDE(SPREAD)  how many work-items stand side by side along k
//   SIDE(VECTOR)  floats in one read: 4 where the host has found the operand aligned, else 1
//   SIDE(ACCESS)  STRIDED, or through tables of places: GATHERED, and CLIPPED if some lie in the padding

#ifndef ALONG_ROWS
#define ALONG_ROWS 0
#define ALONG_K 1
#define EITHER 2
#define STRIDED 0
#define GATHERED 1
#define CLIPPED 2
#define A_ROWS TILE_M
#define B_ROWS TILE_N
// Different work-items locate the columns of each operand.
#define A_LOCATORS (THREADS / 2)
#define B_LOCATORS 0
// The rows of b are the columns of the result: see true_column.
#define A_IS_SHUFFLED 0
#define B_IS_SHUFFLED (RESULT_SLICES > 1)
// What local memory holds. Halves are moved as their bits.
#if HALF_TILES
typedef ushort Staged;
#else
typedef number Staged;
#endif
#endif

// An asynchronous copy takes at least four bytes.
#define IS_ASYNC (MMA && !(HALF_TILES && SIDE(VECTOR) == 1))

enum {
  SIDE(ROW_RUN) = SIDE(ORDER) == ALONG_ROWS ? SIDE(VECTOR) : 1,
  SIDE(K_RUN) = SIDE(ORDER) == ALONG_K ? SIDE(VECTOR) : 1,
  SIDE(ROW_STEP) = THREADS / SIDE(SPREAD) * SIDE(ROW_RUN),
  SIDE(K_STEP) = SIDE(SPREAD) * SIDE(K_RUN),
  SIDE(ROW_READS) = SIDE(ROWS) / SIDE(ROW_STEP),
  SIDE(K_READS) = TILE_K / SIDE(K_STEP),
  SIDE(LEFT_OVER) = SIDE(ROWS) % SIDE(ROW_STEP) + TILE_K % SIDE(K_STEP),
  // Asynchronous copies cannot transpose. The padding keeps reads and writes off each other's banks.
  SIDE(BY_ROWS) = MMA ? SIDE(ORDER) == ALONG_K : 0,
  SIDE(ROW_PITCH) = SIDE(BY_ROWS) ? TILE_K + (HALF_TILES ? 8 : 4) : 1,
  SIDE(K_PITCH) = SIDE(BY_ROWS) ? 1 : SIDE(ROWS) + (MMA ? 8 : 4),
  SIDE(ELEMENTS) = GREATER(SIDE(ROWS) * SIDE(ROW_PITCH), TILE_K * SIDE(K_PITCH)),
};

typedef struct {
  uint row, k;  // of this work-item's first read, within the tile
  uint start, rows_left;
#if SIDE(IS_SHUFFLED)
  uint row_offsets[SIDE(ROW_READS)];
#endif
#if SIDE(VECTOR) == 4
  number4 held[SIDE(ROW_READS)][SIDE(K_READS)];
#else
  Staged held[SIDE(ROW_READS)][SIDE(K_READS)];
#endif
} SIDE(Loader);

// `places` has room for the tile's rows and for two turns of its columns.
INLINE void SIDE(begin)(SIDE(Loader) *self, const Matrix x, uint start, uint first, uint rows, local Address *places) {
  const uint id = get_local_id(0), across = THREADS / SIDE(SPREAD);
  const bool along_k = SIDE(ORDER) == EITHER ? x.column.stride[0] < x.row.stride[0] : SIDE(ORDER) == ALONG_K;
  self->row = (along_k ? id / SIDE(SPREAD) : id % across) * SIDE(ROW_RUN);
  self->k = (along_k ? id % SIDE(SPREAD) : id / across) * SIDE(K_RUN);
#if SIDE(IS_SHUFFLED)
  self->start = start + self->k * x.column.stride[0];
  self->rows_left = sub_sat(rows - first, self->row);
  UNROLL for (int i = 0; i < SIDE(ROW_READS); i++)
    self->row_offsets[i] = true_column(rows, first + self->row + i * SIDE(ROW_STEP)) * x.row.stride[0];
#elif SIDE(ACCESS) == STRIDED
  self->start = start + (first + self->row) * x.row.stride[0] + self->k * x.column.stride[0];
  self->rows_left = sub_sat(rows - first, self->row);
#else
  // Rows past the end repeat the last one; nothing is stored for them.
  ROLLED for (uint row = id; row < SIDE(ROWS); row += THREADS) {
    Address at = address(x.row, min(first + row, rows - SIDE(ROW_RUN)));
    at.offset += start;
    places[row] = at;
  }
#endif
}

// Works out where the columns from `k` on lie, a barrier ahead of the fetch that needs them.
INLINE void SIDE(locate)(const Matrix x, uint k, uint k_end, uint turn, local Address *places) {
#if SIDE(ACCESS) != STRIDED
  const uint column = ((uint)get_local_id(0) + SIDE(LOCATORS)) % THREADS;
  if (column < TILE_K) {
    Address at = address(x.column, min(k + column, k_end - 1));
    if (k + column >= k_end) at.position += NOWHERE;
    places[SIDE(ROWS) + turn * TILE_K + column] = at;
  }
#endif
}

// Starts reading the tile whose first column is `k`. What lies outside the operand reads as zero.
INLINE void SIDE(fetch)(SIDE(Loader) *self, global const input_t *data, const Matrix x, uint k, uint k_end, uint turn,
                        local const Address *places, local Staged *tile) {
  const uint k_left = sub_sat(k_end - k, self->k);
#if SIDE(ACCESS) != STRIDED
  Address rows[SIDE(ROW_READS)], columns[SIDE(K_READS)];
  UNROLL for (int i = 0; i < SIDE(ROW_READS); i++) rows[i] = places[self->row + i * SIDE(ROW_STEP)];
  UNROLL for (int j = 0; j < SIDE(K_READS); j++)
    columns[j] = places[SIDE(ROWS) + turn * TILE_K + self->k + j * SIDE(K_STEP)];
#endif
  tile += self->row * SIDE(ROW_PITCH) + self->k * SIDE(K_PITCH);
  UNROLL for (int i = 0; i < SIDE(ROW_READS); i++) {
    UNROLL for (int j = 0; j < SIDE(K_READS); j++) {
      const uint down = i * SIDE(ROW_STEP), along = j * SIDE(K_STEP);
#if SIDE(IS_SHUFFLED)
      const uint offset = self->start + self->row_offsets[i] + (k + along) * x.column.stride[0];
      const bool wanted = down < self->rows_left && along < k_left;
#elif SIDE(ACCESS) == STRIDED
      const uint offset = self->start + down * x.row.stride[0] + (k + along) * x.column.stride[0];
      const bool wanted = down < self->rows_left && along < k_left;
#else
      const uint offset = rows[i].offset + columns[j].offset;
      const bool wanted = SIDE(ACCESS) == CLIPPED ? inside(x, rows[i], columns[j]) : along < k_left;
#endif
#if IS_ASYNC
      local Staged *to = tile + down * SIDE(ROW_PITCH) + along * SIDE(K_PITCH);
      copy_async(to, data + offset, SIDE(VECTOR) * sizeof(Staged), wanted);
#elif HALF_TILES
      self->held[i][j] = wanted ? ((global const ushort *)data)[offset] : 0;
#elif SIDE(VECTOR) == 4
      self->held[i][j] = wanted ? READ_ALIGNED_4(data + offset) : (number4)(0);
#else
      self->held[i][j] = wanted ? READ(data + offset) : 0;
#endif
    }
  }
}

// Completes a fetch that went through registers, but for a barrier.
INLINE void SIDE(deliver)(const SIDE(Loader) *self, local Staged *tile) {
#if !IS_ASYNC
  tile += self->row * SIDE(ROW_PITCH) + self->k * SIDE(K_PITCH);
  UNROLL for (int i = 0; i < SIDE(ROW_READS); i++) {
    UNROLL for (int j = 0; j < SIDE(K_READS); j++) {
      local Staged *to = tile + i * SIDE(ROW_STEP) * SIDE(ROW_PITCH) + j * SIDE(K_STEP) * SIDE(K_PITCH);
#if SIDE(VECTOR) == 1
      *to = self->held[i][j];
#elif SIDE(ORDER) == ALONG_ROWS
      *(local number4 *)to = self->held[i][j];
#else
      to[0] = self->held[i][j].x;
      to[SIDE(K_PITCH)] = self->held[i][j].y;
      to[2 * SIDE(K_PITCH)] = self->held[i][j].z;
      to[3 * SIDE(K_PITCH)] = self->held[i][j].w;
#endif
    }
  }
#endif
}

#undef IS_ASYNC
#undef SIDE
