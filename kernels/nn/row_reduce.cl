// Kernels that need sums or maxima over each row. Needs lanes.cl, and the grid that src/nn/row_grid.rs gives.
// On a GPU, up to `width` work-items of a work-group share a row: they are its members. On a CPU one work-item takes a
// row, in the lanes of its vectors.
//
//   ROW_EXCHANGE;                         in the kernel itself: the local memory through which members add up
//   SHARE_ROWS(width)
//   EACH_ROW(rows) {                      has `row`, and `is_live`, which is false past the last row
//     EACH_STEP(length) { ... }           has `at` and `n`: this member takes n elements from position `at`
//     float total = ROW_SUM(partial);     every work-item of the work-group must get here
//   }

#define ROW_EXCHANGE local number exchange[CPU_STYLE ? 1 : GROUP_LIMIT]
#define EACH_ROW(rows) \
  for (uint first = get_group_id(0) * group_rows, row = first + own_row, is_live = row < (rows); first < (rows); \
       first += get_num_groups(0) * group_rows, row = first + own_row, is_live = row < (rows))
#define EACH_STEP(length) \
  for (uint at = member * LANES, end = is_live ? (length) : 0, n = min((uint)LANES, end - at); at < end; \
       at += members * LANES, n = min((uint)LANES, end - at))

#if CPU_STYLE
#define SHARE_ROWS(width) uint members = 1, group_rows = 1, member = 0, own_row = 0;
#define ROW_SUM(value) fold_lanes(value, false)
#define ROW_MAX(value) fold_lanes(value, true)
// Zero in the lanes past the end of a row.
#define LIVE(value) (LANE_NUMBERS < n ? (value) : (T)0)

number fold_lanes(T v, bool is_max) {
  number4 four = is_max ? fmax(v.lo, v.hi) : v.lo + v.hi;
  number2 two = is_max ? fmax(four.lo, four.hi) : four.lo + four.hi;
  return is_max ? fmax(two.x, two.y) : two.x + two.y;
}

#else
#define SHARE_ROWS(width) \
  const uint members = min((uint)(width), (uint)get_local_size(0)), group_rows = get_local_size(0) / members; \
  const uint member = get_local_id(0) % members, own_row = get_local_id(0) / members;
#define ROW_SUM(value) fold_members(exchange + own_row * members, member, members, value, false)
#define ROW_MAX(value) fold_members(exchange + own_row * members, member, members, value, true)
#define LIVE(value) (value)

number fold_members(local number *slots, uint member, uint members, number value, bool is_max) {
  slots[member] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint apart = members / 2; apart > 0; apart /= 2) {
    if (member < apart) {
      number other = slots[member + apart];
      slots[member] = value = is_max ? fmax(value, other) : value + other;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  value = slots[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}
#endif
