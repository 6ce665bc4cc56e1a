// Vectors of halves at any address. PoCL 3.1's vstore_half8 faults unless its address is a multiple of 16, so the bits
// pass through a variable of the vector's own alignment.

#ifndef CLTORCH_HALF_VECTORS
#define CLTORCH_HALF_VECTORS(n) \
  float##n cltorch_get_halves_##n(global const half *p) { \
    ushort##n bits = vload##n(0, (global const ushort *)p); \
    return vload_half##n(0, (const half *)&bits); \
  } \
  void cltorch_put_halves_##n(global half *p, float##n value) { \
    ushort##n bits; \
    vstore_half##n(value, 0, (half *)&bits); \
    vstore##n(bits, 0, (global ushort *)p); \
  }
CLTORCH_HALF_VECTORS(4)
CLTORCH_HALF_VECTORS(8)
CLTORCH_HALF_VECTORS(16)
#endif
