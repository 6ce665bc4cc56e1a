// The filters' gradient for convolutions with few channels in a group. Needs windows.cl.
//
// A work-group of THREADS takes HELD_DOWN x HELD_ACROSS taps of the filters between OUTPUTS and INPUTS channels. Each
// of its work-items sums them over some of the pixels, and then they add their sums up. HAS_WHOLE_STRIPS says that
// all the rows that a work-item takes exist. With FINISHES, which needs arrivals.cl, the ranges are added up in the
// same launch.

enum {
  HELD_TAPS = HELD_DOWN * HELD_ACROSS,
  SUMS = OUTPUTS * INPUTS * HELD_TAPS,
  PARTS_DOWN = (TAPS_DOWN + HELD_DOWN - 1) / HELD_DOWN,
  PARTS_ACROSS = (TAPS_ACROSS + HELD_ACROSS - 1) / HELD_ACROSS,
};

// The pixels fall into strips, as `take_pixel` counts them, and those into `ranges` of `range_length` strips. With more
// than one range, the result has a set of filters for each, `range_stride` apart. With FINISHES it has one set, and that
// word counts the work-groups of a range.
typedef struct { uint strips, range_length, range_stride; Divisor ranges, input_blocks; } Shares;

// The part of the gradient that a work-group takes: the first of each of its channels and taps.
typedef struct { uint group, range, output, input, deep, down, across; } Part;

INLINE Part own_part(const Windows windows, const Shares shares) {
  uint rest = GROUP_NUMBER(THREADS);
  Part part;
  part.across = rest % PARTS_ACROSS * HELD_ACROSS, rest /= PARTS_ACROSS;
  part.down = rest % PARTS_DOWN * HELD_DOWN, rest /= PARTS_DOWN;
  part.deep = rest % TAPS_DEEP, rest /= TAPS_DEEP;
  part.input = take_digit(&rest, shares.input_blocks) * INPUTS;
  part.output = take_digit(&rest, windows.blocks) * OUTPUTS;
  part.group = take_digit(&rest, windows.groups);
  part.range = rest;
  return part;
}

// Adds sum number `index` of a part to the filters, or with several ranges stores it as it is.
INLINE void deliver(global output_t *result, number scale, const Windows windows, const Filters filters,
                    const Shares shares, const Part part, uint index, number sum) {
  const uint across = part.across + index % HELD_ACROSS, down = part.down + index / HELD_ACROSS % HELD_DOWN;
  const uint input = part.input + index / HELD_TAPS % INPUTS, output = part.output + index / (HELD_TAPS * INPUTS);
  if (across >= TAPS_ACROSS || down >= TAPS_DOWN || input >= windows.inputs || output >= windows.outputs) return;
  result += (FINISHES ? 0 : part.range * shares.range_stride) + part.group * filters.group + output * filters.output +
            input * filters.input + part.deep * filters.deep + down * filters.down + across * filters.across;
  WRITE(result, shares.ranges.size > 1 && !FINISHES ? sum : READ_OUTPUT(result) + scale * sum);
}

INLINE void read_gradients(T *gradients, global const input_t *data, const Images images, uint start, uint row, uint column) {
#if CPU_STYLE
  gradients[0] = read_pixels(data, images, start, row, column, 0, 1);
#else
  const bool is_inside = HAS_WHOLE_STRIPS || row < images.height;
  data += start + row * images.row_stride + column;
#if COLUMNS == 4
  const number4 four = is_inside ? READ_ALIGNED_4(data) : (number4)(0);
  gradients[0] = four.x, gradients[1] = four.y, gradients[2] = four.z, gradients[3] = four.w;
#else
  gradients[0] = is_inside ? READ(data) : 0;
#endif
#endif
}

#if !CPU_STYLE
enum { ROUNDS = (SUMS + 15) / 16, TEAMS = THREADS / 16, PITCH = THREADS + 1, TEAM_PITCH = 16 * ROUNDS };

