// Winograd's transforms for GPUs. Needs images.cl and winograd_matrices.cl.
//
// Each transformed tensor is 36 layers of a matrix, and a work-item takes one element of that matrix in all of them.
// With VOLUMETRIC, each frame counts as an image, and each frame of a filter as another channel of the source.

// A transformed tensor.
typedef struct { uint rows, columns, row_stride, layer_stride; } Layers;

// Defines this work-item's `row` and `column`, and where they are in the first layer.
#define TAKE_PART_OF(layers) \
  const uint row = (uint)get_global_id(0) / layers.columns; \
  const uint column = (uint)get_global_id(0) - row * layers.columns, at = row * layers.row_stride + column; \
  if (row >= layers.rows) return
#define READ_LAYERS(name, array) \
  UNROLL for (int i = 0; i < 36; i++) array[i] = READ(AT(name) + (at + i * layers.layer_stride))
#define WRITE_LAYERS(name, array) \
  UNROLL for (int i = 0; i < 36; i++) WRITE(AT(name) + (at + i * layers.layer_stride), array[i])

// The columns of the layers are the tiles from number `first` on. The first tile of an image starts at (top, left).
// A volume has `frames` images. Each channel makes `taps` rows of the layers, of which the first lies `front` frames
// further on, and each later one `frame_step` more.
typedef struct { uint images, down, across, first, frames, taps; int top, left, front, frame_step; } Tiling;
typedef struct { uint image, y, x; } Tile;

// Where the pixels of an image start for one row of the layers. False if they lie in the padding.
INLINE bool find_image(uint *start, const Images images, const Tiling tiling, uint image, uint row) {
#if VOLUMETRIC
  const uint frame = image % tiling.frames + tiling.front + row % tiling.taps * tiling.frame_step;
  *start = frame_start(images, image / tiling.frames, row / tiling.taps, frame);
  return image < tiling.images && frame < images.depth;
#else
  *start = frame_start(images, image, row, 0);
  return image < tiling.images;
#endif
}

INLINE Tile tile_at(const Tiling tiling, uint column) {
  const uint index = tiling.first + column, line = index / tiling.across, image = line / tiling.down;
  const Tile tile = {image, line - image * tiling.down, index - line * tiling.across};
  return tile;
}

// Fills the top left `side` x `side` of `array`. Tiles past the last image are zero.
INLINE void read_tiles(T *array, int side, global const input_t *data, const Images images, const Tiling tiling,
                       uint row, uint column) {
  Tile tile = tile_at(tiling, column);
  uint start;
  const int top = find_image(&start, images, tiling, tile.image, row) ? tiling.top + 4 * (int)tile.y : -6;
  const int left = tiling.left + 4 * (int)tile.x;
  UNROLL for (int y = 0; y < side; y++)
    UNROLL for (int x = 0; x < side; x++) array[6 * y + x] = read_pixels(data, images, start, top + y, left, x, 1);
}

kernel void transform_input(IN(x), OUT(transformed), const Images images, const Tiling tiling, const Layers layers) {
  TAKE_PART_OF(layers);
  T array[36];
  read_tiles(array, 6, AT(x), images, tiling, row, column);
  TRANSFORM(times_bt, array, 6, 6);
  WRITE_LAYERS(transformed, array);
}

kernel void transform_gradient(IN(dy), OUT(transformed), const Images images, const Tiling tiling, const Layers layers) {
  TAKE_PART_OF(layers);
  T array[36];
  read_tiles(array, 4, AT(dy), images, tiling, row, column);
  TRANSFORM(times_a, array, 4, 6);
  WRITE_LAYERS(transformed, array);
}

// Stores what lies within the images of one row of a tile.
INLINE void write_row(global output_t *to, uint y, uint x, const Images images, number4 pixels, bool is_aligned) {
  if (y >= images.height) return;
  if (x + 4 > images.width) {
    WRITE(to, pixels.x);
    if (x + 1 < images.width) WRITE(to + 1, pixels.y);
    if (x + 2 < images.width) WRITE(to + 2, pixels.z);
  } else if (is_aligned) {
    WRITE_ALIGNED_4(to, pixels);
  } else {
    WRITE_N(4, to, pixels);
  }
}

