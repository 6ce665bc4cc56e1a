// PREFETCH(p) starts to bring a line of global memory into a CPU's caches. Any address is allowed.
#if defined(CLTORCH_NATIVE_CLANG)
// PoCL 3's own prefetch() does nothing.
#define PREFETCH(p) __builtin_prefetch((const void *)(size_t)(p))
#elif CPU_STYLE
#define PREFETCH(p) prefetch((global const uchar *)(p), 1)
#else
#define PREFETCH(p) (void)0
#endif