// Adds up the sums of each team of sixteen work-items. They go through local memory sixteen at a time, and each
// work-item adds up the terms of one of them.
INLINE void add_up_teams(const number *sums, local number *exchange, local number *subtotals) {
  const uint id = get_local_id(0);
  UNROLL for (int round = 0; round < ROUNDS; round++) {
    UNROLL for (int i = 0; i < 16; i++)
      if (16 * round + i < SUMS) exchange[i * PITCH + id] = sums[16 * round + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (16 * round + id % 16 < SUMS) {
      number subtotal = 0;
      UNROLL for (int i = 0; i < 16; i++) subtotal += exchange[id % 16 * PITCH + id / 16 * 16 + i];
      subtotals[id / 16 * TEAM_PITCH + 16 * round + id % 16] = subtotal;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

INLINE number total_of_teams(local const number *subtotals, uint index) {
  number total = 0;
  UNROLL for (int team = 0; team < TEAMS; team++) total += subtotals[team * TEAM_PITCH + index];
  return total;
}
#endif

#if FINISHES
// The sums of each range, as parts x ranges x TEAM_PITCH.
#define PARTIAL_SUMS , global number *partial_base, uint partial_offset

// Stores the sums of one range. In the last work-group to do so for a part, the teams then share out the ranges, and
// their subtotals replace those of its own range.
INLINE bool total_ranges(local number *subtotals, global number *partial, uint part, uint range, uint ranges) {
  const uint id = get_local_id(0);
  partial += part * ranges * TEAM_PITCH;
  ROLLED for (uint index = id; index < TEAM_PITCH; index += THREADS)
    partial[range * TEAM_PITCH + index] = index < SUMS ? total_of_teams(subtotals, index) : 0;
  if (!arrives_last(part, ranges)) return false;

  number own[ROUNDS];
  UNROLL for (int round = 0; round < ROUNDS; round++) own[round] = 0;
  _Pragma("unroll 4") for (uint other = id / 16; other < ranges; other += TEAMS)
    UNROLL for (int round = 0; round < ROUNDS; round++) own[round] += partial[other * TEAM_PITCH + 16 * round + id % 16];
  UNROLL for (int round = 0; round < ROUNDS; round++) subtotals[id / 16 * TEAM_PITCH + 16 * round + id % 16] = own[round];
  barrier(CLK_LOCAL_MEM_FENCE);
  return true;
}
#else
#define PARTIAL_SUMS
#endif

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
void correlate(IN(x), IN(dy), OUT(result), number scale, const Images in, const Images out, const Windows windows,
               const Filters filters, const Shares shares PARTIAL_SUMS) {
  const Part part = own_part(windows, shares);
  const uint id = get_local_id(0), first_strip = part.range * shares.range_length;
  const uint end = min(first_strip + shares.range_length, shares.strips);

  T sums[SUMS];
  UNROLL for (int i = 0; i < SUMS; i++) sums[i] = 0;
  ROLLED for (uint strip = first_strip + id; strip < end; strip += THREADS) {
    uint image = strip;
    const Pixel pixel = take_pixel(&image, windows);
    const uint frame = VOLUMETRIC ? WINDOW(DEEP, pixel.frame, windows.padding_deep).source + part.deep * LAG_DEEP : 0;
    if (VOLUMETRIC && frame >= in.depth) continue;
    const int top = WINDOW(DOWN, pixel.row, windows.padding_down).source + part.down * LAG_DOWN;
    const int left = WINDOW_ACROSS(pixel, windows).source + part.across * LAG_ACROSS;

    // Spare channels repeat the last one.
    T lines[INPUTS][SPAN][LINE];
    UNROLL for (uint input = 0; input < INPUTS; input++) {
      const uint channel = part.group * windows.inputs + min(part.input + input, windows.inputs - 1);
      UNROLL for (int j = 0; j < SPAN; j++)
        read_line(lines[input][j], AT(x), in, frame_start(in, image, channel, frame), top + j * LAG_DOWN, left);
    }
    UNROLL for (int r = 0; r < ROWS; r++) {
      const uint row = pixel.row + r * ROW_SPACING;
      UNROLL for (uint o = 0; o < OUTPUTS; o++) {
        const uint channel = part.group * windows.outputs + min(part.output + o, windows.outputs - 1);
        T gradients[COLUMNS];
        read_gradients(gradients, AT(dy), out, frame_start(out, image, channel, pixel.frame), row, pixel.column);
        UNROLL for (int c = 0; c < COLUMNS; c++)
          UNROLL for (int input = 0; input < INPUTS; input++)
            UNROLL for (int tap = 0; tap < HELD_TAPS; tap++)
              sums[(o * INPUTS + input) * HELD_TAPS + tap] +=
                gradients[c] * lines[input][r * ROW_SHIFT + tap / HELD_ACROSS][IN_LINE(c, tap % HELD_ACROSS)];
      }
    }
  }

#if CPU_STYLE
  UNROLL for (int i = 0; i < SUMS; i++) {
    const number4 four = sums[i].lo + sums[i].hi;
    deliver(AT(result), scale, windows, filters, shares, part, i, (four.x + four.y) + (four.z + four.w));
  }
#else
  local number exchange[16 * PITCH], subtotals[TEAMS * TEAM_PITCH];
  add_up_teams(sums, exchange, subtotals);
#if FINISHES
  const uint part_number = GROUP_NUMBER(THREADS) - part.range * shares.range_stride;
  if (!total_ranges(subtotals, AT(partial), part_number, part.range, shares.ranges.size)) return;
#endif
  ROLLED for (uint index = id; index < SUMS; index += THREADS)
    deliver(AT(result), scale, windows, filters, shares, part, index, total_of_teams(subtotals, index));
#endif
}

#if !FINISHES
// Adds the ranges' gradients, each of `count` elements, to the filters.
kernel void add_ranges(IN(partial), OUT(weight), number scale, uint count, uint ranges, uint inputs, const Filters filters) {
  const uint index = get_global_id(0);
  if (index >= count) return;
  number total = 0;
  ROLLED for (uint first = 0; first < ranges; first += 16) {
    number terms[16];
    UNROLL for (uint i = 0; i < 16; i++) terms[i] = first + i < ranges ? READ(AT(partial) + ((first + i) * count + index)) : 0;
    UNROLL for (uint i = 0; i < 16; i += 4) total += (terms[i] + terms[i + 1]) + (terms[i + 2] + terms[i + 3]);
  }
  const uint tap = index % (TAPS_DEEP * TAPS_DOWN * TAPS_ACROSS), filter = index / (TAPS_DEEP * TAPS_DOWN * TAPS_ACROSS);
  global output_t *cell = AT(weight) + (filter / inputs * filters.output + filter % inputs * filters.input +
                                        tap / (TAPS_DOWN * TAPS_ACROSS) * filters.deep +
                                        tap / TAPS_ACROSS % TAPS_DOWN * filters.down + tap % TAPS_ACROSS * filters.across);
  WRITE(cell, READ_OUTPUT(cell) + scale * total);
}
#endif
