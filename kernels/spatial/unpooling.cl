// Puts values back at their indices in larger planes. Where indices repeat the last one wins, as on the CPU: each
// writes its number to zeroed claims with an integer maximum, and a second pass fetches the values that won.

#define CLAIMS global uint *claims_base, uint claims_offset

kernel void claim(uint items, uint small, uint large, INDICES_IN(indices), CLAIMS, FAULTS) {
  uint i = get_global_id(0);
  if (i >= items) return;
  int index = CHECKED_INDEX(AT(indices)[i], large);
  if (index >= 0) atomic_max(AT(claims) + i / small * large + index, i + 1);
}

kernel void resolve(uint items, CLAIMS, IN(input), OUT(output)) {
  uint i = get_global_id(0);
  if (i >= items) return;
  uint winner = AT(claims)[i];
  WRITE(AT(output) + i, winner == 0 ? 0 : READ(AT(input) + winner - 1));
}

kernel void backward(uint items, uint small, uint large, INDICES_IN(indices), IN(grad_output), OUT(grad_input), FAULTS) {
  uint i = get_global_id(0);
  if (i >= items) return;
  int index = CHECKED_INDEX(AT(indices)[i], large);
  WRITE(AT(grad_input) + i, index < 0 ? 0 : READ(AT(grad_output) + (i / small * large + index)));
}
