// The product for CPUs: one work-item to a block of the result, with no local memory and no barriers. It copies
// up to TILE_M rows of a, TILE_K deep, to where they stay in the second-level cache, and runs them past one panel
// of b after another in the first, keeping PART_M rows of 16 sums in vector registers.

enum { PANEL = 16, A_PITCH = TILE_K + 8 };

// The lines and lanes of a copy, either of which may be the operand's rows.
typedef struct { Axis axis; uint first, count; } Range;

// pack() sets to[line * pitch + lane] to the operand's element there.
#if WINDOWED

#define LANE(i) READ(data + at.s##i)

INLINE void pack(number *to, uint pitch, global const input_t *data, uint start, const Matrix x, uint batch,
                 const Range lines, const Range lanes) {
  // Lanes go in eights; spare ones repeat the last.
  uint offsets[TILE_K] __attribute__((aligned(32)));
  Position positions[TILE_K] __attribute__((aligned(64)));
  bool adjacent[TILE_K / 8];
  const uint eights = (lanes.count + 7) / 8;
  ROLLED for (uint lane = 0; lane < 8 * eights; lane++) {
    const Address at = address(lanes.axis, lanes.first + min(lane, lanes.count - 1));
    offsets[lane] = start + origin(x, batch) + at.offset;
    positions[lane] = at.position + POSITION(x.low, 0);
    adjacent[lane / 8] = lane % 8 == 0 || (adjacent[lane / 8] && offsets[lane] == offsets[lane - 1] + 1);
  }
  ROLLED for (size_t line = 0; line < lines.count; line++) {
    const Address down = address(lines.axis, lines.first + line);
    ROLLED for (size_t i = 0; i < eights; i++) {
      const Position8 low = ((Position8 *)positions)[i] + down.position;
      const int8 wanted = convert_int8(OUTSIDE(x, low) == 0);
      // What lies in the padding reads the view's first element, which costs less than a branch.
      const uint8 at = wanted ? ((uint8 *)offsets)[i] + down.offset : (uint8)start;
      const number8 values = adjacent[i] && (wanted.s0 & wanted.s7)
                              ? READ_N(8, data + at.s0)
                              : (number8)(LANE(0), LANE(1), LANE(2), LANE(3), LANE(4), LANE(5), LANE(6), LANE(7));
      ((number8 *)(to + line * pitch))[i] = select((number8)0, values, MASK_8(wanted));
    }
  }
}

#else

INLINE void transpose_8_by_8(number *to, uint pitch, global const input_t *from, size_t stride) {
  number8 x[8], y[8];
  UNROLL for (int i = 0; i < 4; i++) {
    x[i] = (number8)(READ_N(4, from + i * stride), READ_N(4, from + (i + 4) * stride));
    x[i + 4] = (number8)(READ_N(4, from + i * stride + 4), READ_N(4, from + (i + 4) * stride + 4));
  }
  UNROLL for (int i = 0; i < 8; i += 2) {
    y[i] = (number8)(x[i].s0, x[i + 1].s0, x[i].s1, x[i + 1].s1, x[i].s4, x[i + 1].s4, x[i].s5, x[i + 1].s5);
    y[i + 1] = (number8)(x[i].s2, x[i + 1].s2, x[i].s3, x[i + 1].s3, x[i].s6, x[i + 1].s6, x[i].s7, x[i + 1].s7);
  }
  UNROLL for (int i = 0; i < 4; i++) {
    const number8 upper = y[i / 2 * 4 + i % 2], lower = y[i / 2 * 4 + i % 2 + 2];
    *(number8 *)(to + 2 * i * pitch) = (number8)(upper.s01, lower.s01, upper.s45, lower.s45);
    *(number8 *)(to + (2 * i + 1) * pitch) = (number8)(upper.s23, lower.s23, upper.s67, lower.s67);
  }
}

INLINE void pack(number *to, uint pitch, global const input_t *data, uint start, const Matrix x, uint batch,
                 const Range lines, const Range lanes) {
  const size_t down = lines.axis.stride[0], across = lanes.axis.stride[0];
  data += start + origin(x, batch) + lines.first * down + lanes.first * across;
  const uint quick_lanes = lanes.count & ~7u;
  const uint quick_lines = across == 1 ? lines.count : down == 1 ? lines.count & ~7u : 0;
  if (across == 1) {
    ROLLED for (size_t line = 0; line < quick_lines; line++)
      ROLLED for (size_t lane = 0; lane < quick_lanes; lane += 8)
        *(number8 *)(to + line * pitch + lane) = READ_N(8, data + line * down + lane);
  } else {
    ROLLED for (size_t lane = 0; lane < quick_lanes; lane += 8)
      ROLLED for (size_t line = 0; line < quick_lines; line += 8)
        transpose_8_by_8(to + line * pitch + lane, pitch, data + line + lane * across, across);
  }
  ROLLED for (size_t line = quick_lanes == lanes.count ? quick_lines : 0; line < lines.count; line++)
    ROLLED for (size_t lane = line < quick_lines ? quick_lanes : 0; lane < lanes.count; lane++)
      to[line * pitch + lane] = READ(data + (line * down + lane * across));
}

