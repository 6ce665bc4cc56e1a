// SoftMax and LogSoftMax on a GPU, for contiguous rows that are too few to fill it. A work-group takes one part of a row.
// The first launch finds each part's highest value and its sum of exponentials, and the second joins those.
// Needs row_reduce.cl.

typedef struct { uint classes, parts, length, is_log; } Parts;

#define TAKE_PART \
  ROW_EXCHANGE; \
  SHARE_ROWS(GROUP_LIMIT) \
  const uint row = get_group_id(0) / job.parts, first = get_group_id(0) % job.parts * job.length; \
  const uint start = row * job.classes + first, count = min(job.length, job.classes - first)

// Loads several elements before it uses one, to keep the memory busy.
#define AHEAD 8
#define EACH_BATCH for (uint from = member; from < count; from += AHEAD * members)
#define LOAD_BATCH(name) \
  number name[AHEAD]; \
  UNROLL for (uint i = 0; i < AHEAD; i++) \
    name[i] = from + i * members < count ? READ(AT(x) + (start + from + i * members)) : -INFINITY

// What `value` adds to a sum of exponentials that is divided by that of `peak`.
number share_of(number value, number peak) { return value == -INFINITY ? 0 : exp(value - peak); }

kernel void sum_parts(IN(x), global number *sums_base, uint sums_offset, const Parts job) {
  TAKE_PART;
  number highest = -INFINITY, partial = 0;
  EACH_BATCH {
    LOAD_BATCH(values);
    const number before = highest;
    UNROLL for (uint i = 0; i < AHEAD; i++) highest = fmax(highest, values[i]);
    if (highest > before) partial *= share_of(before, highest);
    UNROLL for (uint i = 0; i < AHEAD; i++) partial += share_of(values[i], highest);
  }
  const number peak = ROW_MAX(highest), total = ROW_SUM(partial * share_of(highest, peak));
  if (member == 0) vstore2((number2)(peak, total), get_group_id(0), AT(sums));
}

kernel void normalise_parts(IN(x), global const number *sums_base, uint sums_offset, OUT(y), const Parts job) {
  TAKE_PART;
  global const number *sums = AT(sums) + 2 * row * job.parts;
  number highest = -INFINITY, partial = 0;
  for (uint part = member; part < job.parts; part += members) highest = fmax(highest, sums[2 * part]);
  const number peak = ROW_MAX(highest);
  for (uint part = member; part < job.parts; part += members)
    partial += sums[2 * part + 1] * share_of(sums[2 * part], peak);
  const number total = ROW_SUM(partial), shift = log(total);
  EACH_BATCH {
    LOAD_BATCH(values);
    UNROLL for (uint i = 0; i < AHEAD; i++)
      if (from + i * members < count)
        WRITE(AT(y) + (start + from + i * members), job.is_log ? values[i] - peak - shift : exp(values[i] - peak) / total);
  }
}
