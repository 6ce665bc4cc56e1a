// Winograd's algorithm for CPUs. Needs prefetch.cl, images.cl and winograd_matrices.cl.
//
// Only the source's transformed tiles pass from one launch to the next. A job then takes a block of those tiles and a
// panel of 16 channels of the target. It transforms the other factor, multiplies, and transforms the products back, all
// within the caches of one core. The lanes of every vector are channels, so images of any size fill them.
//
// A term is a channel of the source, or with VOLUMETRIC one for each frame of the filters. Each frame of the target
// then counts as an image. src/codegen/convolution/winograd_blocks.rs defines:
//   ROUND   how many terms of the filters are transformed at a time
//   SPARE   how many tiles of zeros follow those of a block

enum { PANEL = 16, LAYERS = 36, FILTER_PITCH = ROUND + 1 };
// The tiles of a run lie side by side in one image.
enum { LONGEST_RUN = 32 };

// Where the tiles of the source or of the target lie. The first starts at (top, left). Each channel makes `taps` of a
// group's `count` terms, of which the first lies `front` frames further on, and each later one `frame_step` more.
typedef struct { uint count, taps; int top, left, front, frame_step; } Channels;

// An image has `down` x `across` tiles. A launch takes `tiles` of them from number `first` on, in blocks. The layers of
// a transformed block have room for `pitch` tiles.
typedef struct { uint groups, frames, down, across, first, tiles, block_tiles, pitch; Channels source, target; } Chunk;

// The steps through the weights, for the source's and the target's channels. The first tap is the last if `is_flipped`.
typedef struct { uint group, source, target, deep, down, across, is_flipped; } Filters;

typedef struct { uint image, y, x, length; } Run;

#define EIGHTS(chunk) ((chunk.source.count + 7) / 8)
#define PANELS(chunk) ((chunk.target.count + PANEL - 1) / PANEL)
#define BLOCKS(chunk) ((chunk.tiles + chunk.block_tiles - 1) / chunk.block_tiles)
#define TILES_IN(chunk, block) min(chunk.block_tiles, chunk.tiles - (block) * chunk.block_tiles)
// The transformed source is blocks x groups x eights of terms x layers x tiles, in vectors of eight terms.
#define TRANSFORMED(block, group, eight) \
  ((global T *)AT(transformed) + \
   (size_t)(((block) * chunk.groups + (group)) * EIGHTS(chunk) + (eight)) * LAYERS * chunk.pitch)
#define SCRATCH(name) global float *name##_base, uint name##_offset

// The run that starts at a tile of a block.
INLINE Run run_at(const Chunk chunk, uint block, uint tile) {
  const uint index = chunk.first + block * chunk.block_tiles + tile, line = index / chunk.across;
  const uint image = line / chunk.down, x = index - line * chunk.across;
  const uint length = min(min(chunk.across - x, TILES_IN(chunk, block) - tile), (uint)LONGEST_RUN);
  const Run run = {image, line - image * chunk.down, x, length};
  return run;
}

// Transposes the lower halves of four vectors, and their upper halves.
INLINE void transpose_halves(T *x) {
  T y[4];
  UNROLL for (int i = 0; i < 4; i += 2) {
    y[i] = (T)(x[i].s0, x[i + 1].s0, x[i].s1, x[i + 1].s1, x[i].s4, x[i + 1].s4, x[i].s5, x[i + 1].s5);
    y[i + 1] = (T)(x[i].s2, x[i + 1].s2, x[i].s3, x[i + 1].s3, x[i].s6, x[i + 1].s6, x[i].s7, x[i + 1].s7);
  }
  UNROLL for (int i = 0; i < 2; i++) {
    x[2 * i] = (T)(y[i].s01, y[i + 2].s01, y[i].s45, y[i + 2].s45);
    x[2 * i + 1] = (T)(y[i].s23, y[i + 2].s23, y[i].s67, y[i + 2].s67);
  }
}

