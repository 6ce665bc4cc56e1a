// The entry points of softmax.cl and likelihood.cl: each alone, and the two together in either pass.

kernel void softmax(SOFTMAX_PARAMETERS) {
  ROW_EXCHANGE;
  SOFTMAX;
}

kernel void likelihood(LIKELIHOOD_PARAMETERS) {
  ROW_EXCHANGE;
  LIKELIHOOD;
}

// For a grid of one work-group.
kernel void softmax_likelihood(SOFTMAX_PARAMETERS, LIKELIHOOD_PARAMETERS) {
  ROW_EXCHANGE;
  SOFTMAX;
  barrier(CLK_GLOBAL_MEM_FENCE);
  LIKELIHOOD;
}

kernel void likelihood_gradient(LIKELIHOOD_GRADIENT_PARAMETERS) { LIKELIHOOD_GRADIENT; }

kernel void softmax_gradient(SOFTMAX_GRADIENT_PARAMETERS) {
  ROW_EXCHANGE;
  SOFTMAX_GRADIENT;
}

// Each work-item reads only the elements that it has written itself.
kernel void likelihood_softmax_gradient(LIKELIHOOD_GRADIENT_PARAMETERS, SOFTMAX_GRADIENT_PARAMETERS) {
  ROW_EXCHANGE;
  LIKELIHOOD_GRADIENT;
  SOFTMAX_GRADIENT;
}