#define ROW_OF_TILE(i) (start + (4 * tile.y + (i)) * images.row_stride + 4 * tile.x)
#define EACH_ROW_OF_TILE UNROLL for (uint i = 0; i < 4; i++) if (4 * tile.y + i < images.height)

// With `is_aligned`, every row of y starts on a multiple of four elements.
kernel void restore_output(IN(transformed), OUT(y), OUT(bias), uint has_bias, uint bias_stride, uint is_aligned,
                           const Images images, const Tiling tiling, const Layers layers MAP_PARAMETERS) {
  TAKE_PART_OF(layers);
  T array[36];
  READ_LAYERS(transformed, array);
  TRANSFORM(times_at, array, 6, 4);
  const number added = has_bias ? READ_OUTPUT(AT(bias) + row * bias_stride) : 0;
  Tile tile = tile_at(tiling, column);
  uint start;
  if (!find_image(&start, images, tiling, tile.image, row)) return;
  number4 pixels[4];
  UNROLL for (int i = 0; i < 4; i++)
    pixels[i] = (number4)(array[6 * i], array[6 * i + 1], array[6 * i + 2], array[6 * i + 3]) + added;
  UNROLL for (int i = 0; i < 4; i++)
    if (STORES_RESULT) write_row(AT(y) + ROW_OF_TILE(i), 4 * tile.y + i, 4 * tile.x, images, pixels[i], is_aligned);
#if HAS_MAP
  MapInputs inputs[4];
  if (is_aligned && 4 * tile.x + 4 <= images.width) {
    EACH_ROW_OF_TILE inputs[i] = MAP_READ(ROW_OF_TILE(i), 4);
    EACH_ROW_OF_TILE MAP_FINISH(inputs[i], ROW_OF_TILE(i), 4, pixels[i]);
    return;
  }
  ROLLED for (uint x = 0; x < 4 && 4 * tile.x + x < images.width; x++) {
    EACH_ROW_OF_TILE inputs[i] = MAP_READ(ROW_OF_TILE(i) + x, 1);
    EACH_ROW_OF_TILE MAP_FINISH(inputs[i], ROW_OF_TILE(i) + x, 1, pixels[i]);
    UNROLL for (int i = 0; i < 4; i++) pixels[i] = pixels[i].yzwx;
  }
#endif
}

// Steps between filters and between taps. Negative steps from the last tap flip the filters. An output channel makes
// `row_taps` rows of the layers, one for each frame of its filters.
typedef struct { uint row, column, row_taps, deep; int first, down, across; } Filters;

#define FILTER_ROW \
  (VOLUMETRIC ? row / filters.row_taps * filters.row + row % filters.row_taps * filters.deep : row * filters.row)
#define TAP(name, y, x) \
  (AT(name) + (FILTER_ROW + column * filters.column + (filters.first + y * filters.down + x * filters.across)))

kernel void transform_filters(IN(weight), OUT(transformed), const Filters filters, const Layers layers) {
  TAKE_PART_OF(layers);
  T array[36];
  UNROLL for (int y = 0; y < 3; y++)
    UNROLL for (int x = 0; x < 3; x++) array[6 * y + x] = READ(TAP(weight, y, x));
  TRANSFORM(times_g, array, 3, 6);
  WRITE_LAYERS(transformed, array);
}

kernel void accumulate_filters(IN(transformed), OUT(weight), number scale, const Filters filters, const Layers layers) {
  TAKE_PART_OF(layers);
  T array[36];
  READ_LAYERS(transformed, array);
  TRANSFORM(times_gt, array, 6, 3);
  UNROLL for (int y = 0; y < 3; y++) {
    UNROLL for (int x = 0; x < 3; x++) {
      const T sum = READ_OUTPUT(TAP(weight, y, x)) + scale * array[6 * y + x];
      WRITE(TAP(weight, y, x), sum);
    }
  }
}
