// T and U hold LANES floats or uints: wide vectors on a CPU, scalars on a GPU. Code written with them serves both.
// A strided access takes the first n lanes only; the others repeat the last of those.

#if CPU_STYLE
#define LANES 8
typedef float8 T;
typedef uint8 U;
#define LANE_NUMBERS ((U)(0, 1, 2, 3, 4, 5, 6, 7))
#define to_floats convert_float8

__attribute__((noinline)) T load_apart(global const float *p, uint stride, uint n) {
  float lanes[LANES];
  for (uint i = 0; i < LANES; i++) lanes[i] = p[min(i, n - 1) * stride];
  return vload8(0, lanes);
}

__attribute__((noinline)) void store_apart(global float *p, uint stride, uint n, T value) {
  float lanes[LANES];
  vstore8(value, 0, lanes);
  for (uint i = 0; i < n; i++) p[i * stride] = lanes[i];
}

#define load_lanes(p, stride, n) \
  ((stride) == 0 ? (T)(*(p)) : (stride) == 1 && (n) == LANES ? vload8(0, p) : load_apart(p, stride, n))
#define store_lanes(p, stride, n, value) \
  if ((stride) == 1 && (n) == LANES) vstore8(value, 0, p); else store_apart(p, stride, n, value)

#else
#define LANES 1
typedef float T;
typedef uint U;
#define LANE_NUMBERS 0u
#define to_floats convert_float
#define load_lanes(p, stride, n) (*(p))
#define store_lanes(p, stride, n, value) *(p) = (value)
#endif
