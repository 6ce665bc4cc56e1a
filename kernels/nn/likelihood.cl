// The negative log likelihood of dense outer x classes x inner scores, with a target for each outer x inner sample.
// Needs row_reduce.cl.

typedef struct { uint samples, classes, inner, weighted, averages, ignores; int ignored; } Samples;

// -1 for a sample that does not count.
#define CLASS_OF(sample) \
  (batch.ignores && WHOLE(AT(targets)[sample]) == batch.ignored ? -1 : CHECKED_INDEX(AT(targets)[sample], batch.classes))
#define WEIGHT_OF(chosen) (batch.weighted ? READ(AT(weights) + chosen) : 1)

#define LIKELIHOOD_PARAMETERS \
  IN(scores), INDICES_IN(targets), IN(weights), OUT(loss), OUT(total), const Samples batch, uint parts, uint chunk, \
      uint width, FAULTS
#define LIKELIHOOD \
  likelihood_parts(scores_base, scores_offset, targets_base, targets_offset, weights_base, weights_offset, loss_base, \
                   loss_offset, total_base, total_offset, batch, parts, chunk, width, cltorch_faults, cltorch_site, exchange)

// Each of the `parts` gives the loss and the weight of `chunk` samples.
void likelihood_parts(LIKELIHOOD_PARAMETERS, local number *exchange) {
  SHARE_ROWS(width)
  EACH_ROW(parts) {
    T losses = 0, masses = 0;
    EACH_STEP(min(chunk, batch.samples - row * chunk)) {
      number step_loss = 0, step_mass = 0;
      for (uint sample = row * chunk + at, last = sample + n; sample < last; sample++) {
        int chosen = CLASS_OF(sample);
        if (chosen < 0) continue;
        number weight = WEIGHT_OF(chosen);
        step_loss -= weight * READ(AT(scores) + ((sample / batch.inner * batch.classes + chosen) * batch.inner + sample % batch.inner));
        step_mass += weight;
      }
      // The lanes take turns, which keeps a long sum accurate.
      losses += LANE_NUMBERS == at / LANES % LANES ? (T)step_loss : (T)0;
      masses += LANE_NUMBERS == at / LANES % LANES ? (T)step_mass : (T)0;
    }
    number sum = ROW_SUM(losses), mass = ROW_SUM(masses);
    if (is_live && member == 0) {
      WRITE(AT(loss) + row, batch.averages && parts == 1 && mass != 0.0f ? sum / mass : sum);
      WRITE(AT(total) + row, mass);
    }
  }
}

#define LIKELIHOOD_GRADIENT_PARAMETERS \
  INDICES_IN(targets), IN(weights), global const number *total_base, uint total_offset, OUT(gradient), \
      const Samples batch, uint width, FAULTS
#define LIKELIHOOD_GRADIENT \
  likelihood_gradient_rows(targets_base, targets_offset, weights_base, weights_offset, total_base, total_offset, \
                           gradient_base, gradient_offset, batch, width, cltorch_faults, cltorch_site)

// Writes the zeros too.
void likelihood_gradient_rows(LIKELIHOOD_GRADIENT_PARAMETERS) {
  SHARE_ROWS(width)
  EACH_ROW(batch.samples) {
    int chosen = is_live ? CLASS_OF(row) : -1;
    number mass = *AT(total);
    number slope = chosen < 0 || !(mass > 0.0f) ? 0.0f : -WEIGHT_OF(chosen) / (batch.averages ? mass : 1.0f);
    EACH_STEP(batch.classes) {
      T result = at + LANE_NUMBERS == (uint)chosen ? (T)slope : (T)0;
      store_lanes(AT(gradient) + (row / batch.inner * batch.classes + at) * batch.inner + row % batch.inner, batch.inner, n, result);
    }
  }
}
