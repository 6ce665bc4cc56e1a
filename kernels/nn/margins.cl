// The hinge losses over several classes, for dense samples x classes scores. Each kernel gives a value for every score:
// its share of the loss, or the loss's derivative by it. Needs row_reduce.cl.

kernel void multi_margin(IN(scores), INDICES_IN(targets), IN(weights), OUT(result), uint samples, uint classes, uint width,
                         uint weighted, uint squares, uint is_gradient, number margin, number scale, FAULTS) {
  ROW_EXCHANGE;
  SHARE_ROWS(width)
  EACH_ROW(samples) {
    int chosen = is_live ? CHECKED_INDEX(AT(targets)[row], classes) : -1;
    number bar = chosen < 0 ? 0.0f : margin - AT(scores)[row * classes + chosen];
    number weight = chosen < 0 ? 0.0f : weighted ? scale * AT(weights)[chosen] : scale;
    T partial = 0;
    EACH_STEP(classes) {
      for (uint other = at; other < at + n; other++) {
        if (other == (uint)chosen) continue;
        number z = bar + AT(scores)[row * classes + other];
        number share = !(z > 0.0f) ? 0.0f : is_gradient ? (squares ? 2.0f * z : 1.0f) : squares ? z * z : z;
        AT(result)[row * classes + other] = weight * share;
        partial += LANE_NUMBERS == other % LANES ? (T)(weight * share) : (T)0;
      }
    }
    number others = ROW_SUM(partial);
    if (chosen >= 0 && member == 0) AT(result)[row * classes + chosen] = is_gradient ? -others : 0.0f;
  }
}

// A sample's labels end at its first 0. `label` is -1 for one that is out of range.
#define EACH_LABEL(start) \
  for (int at = 0, label; at < classes && WHOLE(AT(labels)[(start) + at]) != 0 && \
                          (label = CHECKED_INDEX(AT(labels)[(start) + at], classes), true); at++)

// How often each class is among its sample's labels.
kernel void count_labels(INDICES_IN(labels), OUT(counts), uint elements, uint classes, FAULTS) {
  uint i = get_global_id(0), own = i % classes;
  if (i >= elements) return;
  number count = 0;
  EACH_LABEL(i - own) count += label == own;
  AT(counts)[i] = count;
}

kernel void multi_label_margin(IN(scores), INDICES_IN(labels), IN(counts), OUT(result), uint elements, uint classes,
                               uint is_gradient, number scale, FAULTS) {
  uint i = get_global_id(0), start = i - i % classes;
  if (i >= elements) return;
  number score = AT(scores)[i], count = AT(counts)[i], sum = 0;
  if (count == 0.0f) {
    EACH_LABEL(start) {
      number z = label < 0 ? 0.0f : 1.0f - AT(scores)[start + label] + score;
      if (z > 0.0f) sum += is_gradient ? 1.0f : z;
    }
  } else if (is_gradient) {
    for (uint other = start; other < start + classes; other++)
      if (AT(counts)[other] == 0.0f && 1.0f - score + AT(scores)[other] > 0.0f) sum -= count;
  }
  AT(result)[i] = scale * sum;
}
