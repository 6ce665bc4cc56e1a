// Stands before every program, users' too, so its lower-case names have a prefix. CPU_STYLE (0 or 1) and GROUP_LIMIT
// come from the device's profile, and the types from the tensors of the launch: see src/codegen/types.rs.

// A tensor parameter is a buffer and an element offset; AT(name) is its first element.
#define IN(name) global const cltorch_input_t *name##_base, uint name##_offset
#define OUT(name) global cltorch_output_t *name##_base, uint name##_offset
#define AT(name) (name##_base + name##_offset)

// The compiler is a Clang that makes code for this very processor, as PoCL's is, so its extensions can be used.
#if CPU_STYLE && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define CLTORCH_NATIVE_CLANG
// PoCL 3's vloadn and vstoren move a wide vector in pieces of four.
#define CLTORCH_UNALIGNED(type, p) ((global struct __attribute__((packed, may_alias)) { type vector; } *)(p))->vector
#define CLTORCH_LOAD(type, n, p) CLTORCH_UNALIGNED(type##n, p)
#define CLTORCH_STORE(type, n, p, value) (CLTORCH_UNALIGNED(type##n, p) = (value))
#else
#define CLTORCH_LOAD(type, n, p) vload##n(0, p)
#define CLTORCH_STORE(type, n, p, value) vstore##n(value, 0, p)
#endif

// Like get_group_id(0), for work-groups of the given size, but right in each piece of a launch that has been cut.
#define GROUP_NUMBER(size) ((uint)get_group_id(0) + (uint)(get_global_offset(0) / (size)))

// A kernel that takes indices from a tensor has a FAULTS parameter, and passes each through CHECKED_INDEX. That gives
// the 0-based form of an index from 1 to limit. For any other value it gives -1, and the next read raises an error.
#define FAULTS global uint *cltorch_faults, uint cltorch_site
#define CHECKED_INDEX(value, limit) cltorch_checked_index(cltorch_faults, cltorch_site, value, limit)

// src/runtime/executor/faults.rs reads what this writes.
int cltorch_checked_index(FAULTS, cltorch_index_t value, uint limit) {
  if (value >= 1 && value < (cltorch_index_t)2147483648u && (uint)value <= limit) return (int)value - 1;
  if (atomic_cmpxchg(cltorch_faults, 0, cltorch_site) == 0) {
    cltorch_faults[1] = limit;
    cltorch_faults[2] = CLTORCH_LONG_INDICES;
#if CLTORCH_LONG_INDICES
    vstore2(as_uint2(value), 0, cltorch_faults + 3);
#else
    cltorch_faults[3] = as_uint(value);
#endif
  }
  return -1;
}
