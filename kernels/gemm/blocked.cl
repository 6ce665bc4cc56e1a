// The product for CPUs: one work-item to a block of the result, with no local memory and no barriers. It copies
// up to TILE_M rows of a, TILE_K deep, to where they stay in the second-level cache, and runs them past one panel
// of b after another in the first, keeping PART_M rows of 16 sums in vector registers. Needs prefetch.cl.

enum { PANEL = 16, A_PITCH = TILE_K + 8 };
// In elements.
enum { CACHE_LINE = 64 / sizeof(input_t) };

// The lines and lanes of a copy, either of which may be the operand's rows.
typedef struct { Axis axis; uint first, count; } Range;

// Sets to[line * pitch + lane] to from[starts[lane] + line], for eight of each.
INLINE void transpose_8_by_8(number *to, uint pitch, global const input_t *from, const size_t *starts) {
  number8 x[8], y[8];
  UNROLL for (int i = 0; i < 4; i++) {
    x[i] = (number8)(READ_N(4, from + starts[i]), READ_N(4, from + starts[i + 4]));
    x[i + 4] = (number8)(READ_N(4, from + starts[i] + 4), READ_N(4, from + starts[i + 4] + 4));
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

// pack() sets to[line * pitch + lane] to the operand's element there. `places` has the address of each line.
#if WINDOWED

#define LANE(i) READ(data + at.s##i)

INLINE void locate_lines(Address *places, const Range lines) {
  ROLLED for (uint line = 0; line < lines.count; line++) places[line] = address(lines.axis, lines.first + line);
}

INLINE void pack(number *to, uint pitch, global const input_t *data, uint start, const Matrix x, uint batch,
                 const Range lines, const Address *places, const Range lanes) {
  // Lanes go in eights; spare ones repeat the last.
  ROLLED for (uint first = 0; first < lanes.count; first += 8, to += 8) {
    uint each_offset[8];
    Position each_position[8];
    ROLLED for (uint i = 0; i < 8; i++) {
      const Address at = address(lanes.axis, lanes.first + min(first + i, lanes.count - 1));
      each_offset[i] = start + origin(x, batch) + at.offset;
      each_position[i] = at.position + POSITION(x.low, 0);
    }
    const uint8 offsets = vload8(0, each_offset), steps = (uint8)(0, 1, 2, 3, 4, 5, 6, 7);
    const Position8 positions = vload8(0, each_position);
    const uint spacing = all(offsets == offsets.s0 + steps) ? 1 : all(offsets == offsets.s0 + 2 * steps) ? 2 : 0;

    if (spacing == 1 && !is_clipped(x)) {
      ROLLED for (size_t line = 0; line < lines.count; line++)
        *(number8 *)(to + line * pitch) = READ_N(8, data + (offsets.s0 + places[line].offset));
      continue;
    }
    ROLLED for (size_t line = 0; line < lines.count; line++) {
      if (!is_clipped(x) && line + 8 <= lines.count && places[line + 1].offset == places[line].offset + 1) {
        bool are_adjacent = true;
        UNROLL for (uint i = 2; i < 8; i++) are_adjacent &= places[line + i].offset == places[line].offset + i;
        if (are_adjacent) {
          size_t starts[8];
          UNROLL for (int i = 0; i < 8; i++) starts[i] = each_offset[i] + places[line].offset;
          transpose_8_by_8(to + line * pitch, pitch, data, starts);
          line += 7;
          continue;
        }
      }
      const Position8 low = positions + places[line].position;
      const int8 wanted = convert_int8(OUTSIDE(x, low) == 0);
      // What lies in the padding reads the view's first element, which costs less than a branch.
      const uint8 at = wanted ? offsets + places[line].offset : (uint8)start;
      number8 values;
      if (spacing == 0 || !(wanted.s0 & wanted.s7))
        values = (number8)(LANE(0), LANE(1), LANE(2), LANE(3), LANE(4), LANE(5), LANE(6), LANE(7));
      else if (spacing == 1)
        values = READ_N(8, data + at.s0);
      else
        values = (number8)(READ_N(8, data + at.s0).even, READ_N(8, data + at.s0 + 7).odd);
      *(number8 *)(to + line * pitch) = select((number8)0, values, MASK_8(wanted));
    }
  }
}

#define LINE_OFFSET(lines, places, line) (places)[line].offset

#else

INLINE void locate_lines(Address *places, const Range lines) {}

INLINE void pack(number *to, uint pitch, global const input_t *data, uint start, const Matrix x, uint batch,
                 const Range lines, const Address *places, const Range lanes) {
  const size_t down = lines.axis.stride[0], across = lanes.axis.stride[0];
  data += start + origin(x, batch) + lines.first * down + lanes.first * across;
  const uint quick_lanes = lanes.count & ~7u;
  const uint quick_lines = across == 1 ? lines.count : down == 1 ? lines.count & ~7u : 0;
  if (across == 1 && quick_lanes == PANEL) {
    ROLLED for (size_t line = 0; line < quick_lines; line++)
      UNROLL for (int lane = 0; lane < PANEL; lane += 8)
        *(number8 *)(to + line * pitch + lane) = READ_N(8, data + line * down + lane);
  } else if (across == 1) {
    ROLLED for (size_t line = 0; line < quick_lines; line++)
      ROLLED for (size_t lane = 0; lane < quick_lanes; lane += 8) {
        PREFETCH(data + (line + 4) * down + lane);
        *(number8 *)(to + line * pitch + lane) = READ_N(8, data + line * down + lane);
      }
  } else {
    size_t starts[8];
    UNROLL for (int i = 0; i < 8; i++) starts[i] = i * across;
    ROLLED for (size_t lane = 0; lane < quick_lanes; lane += 8)
      ROLLED for (size_t line = 0; line < quick_lines; line += 8)
        transpose_8_by_8(to + line * pitch + lane, pitch, data + line + lane * across, starts);
  }
  ROLLED for (size_t line = quick_lanes == lanes.count ? quick_lines : 0; line < lines.count; line++)
    ROLLED for (size_t lane = line < quick_lines ? quick_lanes : 0; lane < lanes.count; lane++)
      to[line * pitch + lane] = READ(data + (line * down + lane * across));
}

#define LINE_OFFSET(lines, places, line) (((lines).first + (line)) * (lines).axis.stride[0])

#endif

// Lists an element in each cache line that the panel from `column` on will read, as far as its first and last
// columns show how it lies. Gives their number.
INLINE uint list_cache_lines(uint *offsets, const Matrix b, uint start, const Range terms, const Address *places,
                             uint column) {
  const uint first = address(b.row, column).offset, last = address(b.row, column + PANEL - 1).offset;
  if (last - first < 4 * PANEL) {
    ROLLED for (uint term = 0; term < terms.count; term++) offsets[term] = start + last + LINE_OFFSET(terms, places, term);
    return terms.count;
  }
  const uint lines = (terms.count + CACHE_LINE - 1) / CACHE_LINE, count = min(lines * PANEL, (uint)TILE_K) / PANEL;
  ROLLED for (uint lane = 0; lane < PANEL; lane++) {
    const uint own = start + address(b.row, column + lane).offset;
    ROLLED for (uint i = 0; i < count; i++) offsets[lane * count + i] = own + LINE_OFFSET(terms, places, i * CACHE_LINE);
  }
  return count * PANEL;
}

// Whether the columns of a panel are all `step` apart.
INLINE bool are_spaced(const Axis columns, uint first, uint step) {
#if WINDOWED
  bool holds = true;
  const uint start = address(columns, first).offset;
  ROLLED for (uint j = 1; j < PANEL; j++) holds &= address(columns, first + j).offset == start + j * step;
  return holds;
#else
  return columns.stride[0] == step;
#endif
}

// Adds up at most `deepest` terms in each round. That alone decides how the sums are rounded.
INLINE void multiply_block(PRODUCT_PARAMETERS, const Block block, uint deepest) {
  number left[TILE_M * A_PITCH] __attribute__((aligned(64)));
  number16 right[TILE_K];
  Address places[GREATER(TILE_M, TILE_K)];
  const uint rows = min(p.m - block.row, p.block_m), column_end = min(block.column + p.block_n, p.n);
  const uint parts = (rows + PART_M - 1) / PART_M;
  out_start += origin(p.out, block.layer);

  // Equal rounds, so that the last is not a sliver.
  const uint rounds = (block.k_end - block.k + deepest - 1) / deepest;
  const uint round_depth = ((block.k_end - block.k + rounds - 1) / rounds + 7) & ~7u;
  ROLLED for (uint k = block.k; k < block.k_end; k += round_depth) {
    const uint depth = min(block.k_end - k, round_depth);
    const Range a_rows = {p.a.row, block.row, rows}, a_columns = {p.a.column, k, depth};
    locate_lines(places, a_rows);
    pack(left, A_PITCH, a, a_start, p.a, block.batch, a_rows, places, a_columns);
    // Spare rows and lanes are zeroed: what the stack holds might be denormal, and slow.
    ROLLED for (uint row = rows; row % PART_M != 0; row++)
      ROLLED for (uint i = 0; i < depth; i += 8) *(number8 *)(left + row * A_PITCH + i) = 0;
    const Range b_columns = {p.b.column, k, depth};
    locate_lines(places, b_columns);

    // Later rounds add to what the first has stored.
    const bool again = k > block.k;
    global const output_t *added = again ? out : c;
    const uint added_start = again ? out_start : c_start + origin(p.c, block.batch);
    const Matrix from = again ? p.out : p.c;
    const number scale = again ? 1 : beta;
    Address out_rows[TILE_M];
    uint added_rows[TILE_M];
    ROLLED for (uint row = 0; row < parts * PART_M; row++) {
      out_rows[row] = address(p.out.row, block.row + row);
      added_rows[row] = added_start + address(from.row, block.row + row).offset;
    }

    ROLLED for (uint column = block.column; column < column_end; column += PANEL) {
      const uint width = min(column_end - column, (uint)PANEL);
      if (width < PANEL) {
        ROLLED for (uint i = 0; i < depth; i++) right[i] = 0;
      }
      const Range b_rows = {p.b.row, column, width};
      pack((number *)right, PANEL, b, b_start, p.b, block.batch, b_columns, places, b_rows);

      // Each part of the rows fetches a share of the next panel.
      uint upcoming[TILE_K];
      const uint b_first = b_start + origin(p.b, block.batch);
      const uint next = column + PANEL;
      const uint listed = next < column_end ? list_cache_lines(upcoming, p.b, b_first, b_columns, places, next) : 0;
      const uint share = (listed + parts - 1) / parts;

      const bool added_same = are_spaced(from.column, column, 0);
      const bool is_whole = width == PANEL && !is_clipped(p.out) && are_spaced(p.out.column, column, 1) &&
                            (added_same || are_spaced(from.column, column, 1));
      Address out_columns[PANEL];
      uint added_columns[PANEL];
      ROLLED for (uint j = 0; j < (is_whole ? 1 : width); j++) {
        out_columns[j] = address(p.out.column, column + j);
        added_columns[j] = address(from.column, column + j).offset;
      }
#define RESULT_AT(row, j) (out + (out_start + out_rows[row].offset + out_columns[j].offset))
#define ADDEND_AT(row, j) (added + (added_rows[row] + added_columns[j]))

      ROLLED for (uint top = 0, fetched = 0; top < rows; top += PART_M) {
        ROLLED for (const uint end = min(fetched + share, listed); fetched < end; fetched++) PREFETCH(b + upcoming[fetched]);
        UNROLL for (int i = 0; i < PART_M; i++) {
          PREFETCH(RESULT_AT(top + i, 0) + PANEL - 1);
          PREFETCH(ADDEND_AT(top + i, 0));
        }
        number16 sums[PART_M], done[PART_M];
        UNROLL for (int i = 0; i < PART_M; i++) sums[i] = 0;
        const number *terms = left + top * A_PITCH;
        _Pragma("unroll 4") for (size_t step = 0; step < depth; step++)
          UNROLL for (int i = 0; i < PART_M; i++) sums[i] += terms[i * A_PITCH + step] * right[step];
        UNROLL for (int i = 0; i < PART_M; i++) sums[i] *= alpha;

        if (is_whole) {
          UNROLL for (int i = 0; i < PART_M; i++) {
            if (top + i >= rows) continue;
            global const output_t *first = ADDEND_AT(top + i, 0);
            if (scale != 0) sums[i] += scale * (added_same ? (number16)READ_OUTPUT(first) : READ_OUTPUT_N(16, first));
            WRITE_N(16, RESULT_AT(top + i, 0), sums[i]);
          }
          continue;
        }
        UNROLL for (int i = 0; i < PART_M; i++) done[i] = sums[i];
        ROLLED for (uint i = 0, row = top; i < PART_M && row < rows; i++, row++) {
          ROLLED for (uint j = 0; j < width; j++) {
            if (!inside(p.out, out_rows[row], out_columns[j])) continue;
            number value = ((number *)done)[i * PANEL + j];
            if (scale != 0) value += scale * READ_OUTPUT(ADDEND_AT(row, j));
            WRITE(RESULT_AT(row, j), value);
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

// kernels/map/row_blocks.cl has a kernel of its own.
#ifndef STAGES
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void product(PRODUCT_PARAMETERS) {
  multiply_block(PRODUCT_ARGUMENTS, block_of(p, GROUP_NUMBER(1)), TILE_K);
}
#endif
