// Reads a batch of images, of which each row is contiguous, with zeros all around them. Needs lanes.cl.

// `span` counts the elements from the first to the last, with any gaps between them.
typedef struct { uint height, width, image_stride, channel_stride, row_stride, span; } Images;

INLINE uint channel_start(const Images images, uint image, uint channel) {
  return image * images.image_stride + channel * images.channel_stride;
}

#if CPU_STYLE
__attribute__((noinline)) T read_lanes_apart(global const input_t *row, int x, int step, uint width) {
  number lanes[LANES];
  for (int i = 0; i < LANES; i++, x += step) lanes[i] = (uint)x < width ? READ(row + x) : 0;
  return vload8(0, lanes);
}
#endif

// The pixels of row y of the channel that begins at `start`: one for each lane, from x on, `step` apart.
INLINE T read_pixels(global const input_t *data, const Images images, uint start, int y, int x, int step) {
  const uint row = start + y * images.row_stride, first = row + x;
#if CPU_STYLE
  if ((uint)y >= images.height) return 0;
  // Lanes outside the row read its neighbours, which costs less than reading the lanes apart.
  if (step != 1 || first >= images.span || images.span - first < LANES)
    return read_lanes_apart(data + row, x, step, images.width);
  const uint8 columns = (uint8)x + (uint8)(0, 1, 2, 3, 4, 5, 6, 7);
  return select((T)0, READ_N(8, data + first), MASK_8(columns < images.width));
#else
  return (uint)y < images.height && (uint)x < images.width ? READ(data + first) : 0;
#endif
}
