// SoftMax and LogSoftMax over the middle dimension of dense outer x classes x inner tensors. Needs team.cl.

typedef struct { uint rows, classes, inner, width, is_log; } Rows;

#define ROW_START (is_live ? row / job.inner * job.classes * job.inner + row % job.inner : 0)
#define LOAD(name) load_lanes(AT(name) + start + at * job.inner, job.inner, n)
#define STORE(name, value) store_lanes(AT(name) + start + at * job.inner, job.inner, n, value)

kernel void softmax(IN(x), OUT(y), const Rows job) {
  JOIN_TEAMS(job.width)
  EACH_ROW(job.rows) {
    uint start = ROW_START;
    T highest = -INFINITY, partial = 0;
    EACH_STEP(job.classes) highest = fmax(highest, LOAD(x));
    float peak = TEAM_MAX(highest);
    EACH_STEP(job.classes) partial += LIVE(exp(LOAD(x) - peak));
    float total = TEAM_SUM(partial), shift = log(total);
    EACH_STEP(job.classes) {
      T lowered = LOAD(x) - peak;
      T result = job.is_log ? lowered - shift : exp(lowered) / total;
      STORE(y, result);
    }
  }
}

kernel void softmax_gradient(IN(y), IN(dy), OUT(dx), const Rows job) {
  JOIN_TEAMS(job.width)
  EACH_ROW(job.rows) {
    uint start = ROW_START;
    T partial = 0;
    EACH_STEP(job.classes) partial += LIVE(job.is_log ? LOAD(dy) : LOAD(dy) * LOAD(y));
    float total = TEAM_SUM(partial);
    EACH_STEP(job.classes) {
      T output = LOAD(y), gradient = LOAD(dy);
      T result = job.is_log ? gradient - exp(output) * total : output * (gradient - total);
      STORE(dx, result);
    }
  }
}
