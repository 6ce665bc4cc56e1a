// Stands before every program. CPU_STYLE (0 or 1) and GROUP_LIMIT come from the device's profile.

// A tensor parameter is a buffer and an element offset; AT(name) is its first element.
#define IN(name) global const float *name##_base, uint name##_offset
#define OUT(name) global float *name##_base, uint name##_offset
#define AT(name) (name##_base + name##_offset)

// A kernel that takes indices from a tensor has a FAULTS parameter, and passes each through CHECKED_INDEX. That gives
// the 0-based form of an index from 1 to limit. For any other value it gives -1, and the next read raises an error.
#define FAULTS global uint *cltorch_faults, uint cltorch_site
#define CHECKED_INDEX(value, limit) cltorch_checked_index(cltorch_faults, cltorch_site, value, limit)

int cltorch_checked_index(FAULTS, float value, uint limit) {
  if (value >= 1.0f && value < 2147483648.0f && (uint)value <= limit) return (int)value - 1;
  if (atomic_cmpxchg(cltorch_faults, 0, cltorch_site) == 0) {
    cltorch_faults[1] = as_uint(value);
    cltorch_faults[2] = limit;
  }
  return -1;
}
