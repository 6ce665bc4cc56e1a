// The nearest value that a half can hold.
FloatLanes round_to_half(FloatLanes value) {
  VECTOR(ushort) bits;
#if CPU_STYLE
  vstore_half8(value, 0, (half *)&bits);
  return vload_half8(0, (half *)&bits);
#else
  vstore_half(value, 0, (half *)&bits);
  return vload_half(0, (half *)&bits);
#endif
}
