// The sums of batch normalisation. Each channel's elements are cut into parts, and a team sums one part. Needs team.cl.

// A channel is `lines` runs of `length` elements that lie `step` apart. A part is up to `span` of each of `depth` lines.
typedef struct { uint channels, channel_stride, lines, line_stride, length, step, depth, span, parts, width; } Planes;

// Neighbouring teams take neighbouring channels. `slot` is the part's place in a channels x parts matrix.
#define LOCATE_PART \
  uint channel = row % p.channels, part = row / p.channels, segments = (p.length + p.span - 1) / p.span; \
  uint from = part % segments * p.span, span = min(p.span, p.length - from); \
  uint first_line = part / segments * p.depth, depth = is_live ? min(p.depth, p.lines - first_line) : 0; \
  uint start = channel * p.channel_stride + first_line * p.line_stride + from * p.step; \
  uint slot = channel * p.parts + part;
#define EACH_OF_PART for (uint line = 0; line < depth; line++) EACH_STEP(span)
#define LOAD(name) load_lanes(AT(name) + start + line * p.line_stride + at * p.step, p.step, n)
#define PARTIAL(which, slot) AT(partials)[(which) * p.channels * p.parts + (slot)]

// Gives each part's count, sum, and squared distance from its own mean. A sum of plain squares would cancel badly.
kernel void part_moments(IN(x), OUT(partials), const Planes p) {
  JOIN_TEAMS(p.width)
  EACH_ROW(p.channels * p.parts) {
    LOCATE_PART
    T sums = 0, squares = 0;
    EACH_OF_PART sums += LIVE(LOAD(x));
    float count = depth * span, sum = TEAM_SUM(sums), mean = sum / count;
    EACH_OF_PART {
      T centred = LIVE(LOAD(x) - mean);
      squares += centred * centred;
    }
    float spread = TEAM_SUM(squares);
    if (is_live && member == 0) {
      PARTIAL(0, slot) = count;
      PARTIAL(1, slot) = sum;
      PARTIAL(2, slot) = spread;
    }
  }
}

#define OF_PARTS(which) load_lanes(&PARTIAL(which, row * p.parts + at), 1, n)

// Joins the parts of each channel, and moves the running averages.
kernel void channel_moments(IN(partials), OUT(saved_mean), OUT(saved_scale), OUT(running_mean), OUT(running_variance),
                            const Planes p, uint width, float momentum, float eps) {
  JOIN_TEAMS(width)
  EACH_ROW(p.channels) {
    T sums = 0, squares = 0;
    EACH_STEP(p.parts) sums += LIVE(OF_PARTS(1));
    float count = p.lines * p.length, mean = TEAM_SUM(sums) / count;
    EACH_STEP(p.parts) {
      T counts = OF_PARTS(0), apart = OF_PARTS(1) / counts - mean;
      squares += LIVE(OF_PARTS(2) + counts * apart * apart);
    }
    float spread = TEAM_SUM(squares);
    if (is_live && member == 0) {
      AT(saved_mean)[row] = mean;
      AT(saved_scale)[row] = spread == 0.0f && eps == 0.0f ? 0.0f : 1.0f / sqrt(spread / count + eps);
      AT(running_mean)[row] = momentum * mean + (1.0f - momentum) * AT(running_mean)[row];
      AT(running_variance)[row] = momentum * spread / (count - 1.0f) + (1.0f - momentum) * AT(running_variance)[row];
    }
  }
}

// Gives each part's sum of the gradient, and of its product with the centred input.
kernel void part_projections(IN(x), IN(dy), IN(means), OUT(partials), const Planes p) {
  JOIN_TEAMS(p.width)
  EACH_ROW(p.channels * p.parts) {
    LOCATE_PART
    float mean = AT(means)[channel];
    T sums = 0, products = 0;
    EACH_OF_PART {
      T gradient = LOAD(dy);
      sums += LIVE(gradient);
      products += LIVE(gradient * (LOAD(x) - mean));
    }
    float sum = TEAM_SUM(sums), product = TEAM_SUM(products);
    if (is_live && member == 0) {
      PARTIAL(0, slot) = sum;
      PARTIAL(1, slot) = product;
    }
  }
}
