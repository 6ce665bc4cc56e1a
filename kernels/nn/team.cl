// Work on rows that needs sums or maxima over each. Needs lanes.cl, and the grid that src/nn/team.rs gives.
// On a GPU a team of up to `width` work-items shares a row. On a CPU the team is the lanes of one work-item.
//
//   JOIN_TEAMS(width)
//   EACH_ROW(rows) {                      has `row`, and `is_live`, which is false for a team past the last row
//     EACH_STEP(length) { ... }           has `at` and `n`: the team's member takes n elements from position `at`
//     float total = TEAM_SUM(partial);    every work-item of the group must get here
//   }

#define EACH_ROW(rows) \
  for (uint first = get_group_id(0) * teams, row = first + team, is_live = row < (rows); first < (rows); \
       first += get_num_groups(0) * teams, row = first + team, is_live = row < (rows))
#define EACH_STEP(length) \
  for (uint at = member * LANES, end = is_live ? (length) : 0, n = min((uint)LANES, end - at); at < end; \
       at += members * LANES, n = min((uint)LANES, end - at))

#if CPU_STYLE
#define JOIN_TEAMS(width) uint members = 1, teams = 1, member = 0, team = 0;
#define TEAM_SUM(value) fold_lanes(value, false)
#define TEAM_MAX(value) fold_lanes(value, true)
// Zero in the lanes past the end of a row.
#define LIVE(value) (LANE_NUMBERS < n ? (value) : (T)0)

number fold_lanes(T v, bool is_max) {
  number4 four = is_max ? fmax(v.lo, v.hi) : v.lo + v.hi;
  number2 two = is_max ? fmax(four.lo, four.hi) : four.lo + four.hi;
  return is_max ? fmax(two.x, two.y) : two.x + two.y;
}

#else
#define JOIN_TEAMS(width) \
  local number exchange[GROUP_LIMIT]; \
  const uint members = min((uint)(width), (uint)get_local_size(0)), teams = get_local_size(0) / members; \
  const uint member = get_local_id(0) % members, team = get_local_id(0) / members;
#define TEAM_SUM(value) fold_team(exchange + team * members, member, members, value, false)
#define TEAM_MAX(value) fold_team(exchange + team * members, member, members, value, true)
#define LIVE(value) (value)

number fold_team(local number *slots, uint member, uint members, number value, bool is_max) {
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
