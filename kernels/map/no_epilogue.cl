// How a kernel runs its epilogue, a group of element-wise operations, and what stands in when it has none.
// It takes MAP_PARAMETERS last. A position counts the elements of its result, or for a reduction those of its input.
//
//   on a CPU   MAP_RANGE(first, count)    once those elements are stored, or before they are read
//   on a GPU   MAP_READ(position, width)  starts to load the map's other operands, for 1 element or for an aligned 4
//              MAP_FINISH(inputs, position, width, values)
//                                         takes the result's values as a vector of 4, or gives the input's
//              HAS_EPILOGUE               whether the map takes the values of the kernel's result
//              STORES_RESULT              whether the kernel must still store its result
//              RESULT_SLICES              if not 0, a tiled product runs the map after its stores, on so many slices of
//                                         its columns
#ifdef HAS_MAP
#define MAP_RANGE(first, count) map_range(first, count MAP_ARGUMENTS)
#define MAP_READ(position, width) map_read(position, width MAP_ARGUMENTS)
#define MAP_FINISH(inputs, position, width, values) map_finish(inputs, position, width, values MAP_ARGUMENTS)
#define HAS_EPILOGUE SHARES_RESULT
#define STORES_RESULT (CPU_STYLE || IS_STORED)
#else
#define HAS_MAP 0
#define MAP_PARAMETERS
#define MAP_ARGUMENTS
typedef int MapInputs;
#define MAP_RANGE(first, count) (void)0
#define MAP_READ(position, width) 0
#define MAP_FINISH(inputs, position, width, values) (void)(inputs)
#define HAS_EPILOGUE 0
#define STORES_RESULT 1
#define RESULT_SLICES 0
#endif
