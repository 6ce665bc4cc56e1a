// Batch normalisation for a GPU, where planes are not tiny. A work-group sums over a part of a channel. The kernels for
// whole channels then finish the job, and can go on to run the map that uses the sums, each work-group over its own part.
// After the kernels for parts, batch_norm.cl joins those.
// Needs no_epilogue.cl, divisor.cl, arrivals.cl and batch_norm_results.cl.
//
//   FINISHES         1 if a whole channel may have several parts, as many as a work-group has work-items at most
//   PIECE            elements in one read: 4 where the host has found the planes aligned, else 1
//   CARRIER_<name>   in a program with a map, the one kernel that is needed

// A size that the compiler knows spares it many registers.
#define WORK_ITEMS (FINISHES ? GROUP_LIMIT : (uint)get_local_size(0))

// A channel is `pieces` reads, `plane` of them from each sample. `gap` elements of other channels lie between samples.
// Neighbouring work-groups take the `parts` of one channel, each of `part_length` pieces.
typedef struct { uint channels, pieces, part_length, gap; Divisor plane, parts; } Layout;
typedef struct { uint channel, number_in_channel; } Part;

// A program with a map must give the same bits, so no compiler may choose which products and sums to round as one.
#pragma OPENCL FP_CONTRACT OFF

#define PART_START (part.number_in_channel * layout.part_length)
#define PART_END min(PART_START + layout.part_length, layout.pieces)
#define OF_PART(which, index) (AT(partials) + (((which) * layout.channels + part.channel) * layout.parts.size + (index)))
#define PARTIAL(which) OF_PART(which, part.number_in_channel)

INLINE Part own_part(const Layout layout) {
  Part part = {get_group_id(0), 0};
  part.number_in_channel = take_digit(&part.channel, layout.parts);
  return part;
}

#if PIECE == 4
typedef number4 Piece;
#define READ_PIECE READ_ALIGNED_4
#define TOTAL(piece) (((piece).x + (piece).y) + ((piece).z + (piece).w))
#else
typedef number Piece;
#define READ_PIECE READ
#define TOTAL(piece) (piece)
#endif

// To keep the memory busy, a work-item makes a batch of reads before it uses any: at most this many bytes.
#define IN_FLIGHT 128
#define EACH_BATCH(reads) \
  ROLLED for (uint first = PART_START + get_local_id(0), end = PART_END; first < end; first += (reads) * WORK_ITEMS)
#define EACH_READ(reads) UNROLL for (uint i = 0; i < (reads); i++) if (PIECE_NUMBER < end)
#define PIECE_NUMBER (first + i * WORK_ITEMS)

INLINE uint offset_of(const Layout layout, const Part part, uint piece) {
  uint sample = piece;
  take_digit(&sample, layout.plane);
  return (part.channel * layout.plane.size + piece) * PIECE + sample * layout.gap;
}

#define EXCHANGE local number2 exchange[GROUP_LIMIT + 16]

// Gives every work-item the sum of all their values. The loops are unrolled so that their reads overlap.
INLINE number2 sum_over_group(local number2 *exchange, number2 value) {
  const uint id = get_local_id(0), size = WORK_ITEMS;
  exchange[16 + id] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 16) {
    UNROLL for (uint apart = 16; apart < GROUP_LIMIT; apart += 16) value += apart < size ? exchange[16 + id + apart] : (number2)0;
    exchange[id] = value;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  value = 0;
  UNROLL for (uint other = 0; other < 16; other++) value += other < size ? exchange[other] : (number2)0;
  return value;
}

