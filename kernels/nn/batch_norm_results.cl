// What batch normalisation does with the sums of a channel, whichever kernel has made them.

// Sums of squares are measured from an estimate of the mean, since plain ones would cancel badly. What the distances
// from the estimate add up to corrects it, so that a constant channel gets its own value.
INLINE number corrected(number squares, number distance, number count) {
  const number spread = fma(-distance, distance / count, squares);
  return spread < 0 ? 0 : spread;
}

#define TENSOR(name) name##_base, name##_offset
#define MOMENT_PARAMETERS \
  OUT(saved_mean), OUT(saved_scale), OUT(running_mean), OUT(running_variance), number momentum, number eps
#define MOMENT_ARGUMENTS TENSOR(saved_mean), TENSOR(saved_scale), TENSOR(running_mean), TENSOR(running_variance), momentum, eps

// `spread` is the sum of the squared distances from the mean.
INLINE void save_moments(MOMENT_PARAMETERS, uint channel, number mean, number spread, number count) {
  WRITE(AT(saved_mean) + channel, mean);
  WRITE(AT(saved_scale) + channel, spread == 0.0f && eps == 0.0f ? 0.0f : 1.0f / sqrt(spread / count + eps));
}

INLINE void move_averages(MOMENT_PARAMETERS, uint channel, number mean, number spread, number count) {
  const number old_mean = READ_OUTPUT(AT(running_mean) + channel), old_variance = READ_OUTPUT(AT(running_variance) + channel);
  WRITE(AT(running_mean) + channel, fma(momentum, mean, (1.0f - momentum) * old_mean));
  WRITE(AT(running_variance) + channel, fma(momentum, spread / (count - 1.0f), (1.0f - momentum) * old_variance));
}

// `projections` is 2 x channels. With `accumulates`, `rate` times their gradients are added to the last two tensors.
#define PROJECTION_PARAMETERS \
  OUT(projections), uint channels, uint accumulates, number rate, IN(scales), OUT(grad_weight), OUT(grad_bias)
#define PROJECTION_ARGUMENTS \
  TENSOR(projections), channels, accumulates, rate, TENSOR(scales), TENSOR(grad_weight), TENSOR(grad_bias)

// Both take the sum of the gradient, and that of its product with the centred input.
INLINE void save_projections(PROJECTION_PARAMETERS, uint channel, number sum, number product) {
  WRITE(AT(projections) + channel, sum);
  WRITE(AT(projections) + channels + channel, product);
}

INLINE void add_gradients(PROJECTION_PARAMETERS, uint channel, number sum, number product) {
  if (!accumulates) return;
  const number old_weight = READ_OUTPUT(AT(grad_weight) + channel), old_bias = READ_OUTPUT(AT(grad_bias) + channel);
  WRITE(AT(grad_weight) + channel, fma(product * READ(AT(scales) + channel), rate, old_weight));
  WRITE(AT(grad_bias) + channel, fma(sum, rate, old_bias));
}
