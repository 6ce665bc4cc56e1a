// The negative log likelihood of dense outer x classes x inner scores, with a target for each outer x inner sample.
// Needs team.cl.

typedef struct { uint samples, classes, inner, weighted, averages, ignores; int ignored; } Samples;

// -1 for a sample that does not count.
#define CLASS_OF(sample) \
  (job.ignores && WHOLE(AT(targets)[sample]) == job.ignored ? -1 : CHECKED_INDEX(AT(targets)[sample], job.classes))
#define WEIGHT_OF(chosen) (job.weighted ? READ(AT(weights) + chosen) : 1)

// Each of the `parts` gives the loss and the weight of `chunk` samples.
kernel void likelihood(IN(scores), INDICES_IN(targets), IN(weights), OUT(loss), OUT(total), const Samples job,
                       uint parts, uint chunk, uint width, FAULTS) {
  JOIN_TEAMS(width)
  EACH_ROW(parts) {
    T losses = 0, masses = 0;
    EACH_STEP(min(chunk, job.samples - row * chunk)) {
      number step_loss = 0, step_mass = 0;
      for (uint sample = row * chunk + at, last = sample + n; sample < last; sample++) {
        int chosen = CLASS_OF(sample);
        if (chosen < 0) continue;
        number weight = WEIGHT_OF(chosen);
        step_loss -= weight * READ(AT(scores) + ((sample / job.inner * job.classes + chosen) * job.inner + sample % job.inner));
        step_mass += weight;
      }
      // The lanes take turns, which keeps a long sum accurate.
      losses += LANE_NUMBERS == at / LANES % LANES ? (T)step_loss : (T)0;
      masses += LANE_NUMBERS == at / LANES % LANES ? (T)step_mass : (T)0;
    }
    number sum = TEAM_SUM(losses), mass = TEAM_SUM(masses);
    if (is_live && member == 0) {
      WRITE(AT(loss) + row, job.averages && parts == 1 && mass != 0.0f ? sum / mass : sum);
      WRITE(AT(total) + row, mass);
    }
  }
}

// Writes the zeros too.
kernel void likelihood_gradient(INDICES_IN(targets), IN(weights), global const number *total_base, uint total_offset,
                                OUT(gradient), const Samples job, uint width, FAULTS) {
  JOIN_TEAMS(width)
  EACH_ROW(job.samples) {
    int chosen = is_live ? CLASS_OF(row) : -1;
    number mass = *AT(total);
    number slope = chosen < 0 || !(mass > 0.0f) ? 0.0f : -WEIGHT_OF(chosen) / (job.averages ? mass : 1.0f);
    EACH_STEP(job.classes) {
      T result = at + LANE_NUMBERS == (uint)chosen ? (T)slope : (T)0;
      store_lanes(AT(gradient) + (row / job.inner * job.classes + at) * job.inner + row % job.inner, job.inner, n, result);
    }
  }
}
