// Puts values back at their indices in larger planes. Where indices repeat the last one wins, as on the CPU: each
// writes its number to the zeroed output with an integer maximum, and a second pass swaps the numbers for values.

kernel void claim(uint items, uint small, uint large, IN(indices), OUT(output), FAULTS) {
  uint i = get_global_id(0);
  if (i >= items) return;
  int index = CHECKED_INDEX(AT(indices)[i], large);
  if (index >= 0) atomic_max((global uint *)AT(output) + i / small * large + index, i + 1);
}

kernel void resolve(uint items, IN(input), OUT(output)) {
  uint i = get_global_id(0);
  if (i >= items) return;
  global uint *cell = (global uint *)AT(output) + i;
  if (*cell != 0) *cell = as_uint(AT(input)[*cell - 1]);
}

kernel void backward(uint items, uint small, uint large, IN(indices), IN(grad_output), OUT(grad_input), FAULTS) {
  uint i = get_global_id(0);
  if (i >= items) return;
  int index = CHECKED_INDEX(AT(indices)[i], large);
  AT(grad_input)[i] = index < 0 ? 0.0f : AT(grad_output)[i / small * large + index];
}
