// The sums of batch normalisation. Each channel's elements are cut into parts, and each part is summed as a row.
// Needs row_reduce.cl and batch_norm_results.cl.

// A channel is `lines` runs of `length` elements that lie `step` apart. A part is up to `span` of each of `depth` lines.
typedef struct { uint channels, channel_stride, lines, line_stride, length, step, depth, span, parts, width; } Planes;

// Neighbouring rows are of neighbouring channels. `slot` is the part's place in a channels x parts matrix.
#define LOCATE_PART \
  uint channel = row % p.channels, part = row / p.channels, segments = (p.length + p.span - 1) / p.span; \
  uint from = part % segments * p.span, span = min(p.span, p.length - from); \
  uint first_line = part / segments * p.depth, depth = is_live ? min(p.depth, p.lines - first_line) : 0; \
  uint start = channel * p.channel_stride + first_line * p.line_stride + from * p.step; \
  uint slot = channel * p.parts + part;

// Runs `body` on the first `length` elements of each line of the part, with what it loads there as `a` and `b`.
#if CPU_STYLE
#define EACH_OF_PART(length, load_a, load_b, body) \
  for (uint line = 0; line < depth; line++) EACH_STEP(length) { \
    T a = load_a, b = load_b; \
    body; \
  }
#else
// To keep the memory busy, eight loads are made before any is used: of as many lines, or of several steps of fewer.
#define EIGHT_STEPS(length, work) \
  _Pragma("unroll") for (uint i = 0; i < 8; i++) { \
    uint line = i & ((1 << line_bits) - 1), at = first_at + (i >> line_bits) * members; \
    if (line < depth && at < (length)) { work; } \
  }
#define EACH_OF_PART(length, load_a, load_b, body) \
  for (uint line_bits = 32 - clz(p.depth - 1), first_at = member; first_at < (length); \
       first_at += members * (8 >> line_bits)) { \
    T every_a[8], every_b[8]; \
    EIGHT_STEPS(length, every_a[i] = load_a; every_b[i] = load_b) \
    EIGHT_STEPS(length, T a = every_a[i]; T b = every_b[i]; body) \
  }
#endif
#define LOAD(name) load_lanes(AT(name) + start + line * p.line_stride + at * p.step, p.step, n)
#define PARTIAL(which, slot) (AT(partials) + ((which) * p.channels * p.parts + (slot)))

// Gives each part's count, mean, and squared distance from that mean.
kernel void part_moments(IN(x), const Planes p, OUT(partials)) {
  ROW_EXCHANGE;
  SHARE_ROWS(p.width)
  EACH_ROW(p.channels * p.parts) {
    LOCATE_PART
    T sums = 0, distances = 0, squares = 0;
    // An eighth of the part is enough for the estimate: its mean is within three deviations of the whole part's.
    uint sample = (span + 7) / 8;
    EACH_OF_PART(sample, LOAD(x), 0, sums += LIVE(a))
    number count = depth * span, estimate = ROW_SUM(sums) / (depth * sample);
    EACH_OF_PART(span, LOAD(x), estimate, T centred = LIVE(a - b); distances += centred; squares += centred * centred)
    number distance = ROW_SUM(distances), spread = ROW_SUM(squares);
    if (is_live && member == 0) {
      WRITE(PARTIAL(0, slot), count);
      WRITE(PARTIAL(1, slot), estimate + distance / count);
      WRITE(PARTIAL(2, slot), corrected(spread, distance, count));
    }
  }
}

// The parts of all channels. A channel has `count` elements, and `width` work-items share its parts.
typedef struct { uint channels, parts, count, width; } Parts;

#define OF_PARTS(which) load_lanes(PARTIAL(which, row * p.parts + at), 1, n)

// Joins the parts of each channel, and moves the running averages.
kernel void channel_moments(IN(partials), const Parts p, MOMENT_PARAMETERS) {
  ROW_EXCHANGE;
  SHARE_ROWS(p.width)
  EACH_ROW(p.channels) {
    T sums = 0, distances = 0, squares = 0;
    EACH_STEP(p.parts) sums += LIVE(OF_PARTS(0) * OF_PARTS(1));
    number count = p.count, estimate = ROW_SUM(sums) / count;
    EACH_STEP(p.parts) {
      T counts = OF_PARTS(0), apart = OF_PARTS(1) - estimate;
      distances += LIVE(counts * apart);
      squares += LIVE(OF_PARTS(2) + counts * apart * apart);
    }
    number distance = ROW_SUM(distances), mean = estimate + distance / count, spread = corrected(ROW_SUM(squares), distance, count);
    if (is_live && member == 0) {
      save_moments(MOMENT_ARGUMENTS, row, mean, spread, count);
      move_averages(MOMENT_ARGUMENTS, row, mean, spread, count);
    }
  }
}

// Gives each part's sum of the gradient, and of its product with the centred input.
kernel void part_projections(IN(x), IN(dy), const Planes p, IN(means), OUT(partials)) {
  ROW_EXCHANGE;
  SHARE_ROWS(p.width)
  EACH_ROW(p.channels * p.parts) {
    LOCATE_PART
    number mean = READ(AT(means) + channel);
    T sums = 0, products = 0;
    EACH_OF_PART(span, LOAD(dy), LOAD(x), sums += LIVE(a); products += LIVE(a * (b - mean)))
    number sum = ROW_SUM(sums), product = ROW_SUM(products);
    if (is_live && member == 0) {
      WRITE(PARTIAL(0, slot), sum);
      WRITE(PARTIAL(1, slot), product);
    }
  }
}

kernel void channel_projections(IN(partials), const Parts p, PROJECTION_PARAMETERS) {
  ROW_EXCHANGE;
  SHARE_ROWS(p.width)
  EACH_ROW(p.channels) {
    T sums = 0, products = 0;
    EACH_STEP(p.parts) sums += LIVE(OF_PARTS(0)), products += LIVE(OF_PARTS(1));
    number sum = ROW_SUM(sums), product = ROW_SUM(products);
    if (is_live && member == 0) {
      save_projections(PROJECTION_ARGUMENTS, row, sum, product);
      add_gradients(PROJECTION_ARGUMENTS, row, sum, product);
    }
  }
}
