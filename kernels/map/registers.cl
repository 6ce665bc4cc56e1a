// A register of the general kernel holds the bits of a value of any arithmetic that the program knows.

#if MIXED
typedef VECTOR(ulong) Register;
#define PACK_Float(value) CONVERT(ulong)(JOIN(as_, VECTOR(uint))(value))
#define UNPACK_Float(bits) JOIN(as_, VECTOR(float))(CONVERT(uint)(bits))
#define PACK_Double UNSIGNED
#define UNPACK_Double JOIN(as_, VECTOR(double))
#define PACK_Integer UNSIGNED
#define UNPACK_Integer SIGNED
#else
typedef FloatLanes Register;
#define PACK_Float(value) (value)
#define UNPACK_Float(bits) (bits)
#endif
