// What rows.cl is for GPUs: each work-item of a CPU takes its share of a batch's rows through a sequence of small products
// and groups of maps. The first word is the number of rows. Needs gemm/blocked.cl. src/codegen/map/rows/blocks.rs defines:
//   BUFFERS   the parameters for the operands' blocks
//   STAGES    the code of the STAGE_COUNT stages

// out = alpha * a @ b + beta * c. `strides` are those of the rows and the columns of a, of b's transpose, of c and of out.
typedef struct { global float *out, *a, *b, *c; float alpha, beta; uint columns, terms, deepest; uint8 strides; } RowProduct;

__attribute__((noinline)) void multiply_rows(const RowProduct *job, uint first_row, uint end_row) {
  const uint8 s = job->strides;
  const Product p = {end_row, job->columns, job->terms, 1, job->terms, TILE_M, job->columns, 1, 1,
                     {0, {{s.s0}}, {{s.s1}}}, {0, {{s.s2}}, {{s.s3}}}, {0, {{s.s4}}, {{s.s5}}}, {0, {{s.s6}}, {{s.s7}}}};
  ROLLED for (uint row = first_row; row < end_row; row += TILE_M) {
    const Block block = {row, 0, 0, job->terms, 0, 0};
    multiply_block(job->out, 0, job->a, 0, job->b, 0, job->c, 0, job->alpha, job->beta, p, block, job->deepest);
  }
}

// Some columns of out = alpha * (the sum of x's rows) + beta * out, with the bits that reduce.cl gives.
__attribute__((noinline)) void sum_columns(global float *out, global const float *x, float alpha, float beta,
                                           uint first, uint end, uint pitch, uint depth) {
  ROLLED for (uint column = first; column < end; column += 2 * LANES) {
    const uint count = min(end - column, 2u * LANES);
    float16 sums = 0;
    float each[2 * LANES];
    if (count == 2 * LANES) {
      ROLLED for (size_t row = 0; row < depth; row++) sums += READ_N(16, x + row * pitch + column);
    }
    vstore16(sums, 0, each);
    ROLLED for (uint i = 0; i < count; i++) {
      float sum = each[i];
      ROLLED for (size_t row = 0; count < 2 * LANES && row < depth; row++) sum += x[row * pitch + column + i];
      out[column + i] = beta == 0 ? alpha * sum : alpha * sum + beta * out[column + i];
    }
  }
}

// Null stands for the buffer that is named first.
#define BUFFER(pointer) ((pointer) ? (pointer) : common)
// A line is `length` positions along a group's innermost dimension. The loop's body shortens it to end with that.
#define FOR_EACH_LINE(width) \
  ROLLED for (uint position = first_row * (width), length; (length = end_row * (width) - position) > 0; position += length)
#define FOR_EACH_VECTOR_OF_LINE ROLLED for (uint i = 0, n; n = min((uint)LANES, length - i), i < length; i += LANES)
#define ELEMENT(k) (line_##k + (size_t)i * step_##k)
#define FETCH_AHEAD(k) PREFETCH(ELEMENT(k) + 64 * step_##k)
#define VALUE(k) LOAD_LANES(Float, ELEMENT(k), step_##k, n)
#define POSITION(k) (position + i + LANE_NUMBERS)
#define STORE(k) STORE_LANES(Float, ELEMENT(k), step_##k, n, result_##k)
#define STAGE(index) continue; case index:
#define MULTIPLY(out_, a_, b_, c_, alpha_, beta_, columns_, terms_, deepest_, strides_) \
  job.out = out_, job.a = a_, job.b = b_, job.c = c_, job.alpha = alpha_, job.beta = beta_; \
  job.columns = columns_, job.terms = terms_, job.deepest = deepest_, job.strides = strides_; \
  break;

// All the products share one call, since some compilers inline every call, and would take minutes over several.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void rows(global float *common, BUFFERS const Words w) {
  const uint shares = get_num_groups(0), share = get_group_id(0);
  const uint first_row = (ulong)w.at[0] * share / shares, end_row = (ulong)w.at[0] * (share + 1) / shares;
  ROLLED for (uint stage = 0; stage < STAGE_COUNT; stage++) {
    RowProduct job;
    switch (stage) {
      default:
        STAGES
        continue;
    }
    multiply_rows(&job, first_row, end_row);
  }
}