// Sets lane i of to[j] to data[starts[i] + j], for four neighbours j.
INLINE void read_fours(T *to, global const input_t *data, const size_t *starts) {
  UNROLL for (int i = 0; i < 4; i++) to[i] = (T)(READ_N(4, data + starts[i]), READ_N(4, data + starts[i + 4]));
  transpose_halves(to);
}

__attribute__((noinline)) T read_ones(global const input_t *data, const size_t *starts) {
  float lanes[8];
  for (int i = 0; i < 8; i++) lanes[i] = READ(data + starts[i]);
  return vload8(0, lanes);
}

// Finds where eight terms start in an image, and gives the lanes that do not lie in the padding. Those past the last
// term repeat it.
INLINE int8 find_planes(size_t *starts, const Images images, const Channels channels, uint frames, uint image,
                        uint group, uint first) {
  int is_inside[8];
  UNROLL for (uint i = 0; i < 8; i++) {
    const uint term = group * channels.count + min(first + i, channels.count - 1);
#if VOLUMETRIC
    const uint frame = image % frames + channels.front + term % channels.taps * channels.frame_step;
    is_inside[i] = frame < images.depth ? -1 : 0;
    starts[i] = frame_start(images, image / frames, term / channels.taps, is_inside[i] ? frame : 0);
#else
    is_inside[i] = -1;
    starts[i] = frame_start(images, image, term, 0);
#endif
  }
  return VOLUMETRIC ? vload8(0, is_inside) : (int8)-1;
}

// The source's tiles have a side of 6, and those of the target's gradient a side of 4.
INLINE void transform_line(T *line, int step, int side) {
  if (side == 6) times_bt(line, step);
  else times_a(line, step);
}

// Transforms eight terms of a block's tiles, to to[(layer * chunk.pitch + tile) * spacing].
INLINE void transform_tiles(global T *to, uint spacing, int side, global const input_t *data, const Images images,
                            const Chunk chunk, const Channels channels, uint block, uint group, uint first_term) {
  const size_t layer_pitch = chunk.pitch * spacing;
  T columns[4 * LONGEST_RUN + 2][6];
  Run run;
  ROLLED for (uint tile = 0; tile < TILES_IN(chunk, block); tile += run.length) {
    run = run_at(chunk, block, tile);
    size_t starts[8];
    const int8 is_inside = find_planes(starts, images, channels, chunk.frames, run.image, group, first_term);
    const int top = channels.top + 4 * (int)run.y, left = channels.left + 4 * (int)run.x;
    // The columns from `begin` to `end` lie within the image.
    const int count = 4 * run.length + side - 4;
    const int begin = clamp(-left, 0, count), end = clamp((int)images.width - left, begin, count);
    ROLLED for (int x = 0; x < count; x++) {
      if (x == begin && end > begin) x = end - 1;
      else UNROLL for (int y = 0; y < 6; y++) columns[x][y] = 0;
    }

    // Each column is transformed once, though neighbouring tiles share two.
    ROLLED for (int next = begin; next < end; next += 4) {
      const bool has_four = end - begin >= 4;
      const int x = has_four ? min(next, end - 4) : next;
      T pixels[6 * 4];
      UNROLL for (int y = 0; y < 6; y++) {
        global const input_t *row = data + ((top + y) * images.row_stride + (left + x));
        UNROLL for (int i = 0; i < 4; i++) pixels[4 * y + i] = 0;
        if (y >= side || (uint)(top + y) >= images.height) continue;
        if (has_four) read_fours(pixels + 4 * y, row, starts);
        else UNROLL for (int i = 0; i < 3; i++) if (x + i < end) pixels[4 * y + i] = read_ones(row + i, starts);
      }
      // Four turns of the loop fetch a cache line of each row that the tiles below will add.
      UNROLL for (int i = 0; i < 8; i++)
        PREFETCH(data + starts[i] + ((top + side + (next >> 2 & 3)) * images.row_stride + (left + x)));
      UNROLL for (int i = 0; i < 4; i++) {
        transform_line(pixels + i, 4, side);
        if (!has_four && x + i >= end) continue;
        UNROLL for (int y = 0; y < 6; y++) columns[x + i][y] = select((T)0, pixels[4 * y + i], is_inside);
      }
    }

    ROLLED for (uint own = 0; own < run.length; own++) {
      global T *layer = to + (tile + own) * spacing;
      UNROLL for (int y = 0; y < 6; y++) {
        T line[6];
        UNROLL for (int x = 0; x < 6; x++) if (x < side) line[x] = columns[4 * own + x][y];
        transform_line(line, 1, side);
        UNROLL for (int x = 0; x < 6; x++, layer += layer_pitch) *layer = line[x];
      }
    }
  }
}

