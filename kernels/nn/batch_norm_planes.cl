// The sums of batch normalisation for a GPU, where planes are not tiny. A work-group takes a part of a channel. If that
// is the whole channel, it finishes the job, and otherwise batch_norm.cl joins the parts. Needs divisor.cl and
// batch_norm_results.cl.
//
//   FINISHES   1 if the last work-group of a channel joins its parts, with arrivals.cl. It has a work-item for each
//   PIECE      elements in one read: 4 where the host has found the planes aligned, else 1

// A channel is `pieces` reads, `plane` of them from each sample. `gap` elements of other channels lie between samples.
// The grid has a column for each channel, and a row for each part of `part_length` pieces.
typedef struct { uint pieces, part_length, gap; Divisor plane; } Channel;

#define PART_START ((uint)get_group_id(1) * c.part_length)
#define PART_END min(PART_START + c.part_length, c.pieces)
#define PARTS ((uint)get_num_groups(1))
#define OF_PART(which, part) (AT(partials) + (((which) * (uint)get_num_groups(0) + (uint)get_group_id(0)) * PARTS + (part)))
#define PARTIAL(which) OF_PART(which, (uint)get_group_id(1))

#if FINISHES
#define OWN_PARTIALS , global number *partials_base, uint partials_offset
// What the part of this work-item's number has stored.
#define STORED(which) (get_local_id(0) < PARTS ? *OF_PART(which, (uint)get_local_id(0)) : 0)
#else
#define OWN_PARTIALS
#endif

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
  ROLLED for (uint first = PART_START + get_local_id(0), end = PART_END; first < end; first += (reads) * get_local_size(0))
#define EACH_READ(reads) UNROLL for (uint i = 0; i < (reads); i++) if (PIECE_NUMBER < end)
#define PIECE_NUMBER (first + i * (uint)get_local_size(0))

INLINE uint offset_of(const Channel c, uint piece) {
  uint sample = piece;
  take_digit(&sample, c.plane);
  return ((uint)get_group_id(0) * c.plane.size + piece) * PIECE + sample * c.gap;
}

#define EXCHANGE local number2 exchange[GROUP_LIMIT + 16]

// Gives every work-item the sum of all their values.
INLINE number2 sum_over_group(local number2 *exchange, number2 value) {
  const uint id = get_local_id(0), size = get_local_size(0);
  exchange[16 + id] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 16) {
    for (uint other = id + 16; other < size; other += 16) value += exchange[16 + other];
    exchange[id] = value;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  value = 0;
  for (uint other = 0; other < min(size, 16u); other++) value += exchange[other];
  return value;
}

// Joins the moments of all work-items, which have `total` elements. Each gives its mean as a distance from `base`.
INLINE number4 joined_moments(local number2 *exchange, number total, number count, number base, number mean, number spread) {
  const number estimate = sum_over_group(exchange, (number2)(count * (base + mean), 0)).x / total;
  const number apart = count > 0 ? base - estimate + mean : 0;
  const number2 sums = sum_over_group(exchange, (number2)(count * apart, spread + count * apart * apart));
  return (number4)(total, estimate + sums.x / total, corrected(sums.y, sums.x, total), 0);
}

// Gives the part's count, mean, and sum of squared distances from that mean.
INLINE number4 moments(local number2 *exchange, IN(x), const Channel c) {
  enum { READS = PIECE == 1 ? 16 : IN_FLIGHT / (int)sizeof(Piece) };
  // Welford's method, a batch at a time. Each work-item measures from its own first element, so that the mean of
  // values that lie close together loses no digits.
  const number base = READ(AT(x) + offset_of(c, min(PART_START + (uint)get_local_id(0), PART_END - 1)));
  number count = 0, mean = 0, spread = 0;
  EACH_BATCH(READS) {
    Piece values[READS], distances = 0, squares = 0;
    EACH_READ(READS) values[i] = READ_PIECE(AT(x) + offset_of(c, PIECE_NUMBER));
    EACH_READ(READS) {
      const Piece centred = values[i] - base - mean;
      distances += centred, squares += centred * centred, count += PIECE;
    }
    mean += TOTAL(distances) / count;
    spread += corrected(TOTAL(squares), TOTAL(distances), count);
  }
  return joined_moments(exchange, (number)(PART_END - PART_START) * PIECE, count, base, mean, spread);
}

kernel void whole_moments(IN(x), const Channel c OWN_PARTIALS, MOMENT_PARAMETERS) {
  EXCHANGE;
  number4 found = moments(exchange, TENSOR(x), c);
#if FINISHES
  if (get_local_id(0) == 0) *PARTIAL(0) = found.x, *PARTIAL(1) = found.y, *PARTIAL(2) = found.z;
  if (!arrives_last(get_group_id(0), PARTS)) return;
  found = joined_moments(exchange, (number)c.pieces * PIECE, STORED(0), STORED(1), 0, STORED(2));
#endif
  if (get_local_id(0) == 0) store_moments(MOMENT_ARGUMENTS, get_group_id(0), found.y, found.z, found.x);
}

#if !FINISHES
kernel void part_moments(IN(x), const Channel c, OUT(partials)) {
  EXCHANGE;
  const number4 found = moments(exchange, TENSOR(x), c);
  if (get_local_id(0) > 0) return;
  WRITE(PARTIAL(0), found.x);
  WRITE(PARTIAL(1), found.y);
  WRITE(PARTIAL(2), found.z);
}
#endif

// Gives the part's sum of the gradient, and of its product with the centred input.
INLINE number2 project(local number2 *exchange, IN(x), IN(dy), const Channel c, IN(means)) {
  enum { READS = PIECE == 1 ? 8 : IN_FLIGHT / (int)sizeof(Piece) / 2 };
  const number mean = READ(AT(means) + get_group_id(0));
  number2 sums = 0;
  EACH_BATCH(READS) {
    Piece inputs[READS], gradients[READS], batch_sum = 0, batch_product = 0;
    EACH_READ(READS) {
      const uint offset = offset_of(c, PIECE_NUMBER);
      inputs[i] = READ_PIECE(AT(x) + offset), gradients[i] = READ_PIECE(AT(dy) + offset);
    }
    EACH_READ(READS) batch_sum += gradients[i], batch_product += gradients[i] * (inputs[i] - mean);
    sums += (number2)(TOTAL(batch_sum), TOTAL(batch_product));
  }
  return sum_over_group(exchange, sums);
}

kernel void whole_projections(IN(x), IN(dy), const Channel c, IN(means) OWN_PARTIALS, PROJECTION_PARAMETERS) {
  EXCHANGE;
  number2 sums = project(exchange, TENSOR(x), TENSOR(dy), c, TENSOR(means));
#if FINISHES
  if (get_local_id(0) == 0) *PARTIAL(0) = sums.x, *PARTIAL(1) = sums.y;
  if (!arrives_last(get_group_id(0), PARTS)) return;
  sums = sum_over_group(exchange, (number2)(STORED(0), STORED(1)));
#endif
  if (get_local_id(0) == 0) store_projections(PROJECTION_ARGUMENTS, get_group_id(0), sums.x, sums.y);
}

#if !FINISHES
kernel void part_projections(IN(x), IN(dy), const Channel c, IN(means), OUT(partials)) {
  EXCHANGE;
  const number2 sums = project(exchange, TENSOR(x), TENSOR(dy), c, TENSOR(means));
  if (get_local_id(0) > 0) return;
  WRITE(PARTIAL(0), sums.x);
  WRITE(PARTIAL(1), sums.y);
}
#endif
