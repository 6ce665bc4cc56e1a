// Integer arithmetic that wraps around and never traps, as src/op/primitive.rs has it on the host.

#define SIGNED JOIN(as_, VECTOR(long))
#define UNSIGNED JOIN(as_, VECTOR(ulong))
#define WRAPPING(a, operator, b) SIGNED(UNSIGNED(a) operator UNSIGNED(b))

// Dividing by 0 traps, and so does the lowest number divided by -1.
#define IS_AWKWARD(b) (((b) == (IntegerLanes)0) | ((b) == (IntegerLanes)-1))

IntegerLanes integer_quotient(IntegerLanes a, IntegerLanes b) {
  IntegerLanes quotient = a / (IS_AWKWARD(b) ? (IntegerLanes)1 : b);
  return IS_AWKWARD(b) ? WRAPPING(a, *, b) : quotient;
}

IntegerLanes integer_modulus(IntegerLanes a, IntegerLanes b) { return a % (IS_AWKWARD(b) ? (IntegerLanes)1 : b); }

IntegerLanes integer_power(IntegerLanes base, IntegerLanes power) {
  const IntegerLanes zero = 0, one = 1;
  IntegerLanes result = ((power >= zero) | (base == one) | (base == -one)) ? one : zero;
  VECTOR(ulong) rest = abs(power);
  for (int bit = 0; bit < 64; bit++, rest >>= 1) {
    result = (SIGNED(rest) & one) == one ? WRAPPING(result, *, base) : result;
    base = WRAPPING(base, *, base);
  }
  return result;
}
