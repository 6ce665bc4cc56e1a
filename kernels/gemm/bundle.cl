// Several small products and column sums in one launch, which takes longer than any of them. They do not depend on one
// another. Each item has a work-group for each block of its result. src/codegen/gemm/bundle.rs writes the table of items.
#if A_ORDER == EITHER && !WINDOWED && CLTORCH_FLOATS && !HAS_MAP

enum { MOST_ITEMS = 14 };
enum { PRODUCT, COLUMN_SUMS };

// The halves of a word hold two numbers. `buffers` has a byte for each of a, b, c and out.
typedef struct {
  uint first_group, m_n, k_operation, buffers;
  float alpha, beta;
  uint a_start, a_strides, b_start, b_strides, c_start, c_strides, out_start, out_strides;
} Item;

typedef struct { Item items[MOST_ITEMS]; } Items;

#define LOW(word) ((word) & 0xffff)
#define HIGH(word) ((word) >> 16)

#define EACH_BUFFER(F) \
  F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12) F(13) \
  F(14) F(15) F(16) F(17) F(18) F(19) F(20) F(21) F(22) F(23) F(24) F(25) F(26) F(27)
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

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void bundle(EACH_BUFFER(BUFFER_PARAMETER) const Items table) {
  TILES(tiles);
  const uint id = get_local_id(0), group = get_group_id(0);
  // The table is indexed by constants only, or some compilers would copy it to scratch memory. Its unused items are zeros.
  Item item = table.items[0];
  UNROLL for (int i = 1; i < MOST_ITEMS; i++)
    if (table.items[i].m_n != 0 && group >= table.items[i].first_group) item = table.items[i];
  global float *operands[4];
  UNROLL for (int i = 0; i < 4; i++) {
    const uint chosen = item.buffers >> 8 * i & 0xff;
    operands[i] = EACH_BUFFER(BUFFER_IF_CHOSEN) buffer0;
  }
  global float *a = operands[0], *b = operands[1], *c = operands[2], *out = operands[3];
  const uint m = LOW(item.m_n), n = HIGH(item.m_n), k = LOW(item.k_operation), operation = HIGH(item.k_operation);
  const Product p = {m, n, k, 1, k, TILE_M, TILE_N, blocks_down(item), blocks_across(item), strided(item.a_strides),
                     strided(item.b_strides), strided(item.c_strides), strided(item.out_strides)};
  const uint column = block_of(p, group - item.first_group).column + id % TILE_N;

  if (operation == PRODUCT) {
    multiply_block(out, item.out_start, a, item.a_start, b, item.b_start, c, item.c_start, item.alpha, item.beta, p,
                   0, group - item.first_group, tiles, 0, 0, 0, 0);
  } else {
    float sum = 0;
    for (uint row = id / TILE_N; row < k && column < n; row += THREADS / TILE_N) sum += ELEMENT(a, row, column);
    tiles[id] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (operation == COLUMN_SUMS && id < TILE_N && column < n) {
    float sum = 0;
    UNROLL for (int part = 0; part < THREADS; part += TILE_N) sum += tiles[part + id];
    ELEMENT(out, 0, column) = item.alpha * sum + (item.beta != 0 ? item.beta * ELEMENT(c, 0, column) : 0);
  }
}

#endif