// A work-item takes eight terms of one block. The first also resets the count of jobs for the next launch.
kernel void transform_source(IN(source), SCRATCH(transformed), SCRATCH(counter), const Images images, const Chunk chunk) {
  const uint item = get_group_id(0), eight = item / BLOCKS(chunk) % EIGHTS(chunk);
  const uint block = item % BLOCKS(chunk), group = item / BLOCKS(chunk) / EIGHTS(chunk);
  if (item == 0) *(global uint *)AT(counter) = 0;
  global T *to = TRANSFORMED(block, group, eight);
  transform_tiles(to, 1, 6, AT(source), images, chunk, chunk.source, block, group, 8 * eight);
  ROLLED for (uint layer = 0; layer < LAYERS; layer++)
    UNROLL for (uint i = 0; i < SPARE; i++) to[layer * chunk.pitch + TILES_IN(chunk, block) + i] = 0;
}

// Each work-item has a workspace, and takes one job after another until none is left.
#define FOR_EACH_JOB(count) ROLLED for (uint job; (job = atomic_inc((volatile global uint *)AT(counter))) < (count);)
#define OWN_WORKSPACE ((global float16 *)AT(workspace) + get_group_id(0) * LAYERS * (chunk.pitch + FILTER_PITCH))

// Where the filters of one term start.
INLINE uint filters_of(const Filters filters, const Chunk chunk, uint group, uint term) {
  const uint taps = VOLUMETRIC ? chunk.source.taps : 1;
  return group * filters.group + term / taps * filters.source + term % taps * filters.deep;
}

// Transforms the filters of `count` terms, to to[layer * FILTER_PITCH + term]. Those past the last term are zero.
INLINE void transform_filters(global float16 *to, global const input_t *weight, const Filters filters, const Chunk chunk,
                              uint group, uint panel, uint first, uint count) {
  size_t starts[PANEL];
  UNROLL for (uint i = 0; i < PANEL; i++) starts[i] = min(panel * PANEL + i, chunk.target.count - 1) * filters.target;
  ROLLED for (uint term = 0; term < count; term++) {
    if (first + term >= chunk.source.count) {
      ROLLED for (uint layer = 0; layer < LAYERS; layer++) to[layer * FILTER_PITCH + term] = 0;
      continue;
    }
    global const input_t *own = weight + filters_of(filters, chunk, group, first + term);
    global const input_t *later = weight + filters_of(filters, chunk, group, first + term + 8);
    ROLLED for (uint side = 0; side < 2; side++) {
      const size_t *lanes = starts + 8 * side;
      UNROLL for (int i = 0; i < 8; i++) PREFETCH(later + lanes[i]);
      T taps[12], array[LAYERS];
      if (filters.down == 3 && filters.across == 1) {
        read_fours(taps, own, lanes), read_fours(taps + 4, own + 4, lanes), read_fours(taps + 8, own + 5, lanes);
        taps[8] = taps[11];
      } else {
        UNROLL for (int i = 0; i < 9; i++) taps[i] = read_ones(own + (i / 3 * filters.down + i % 3 * filters.across), lanes);
      }
      UNROLL for (int i = 0; i < 9; i++) array[i / 3 * 6 + i % 3] = filters.is_flipped ? taps[8 - i] : taps[i];
      UNROLL for (int x = 0; x < 3; x++) times_g(array + x, 6);
      UNROLL for (int y = 0; y < 6; y++) {
        times_g(array + 6 * y, 1);
        UNROLL for (int x = 0; x < 6; x++) ((global T *)(to + (6 * y + x) * FILTER_PITCH + term))[side] = array[6 * y + x];
      }
    }
  }
}