#endif

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void product(PRODUCT_PARAMETERS) {
  number left[TILE_M * A_PITCH] __attribute__((aligned(64)));
  number16 right[TILE_K];
  const Block block = block_of(p, GROUP_NUMBER(1));
  const uint rows = min(p.m - block.row, p.block_m), column_end = min(block.column + p.block_n, p.n);
  out_start += origin(p.out, block.layer);

  // Equal rounds, so that the last is not a sliver.
  const uint rounds = (block.k_end - block.k + TILE_K - 1) / TILE_K;
  const uint round_depth = ((block.k_end - block.k + rounds - 1) / rounds + 7) & ~7u;
  ROLLED for (uint k = block.k; k < block.k_end; k += round_depth) {
    const uint depth = min(block.k_end - k, round_depth);
    const Range a_rows = {p.a.row, block.row, rows}, a_columns = {p.a.column, k, depth};
    pack(left, A_PITCH, a, a_start, p.a, block.batch, a_rows, a_columns);
    // Spare rows and lanes are zeroed: what the stack holds might be denormal, and slow.
    ROLLED for (uint row = rows; row % PART_M != 0; row++)
      ROLLED for (uint i = 0; i < depth; i += 8) *(number8 *)(left + row * A_PITCH + i) = 0;

    // Later rounds add to what the first has stored.
    const bool again = k > block.k;
    global const output_t *added = again ? out : c;
    const uint added_start = again ? out_start : c_start + origin(p.c, block.batch);
    const Matrix from = again ? p.out : p.c;
    const number scale = again ? 1 : beta;
    Address out_rows[TILE_M];
    uint added_rows[TILE_M];
    ROLLED for (uint row = 0; row < rows; row++) {
      out_rows[row] = address(p.out.row, block.row + row);
      added_rows[row] = added_start + address(from.row, block.row + row).offset;
    }

    ROLLED for (uint column = block.column; column < column_end; column += PANEL) {
      const uint width = min(column_end - column, (uint)PANEL);
      if (width < PANEL) {
        ROLLED for (uint i = 0; i < depth; i++) right[i] = 0;
      }
      const Range b_rows = {p.b.row, column, width}, b_columns = {p.b.column, k, depth};
      pack((number *)right, PANEL, b, b_start, p.b, block.batch, b_columns, b_rows);
      Address out_columns[PANEL];
      uint added_columns[PANEL];
      bool whole = width == PANEL && !is_clipped(p.out), added_adjacent = true, added_same = true;
      ROLLED for (uint j = 0; j < width; j++) {
        out_columns[j] = address(p.out.column, column + j);
        added_columns[j] = address(from.column, column + j).offset;
        whole &= out_columns[j].offset == out_columns[0].offset + j;
        added_adjacent &= added_columns[j] == added_columns[0] + j;
        added_same &= added_columns[j] == added_columns[0];
      }
      whole &= added_adjacent || added_same;

      ROLLED for (uint top = 0; top < rows; top += PART_M) {
        number16 sums[PART_M], done[PART_M];
        UNROLL for (int i = 0; i < PART_M; i++) sums[i] = 0;
        const number *terms = left + top * A_PITCH;
        _Pragma("unroll 2") for (size_t step = 0; step < depth; step++)
          UNROLL for (int i = 0; i < PART_M; i++) sums[i] += terms[i * A_PITCH + step] * right[step];
        UNROLL for (int i = 0; i < PART_M; i++) done[i] = alpha * sums[i];

        ROLLED for (uint i = 0, row = top; i < PART_M && row < rows; i++, row++) {
          global output_t *to = out + (out_start + out_rows[row].offset + out_columns[0].offset);
          if (whole) {
            number16 value = done[i];
            global const output_t *first = added + (added_rows[row] + added_columns[0]);
            if (scale != 0) value += scale * (added_same ? (number16)READ_OUTPUT(first) : READ_OUTPUT_N(16, first));
            WRITE_N(16, to, value);
            continue;
          }
          ROLLED for (uint j = 0; j < width; j++) {
            if (!inside(p.out, out_rows[row], out_columns[j])) continue;
            number value = ((number *)done)[i * PANEL + j];
            if (scale != 0) value += scale * READ_OUTPUT(added + (added_rows[row] + added_columns[j]));
            WRITE(out + (out_start + out_rows[row].offset + out_columns[j].offset), value);
          }
        }
      }
    }
  }
#if HAS_MAP
  // The block is still in the cache. Its columns are taken in runs that are contiguous in the result.
  ROLLED for (uint column = block.column, length; column < column_end; column += length) {
    const uint first = address(p.out.column, column).offset;
    for (length = 1; column + length < column_end; length++)
      if (address(p.out.column, column + length).offset != first + length) break;
    ROLLED for (uint row = block.row; row < block.row + rows; row++)
      MAP_RANGE(origin(p.out, block.layer) + address(p.out.row, row).offset + first, length);
  }
#endif
}
