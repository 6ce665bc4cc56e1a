// What both element-wise kernels are told at launch; src/codegen/map writes it. Dimensions run innermost first.
//   elements, rank, first step, end of steps | sizes | for each operand: offset, strides | scalars | steps
typedef struct { uint at[WORDS]; } Words;

#define ELEMENTS w.at[0]
#define SIZE(d) w.at[4 + (d)]
#define OFFSET(k) w.at[4 + RANK + (k) * (RANK + 1)]
#define STRIDE(k, d) w.at[5 + RANK + (k) * (RANK + 1) + (d)]
#define RANDOM(word, position) random_uniform(w.at[word], w.at[(word) + 1], position)

// In an epilogue, Intel's compiler keeps the words in registers only if it is told to unroll this.
#ifdef MAP_PARAMETERS
#define FOR_DIMENSIONS UNROLL for
#else
#define FOR_DIMENSIONS for
#endif

// Fills c[from] onwards with the coordinates of the given position among those dimensions.
#define LOCATE(position, from) { \
    uint rest = position; \
    FOR_DIMENSIONS (uint d = from; d + 1 < RANK; d++) { \
      c[d] = rest % SIZE(d); \
      rest /= SIZE(d); \
    } \
    c[RANK > from ? RANK - 1 : from] = rest; \
  }

// On a CPU, a work-item walks one segment of one row, with n of its lanes in use.
#define FOR_EACH_VECTOR \
  uint segments = (SIZE(0) + SEGMENT - 1) / SEGMENT; \
  uint start = (uint)get_group_id(0) % segments * SEGMENT, end = min(SIZE(0), start + SEGMENT); \
  LOCATE((uint)get_group_id(0) / segments, 1) \
  for (uint n, i = start; c[0] = i, n = min((uint)LANES, end - i), i < end; i += LANES)

// A group must give the same bits in every kernel, so none may round a product and a sum as one. The kernel that a
// group runs in still may, and so there the pragma stands in each function.
#ifdef MAP_PARAMETERS
#define UNCONTRACTED _Pragma("OPENCL FP_CONTRACT OFF")
#else
#pragma OPENCL FP_CONTRACT OFF
#define UNCONTRACTED
#endif

#ifdef CLTORCH_ROUGH_DIVISION
// OpenCL lets a quotient be off by 2.5 ulp, which takes floor(6 / 3) to 1. What is left over sets that right.
T QUOTIENT_Float(T a, T b) {
  T rough = a / b, correction = fma(-rough, b, a) / b;
  return (isfinite(correction) & (correction != 0.0f)) ? rough + correction : rough;
}
#else
#define QUOTIENT_Float(a, b) (a / b)
#endif
#define QUOTIENT_Double(a, b) (a / b)

#if defined(CLTORCH_NATIVE_CLANG) && (defined(__FMA__) || defined(__aarch64__))
// PoCL's own is five times as slow. This is e / (e + 2), where e = exp(2 |a|) - 1 = 2^k (1 + f) - 1, within 3 ulp.
float8 TANH_Float(float8 a) {
  UNCONTRACTED
  // Adding this rounds a small number to an integer, and leaves that in the lowest bits.
  const float8 ROUNDER = 0x1.8p23f;
  const float8 twice = 2 * fabs(a), x = twice > 20 ? (float8)20 : twice;
  const float8 shifted = fma(x, (float8)M_LOG2E_F, ROUNDER), k = shifted - ROUNDER;
  // ln 2 comes in two parts, of which the first has exact multiples.
  const float8 r = fma(k, (float8)2.12194440e-4f, fma(k, (float8)-0.693359375f, x));
  float8 series = fma(r, (float8)(1.0f / 5040), (float8)(1.0f / 720));
  series = fma(r, fma(r, series, (float8)(1.0f / 120)), (float8)(1.0f / 24));
  series = fma(r, fma(r, series, (float8)(1.0f / 6)), (float8)0.5f);
  const float8 f = fma(r * r, series, r), scale = as_float8((as_uint8(shifted) + 127) << 23);
  const float8 e = fma(scale, f, scale - 1);
  return copysign(e / (e + 2), a);
}
#else
#define TANH_Float tanh
#endif
#define TANH_Double tanh

#define TRUTH(holds) ((holds) ? (T)1 : (T)0)