// One layer's sums over some eights of terms, for `count` tiles. They stay in registers only if each loop has a constant
// bound, since PoCL unrolls before it inlines.
INLINE void multiply_tiles(global float16 *sums, int count, bool adds, global const T *tiles, size_t eight_pitch,
                           global const float16 *filters, uint eights) {
  float16 own[6];
  UNROLL for (int i = 0; i < 6; i++) if (i < count) own[i] = 0, PREFETCH(sums + i);
  ROLLED for (uint eight = 0; eight < eights; eight++, tiles += eight_pitch, filters += 8) {
    UNROLL for (int i = 0; i < 6; i += 2) if (i < count) PREFETCH(tiles + 12 + i);
    global const float *terms = (global const float *)tiles;
    UNROLL for (int term = 0; term < 8; term++)
      UNROLL for (int i = 0; i < 6; i++) if (i < count) own[i] += terms[8 * i + term] * filters[term];
  }
  if (adds) UNROLL for (int i = 0; i < 6; i++) if (i < count) own[i] += sums[i];
  UNROLL for (int i = 0; i < 6; i++) if (i < count) sums[i] = own[i];
}

// Transforms back eight channels of a block's sums, which are at sums[2 * (layer * chunk.pitch + tile)], and stores them.
INLINE void restore_tiles(global output_t *data, const Images images, global const T *sums, T bias, const Chunk chunk,
                          uint block, uint first_channel, uint channels MAP_PARAMETERS) {
  float4 pixels[8][4][LONGEST_RUN + 1];
  Run run;
  ROLLED for (uint tile = 0; tile < TILES_IN(chunk, block); tile += run.length) {
    run = run_at(chunk, block, tile);
    const uint rows = min(images.height - 4 * run.y, 4u), width = min(images.width - 4 * run.x, 4 * run.length);
    const uint start = frame_start(images, run.image / chunk.frames, first_channel, run.image % chunk.frames) +
                       4 * run.y * images.row_stride + 4 * run.x;
    ROLLED for (uint own = 0; own < run.length; own++) {
      global const T *layer = sums + 2 * (tile + own);
      // Four tiles fetch a cache line of each row that they will be stored to.
      const uint line = start + own % 4 * images.row_stride + own / 4 * 16;
      UNROLL for (int i = 0; i < 8; i++) PREFETCH(data + (line + i * images.channel_stride));
      T array[LAYERS];
      UNROLL for (int y = 0; y < 6; y++) {
        UNROLL for (int x = 0; x < 6; x++, layer += 2 * chunk.pitch) array[6 * y + x] = *layer;
        times_at(array + 6 * y, 1);
      }
      UNROLL for (int x = 0; x < 4; x++) times_at(array + x, 6);
      UNROLL for (int y = 0; y < 4; y++) {
        UNROLL for (int x = 0; x < 4; x++) array[6 * y + x] += bias;
        transpose_halves(array + 6 * y);
        UNROLL for (int i = 0; i < 4; i++)
          pixels[i][y][own] = array[6 * y + i].lo, pixels[i + 4][y][own] = array[6 * y + i].hi;
      }
    }

    ROLLED for (uint channel = 0; channel < channels; channel++) {
      const uint plane = start + channel * images.channel_stride;
      ROLLED for (uint y = 0; y < rows; y++) {
        global output_t *to = data + (plane + y * images.row_stride);
        const float *from = (const float *)pixels[channel][y];
        if (width >= 8) {
          // The last vector overlaps the one before it.
          ROLLED for (uint x = 0; x < width; x += 8) {
            const uint at = min(x, width - 8);
            WRITE_N(8, to + at, vload8(0, from + at));
          }
        } else {
          ROLLED for (uint x = 0; x < width; x++) WRITE(to + x, from[x]);
        }
      }
      const uint joined_rows = width == images.row_stride ? rows : 1;
      ROLLED for (uint y = 0; y < rows; y += joined_rows) MAP_RANGE(plane + y * images.row_stride, joined_rows * width);
    }
  }
}

