// Stores a work-group's sums. They leave through local memory, BAND rows at a time, so that neighbouring work-items
// write neighbouring elements however the sums were spread over them. Each takes pieces of OUT_VECTOR elements: 4 where
// the host has found the result aligned, else 1.

#if RESULT_SLICES && SLICE_RUN < 4
#undef OUT_VECTOR
#define OUT_VECTOR 1
#endif

enum {
  WRITERS_N = LESSER(TILE_N / OUT_VECTOR, THREADS),
  WRITERS_M = THREADS / WRITERS_N,
  // Reads of c that are in flight together. They are grouped by hand because c may be out itself.
  TOGETHER = LESSER(BAND / WRITERS_M, (MMA && OUT_VECTOR > 1 ? 16 : 8) / OUT_VECTOR),
};

#if OUT_VECTOR == 4
typedef number4 Piece;
#define WRITE_PIECE WRITE_ALIGNED_4
#define TOTAL(piece) ((piece).x + (piece).y + (piece).z + (piece).w)

// Along a row, c either repeats one element or is contiguous.
INLINE Piece read_addend(global const output_t *c, uint offset, uint stride) {
  if (stride == 0) return (Piece)READ_OUTPUT(c + offset);
  return offset % 4 == 0 ? READ_OUTPUT_ALIGNED_4(c + offset) : READ_OUTPUT_N(4, c + offset);
}
#else
typedef number Piece;
#define WRITE_PIECE WRITE
#define TOTAL(piece) (piece)
// As a function, this makes Intel's compiler copy a bundle's table to scratch memory.
#define read_addend(c, offset, stride) READ_OUTPUT(c + (offset))
#endif

#define PIECE_AT(cell) (*(local Piece *)(cell))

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

// The starts of a and b are those of the block's batch. The last two are tables that only WINDOWED uses.
INLINE void store_block(PRODUCT_PARAMETERS, const Block block, const Sums *sums, local number *band,
                        local Address *out_rows, local uint *c_rows) {
  const uint id = get_local_id(0), first_position = origin(p.out, block.layer);
  const uint rows = min(p.m - block.row, (uint)TILE_M), columns = min(p.n - block.column, (uint)TILE_N);
  c_start += origin(p.c, block.batch);
#if WINDOWED
  ROLLED for (uint row = id; row < rows; row += THREADS) {
    out_rows[row] = address(p.out.row, block.row + row);
    c_rows[row] = address(p.c.row, block.row + row).offset;
  }
#define OUT_ROW(index) out_rows[index]
#define C_ROW(index) c_rows[index]
#else
#define OUT_ROW(index) address(p.out.row, block.row + (index))
#define C_ROW(index) address(p.c.row, block.row + (index)).offset
#endif
#define IS_IN_RESULT(row) (row < end && inside(p.out, OUT_ROW(row), out_column))
#define POSITION_IN_RESULT(row) (first_position + OUT_ROW(row).offset + out_column.offset)

  ROLLED for (uint first = 0; first < TILE_M; first += BAND) {
    lay_out(sums, first, band);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint end = min(first + BAND, rows);
    ROLLED for (uint column = id % WRITERS_N * OUT_VECTOR; column < columns; column += WRITERS_N * OUT_VECTOR) {
      const uint own_column = true_column(p.n, block.column + column);
      const Address out_column = address(p.out.column, own_column);
      const uint c_column = c_start + address(p.c.column, own_column).offset;
      ROLLED for (uint top = first + id / WRITERS_N; top < end; top += TOGETHER * WRITERS_M) {
        local number *own = band + (top - first) * BAND_PITCH + column;
        Piece added[TOGETHER], sum[TOGETHER], any = 0;
        MapInputs inputs[TOGETHER];
        UNROLL for (int i = 0; i < TOGETHER; i++) {
          const uint row = top + i * WRITERS_M;
          added[i] = beta != 0 && row < end ? read_addend(c, C_ROW(row) + c_column, p.c.column.stride[0]) : (Piece)0;
          if (HAS_EPILOGUE && IS_IN_RESULT(row)) inputs[i] = MAP_READ(POSITION_IN_RESULT(row), OUT_VECTOR);
          sum[i] = PIECE_AT(own + i * WRITERS_M * BAND_PITCH);
          UNROLL for (int slice = 1; slice < SLICES; slice++)
            sum[i] += PIECE_AT(own + (slice * BAND + i * WRITERS_M) * BAND_PITCH);
          any += sum[i];
        }
#if MMA > 1
        if (!isfinite(TOTAL(any))) {
          ROLLED for (uint i = 0; i < TOGETHER * WRITERS_M && top + i < end; i += WRITERS_M)
            ROLLED for (uint j = 0; j < OUT_VECTOR; j++)
              if (!isfinite(own[i * BAND_PITCH + j]))
                own[i * BAND_PITCH + j] =
                  plain_sum(a, a_start, b, b_start, p, block, block.row + top + i, own_column + j);
          UNROLL for (int i = 0; i < TOGETHER; i++) sum[i] = PIECE_AT(own + i * WRITERS_M * BAND_PITCH);
        }
#endif
        UNROLL for (int i = 0; i < TOGETHER; i++) {
          const uint row = top + i * WRITERS_M;
          if (!IS_IN_RESULT(row)) continue;
          const uint position = POSITION_IN_RESULT(row);
          const Piece value = alpha * sum[i] + beta * added[i];
          if (STORES_RESULT) WRITE_PIECE(out + (out_start + position), value);
          if (HAS_EPILOGUE) MAP_FINISH(inputs[i], position, OUT_VECTOR, (number4)(value));
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

#if RESULT_SLICES
// Runs the epilogue on what the work-group has just stored. Its positions count the elements of one slice.
INLINE void map_stored_block(const Product p, const Block block MAP_PARAMETERS) {
  // Only NVIDIA's cards have the registers for four elements of every operand.
  enum { WIDTH = MMA && SLICE_RUN >= 4 ? 4 : 1, PIECES_A_ROW = TILE_N / RESULT_SLICES / WIDTH };
  const uint columns = p.n / RESULT_SLICES;
  barrier(CLK_GLOBAL_MEM_FENCE);
  ROLLED for (uint piece = get_local_id(0); piece < TILE_M * PIECES_A_ROW; piece += THREADS) {
    const uint row = block.row + piece / PIECES_A_ROW, column = block.column / RESULT_SLICES + piece % PIECES_A_ROW * WIDTH;
    const uint position = row * columns + column;
    if (row < p.m && column < columns) MAP_FINISH(MAP_READ(position, WIDTH), position, WIDTH, (float4)0);
  }
}
#endif
