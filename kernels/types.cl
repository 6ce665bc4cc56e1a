// Stands before each of our own kernels, which are built once for each set of element types that they are given.
//
//   input_t, output_t   how the IN and the OUT tensors are stored
//   number              what both are computed in: float for floats and halves, double, or long for integers
//   index_t             float or long
//
// Halves cannot be dereferenced, so a kernel that takes them goes through these macros. Each takes a pointer.

#define input_t cltorch_input_t
#define output_t cltorch_output_t
#define index_t cltorch_index_t
#define number cltorch_input_number

#define READ cltorch_input_get
#define READ_N cltorch_input_get_n
#define READ_ALIGNED_4 cltorch_input_get_aligned_4
#define READ_OUTPUT cltorch_output_get
#define READ_OUTPUT_N cltorch_output_get_n
#define READ_OUTPUT_ALIGNED_4 cltorch_output_get_aligned_4
#define WRITE cltorch_output_put
#define WRITE_N cltorch_output_put_n
#define WRITE_ALIGNED_4 cltorch_output_put_aligned_4

#define INDICES_IN(name) global const index_t *name##_base, uint name##_offset
#define INDICES_OUT(name) global index_t *name##_base, uint name##_offset

// OpenCL C 1.1 has no `static`.
#if __OPENCL_C_VERSION__ >= 120
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE __attribute__((always_inline))
#endif
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define number2 JOIN(number, 2)
#define number4 JOIN(number, 4)
#define number8 JOIN(number, 8)
#define number16 JOIN(number, 16)

// A vector condition must have lanes as wide as the numbers that it chooses between.
#if CLTORCH_WIDE_NUMBERS
#define MASK_8 convert_long8
#else
#define MASK_8 convert_int8
#endif

#if CLTORCH_INTEGERS
#define LOWEST LONG_MIN
#define HIGHEST LONG_MAX
#else
#define LOWEST ((number)-INFINITY)
#define HIGHEST ((number)INFINITY)
#endif
#define IS_NAN(value) ((value) != (value))

// An index without its fraction.
#if CLTORCH_LONG_INDICES
#define WHOLE(index) (index)
#else
#define WHOLE(index) trunc(index)
#endif
