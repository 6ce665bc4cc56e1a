// Several small products in one launch, with the sums, copies and column sums that go with them. A launch takes longer
// than any of these. src/codegen/gemm/bundle.rs writes the table of items.
//
// Each item has a work-group for each block of its result. Items that start at the same work-group have results of one
// size and run in order, so each can use what the earlier ones have stored in that block.
#if A_ORDER == EITHER && !WINDOWED && CLTORCH_FLOATS && !HAS_EPILOGUE

// With a map attached the table is smaller, and one item runs the map over what its chain has stored.
enum { MOST_ITEMS = HAS_MAP ? 7 : 14 };
enum { PRODUCT, COLUMN_SUMS, SUM, COPY, EPILOGUE };

// The halves of a word hold two numbers. `buffers` has a byte for each of a, b, c and out.
typedef struct {
  uint first_group, m_n, k_operation, buffers;
  float alpha, beta;
  uint a_start, a_strides, b_start, b_strides, c_start, c_strides, out_start, out_strides;
} Item;

typedef struct { Item items[MOST_ITEMS]; } Items;

#define LOW(word) ((word) & 0xffff)
#define HIGH(word) ((word) >> 16)

#define FIRST_BUFFERS(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12) F(13)
#if HAS_MAP
#define EACH_BUFFER FIRST_BUFFERS
#else
#define EACH_BUFFER(F) FIRST_BUFFERS(F) F(14) F(15) F(16) F(17) F(18) F(19) F(20) F(21) F(22) F(23) F(24) F(25) F(26) F(27)
#endif
#define BUFFER_PARAMETER(i) global float *buffer##i,
#define BUFFER_IF_CHOSEN(i) chosen == i ? buffer##i:

INLINE Matrix strided(uint strides) {
  const Matrix x = {0, {{LOW(strides)}}, {{HIGH(strides)}}};
  return x;
}

#define ELEMENT(name, row, column) \
  name[item.name##_start + (row) * LOW(item.name##_strides) + (column) * HIGH(item.name##_strides)]

INLINE uint blocks_down(const Item item) { return (LOW(item.m_n) + TILE_M - 1) / TILE_M; }
INLINE uint blocks_across(const Item item) { return (HIGH(item.m_n) + TILE_N - 1) / TILE_N; }

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
void bundle(EACH_BUFFER(BUFFER_PARAMETER) const Items table MAP_PARAMETERS) {
  TILES(tiles);
  const uint id = get_local_id(0), group = get_group_id(0);
  // The table is indexed by constants only, or some compilers would copy it to scratch memory.
  uint own = 0;
  UNROLL for (int i = 0; i < MOST_ITEMS; i++)
    own |= (uint)(group - table.items[i].first_group < blocks_down(table.items[i]) * blocks_across(table.items[i])) << i;

  ROLLED for (; own != 0; own &= own - 1) {
    Item item = table.items[0];
    UNROLL for (int i = 1; i < MOST_ITEMS; i++)
      if ((own & -own) == 1u << i) item = table.items[i];
    global float *operands[4];
    UNROLL for (int i = 0; i < 4; i++) {
      const uint chosen = item.buffers >> 8 * i & 0xff;
      operands[i] = EACH_BUFFER(BUFFER_IF_CHOSEN) buffer0;
    }
    global float *a = operands[0], *b = operands[1], *c = operands[2], *out = operands[3];
    const uint m = LOW(item.m_n), n = HIGH(item.m_n), k = LOW(item.k_operation), operation = HIGH(item.k_operation);
    const Product p = {m, n, k, 1, k, TILE_M, TILE_N, blocks_down(item), blocks_across(item), strided(item.a_strides),
                       strided(item.b_strides), strided(item.c_strides), strided(item.out_strides)};
    const Block block = block_of(p, group - item.first_group);
    const uint column = INTERLEAVED(block.column + id % TILE_N);

    if (operation == PRODUCT) {
      multiply_block(out, item.out_start, a, item.a_start, b, item.b_start, c, item.c_start, item.alpha, item.beta,
                     p MAP_ARGUMENTS, group - item.first_group, tiles, 0, 0, 0);
#if HAS_MAP
    } else if (operation == EPILOGUE) {
      enum { SHARE = TILE_N / COLUMN_SLICES };
      ROLLED for (uint at = id; at < TILE_M * SHARE; at += THREADS) {
        const uint row = block.row + at / SHARE, in_slice = block.column / COLUMN_SLICES + at % SHARE;
        const uint position = row * SLICE_WIDTH + in_slice;
        if (row < m && in_slice < SLICE_WIDTH) MAP_FINISH(MAP_READ(position, 1), position, 1, (float4)(0));
      }
#endif
    } else if (operation == COLUMN_SUMS) {
      float sum = 0;
      for (uint row = id / TILE_N; row < k && column < n; row += THREADS / TILE_N) sum += ELEMENT(a, row, column);
      tiles[id] = sum;
    } else {
      for (uint row = block.row + id / TILE_N; row < min(m, block.row + TILE_M) && column < n; row += THREADS / TILE_N)
        ELEMENT(out, row, column) =
          operation == SUM ? ELEMENT(a, row, column) + ELEMENT(b, row, column) : ELEMENT(a, row, column);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (operation == COLUMN_SUMS && id < TILE_N && column < n) {
      float sum = 0;
      UNROLL for (int part = 0; part < THREADS; part += TILE_N) sum += tiles[part + id];
      ELEMENT(out, 0, column) = item.alpha * sum + (item.beta != 0 ? item.beta * ELEMENT(c, 0, column) : 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
}

#endif
