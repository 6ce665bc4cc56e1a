// out = alpha * (the sum of the `splits` layers of a) + beta * c, always in the same order. With one layer it
// copies a windowed matrix into a plain one. `k` counts the batches here.
kernel void combine(PRODUCT_PARAMETERS) {
  const uint index = get_global_id(0), line = index / p.n, batch = line / p.m;
  if (batch >= p.k) return;
  const uint row = line - batch * p.m, column = index - line * p.n;
  const Address out_row = address(p.out.row, row), out_column = address(p.out.column, column);
  if (!inside(p.out, out_row, out_column)) return;

  const Address a_row = address(p.a.row, row), a_column = address(p.a.column, column);
  number sum = 0;
  _Pragma("unroll 8") for (uint split = 0; split < p.splits; split++)
    sum += element(a, a_start + origin(p.a, batch * p.splits + split), p.a, a_row, a_column);
  sum *= alpha;
  const uint c_offset = address(p.c.row, row).offset + address(p.c.column, column).offset;
  if (beta != 0) sum += beta * READ_OUTPUT(c + (c_start + origin(p.c, batch) + c_offset));
  const uint position = origin(p.out, batch) + out_row.offset + out_column.offset;
  if (STORES_RESULT) WRITE(out + (out_start + position), sum);
#if !CPU_STYLE
  MAP_FINISH(MAP_READ(position, 1), position, 1, (number4)(sum));
#endif
}
