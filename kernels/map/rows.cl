// A work-group takes one row of a batch through a sequence of stages: small products, and groups of maps. A stage reads
// only its own row of the earlier ones' results, so a barrier is all that it waits for. src/codegen/map/rows.rs defines:
//   STAGES                    the code of the stages
//   CHUNK                     how many columns of a product have their partial sums in local memory at once
//   MOST_TERMS, MOST_SLICES   the largest of those among the products

// How many loads of weights a work-item has under way at once.
enum { LOADS = 16 };
// With this pitch, the partial sums of a column lie in different banks.
enum { PARTS_PITCH = CHUNK + 1 };

// Every field is a constant at the call.
typedef struct {
  uint columns, terms, slices;
  uint b_term_stride, b_column_stride, c_stride;
  bool reads_fours;
} RowShape;

// A work-item's share of a product: one slice of the sum for one column, or with `reads_fours` four neighbouring slices
// or columns. Neighbouring work-items read neighbouring weights.
typedef struct { uint slice, column; } Share;

INLINE Share share_of(uint index, uint columns, const RowShape shape) {
  const uint vector = shape.reads_fours ? 4 : 1;
  const uint across = (shape.b_term_stride == 1 ? shape.slices : columns) / vector;
  const uint along = index % across * vector, other = index / across;
  const Share share = {shape.b_term_stride == 1 ? along : other, shape.b_term_stride == 1 ? other : along};
  return share;
}

// Fills `parts` with each slice's sum, for some columns of b. Terms go to the slices in turn, as in kernels/gemm/fma.cl,
// so that a product has the same bits here as in its own kernel.
//
// One work-group must hide all the latency of memory. So a work-item issues LOADS loads before it uses any: `depth`
// terms for each of `together` shares. A load past the end reads the first term instead, and is not used.
INLINE void sum_slices(global const float *b, uint columns, const RowShape shape, local const float *terms,
                       local float *parts) {
  const bool is_along_terms = shape.b_term_stride == 1;
  const uint shares = columns * shape.slices / (shape.reads_fours ? 4 : 1);
  const uint rounds = (shape.terms + shape.slices - 1) / shape.slices, batches = (rounds + LOADS - 1) / LOADS;
  const uint depth = (rounds + batches - 1) / batches, together = min((uint)LOADS / depth, (shares + THREADS - 1) / THREADS);
#define SHARE(i) share_of(min(first + (i) * THREADS, shares - 1), columns, shape)
#define TERM(load) ((batch * depth + (load) % depth) * shape.slices + SHARE((load) / depth).slice)
  ROLLED for (uint first = get_local_id(0); first < shares; first += together * THREADS) {
    float4 sums[LOADS], weights[LOADS];
    UNROLL for (uint i = 0; i < LOADS; i++) sums[i] = 0;
    ROLLED for (uint batch = 0; batch < batches; batch++) {
      UNROLL for (uint load = 0; load < LOADS; load++) {
        if (load >= together * depth) continue;
        const uint k = TERM(load) < shape.terms ? TERM(load) : 0;
        global const float *weight = b + SHARE(load / depth).column * shape.b_column_stride + k * shape.b_term_stride;
        weights[load] = shape.reads_fours ? *(global const float4 *)weight : (float4)*weight;
      }
      UNROLL for (uint load = 0; load < LOADS; load++) {
        if (load >= together * depth) continue;
        const uint k = TERM(load) < shape.terms ? TERM(load) : 0;
        const float4 left = is_along_terms && shape.reads_fours ? *(local const float4 *)(terms + k) : (float4)terms[k];
        const float4 sum = sums[load / depth] + left * weights[load];
        if (TERM(load) < shape.terms) sums[load / depth] = sum;
      }
    }
    UNROLL for (uint i = 0; i < LOADS; i++) {
      if (i >= together || first + i * THREADS >= shares) continue;
      local float *part = parts + SHARE(i).slice * PARTS_PITCH + SHARE(i).column;
      const uint step = is_along_terms ? PARTS_PITCH : 1;
      part[0] = sums[i].x;
      if (shape.reads_fours) part[step] = sums[i].y, part[2 * step] = sums[i].z, part[3 * step] = sums[i].w;
    }
  }
}

// out = alpha * a @ b + beta * c, where out, a and c are single rows.
INLINE void multiply_row(global float *out, global const float *a, global const float *b, global const float *c,
                         float alpha, float beta, const RowShape shape, local float *terms, local float *parts) {
  for (uint k = get_local_id(0); k < shape.terms; k += THREADS) terms[k] = a[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (uint first = 0; first < shape.columns; first += CHUNK) {
    const uint count = min(shape.columns - first, (uint)CHUNK);
    sum_slices(b + first * shape.b_column_stride, count, shape, terms, parts);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint column = get_local_id(0); column < count; column += THREADS) {
      const float added = beta != 0 ? c[(first + column) * shape.c_stride] : 0;
      float sum = parts[column];
      for (uint slice = 1; slice < shape.slices; slice++) sum += parts[slice * PARTS_PITCH + column];
      out[first + column] = alpha * sum + beta * added;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
}

// Most operands lie in one slab, and a launch is quicker if that is named only once. Null stands for it.
#define BUFFER(pointer) ((pointer) ? (pointer) : common)
#define FOR_EACH_POSITION(width) \
  for (uint position = row * (width) + get_local_id(0); position < (row + 1) * (width); position += THREADS)
#define VALUE(k) (*element_##k)
#define POSITION(k) position

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void rows(MAP_PARAMETERS) {
  local float terms[MOST_TERMS] __attribute__((aligned(16)));
  local float parts[MOST_SLICES * PARTS_PITCH];
  const uint row = get_group_id(0);
  STAGES
}
