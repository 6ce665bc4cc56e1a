// Interprets any fused group, so that what runs seldom costs no build. A step is four bytes: a code and its
// operands. Step i leaves its value in register i. src/codegen/map/general.rs writes the functions that are called.

#define RANK w.at[1]
#define PARAMETER(k) global float *p##k,
#define CHOICE(k) case k: p = p##k; break;

#if LOCAL_WORDS
// To index an argument by a variable, AMD's compiler would copy it to each work-item's scratch memory, and Mesa 22's
// would crash.
kernel void map(EACH_OPERAND(PARAMETER) const Words given) {
  local Words w;
  if (get_local_id(0) == 0) w = given;
  barrier(CLK_LOCAL_MEM_FENCE);
#else
kernel void map(EACH_OPERAND(PARAMETER) const Words w) {
#endif
  uint c[MOST_RANK];
  Register registers[MOST_VALUES];
#if CPU_STYLE
  FOR_EACH_VECTOR
#else
  const uint n = 1;
  if (get_global_id(0) >= ELEMENTS) return;
  LOCATE(get_global_id(0), 0)
#endif
  for (uint at = w.at[2]; at < w.at[3]; at++) {
    uint code = w.at[at] & 255, first = w.at[at] >> 8 & 255, second = w.at[at] >> 16 & 255, third = w.at[at] >> 24;
    Register value;
    if (code >= FIRST_PRIMITIVE) {
      value = apply(code - FIRST_PRIMITIVE, registers[first], registers[second], registers[third]);
    } else if (code == LOAD_SCALAR) {
      value = scalar(third, w.at[first], w.at[second]);
    } else if (MIXED && code == CAST) {
      value = cast(third, registers[first]);
    } else {
      uint address = OFFSET(first), stride = STRIDE(first, 0);
      for (uint d = 0; d < RANK; d++) address += c[d] * STRIDE(first, d);
      global float *p = p0;
      switch (first) { EACH_OPERAND(CHOICE) }
      if (code == STORE) {
        store(third, p, address, stride, n, registers[second]);
        continue;
      }
      U position = address + LANE_NUMBERS * stride;
      if (code == LOAD) value = load(third, p, address, stride, n);
      else if (code == POSITION) value = from_position(third, position);
      else value = PACK_Float(RANDOM(second, position));
    }
    registers[at - w.at[2]] = value;
  }
}
