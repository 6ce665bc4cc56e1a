// What every product kernel shares: out(m, n) = alpha * sum over k of a(m, k) * b(n, k) + beta * c(m, n).
//
// An element's address is the sum of a part that comes from its row and a part that comes from its column. In a
// plain matrix each part is an index times a stride. With WINDOWED an index is a number of four digits, such as
// (plane, z, y, x), each with its own stride, which is how the patches of an image become a matrix without being
// copied. Offsets wrap around, so a stride or an origin may stand for a negative number.

#define LESSER(x, y) ((x) < (y) ? (x) : (y))
#define GREATER(x, y) ((x) > (y) ? (x) : (y))

// The most products that one launch computes: see tiled.cl.
#ifdef BATCHED
#define MEMBERS 4
#else
#define MEMBERS 1
#endif

#if WINDOWED

// A position packs an element's spatial coordinates into bit fields, so that one test tells whether all of them
// are in range: adding `low` must set the guard bit of every field, and then taking `extents` away must clear them.
#if WIDE_POSITIONS
typedef ulong Position;
typedef ulong8 Position8;
#define POSITION(words, i) upsample((words)[2 * (i) + 1], (words)[2 * (i)])
#else
typedef uint Position;
typedef uint8 Position8;
#define POSITION(words, i) ((words)[2 * (i)])
#endif
// The top bit is a guard too, which this flips.
#define NOWHERE ((Position)1 << (8 * sizeof(Position) - 1))

// Strides and steps apply to the index and to its three quotients, which spares taking remainders.
// Each step is two words. They are one flat array, since some drivers miscount a nested one in an argument.
typedef struct { uint stride[4], step[4 * 2], magic[3], shift[3]; } Axis;
typedef struct { uint batch; Axis row, column; uint origin, low[2], extents[2], guards[2]; } Matrix;
typedef struct __attribute__((aligned(8))) { uint offset; Position position; } Address;

INLINE Address address(const Axis axis, uint index) {
  Address at = {index * axis.stride[0], index * POSITION(axis.step, 0)};
  UNROLL for (int digit = 0; digit < 3; digit++) {
    const uint quotient = (mul_hi(index, axis.magic[digit]) + index) >> axis.shift[digit];
    at.offset += quotient * axis.stride[digit + 1];
    at.position += quotient * POSITION(axis.step, digit + 1);
  }
  return at;
}

// Not zero where a position, to which `low` has been added, is out of range.
#define OUTSIDE(x, raised) ((~(raised) | ((raised) - POSITION(x.extents, 0))) & POSITION(x.guards, 0))

INLINE bool inside(const Matrix x, Address row, Address column) {
  return OUTSIDE(x, row.position + POSITION(x.low, 0) + column.position) == 0;
}

INLINE bool is_clipped(const Matrix x) { return POSITION(x.guards, 0) != NOWHERE; }

INLINE uint origin(const Matrix x, uint batch) { return x.origin + batch * x.batch; }

#else

typedef struct { uint stride[1]; } Axis;
typedef struct { uint batch; Axis row, column; } Matrix;
typedef struct { uint offset; } Address;

INLINE Address address(const Axis axis, uint index) {
  const Address at = {index * axis.stride[0]};
  return at;
}

INLINE bool inside(const Matrix x, Address row, Address column) { return true; }

INLINE bool is_clipped(const Matrix x) { return false; }

INLINE uint origin(const Matrix x, uint batch) { return batch * x.batch; }

#endif

// Each block of the result may be shared out over `splits` ranges of `depth` terms. `out` then holds one matrix
// for each range, and `combine` adds them up; or else ranges.cl does.
typedef struct {
  uint m, n, k, splits, depth, block_m, block_n, blocks_m, blocks_n;
  Matrix a, b, c, out;
} Product;

#define PRODUCT_PARAMETERS \
  global output_t *out, uint out_start, global const input_t *a, uint a_start, global const input_t *b, uint b_start, \
    global const output_t *c, uint c_start, number alpha, number beta, const Product p MAP_PARAMETERS
#define PRODUCT_ARGUMENTS out, out_start, a, a_start, b, b_start, c, c_start, alpha, beta, p MAP_ARGUMENTS

// The column of a result of `n` that the blocks know as number `j`. An epilogue that takes slices of the columns needs
// each block to have its share of every slice. So the numbers go through the slices in turn, SLICE_RUN at a time.
INLINE uint true_column(uint n, uint j) {
#if RESULT_SLICES > 1
  const uint run = j / SLICE_RUN;
  return run % RESULT_SLICES * (n / RESULT_SLICES) + run / RESULT_SLICES * SLICE_RUN + j % SLICE_RUN;
#else
  return j;
#endif
}

typedef struct { uint row, column, k, k_end, batch, layer; } Block;

INLINE Block block_of(const Product p, uint index) {
  const uint blocks = p.blocks_m * p.blocks_n, layer = index / blocks, within = index - layer * blocks;
  // Neighbours run along the shorter side, so that the larger operand is read from memory once.
  const uint shorter = min(p.blocks_m, p.blocks_n), slow = within / shorter, fast = within - slow * shorter;
  const bool wide = p.blocks_m <= p.blocks_n;
  const uint batch = layer / p.splits, k = (layer - batch * p.splits) * p.depth;
  const Block block = {
    (wide ? fast : slow) * p.block_m, (wide ? slow : fast) * p.block_n, k, min(k + p.depth, p.k), batch, layer};
  return block;
}

INLINE number element(global const input_t *data, uint start, const Matrix x, Address row, Address column) {
  return inside(x, row, column) ? READ(data + (start + row.offset + column.offset)) : 0;
}
