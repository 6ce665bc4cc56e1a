// The forward pass and gradInput of convolutions with so few channels in a group that a matrix product would be mostly
// padding. Needs windows.cl. A work-item computes ROWS rows of OUTPUTS channels.
//
//   STAGED_INPUTS   if not 0, a work-group of THREADS shares its filters, and keeps those for so many input channels in
//                   local memory at a time
//   PREFETCHES      whether the pixels for the next step are read before those for this one are used
//   MAP_REGISTERS   how many of an epilogue's inputs may be read ahead

enum {
  TAPS = TAPS_DEEP * TAPS_DOWN * TAPS_ACROSS,
  OUTPUT_FOURS = (OUTPUTS + 3) / 4,
  PARTS_DOWN = (SLOTS_DOWN + HELD_DOWN - 1) / HELD_DOWN,
  PARTS_ACROSS = (SLOTS_ACROSS + HELD_ACROSS - 1) / HELD_ACROSS,
  STEPS_AN_INPUT = SLOTS_DEEP * PARTS_DOWN * PARTS_ACROSS,
};

// The input channel and the first slots that a work-item holds at one time.
typedef struct { uint input, deep, down, across; } Step;

INLINE Step step_at(uint index) {
  const Step step = {index / STEPS_AN_INPUT, index / (PARTS_DOWN * PARTS_ACROSS) % SLOTS_DEEP,
                     index / PARTS_ACROSS % PARTS_DOWN * HELD_DOWN, index % PARTS_ACROSS * HELD_ACROSS};
  return step;
}

// A work-item's windows, in the channels that begin at `start`.
typedef struct { uint start; Window deep, down, across; } Site;

INLINE void read_step(T *lines, global const input_t *data, const Images images, const Site site, const Step step) {
  const uint frame = VOLUMETRIC ? site.deep.source + step.deep * LAG_DEEP : 0;
  const int top = !VOLUMETRIC || frame < images.depth ? site.down.source + (int)step.down * LAG_DOWN : -SPAN * LAG_DOWN;
  UNROLL for (int j = 0; j < SPAN; j++)
    read_line(lines + j * LINE, data, images, site.start + frame_start(images, 0, step.input, frame), top + j * LAG_DOWN,
              site.across.source + (int)step.across * LAG_ACROSS);
}

#define EACH_OUTPUT UNROLL for (uint o = 0; o < OUTPUTS; o++)

// `filters` starts at the first of a work-item's output channels. Spare ones repeat number `last_output`.
INLINE number read_factor(global const input_t *weight, const Filters filters, uint last_output, uint output, uint input,
                          uint deep, uint down, uint across) {
  return READ(weight + (min(output, last_output) * filters.output + input * filters.input + deep * filters.deep +
                        down * filters.down + across * filters.across));
}

#if STAGED_INPUTS
// Lays the filters of `count` input channels out as channels x taps x outputs.
INLINE void stage_filters(local number *staged, global const input_t *weight, const Filters filters, uint last_output,
                          uint first_input, uint count) {
  _Pragma("unroll 4") for (uint i = get_local_id(0); i < count * OUTPUTS * TAPS; i += THREADS) {
    const uint tap = i % TAPS, output = i / TAPS % OUTPUTS, input = i / (TAPS * OUTPUTS);
    staged[(input * TAPS + tap) * 4 * OUTPUT_FOURS + output] =
      read_factor(weight, filters, last_output, output, first_input + input, tap / (TAPS_DOWN * TAPS_ACROSS),
                  tap / TAPS_ACROSS % TAPS_DOWN, tap % TAPS_ACROSS);
  }
}

