// Bilinear sampling at the points of a grid, on which -1 and 1 are the image's edge pixels. Outside it is zero.

typedef struct { uint planes, points; int height, width; } Sizes;

// The top left of the four pixels around a point, and how far past it the point lies.
typedef struct { int x, y; number right, down; } Cell;

Cell cell(Sizes s, global const number *grid, uint sample, uint point) {
  number2 at = (vload2(sample * s.points + point, grid) + 1.0f) * 0.5f * (number2)(s.width - 1, s.height - 1);
  // Far and undefined points go just outside, where they can be converted to integers.
  at = fmin(fmax(at, (number2)-2), (number2)(s.width + 1, s.height + 1));
  number2 corner = floor(at);
  Cell c = {(int)corner.x, (int)corner.y, at.x - corner.x, at.y - corner.y};
  return c;
}

// Runs `body` for each corner (dx, dy) that is in the image, with its `pixel` and its weights `wx` and `wy`.
#define EACH_CORNER(c, plane, body)                                                              \
  for (int dy = 0; dy < 2; dy++)                                                                 \
    for (int dx = 0; dx < 2; dx++) {                                                             \
      if (c.x + dx < 0 || c.x + dx >= s.width || c.y + dy < 0 || c.y + dy >= s.height) continue; \
      uint pixel = ((plane) * s.height + c.y + dy) * s.width + c.x + dx;                         \
      number wx = dx ? c.right : 1.0f - c.right, wy = dy ? c.down : 1.0f - c.down;                \
      body;                                                                                      \
    }

kernel void forward(uint items, Sizes s, IN(grid), IN(input), OUT(output)) {
  uint i = get_global_id(0), plane = i / s.points;
  if (i >= items) return;
  Cell c = cell(s, AT(grid), plane / s.planes, i % s.points);
  number sum = 0.0f;
  EACH_CORNER(c, plane, sum += wx * wy * AT(input)[pixel]);
  AT(output)[i] = sum;
}

// Any point may touch any pixel, so one item adds up a whole plane, which starts as zeros.
kernel void grad_input(uint items, Sizes s, IN(grid), IN(grad_output), OUT(result)) {
  uint plane = get_global_id(0);
  if (plane >= items) return;
  for (uint point = 0; point < s.points; point++) {
    Cell c = cell(s, AT(grid), plane / s.planes, point);
    EACH_CORNER(c, plane, AT(result)[pixel] += wx * wy * AT(grad_output)[plane * s.points + point]);
  }
}

kernel void grad_grid(uint items, Sizes s, IN(grid), IN(input), IN(grad_output), OUT(result)) {
  uint i = get_global_id(0), sample = i / s.points, point = i % s.points;
  if (i >= items) return;
  Cell c = cell(s, AT(grid), sample, point);
  number2 sum = 0.0f;
  for (uint plane = sample * s.planes; plane < (sample + 1) * s.planes; plane++) {
    number gradient = AT(grad_output)[plane * s.points + point];
    EACH_CORNER(c, plane, sum += gradient * AT(input)[pixel] * (number2)(dx ? wy : -wy, dy ? wx : -wx));
  }
  vstore2(sum * (number2)(s.width - 1, s.height - 1) * 0.5f, i, AT(result));
}
