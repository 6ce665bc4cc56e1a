// SoftMax and LogSoftMax over the middle dimension of dense outer x classes x inner tensors. Needs row_reduce.cl.

typedef struct { uint rows, classes, inner, width, is_log; } Rows;

#define ROW_START (is_live ? row / job.inner * job.classes * job.inner + row % job.inner : 0)
#define LOAD(name) load_lanes(AT(name) + start + at * job.inner, job.inner, n)
#define STORE(name, value) store_lanes(AT(name) + start + at * job.inner, job.inner, n, value)

// A member of a row may have hundreds of steps, and a GPU would wait for memory at each. So this is EACH_STEP with the
// loads of several steps made first: `body` sees them as `a` and `b`.
#define AHEAD (CPU_STYLE ? 1 : 8)
#define STEPS_AHEAD(work) \
  _Pragma("unroll") for (uint i = 0; i < AHEAD; i++) { \
    uint at = from + i * members * LANES, n = min((uint)LANES, end - at); \
    if (at < end) { work; } \
  }
#define EACH_CLASS(load_a, load_b, body) \
  for (uint from = member * LANES, end = is_live ? job.classes : 0; from < end; from += AHEAD * members * LANES) { \
    T every_a[AHEAD], every_b[AHEAD]; \
    STEPS_AHEAD(every_a[i] = load_a; every_b[i] = load_b) \
    STEPS_AHEAD(T a = every_a[i]; T b = every_b[i]; body) \
  }

#define SOFTMAX_PARAMETERS IN(x), OUT(y), const Rows job
#define SOFTMAX softmax_rows(x_base, x_offset, y_base, y_offset, job, exchange)

void softmax_rows(SOFTMAX_PARAMETERS, local number *exchange) {
  SHARE_ROWS(job.width)
  EACH_ROW(job.rows) {
    uint start = ROW_START;
    T highest = -INFINITY, partial = 0;
#if CPU_STYLE
    EACH_CLASS(LOAD(x), 0, highest = fmax(highest, a))
    number peak = ROW_MAX(highest);
    EACH_CLASS(LOAD(x), peak, partial += LIVE(exp(a - b)))
#else
    // One pass finds both: a member's sum is scaled down whenever its highest value rises.
    for (uint from = member, end = is_live ? job.classes : 0; from < end; from += AHEAD * members) {
      T every[AHEAD], before = highest;
      STEPS_AHEAD(every[i] = LOAD(x))
      STEPS_AHEAD(highest = fmax(highest, every[i]))
      if (highest > before) partial *= exp(before - highest);
      STEPS_AHEAD(partial += every[i] == -INFINITY ? 0 : exp(every[i] - highest))
    }
    number peak = ROW_MAX(highest);
    partial *= exp(highest - peak);
#endif
    number total = ROW_SUM(partial), shift = log(total);
    EACH_CLASS(LOAD(x), peak, STORE(y, job.is_log ? a - b - shift : exp(a - b) / total))
  }
}

#define SOFTMAX_GRADIENT_PARAMETERS IN(y), IN(dy), OUT(dx), const Rows job
#define SOFTMAX_GRADIENT softmax_gradient_rows(y_base, y_offset, dy_base, dy_offset, dx_base, dx_offset, job, exchange)

void softmax_gradient_rows(SOFTMAX_GRADIENT_PARAMETERS, local number *exchange) {
  SHARE_ROWS(job.width)
  EACH_ROW(job.rows) {
    uint start = ROW_START;
    T partial = 0;
    EACH_CLASS(LOAD(dy), job.is_log ? (T)1 : LOAD(y), partial += LIVE(a * b))
    number total = ROW_SUM(partial);
    EACH_CLASS(LOAD(dy), LOAD(y), STORE(dx, job.is_log ? a - exp(b) * total : b * (a - total)))
  }
}