__attribute__((reqd_work_group_size(THREADS, 1, 1)))
#endif
// With staged filters, `shares` counts the work-groups for one block of output channels.
kernel void convolve(IN(x), IN(weight), OUT(y), OUT(bias), uint has_bias, uint bias_stride, const Images in,
                     const Images out, const Windows windows, const Filters filters, const Divisor shares MAP_PARAMETERS) {
#if STAGED_INPUTS
  local number4 staged[STAGED_INPUTS * TAPS * OUTPUT_FOURS];
  uint group = GROUP_NUMBER(THREADS);
  const uint block = take_digit(&group, windows.blocks);
  uint image = take_digit(&group, shares) * THREADS + (uint)get_local_id(0);
  const Pixel pixel = take_pixel(&image, windows);
#else
  uint image = get_global_id(0);
  const Pixel pixel = take_pixel(&image, windows);
  const uint block = take_digit(&image, windows.blocks), group = take_digit(&image, windows.groups);
  if (image >= windows.images) return;
#endif
  // Spare work-items of a work-group go through its barriers, on the first image.
  const bool is_live = image < windows.images;
  const uint first_output = block * OUTPUTS, last_output = windows.outputs - 1 - first_output;
  global const input_t *own_filters = AT(weight) + (group * filters.group + first_output * filters.output);
  Site site;
  site.start = frame_start(in, is_live ? image : 0, group * windows.inputs, 0);
  site.deep = WINDOW(DEEP, pixel.frame, windows.padding_deep);
  site.down = WINDOW(DOWN, pixel.row, windows.padding_down);
  site.across = WINDOW_ACROSS(pixel, windows);

  const uint first_channel = group * windows.outputs + first_output;
  const uint corner = frame_start(out, image, first_channel, pixel.frame) + pixel.row * out.row_stride + pixel.column;
  // A piece is the work-item's part of one row of one channel.
#define IS_IN_RESULT(piece) ((piece) / ROWS <= last_output && pixel.row + (piece) % ROWS * ROW_SPACING < out.height)
#define POSITION_IN_RESULT(piece) (corner + (piece) / ROWS * out.channel_stride + (piece) % ROWS * ROW_SPACING * out.row_stride)
#define EACH_PIECE(first, count) \
  UNROLL for (uint i = 0, piece = first; i < (count); i++, piece++) if (piece < OUTPUTS * ROWS && IS_IN_RESULT(piece))

#if !CPU_STYLE
  // A map's inputs are read for several pieces together. Those for the first arrive while the sums are worked out.
#if HAS_MAP
#define COUNT(k) +((k) != SHARED)
  enum { MAP_INPUTS = 0 EACH_LOAD(COUNT), FITTING = MAP_REGISTERS / (COLUMNS * (MAP_INPUTS > 0 ? MAP_INPUTS : 1)) };
#else
  enum { FITTING = 0 };
#endif
  enum { TOGETHER = FITTING > 0 ? FITTING : 1 };
  MapInputs map_inputs[TOGETHER];
  if (is_live) {
    EACH_PIECE(0, FITTING) map_inputs[i] = MAP_READ(POSITION_IN_RESULT(piece), COLUMNS);
  }
#endif

  T sums[OUTPUTS * ROWS][COLUMNS], lines[SPAN * LINE];
  UNROLL for (int i = 0; i < OUTPUTS * ROWS; i++)
    UNROLL for (int c = 0; c < COLUMNS; c++) sums[i][c] = 0;
#if PREFETCHES
  T next_lines[SPAN * LINE];
  read_step(next_lines, AT(x), in, site, step_at(0));
#endif

#if STAGED_INPUTS
  ROLLED for (uint first_input = 0; first_input < windows.inputs; first_input += STAGED_INPUTS) {
    const uint inputs = min(windows.inputs - first_input, (uint)STAGED_INPUTS);
    barrier(CLK_LOCAL_MEM_FENCE);
    stage_filters((local number *)staged, own_filters, filters, last_output, first_input, inputs);
    barrier(CLK_LOCAL_MEM_FENCE);
#else
  {
    const uint first_input = 0, inputs = windows.inputs;
#endif
    ROLLED for (uint index = first_input * STEPS_AN_INPUT; index < (first_input + inputs) * STEPS_AN_INPUT; index++) {
      const Step step = step_at(index);
#if PREFETCHES
      UNROLL for (int i = 0; i < SPAN * LINE; i++) lines[i] = next_lines[i];
      read_step(next_lines, AT(x), in, site, step_at(min(index + 1, windows.inputs * STEPS_AN_INPUT - 1)));
#else
      read_step(lines, AT(x), in, site, step);
#endif
      const uint deep = VOLUMETRIC ? TAP_IN_SLOT(DEEP, site.deep, step.deep) : 0;
      UNROLL for (int j = 0; j < HELD_DOWN; j++) UNROLL for (int i = 0; i < HELD_ACROSS; i++) {
        const uint down = TAP_IN_SLOT(DOWN, site.down, step.down + j), across = TAP_ACROSS(site.across, step.across + i);
        if (deep >= TAPS_DEEP || down >= TAPS_DOWN || across >= TAPS_ACROSS) continue;
        number factors[4 * OUTPUT_FOURS];
#if STAGED_INPUTS
        const uint tap = (((step.input - first_input) * TAPS_DEEP + deep) * TAPS_DOWN + down) * TAPS_ACROSS + across;
        UNROLL for (int o = 0; o < 4 * OUTPUT_FOURS; o += 4) {
          const number4 four = staged[tap * OUTPUT_FOURS + o / 4];
          factors[o] = four.x, factors[o + 1] = four.y, factors[o + 2] = four.z, factors[o + 3] = four.w;
        }
#else
        EACH_OUTPUT factors[o] = read_factor(own_filters, filters, last_output, o, step.input, deep, down, across);
#endif
        EACH_OUTPUT UNROLL for (int r = 0; r < ROWS; r++) UNROLL for (int c = 0; c < COLUMNS; c++)
          if (MEETS(c, i)) sums[o * ROWS + r][c] += factors[o] * lines[(r * ROW_SHIFT + j) * LINE + IN_LINE(c, i)];
      }
    }
  }
  if (!is_live) return;

  if (has_bias) {
    EACH_OUTPUT {
      const number added = READ_OUTPUT(AT(bias) + (first_channel + min(o, last_output)) * bias_stride);
      UNROLL for (int r = 0; r < ROWS; r++)
        UNROLL for (int c = 0; c < COLUMNS; c++) sums[o * ROWS + r][c] += added;
    }
  }

#if CPU_STYLE
  const uint n = min((uint)LANES, (out.width - pixel.column + LANE_SPACING - 1) / LANE_SPACING);
  EACH_PIECE(0, OUTPUTS * ROWS) { store_lanes(AT(y) + POSITION_IN_RESULT(piece), LANE_SPACING, n, sums[piece][0]); }
  EACH_PIECE(0, OUTPUTS * ROWS) MAP_RANGE(POSITION_IN_RESULT(piece), n);
#else
  UNROLL for (uint first = 0; first < OUTPUTS * ROWS; first += TOGETHER) {
    if (first >= FITTING) {
      EACH_PIECE(first, TOGETHER) map_inputs[i] = MAP_READ(POSITION_IN_RESULT(piece), COLUMNS);
    }
    EACH_PIECE(first, TOGETHER) {
#if COLUMNS == 4
      const number4 values = (number4)(sums[piece][0], sums[piece][1], sums[piece][2], sums[piece][3]);
      if (STORES_RESULT) WRITE_ALIGNED_4(AT(y) + POSITION_IN_RESULT(piece), values);
#else
      const number4 values = (number4)(sums[piece][0]);
      if (STORES_RESULT) WRITE(AT(y) + POSITION_IN_RESULT(piece), values.x);
#endif
      MAP_FINISH(map_inputs[i], POSITION_IN_RESULT(piece), COLUMNS, values);
    }
  }
#endif
}