// A forward pass or a gradInput, for one chunk.
kernel void multiply(IN(weight), OUT(target), OUT(bias), uint has_bias, uint bias_stride, SCRATCH(transformed),
                     SCRATCH(workspace), SCRATCH(counter), const Images images, const Filters filters,
                     const Chunk chunk MAP_PARAMETERS) {
  global float16 *sums = OWN_WORKSPACE, *transformed_filters = sums + LAYERS * chunk.pitch;
  FOR_EACH_JOB(BLOCKS(chunk) * chunk.groups * PANELS(chunk)) {
    const uint panel = job % PANELS(chunk), group = job / PANELS(chunk) % chunk.groups;
    const uint block = job / PANELS(chunk) / chunk.groups, tiles = TILES_IN(chunk, block);
    ROLLED for (uint first = 0; first < EIGHTS(chunk); first += ROUND / 8) {
      const uint eights = min(EIGHTS(chunk) - first, (uint)ROUND / 8);
      transform_filters(transformed_filters, AT(weight), filters, chunk, group, panel, 8 * first, 8 * eights);
      ROLLED for (uint layer = 0; layer < LAYERS; layer++) {
        global const T *left = TRANSFORMED(block, group, first) + layer * chunk.pitch;
        global const float16 *right = transformed_filters + layer * FILTER_PITCH;
        global float16 *own = sums + layer * chunk.pitch;
        // Sixes and fours, so that few of the spare tiles are used.
        ROLLED for (uint tile = 0; tile < tiles;) {
          const uint rest = tiles - tile;
          if (rest > 8 || rest == 5 || rest == 6)
            multiply_tiles(own + tile, 6, first > 0, left + tile, LAYERS * chunk.pitch, right, eights), tile += 6;
          else
            multiply_tiles(own + tile, 4, first > 0, left + tile, LAYERS * chunk.pitch, right, eights), tile += 4;
        }
      }
    }
    ROLLED for (uint side = 0, first = panel * PANEL; side < 2 && first < chunk.target.count; side++, first += 8) {
      const uint channel = group * chunk.target.count + first, channels = min(chunk.target.count - first, 8u);
      const T added = has_bias ? load_output_lanes(AT(bias) + channel * bias_stride, bias_stride, channels) : (T)0;
      restore_tiles(AT(target), images, (global T *)sums + side, added, chunk, block, channel, channels MAP_ARGUMENTS);
    }
  }
}

// The sums for a gradWeight are blocks x groups x panels x terms x taps, in vectors of a panel's channels.
#define PARTIAL_SUMS(block, group, panel, term) \
  ((global float16 *)AT(partial) + \
   9 * ((size_t)(((block) * chunk.groups + (group)) * PANELS(chunk) + (panel)) * 8 * EIGHTS(chunk) + (term)))

