// T holds LANES numbers, and U as many unsigned integers of the same width: wide vectors on a CPU, scalars on a GPU.
// Code written with them serves both. A strided access takes the first n lanes only; the others repeat the last of those.
// `type` is the prefix of the access macros of one element type: see src/codegen/types.rs.
#ifndef LANES

#if CPU_STYLE
#define LANES 8
#define VECTOR(scalar) JOIN(scalar, 8)
#define LANE_NUMBERS ((U)(0, 1, 2, 3, 4, 5, 6, 7))

#define DEFINE_LOAD(type) \
  __attribute__((noinline)) VECTOR(type##_number) type##_load_apart(global const type##_t *p, uint stride, uint n) { \
    type##_number lanes[LANES]; \
    for (uint i = 0; i < LANES; i++) lanes[i] = type##_get(p + min(i, n - 1) * stride); \
    return vload8(0, lanes); \
  }
#define DEFINE_STORE(type) \
  __attribute__((noinline)) void type##_store_apart(global type##_t *p, uint stride, uint n, VECTOR(type##_number) value) { \
    type##_number lanes[LANES]; \
    vstore8(value, 0, lanes); \
    for (uint i = 0; i < n; i++) type##_put(p + i * stride, lanes[i]); \
  }

#define LOAD_LANES(type, p, stride, n) \
  ((stride) == 0                       ? (VECTOR(JOIN(type, _number)))JOIN(type, _get)(p) \
   : (stride) == 1 && (n) == LANES     ? JOIN(type, _get_n)(8, p) \
                                       : JOIN(type, _load_apart)(p, stride, n))
#define STORE_LANES(type, p, stride, n, value) \
  if ((stride) == 1 && (n) == LANES) JOIN(type, _put_n)(8, p, value); else JOIN(type, _store_apart)(p, stride, n, value)

// The body of a function that gives `value` for each lane by itself, with that lane of the operands as `a` and `b`.
// In PoCL 3.1, an extreme lane spoils the others in the vector forms of sin, cos, tan, fmod and double pow.
#define RETURN_BY_LANE(scalar, first, second, value) \
  scalar firsts[LANES], seconds[LANES]; \
  vstore8(first, 0, firsts); \
  vstore8(second, 0, seconds); \
  for (uint i = 0; i < LANES; i++) { \
    scalar a = firsts[i], b = seconds[i]; \
    (void)b; \
    firsts[i] = value; \
  } \
  return vload8(0, firsts)

#else
#define LANES 1
#define VECTOR(scalar) scalar
#define LANE_NUMBERS 0u
#define DEFINE_LOAD(type)
#define DEFINE_STORE(type)
#define LOAD_LANES(type, p, stride, n) JOIN(type, _get)(p)
#define STORE_LANES(type, p, stride, n, value) JOIN(type, _put)(p, value)
#define RETURN_BY_LANE(scalar, first, second, value) return value
#endif

#define CONVERT(scalar) JOIN(convert_, VECTOR(scalar))

#if CLTORCH_WIDE_NUMBERS && CPU_STYLE
#define lane_t ulong
#else
#define lane_t uint
#endif
typedef VECTOR(number) T;
typedef VECTOR(lane_t) U;

DEFINE_LOAD(cltorch_input)
DEFINE_LOAD(cltorch_output)
DEFINE_STORE(cltorch_output)
#define load_lanes(p, stride, n) LOAD_LANES(cltorch_input, p, stride, n)
#define load_output_lanes(p, stride, n) LOAD_LANES(cltorch_output, p, stride, n)
#define store_lanes(p, stride, n, value) STORE_LANES(cltorch_output, p, stride, n, value)

#endif
