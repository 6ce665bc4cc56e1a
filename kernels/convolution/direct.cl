// Convolutions with so few output channels in a group that a matrix product would be mostly padding. Needs images.cl.
// Neighbouring work-items, or lanes, take neighbouring columns of the output.
//
//   TAPS_DOWN, TAPS_ACROSS   the size of a filter
//   STRIDE_DOWN              the vertical stride
//   OUTPUTS                  output channels in a group
//   ROWS                     rows of the output that a work-item computes
//   MOST_SUMMED_TAPS         the largest filter whose gradient is computed here

// The first window starts at (top, left). `channels` counts the input's in a group.
typedef struct { uint images, groups, channels, stride_across; int top, left; } Windows;

// Steps between filters and between taps. Negative steps from the last tap flip the filters.
typedef struct { uint group, output, channel; int first, down, across; } Filters;

// Gives the next digit of `*rest`, which counts to `base`.
INLINE uint take_digit(uint *rest, uint base) {
  const uint whole = *rest;
  *rest /= base;
  return whole - *rest * base;
}

kernel void convolve(IN(x), IN(weight), OUT(y), OUT(bias), uint has_bias, uint bias_stride, const Images in,
                     const Images out, const Windows windows, const Filters filters MAP_PARAMETERS) {
  enum { SPAN = (ROWS - 1) * STRIDE_DOWN + TAPS_DOWN };
  uint image = get_global_id(0);
  const uint column = LANES * take_digit(&image, (out.width + LANES - 1) / LANES);
  const uint row = ROWS * take_digit(&image, (out.height + ROWS - 1) / ROWS), group = take_digit(&image, windows.groups);
  if (image >= windows.images) return;

  T sums[OUTPUTS][ROWS];
  UNROLL for (int o = 0; o < OUTPUTS; o++)
    UNROLL for (int r = 0; r < ROWS; r++) sums[o][r] = 0;
  const int top = windows.top + (int)row * STRIDE_DOWN, left = windows.left + (int)(column * windows.stride_across);
  ROLLED for (uint channel = 0; channel < windows.channels; channel++) {
    const uint start = channel_start(in, image, group * windows.channels + channel);
    ROLLED for (int across = 0; across < TAPS_ACROSS; across++) {
      T pixels[SPAN];
      UNROLL for (int i = 0; i < SPAN; i++)
        pixels[i] = read_pixels(AT(x), in, start, top + i, left + across, windows.stride_across);
      const uint tap = group * filters.group + channel * filters.channel + filters.first + across * filters.across;
      UNROLL for (int down = 0; down < TAPS_DOWN; down++) {
        UNROLL for (int o = 0; o < OUTPUTS; o++) {
          const number factor = READ(AT(weight) + (tap + o * filters.output + down * filters.down));
          UNROLL for (int r = 0; r < ROWS; r++) sums[o][r] += factor * pixels[r * STRIDE_DOWN + down];
        }
      }
    }
  }

  const uint n = min((uint)LANES, out.width - column);
  UNROLL for (int o = 0; o < OUTPUTS; o++) {
    const uint channel = group * OUTPUTS + o, first = channel_start(out, image, channel) + column;
    const number added = has_bias ? READ_OUTPUT(AT(bias) + channel * bias_stride) : 0;
#define EACH_ROW UNROLL for (uint r = 0; r < ROWS; r++) if (row + r < out.height)
#define POSITION_IN_RESULT (first + (row + r) * out.row_stride)
    EACH_ROW {
      if (STORES_RESULT) { store_lanes(AT(y) + POSITION_IN_RESULT, 1, n, sums[o][r] + added); }
    }
#if CPU_STYLE
    EACH_ROW MAP_RANGE(POSITION_IN_RESULT, n);
#else
    MapInputs inputs[ROWS];
    EACH_ROW inputs[r] = MAP_READ(POSITION_IN_RESULT, 1);
    EACH_ROW MAP_FINISH(inputs[r], POSITION_IN_RESULT, 1, (number4)(sums[o][r] + added));
#endif
  }
}

#if OUTPUTS == 1 && TAPS_DOWN * TAPS_ACROSS <= MOST_SUMMED_TAPS
// Two rows at a time hide memory's latency, but with larger filters they take too many registers.
#if TAPS_DOWN * TAPS_ACROSS <= 25
#define SOME_ROWS _Pragma("unroll 2")
#else
#define SOME_ROWS ROLLED
#endif

// For one channel in and out of each group: the filters' gradient, as groups x taps x sets x columns partial sums.
// A set is every `sets`-th image.
kernel void correlate(IN(x), IN(dy), OUT(partial), uint sets, const Images in, const Images out, const Windows windows) {
  enum { TAPS = TAPS_DOWN * TAPS_ACROSS };
  uint group = get_global_id(0);
  const uint column = LANES * take_digit(&group, (out.width + LANES - 1) / LANES), set = take_digit(&group, sets);
  if (group >= windows.groups) return;

  T sums[TAPS];
  UNROLL for (int tap = 0; tap < TAPS; tap++) sums[tap] = 0;
  const int left = windows.left + (int)(column * windows.stride_across);
  ROLLED for (uint image = set; image < windows.images; image += sets) {
    const uint start = channel_start(in, image, group), gradient_start = channel_start(out, image, group);
    SOME_ROWS for (int row = 0; row < (int)out.height; row++) {
      const T gradient = read_pixels(AT(dy), out, gradient_start, row, column, 1);
      const int top = windows.top + row * STRIDE_DOWN;
      UNROLL for (int tap = 0; tap < TAPS; tap++) {
        const int y = top + tap / TAPS_ACROSS;
        sums[tap] += gradient * read_pixels(AT(x), in, start, y, left + tap % TAPS_ACROSS, windows.stride_across);
      }
    }
  }
  const uint n = min((uint)LANES, out.width - column);
  UNROLL for (int tap = 0; tap < TAPS; tap++) {
    store_lanes(AT(partial) + (((group * TAPS + tap) * sets + set) * out.width + column), 1, n, sums[tap]);
  }
}
#endif
