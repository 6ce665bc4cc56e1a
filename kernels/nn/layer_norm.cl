// The modules of nn.LayerNormalization from CSubTable on, for a GPU and in floats. A row stays in registers
// as it passes through them. Needs row_reduce.cl and divisor.cl.
//
//   WIDTH   how many work-items share a row: they are a team
//   STEPS   the most elements of a row that one work-item holds
//   HOLDS_WEIGHTS   whether the backward pass has registers to spare for the weights

typedef struct { uint rows, features, is_affine; } Layer;

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_LIMIT, 1, 1))) void
// As SHARE_ROWS, but in constants. The elements of a work-item are then at fixed distances from one address.
#define TEAMS \
  enum { members = WIDTH, group_rows = GROUP_LIMIT / WIDTH }; \
  const uint member = get_local_id(0) % members, own_row = get_local_id(0) / members; \
  const uint held = (layer.features + members - 1 - member) / members;
#define EACH_HELD(count) UNROLL for (int i = 0; i < STEPS; i++) if (i < (count))
#define EACH_FEATURE EACH_HELD(is_live ? held : 0)
#define IN_VECTOR(name) (AT(name) + member)[i * members]
#define IN_ROW(name) (AT(name) + (row * layer.features + member))[i * members]

// Two factors that together divide by a norm, of any size. A division for each element would take many registers.
INLINE float2 reciprocal(float norm) {
  const float scale = norm > 0x1p64f ? 0x1p-64f : norm < 0x1p-64f ? 0x1p64f : 1;
  return (float2)(1 / (norm * scale), scale);
}
#define OVER_NORM(value) ((value) * by_norm.x * by_norm.y)

// CSubTable pairs elements by their positions, and the matrix of means may have other sizes than the input.
typedef struct { Divisor columns; uint row_stride, column_stride; } Means;

INLINE uint offset_of_mean(const Means layout, uint position) {
  const uint column = take_digit(&position, layout.columns);
  return position * layout.row_stride + column * layout.column_stride;
}

// The results are, in the order of the modules: the input less the means, its length, that divided by its length, and
// then that times `factor`, times the weight, and plus the bias. `least_norm` is the root of Normalize's eps.
KERNEL forward(IN(input), IN(means), IN(weight), IN(bias), OUT(centred), OUT(norms), OUT(normalised), OUT(scaled),
               OUT(weighted), OUT(shifted), const Layer layer, const Means layout, float least_norm, float factor) {
  ROW_EXCHANGE;
  TEAMS
  // The means have just been taken, so the last rows are the likeliest to be in the cache.
  const uint row = (get_num_groups(0) - 1 - get_group_id(0)) * group_rows + own_row, is_live = row < layer.rows;
  float values[STEPS], own_means[STEPS], weights[STEPS], biases[STEPS], largest = 0, squares = 0;
  EACH_FEATURE values[i] = IN_ROW(input), own_means[i] = AT(means)[offset_of_mean(layout, row * layer.features + member + i * members)];
  EACH_FEATURE values[i] -= own_means[i], largest = fmax(largest, fabs(values[i]));
  // Measured in a unit near the largest value, no square overflows or vanishes. The unit and its inverse are normal.
  const float unit = clamp(fmax(ROW_MAX(largest), least_norm), 0x1p-126f, 0x1p126f), inverse = 1 / unit;
  EACH_FEATURE squares += (values[i] * inverse) * (values[i] * inverse);
  const float norm = unit * sqrt(ROW_SUM(squares) + (least_norm * inverse) * (least_norm * inverse));
  const float2 by_norm = reciprocal(norm);
  if (layer.is_affine) EACH_FEATURE weights[i] = IN_VECTOR(weight), biases[i] = IN_VECTOR(bias);
  if (is_live && member == 0) AT(norms)[row] = norm;
  EACH_FEATURE {
    float value = IN_ROW(centred) = values[i];
    IN_ROW(normalised) = value = OVER_NORM(value);
    IN_ROW(scaled) = value *= factor;
    if (!layer.is_affine) continue;
    IN_ROW(weighted) = value *= weights[i];
    IN_ROW(shifted) = value + biases[i];
  }
}

// Gives the gradient by `centred`. `partials` gets the gradients of the weight and then those of the bias, each as a
// matrix with a row for each team.
KERNEL backward(IN(grad_output), IN(centred), IN(norms), IN(weight), OUT(grad_centred), OUT(partials), const Layer layer,
                float factor) {
  ROW_EXCHANGE;
  TEAMS
  float grad_weight[STEPS], grad_bias[STEPS];
  EACH_HELD(STEPS) grad_weight[i] = grad_bias[i] = 0;
  EACH_ROW(layer.rows) {
    float gradients[STEPS], values[STEPS], weights[STEPS], products = 0;
    const float2 by_norm = reciprocal(is_live ? AT(norms)[row] : 1);
    EACH_FEATURE gradients[i] = IN_ROW(grad_output), values[i] = IN_ROW(centred);
    if (HOLDS_WEIGHTS && layer.is_affine) EACH_FEATURE weights[i] = IN_VECTOR(weight);
    EACH_FEATURE {
      values[i] = OVER_NORM(values[i]);
      if (layer.is_affine) {
        grad_weight[i] += gradients[i] * (values[i] * factor), grad_bias[i] += gradients[i];
        gradients[i] *= HOLDS_WEIGHTS ? weights[i] : IN_VECTOR(weight);
      }
      gradients[i] *= factor;
      products += gradients[i] * values[i];
    }
    const float along = ROW_SUM(products);
    EACH_FEATURE IN_ROW(grad_centred) = OVER_NORM(gradients[i] - values[i] * along);
  }

  if (!layer.is_affine) return;
  uint row = get_group_id(0) * group_rows + own_row;
  EACH_HELD(held) IN_ROW(partials) = grad_weight[i];
  row += get_num_groups(0) * group_rows;
  EACH_HELD(held) IN_ROW(partials) = grad_bias[i];
}
