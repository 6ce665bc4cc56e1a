// Finishes a product whose sums were split into ranges of k, within its own launch. Needs arrivals.cl and mma.cl.
#if FINISHES

// Stores the sums over one range. The last work-group to do so for a block of the result gets the total of all its
// ranges, added in their order, and is told so. `index` is the work-group's number within that member of a batch.
INLINE bool total_ranges(Sums *sums, global float4 *partial, const Product p, const Block block, uint member,
                         uint index) {
  enum { OWN = DOWN * ACROSS, AT_ONCE = GREATER(16 / OWN, 1) };
  const uint blocks = p.blocks_m * p.blocks_n;
  const uint block_number = (block.batch * MEMBERS + member) * blocks + (index - block.layer * blocks);
  partial += block_number * p.splits * (OWN * THREADS) + (uint)get_local_id(0);
  global float4 *own = partial + (block.layer - block.batch * p.splits) * (OWN * THREADS);
  UNROLL for (int i = 0; i < OWN; i++) {
    const float *four = sums->at[i / ACROSS][i % ACROSS];
    own[i * THREADS] = (float4)(four[0], four[1], four[2], four[3]);
  }
  if (!arrives_last(block_number, p.splits)) return false;

  clear(sums);
  ROLLED for (uint first = 0; first < p.splits; first += AT_ONCE, partial += AT_ONCE * OWN * THREADS) {
    float4 terms[AT_ONCE * OWN];
    UNROLL for (int i = 0; i < AT_ONCE * OWN; i++) terms[i] = first + i / OWN < p.splits ? partial[i * THREADS] : (float4)0;
    UNROLL for (int i = 0; i < AT_ONCE * OWN; i++) {
      float *four = sums->at[i % OWN / ACROSS][i % ACROSS];
      four[0] += terms[i].x, four[1] += terms[i].y, four[2] += terms[i].z, four[3] += terms[i].w;
    }
  }
  return true;
}

#endif