// JOIN_PARTS(sum, store, join) runs `sum` for the work-group's part. If there are several, it runs `store` for its
// partial sums, and `join` once all of them are there. Without a map only the last work-group goes on to that.
#if FINISHES
#define OWN_PARTIALS , global number *partials_base, uint partials_offset
// What the part of this work-item's number has stored.
#define STORED(which) (get_local_id(0) < layout.parts.size ? *OF_PART(which, (uint)get_local_id(0)) : 0)
// A work-group that has waited for the others in vain works out their sums itself, and gets the same bits.
#define JOIN_PARTS(sum, store, join) \
  local uint have_arrived; \
  ROLLED for (uint turn = 0, parts = layout.parts.size; turn < parts; turn++) { \
    const Part part = {own.channel, own.number_in_channel + turn - (own.number_in_channel + turn < parts ? 0 : parts)}; \
    sum; \
    if (parts == 1) break; \
    if (get_local_id(0) == 0) { store; } \
    if (!HAS_MAP && !arrives_last(own.channel, parts)) return; \
    if (HAS_MAP && turn > 0) barrier(CLK_GLOBAL_MEM_FENCE); \
    if (!HAS_MAP || turn == 0 && all_arrive(own.channel, parts, own.number_in_channel == 0, &have_arrived)) break; \
  } \
  if (layout.parts.size > 1) { const Part part = own; join; }
#else
#define OWN_PARTIALS
#define JOIN_PARTS(sum, store, join) { const Part part = own; sum; }
#endif

// All work-groups that get this far save the same sums, for their maps. One work-item of them all updates the rest.
#define UPDATES (get_local_id(0) + 1 == WORK_ITEMS && (!HAS_MAP || own.number_in_channel == 0))

#if HAS_MAP
INLINE void map_part(const Layout layout, const Part part MAP_PARAMETERS) {
  // More would take too many registers.
  enum { READS = PIECE == 1 && FINISHES ? 4 : 2 };
  EACH_BATCH(READS) {
    MapInputs inputs[READS];
    EACH_READ(READS) inputs[i] = MAP_READ(offset_of(layout, part, PIECE_NUMBER), PIECE);
    EACH_READ(READS) MAP_FINISH(inputs[i], offset_of(layout, part, PIECE_NUMBER), PIECE, (float4)(0));
  }
}
#define MAP_PART map_part(layout, own MAP_ARGUMENTS)
#define AWAIT_SAVED_SUMS barrier(CLK_GLOBAL_MEM_FENCE)
#else
#define MAP_PART
#define AWAIT_SAVED_SUMS
#endif

// Joins the moments of all work-items, which have `total` elements. Each gives its mean as a distance from `base`.
INLINE number4 joined_moments(local number2 *exchange, number total, number count, number base, number mean, number spread) {
  const number estimate = sum_over_group(exchange, (number2)(count * (base + mean), 0)).x / total;
  const number apart = count > 0 ? base - estimate + mean : 0;
  const number2 sums = sum_over_group(exchange, (number2)(count * apart, fma(count * apart, apart, spread)));
  return (number4)(total, estimate + sums.x / total, corrected(sums.y, sums.x, total), 0);
}

// Gives the part's count, mean, and sum of squared distances from that mean.
INLINE number4 moments(local number2 *exchange, IN(x), const Layout layout, const Part part) {
  enum { READS = PIECE == 1 ? 16 : IN_FLIGHT / (int)sizeof(Piece) };
  // Welford's method, a batch at a time. Each work-item measures from its own first element, so that the mean of
  // values that lie close together loses no digits.
  const number base = READ(AT(x) + offset_of(layout, part, min(PART_START + (uint)get_local_id(0), PART_END - 1)));
  number count = 0, mean = 0, spread = 0;
  EACH_BATCH(READS) {
    Piece values[READS], distances = 0, squares = 0;
    EACH_READ(READS) values[i] = READ_PIECE(AT(x) + offset_of(layout, part, PIECE_NUMBER));
    EACH_READ(READS) {
      const Piece centred = values[i] - base - mean;
      distances += centred, squares = fma(centred, centred, squares), count += PIECE;
    }
    mean += TOTAL(distances) / count;
    spread += corrected(TOTAL(squares), TOTAL(distances), count);
  }
  return joined_moments(exchange, (number)(PART_END - PART_START) * PIECE, count, base, mean, spread);
}

