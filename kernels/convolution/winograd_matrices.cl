// The matrices of Winograd's F(4 x 4, 3 x 3) (Lavin and Gray, 2016). Needs lanes.cl.
//
// A tile of 6 x 6 inputs d and a filter g give 4 x 4 outputs as At [(G g Gt) * (Bt d B)] A, where * multiplies
// element by element. Summed over channels, that is 36 matrix products, one for each layer of the transformed tensors.

// The polynomials are evaluated at 0, at plus and minus these, and at infinity. They round less than 1 and 2 do.
#define NEAR 0.625f
#define FAR 1.5f
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)
#define SCALE_0 (1 / (NEAR2 * FAR2))
#define SCALE_NEAR (1 / (2 * NEAR2 * (NEAR2 - FAR2)))
#define SCALE_FAR (1 / (2 * FAR2 * (FAR2 - NEAR2)))

// Each of these multiplies a line of a 6 x 6 array by one matrix, in place. The line's elements are `s` apart.

INLINE void times_bt(T *v, int s) {
  const T even_near = v[4 * s] - FAR2 * v[2 * s], odd_near = NEAR * (v[3 * s] - FAR2 * v[s]);
  const T even_far = v[4 * s] - NEAR2 * v[2 * s], odd_far = FAR * (v[3 * s] - NEAR2 * v[s]);
  v[0] = NEAR2 * FAR2 * v[0] - (NEAR2 + FAR2) * v[2 * s] + v[4 * s];
  v[5 * s] = NEAR2 * FAR2 * v[s] - (NEAR2 + FAR2) * v[3 * s] + v[5 * s];
  v[s] = even_near + odd_near, v[2 * s] = even_near - odd_near;
  v[3 * s] = even_far + odd_far, v[4 * s] = even_far - odd_far;
}

INLINE void times_g(T *v, int s) {
  const T even_near = SCALE_NEAR * (v[0] + NEAR2 * v[2 * s]), odd_near = SCALE_NEAR * NEAR * v[s];
  const T even_far = SCALE_FAR * (v[0] + FAR2 * v[2 * s]), odd_far = SCALE_FAR * FAR * v[s];
  v[0] *= SCALE_0, v[5 * s] = v[2 * s];
  v[s] = even_near + odd_near, v[2 * s] = even_near - odd_near;
  v[3 * s] = even_far + odd_far, v[4 * s] = even_far - odd_far;
}

INLINE void times_gt(T *v, int s) {
  const T even_near = SCALE_NEAR * (v[s] + v[2 * s]), odd_near = SCALE_NEAR * (v[s] - v[2 * s]);
  const T even_far = SCALE_FAR * (v[3 * s] + v[4 * s]), odd_far = SCALE_FAR * (v[3 * s] - v[4 * s]);
  v[0] = SCALE_0 * v[0] + even_near + even_far;
  v[s] = NEAR * odd_near + FAR * odd_far;
  v[2 * s] = NEAR2 * even_near + FAR2 * even_far + v[5 * s];
}

INLINE void times_a(T *v, int s) {
  const T even_near = v[0] + NEAR2 * v[2 * s], odd_near = NEAR * (v[s] + NEAR2 * v[3 * s]);
  const T even_far = v[0] + FAR2 * v[2 * s], odd_far = FAR * (v[s] + FAR2 * v[3 * s]);
  v[5 * s] = v[3 * s];
  v[s] = even_near + odd_near, v[2 * s] = even_near - odd_near;
  v[3 * s] = even_far + odd_far, v[4 * s] = even_far - odd_far;
}

INLINE void times_at(T *v, int s) {
  const T even_near = v[s] + v[2 * s], odd_near = v[s] - v[2 * s];
  const T even_far = v[3 * s] + v[4 * s], odd_far = v[3 * s] - v[4 * s];
  v[0] += even_near + even_far;
  v[s] = NEAR * odd_near + FAR * odd_far;
  v[2 * s] = NEAR2 * even_near + FAR2 * even_far;
  v[3 * s] = NEAR * NEAR2 * odd_near + FAR * FAR2 * odd_far + v[5 * s];
}

// Turns the top left `from` x `from` of an array into its top left `to` x `to`.
#define TRANSFORM(times, array, from, to) \
  UNROLL for (int i = 0; i < from; i++) times(array + i, 6); \
  UNROLL for (int i = 0; i < to; i++) times(array + 6 * i, 1)
