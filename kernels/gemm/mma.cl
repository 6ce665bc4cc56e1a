// Multiplies two tiles on NVIDIA's tensor cores: each warp keeps PART_M by PART_N sums. MMA is the number of
// instructions spent on one product: 1 rounds the operands to TF32, and 3 keeps the accuracy of float by splitting
// each into a TF32 head and a tail. 2 multiplies heads by tails in one instruction on bfloat16, which adds an error of
// about 4e-7: no more than that of adding up a long sum in floats. With HALF_TILES the operands are halves, and stay so.
#if MMA

enum { WARPS_M = TILE_M / PART_M, DOWN = PART_M / 16, ACROSS = PART_N / 8, BAND_PITCH = TILE_N + 8 };

// The steps of 8 along k that are taken together.
enum { CHAIN = MMA > 1 ? 2 : 1 };

typedef struct { float at[DOWN][ACROSS][4]; } Sums;

INLINE uint warp_row(void) { return (uint)get_local_id(0) / 32 % WARPS_M * PART_M; }
INLINE uint warp_column(void) { return (uint)get_local_id(0) / 32 / WARPS_M * PART_N; }
INLINE uint quad_number(void) { return (uint)get_local_id(0) % 32 / 4; }
INLINE uint within_quad(void) { return (uint)get_local_id(0) % 4; }

INLINE void clear(Sums *sums) {
  UNROLL for (int i = 0; i < DOWN; i++)
    UNROLL for (int j = 0; j < ACROSS; j++)
      UNROLL for (int e = 0; e < 4; e++) sums->at[i][j][e] = 0.0f;
}

#if HALF_TILES

// Loads 16 rows by 16 of k, as the quarters top left, bottom left, top right and bottom right.
INLINE void load_square(uint *to, local const ushort *corner, uint row_pitch, uint k_pitch) {
  const uint lane = (uint)get_local_id(0) % 32, row = lane / 8 % 2 * 8, k = lane / 16 * 8;
  load_matrices(to, corner + row * row_pitch + k * k_pitch + lane % 8 * GREATER(row_pitch, k_pitch), row_pitch == 1);
}

INLINE void multiply(Sums *sums, local const ushort *a, local const ushort *b) {
  a += warp_row() * A_ROW_PITCH;
  b += warp_column() * B_ROW_PITCH;
  UNROLL for (int k = 0; k < TILE_K; k += 16) {
    uint left[DOWN][4], right[ACROSS / 2][4];
    UNROLL for (int i = 0; i < DOWN; i++)
      load_square(left[i], a + 16 * i * A_ROW_PITCH + k * A_K_PITCH, A_ROW_PITCH, A_K_PITCH);
    UNROLL for (int j = 0; j < ACROSS / 2; j++)
      load_square(right[j], b + 16 * j * B_ROW_PITCH + k * B_K_PITCH, B_ROW_PITCH, B_K_PITCH);
    UNROLL for (int i = 0; i < DOWN; i++)
      UNROLL for (int j = 0; j < ACROSS; j++)
        mma_halves(sums->at[i][j], left[i], right[j / 2][j % 2], right[j / 2][j % 2 + 2]);
  }
}

#else

// An infinity gets a NaN for a tail; the kernel works such sums out again. With MMA 2, `tail` holds the tail beside the
// whole, in the opposite order for each side.
INLINE void split(float x, bool is_left, uint *head, uint *tail) {
#if MMA == 1
  // Tensor cores cut off the low bits. This adds half of the last kept place, on average, in a single instruction.
  *head = as_uint(x * 1.000344f);
#else
  *head = (as_uint(x) + 0x1000) & 0xffffe000;
  const float rest = x - as_float(*head);
  *tail = MMA == 3 ? as_uint(rest) : is_left ? bfloat16_pair(rest, x) : bfloat16_pair(x, rest);
#endif
}

#if !WARPGROUPS
INLINE void multiply(Sums *sums, local const float *a, local const float *b) {
  a += (warp_row() + quad_number()) * A_ROW_PITCH + within_quad() * A_K_PITCH;
  b += (warp_column() + quad_number()) * B_ROW_PITCH + within_quad() * B_K_PITCH;
  UNROLL for (int k = 0; k < TILE_K; k += 8 * CHAIN) {
    uint b_head[CHAIN][ACROSS][2], b_tail[CHAIN][ACROSS][2];
    UNROLL for (int s = 0; s < CHAIN; s++)
      UNROLL for (int j = 0; j < ACROSS; j++)
        UNROLL for (int e = 0; e < 2; e++)
          split(b[8 * j * B_ROW_PITCH + (k + 8 * s + 4 * e) * B_K_PITCH], false, &b_head[s][j][e], &b_tail[s][j][e]);
    UNROLL for (int i = 0; i < DOWN; i++) {
      uint a_head[CHAIN][4], a_tail[CHAIN][4];
      UNROLL for (int s = 0; s < CHAIN; s++)
        UNROLL for (int e = 0; e < 4; e++)
          split(a[(16 * i + e % 2 * 8) * A_ROW_PITCH + (k + 8 * s + e / 2 * 4) * A_K_PITCH], true,
                &a_head[s][e], &a_tail[s][e]);
#if MMA == 1
      UNROLL for (int s = 0; s < CHAIN; s++)
        UNROLL for (int j = 0; j < ACROSS; j++) mma(sums->at[i][j], a_head[s], b_head[s][j]);
#else
      // Tensor cores round towards zero, which would bias a long sum. So they only add up a few terms,
      // smallest first, and ordinary additions do the rest.
      float few[ACROSS][4];
      UNROLL for (int j = 0; j < ACROSS; j++)
        UNROLL for (int e = 0; e < 4; e++) few[j][e] = 0.0f;
      UNROLL for (int s = 0; s < CHAIN; s++) {
#if MMA == 2
        UNROLL for (int j = 0; j < ACROSS; j++) mma_bfloat16(few[j], a_tail[s], b_tail[s][j]);
#else
        UNROLL for (int j = 0; j < ACROSS; j++) mma(few[j], a_tail[s], b_head[s][j]);
        UNROLL for (int j = 0; j < ACROSS; j++) mma(few[j], a_head[s], b_tail[s][j]);
#endif
      }
      UNROLL for (int s = 0; s < CHAIN; s++)
        UNROLL for (int j = 0; j < ACROSS; j++) mma(few[j], a_head[s], b_head[s][j]);
      UNROLL for (int j = 0; j < ACROSS; j++)
        UNROLL for (int e = 0; e < 4; e++) sums->at[i][j][e] += few[j][e];
#endif
    }
  }
}
#endif

#endif

// Lays out the sums of the BAND rows from `first` on.
INLINE void lay_out(const Sums *sums, uint first, local float *band) {
  const uint row = warp_row() - first;
  if (row >= BAND) return;
  band += (row + quad_number()) * BAND_PITCH + warp_column() + 2 * within_quad();
  UNROLL for (int i = 0; i < DOWN; i++)
    UNROLL for (int j = 0; j < ACROSS; j++)
      UNROLL for (int e = 0; e < 4; e += 2)
        *(local float2 *)(band + (16 * i + 4 * e) * BAND_PITCH + 8 * j) =
          (float2)(sums->at[i][j][e], sums->at[i][j][e + 1]);
}

#endif