#if !HAS_MAP || defined(CARRIER_whole_moments)
kernel void whole_moments(IN(x), const Layout layout OWN_PARTIALS, MOMENT_PARAMETERS MAP_PARAMETERS) {
  EXCHANGE;
  const Part own = own_part(layout);
  number4 found;
  JOIN_PARTS(found = moments(exchange, TENSOR(x), layout, part),
             (*PARTIAL(0) = found.x, *PARTIAL(1) = found.y, *PARTIAL(2) = found.z),
             found = joined_moments(exchange, (number)layout.pieces * PIECE, STORED(0), STORED(1), 0, STORED(2)))
  if (get_local_id(0) == 0) save_moments(MOMENT_ARGUMENTS, own.channel, found.y, found.z, found.x);
  AWAIT_SAVED_SUMS;
  if (UPDATES) move_averages(MOMENT_ARGUMENTS, own.channel, found.y, found.z, found.x);
  MAP_PART;
}
#endif

#if !FINISHES && !HAS_MAP
kernel void part_moments(IN(x), const Layout layout, OUT(partials)) {
  EXCHANGE;
  const Part part = own_part(layout);
  const number4 found = moments(exchange, TENSOR(x), layout, part);
  if (get_local_id(0) > 0) return;
  WRITE(PARTIAL(0), found.x);
  WRITE(PARTIAL(1), found.y);
  WRITE(PARTIAL(2), found.z);
}
#endif

// Gives the part's sum of the gradient, and of its product with the centred input.
INLINE number2 project(local number2 *exchange, IN(x), IN(dy), const Layout layout, const Part part, IN(means)) {
  enum { READS = PIECE == 1 ? 8 : IN_FLIGHT / (int)sizeof(Piece) / 2 };
  const number mean = READ(AT(means) + part.channel);
  number2 sums = 0;
  EACH_BATCH(READS) {
    Piece inputs[READS], gradients[READS], batch_sum = 0, batch_product = 0;
    EACH_READ(READS) {
      const uint offset = offset_of(layout, part, PIECE_NUMBER);
      inputs[i] = READ_PIECE(AT(x) + offset), gradients[i] = READ_PIECE(AT(dy) + offset);
    }
    EACH_READ(READS) batch_sum += gradients[i], batch_product = fma(gradients[i], inputs[i] - mean, batch_product);
    sums += (number2)(TOTAL(batch_sum), TOTAL(batch_product));
  }
  return sum_over_group(exchange, sums);
}

#if !HAS_MAP || defined(CARRIER_whole_projections)
kernel void whole_projections(IN(x), IN(dy), const Layout layout, IN(means) OWN_PARTIALS,
                              PROJECTION_PARAMETERS MAP_PARAMETERS) {
  EXCHANGE;
  const Part own = own_part(layout);
  number2 sums;
  JOIN_PARTS(sums = project(exchange, TENSOR(x), TENSOR(dy), layout, part, TENSOR(means)),
             (*PARTIAL(0) = sums.x, *PARTIAL(1) = sums.y),
             sums = sum_over_group(exchange, (number2)(STORED(0), STORED(1))))
  if (get_local_id(0) == 0) save_projections(PROJECTION_ARGUMENTS, own.channel, sums.x, sums.y);
  AWAIT_SAVED_SUMS;
  if (UPDATES) add_gradients(PROJECTION_ARGUMENTS, own.channel, sums.x, sums.y);
  MAP_PART;
}
#endif

#if !FINISHES && !HAS_MAP
kernel void part_projections(IN(x), IN(dy), const Layout layout, IN(means), OUT(partials)) {
  EXCHANGE;
  const Part part = own_part(layout);
  const number2 sums = project(exchange, TENSOR(x), TENSOR(dy), layout, part, TENSOR(means));
  if (get_local_id(0) > 0) return;
  WRITE(PARTIAL(0), sums.x);
  WRITE(PARTIAL(1), sums.y);
}
#endif
