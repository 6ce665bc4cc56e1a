// The counter-based generator Philox-2x32-10: uniform in [0, 1), from a 64-bit key and a position. Needs lanes.cl.
T random_uniform(uint key_low, uint key_high, U position) {
  U left = position, right = (U)key_high;
  for (int round = 0; round < 10; round++) {
    U high = mul_hi(left, (U)0xD256D193u);
    U low = left * 0xD256D193u;
    left = high ^ right ^ key_low;
    right = low;
    key_low += 0x9E3779B9u;
  }
  return CONVERT(float)(left >> 8) * 0x1p-24f;
}