// Adds one chunk's part of a gradWeight to the sums, or starts them. A panel's terms are shared among `ranges` jobs.
kernel void correlate(IN(gradient), SCRATCH(partial), SCRATCH(transformed), SCRATCH(workspace), SCRATCH(counter),
                      uint ranges, const Images images, const Chunk chunk) {
  global float16 *gradients = OWN_WORKSPACE;
  FOR_EACH_JOB(BLOCKS(chunk) * chunk.groups * ranges * PANELS(chunk)) {
    const uint panel = job % PANELS(chunk), range = job / PANELS(chunk) % ranges;
    const uint group = job / PANELS(chunk) / ranges % chunk.groups, block = job / PANELS(chunk) / ranges / chunk.groups;
    const uint tiles = TILES_IN(chunk, block);
    ROLLED for (uint side = 0; side < 2; side++)
      transform_tiles((global T *)gradients + side, 2, 4, AT(gradient), images, chunk, chunk.target, block, group,
                      panel * PANEL + 8 * side);

    ROLLED for (uint eight = range * EIGHTS(chunk) / ranges; eight < (range + 1) * EIGHTS(chunk) / ranges; eight++) {
      global float16 *totals = PARTIAL_SUMS(block, group, panel, 8 * eight);
      float16 sums[8][LAYERS];
      ROLLED for (uint layer = 0; layer < LAYERS; layer++) {
        global const T *left = TRANSFORMED(block, group, eight) + layer * chunk.pitch;
        global const float16 *right = gradients + layer * chunk.pitch;
        PREFETCH(totals + 2 * layer), PREFETCH(totals + 2 * layer + 1);
        ROLLED for (uint first = 0; first < 8; first += 4) {
          float16 own[4] = {0, 0, 0, 0};
          _Pragma("unroll 2") for (size_t tile = 0; tile < tiles; tile++) {
            PREFETCH(left + chunk.pitch + tile);
            UNROLL for (int i = 0; i < 4; i++) own[i] += ((global const float *)(left + tile))[first + i] * right[tile];
          }
          UNROLL for (int i = 0; i < 4; i++) sums[first + i][layer] = own[i];
        }
      }
      ROLLED for (uint vector = 0; vector < 16; vector++) {
        T array[LAYERS];
        UNROLL for (int i = 0; i < LAYERS; i++) array[i] = ((T *)&sums[vector / 2][i])[vector % 2];
        TRANSFORM(times_gt, array, 6, 3);
        UNROLL for (int i = 0; i < 9; i++) {
          global T *total = (global T *)(totals + vector / 2 * 9 + i) + vector % 2;
          *total = chunk.first == 0 ? array[i / 3 * 6 + i % 3] : *total + array[i / 3 * 6 + i % 3];
        }
      }
    }
  }
}

// Adds the sums of the first chunk's blocks to the weights' gradient. A work-item takes a panel.
kernel void accumulate_filters(SCRATCH(partial), OUT(weight), number scale, const Filters filters, const Chunk chunk) {
  const uint panel = get_group_id(0) % PANELS(chunk), group = get_group_id(0) / PANELS(chunk);
  const uint channels = min(chunk.target.count - panel * PANEL, (uint)PANEL);
  ROLLED for (uint term = 0; term < chunk.source.count; term++) {
    float16 totals[9];
    UNROLL for (int i = 0; i < 9; i++) totals[i] = PARTIAL_SUMS(0, group, panel, term)[i];
    ROLLED for (uint block = 1; block < BLOCKS(chunk); block++)
      UNROLL for (int i = 0; i < 9; i++) totals[i] += PARTIAL_SUMS(block, group, panel, term)[i];
    global output_t *own = AT(weight) + (filters_of(filters, chunk, group, term) + panel * PANEL * filters.target);
    ROLLED for (uint channel = 0; channel < channels; channel++, own += filters.target) {
      const float *taps = (const float *)totals + channel;
      if (filters.down == 3 && filters.across == 1) {
        const T first = (T)(taps[0], taps[16], taps[32], taps[48], taps[64], taps[80], taps[96], taps[112]);
        PREFETCH(own + 72);
        WRITE_N(8, own, READ_OUTPUT_N(8, own) + scale * first);
        WRITE(own + 8, READ_OUTPUT(own + 8) + scale * taps[128]);
        continue;
      }
      ROLLED for (int i = 0; i < 9; i++) {
        global output_t *tap = own + (i / 3 * filters.down + i % 3 * filters.across);
        WRITE(tap, READ_OUTPUT(tap) + scale * taps[PANEL * i]);
      }
    }
  }
}
