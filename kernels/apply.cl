// The frame of a statement given to apply_on_gpu. Its own names have a prefix, to leave the others to the statement.

kernel void apply(OUT(cltorch_x), IN(cltorch_y), IN(cltorch_z), uint cltorch_count) {
  size_t cltorch_at = get_global_id(0);
  if (cltorch_at >= cltorch_count) return;
  cltorch_input_number x = cltorch_output_get(AT(cltorch_x) + cltorch_at), *out = &x;
#if INPUTS > 0
  const cltorch_input_number y = cltorch_input_get(AT(cltorch_y) + cltorch_at), *in1 = &y;
#endif
#if INPUTS > 1
  const cltorch_input_number z = cltorch_input_get(AT(cltorch_z) + cltorch_at), *in2 = &z;
#endif
  {
#line 1
$STATEMENT
  ;}
  cltorch_output_put(AT(cltorch_x) + cltorch_at, x);
}
