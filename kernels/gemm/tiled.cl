// The product for GPUs. A work-group owns TILE_M by TILE_N of the result and walks along k, reading the next pair
// of tiles while it multiplies the last. The sums leave through local memory, BAND rows at a time, so that
// neighbouring work-items write neighbouring elements however the sums were spread over them.

enum {
  STAGE = A_ELEMENTS + B_ELEMENTS,
  WRITERS_N = LESSER(TILE_N, THREADS),
  WRITERS_M = THREADS / WRITERS_N,
  // Reads of c that are in flight together. They are grouped by hand because c may be out itself.
  TOGETHER = LESSER(BAND / WRITERS_M, 8),
};

// A tile that does not divide evenly among its work-items fails to build.
typedef char DividesEvenly[(TOGETHER == 0) + BAND % PART_M + A_LEFT_OVER + B_LEFT_OVER == 0 ? 1 : -1];

#if MMA > 1
// One element of the product, term by term, for the sums in which split operands met an infinity or a NaN.
INLINE number plain_sum(global const input_t *a, uint a_start, global const input_t *b, uint b_start, const Product p,
                       const Block block, uint row, uint column) {
  const Address a_row = address(p.a.row, row), b_row = address(p.b.row, column);
  number sum = 0;
  ROLLED for (uint k = block.k; k < block.k_end && !isnan(sum); k++)
    sum += element(a, a_start, p.a, a_row, address(p.a.column, k)) *
           element(b, b_start, p.b, b_row, address(p.b.column, k));
  return sum;
}
#endif

enum { TILES_SIZE = GREATER(2 * STAGE * sizeof(Staged) / sizeof(number), SLICES * BAND * BAND_PITCH) };
#define TILES(name) local number name[TILES_SIZE] __attribute__((aligned(sizeof(number4))))

// Computes block number `index`. The last three are tables in local memory, which only WINDOWED uses.
INLINE void multiply_block(PRODUCT_PARAMETERS, uint index, local number *tiles, local Address *a_places,
                           local Address *b_places, local uint *c_rows) {
  const uint id = get_local_id(0);
  const Block block = block_of(p, index);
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

  Sums sums;
  clear(&sums);
  // The first round only reads, and the last only multiplies.
  uint stage = 0;
  ROLLED for (uint k = block.k; k < block.k_end + TILE_K; k += TILE_K, stage ^= 1) {
    local Staged *next = (local Staged *)tiles + stage * STAGE, *last = (local Staged *)tiles + (stage ^ 1) * STAGE;
    if (k < block.k_end) {
      A_fetch(&a_loader, a, p.a, k, block.k_end, stage, a_places, next);
      B_fetch(&b_loader, b, p.b, k, block.k_end, stage, b_places, next + A_ELEMENTS);
      A_locate(p.a, k + TILE_K, block.k_end, stage ^ 1, a_places);
      B_locate(p.b, k + TILE_K, block.k_end, stage ^ 1, b_places);
    }
    if (k > block.k) multiply(&sums, last, last + A_ELEMENTS);
    if (k < block.k_end) {
      A_deliver(&a_loader, next);
      B_deliver(&b_loader, next + A_ELEMENTS);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  out_start += origin(p.out, block.layer);
  c_start += origin(p.c, block.batch);
  const uint rows = min(p.m - block.row, (uint)TILE_M), columns = min(p.n - block.column, (uint)TILE_N);
#if WINDOWED
  ROLLED for (uint row = id; row < rows; row += THREADS) {
    a_places[row] = address(p.out.row, block.row + row);
    c_rows[row] = address(p.c.row, block.row + row).offset;
  }
#define OUT_ROW(index) a_places[index]
#define C_ROW(index) c_rows[index]
#else
#define OUT_ROW(index) address(p.out.row, block.row + (index))
#define C_ROW(index) address(p.c.row, block.row + (index)).offset
#endif

  ROLLED for (uint first = 0; first < TILE_M; first += BAND) {
    lay_out(&sums, first, tiles);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint end = min(first + BAND, rows);
    ROLLED for (uint column = id % WRITERS_N; column < columns; column += WRITERS_N) {
      const Address out_column = address(p.out.column, block.column + column);
      const uint c_column = c_start + address(p.c.column, block.column + column).offset;
      ROLLED for (uint top = first + id / WRITERS_N; top < end; top += TOGETHER * WRITERS_M) {
        local number *own = tiles + (top - first) * BAND_PITCH + column;
        number added[TOGETHER], sum[TOGETHER], any = 0;
        UNROLL for (int i = 0; i < TOGETHER; i++) {
          const uint row = top + i * WRITERS_M;
          added[i] = beta != 0 && row < end ? READ_OUTPUT(c + (C_ROW(row) + c_column)) : 0;
          sum[i] = own[i * WRITERS_M * BAND_PITCH];
          UNROLL for (int slice = 1; slice < SLICES; slice++)
            sum[i] += own[(slice * BAND + i * WRITERS_M) * BAND_PITCH];
          any += sum[i];
        }
#if MMA > 1
        if (!isfinite(any)) {
          ROLLED for (uint i = 0; i < TOGETHER * WRITERS_M && top + i < end; i += WRITERS_M)
            if (!isfinite(own[i * BAND_PITCH]))
              own[i * BAND_PITCH] =
                plain_sum(a, a_start, b, b_start, p, block, block.row + top + i, block.column + column);
          UNROLL for (int i = 0; i < TOGETHER; i++) sum[i] = own[i * WRITERS_M * BAND_PITCH];
        }
#endif
        UNROLL for (int i = 0; i < TOGETHER; i++) {
          const uint row = top + i * WRITERS_M;
          if (row < end && inside(p.out, OUT_ROW(row), out_column))
            WRITE(out + (out_start + OUT_ROW(row).offset + out_column.offset), alpha * sum[i] + beta * added[i]);
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void product(PRODUCT_PARAMETERS) {
  TILES(tiles);
  local Address a_places[WINDOWED ? TILE_M + 2 * TILE_K : 1] __attribute__((aligned(16)));
  local Address b_places[WINDOWED ? TILE_N + 2 * TILE_K : 1] __attribute__((aligned(16)));
  local uint c_rows[WINDOWED ? TILE_M : 1];
  multiply_block(out, out_start, a, a_start, b, b_start, c, c_start, alpha, beta, p, GROUP_NUMBER(THREADS), tiles,
                 a_places, b_places, c_rows);
}
