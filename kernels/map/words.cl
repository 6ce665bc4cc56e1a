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
#define TRUTH(holds) ((holds) ? (T)1 : (T)0)
