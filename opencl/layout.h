// Memory layouts that the kernels and the host must agree on. Both compile this file.
//
// Matrix products see every operand as 32-bit lanes that hold 1, 2 or 4 neighbours along the
// summed dimension, so that one loop serves all precisions.

// Every width is a multiple of a panel. A tile is the unit of output, TILE_ROWS x PANEL.
#define PANEL 64
#define TILE_ROWS 6

// Attention takes this many queries at a time.
#define QUERY_BLOCK 16
// A low-rank reduction takes this many rows.
#define REDUCE_ROWS 8
// Kernels work on whole tiles and blocks, so they touch rows past the last.
#define PADDED_ROWS(rows) ((rows) + QUERY_BLOCK)

// A grouped int8 operand has a scale for every few panels, so that a work-item that makes those
// panels can round them at once. Fewer groups cost less to sum.
#define MAX_GROUP_PANELS 4
#define GROUP_PANELS(width, is_int8)                                                               \
    (!(is_int8) ? 1 : (width) % (4 * PANEL) == 0 ? 4 : (width) % (2 * PANEL) == 0 ? 2 : 1)

// An operand row is its packed values, then in int8 room for one float scale a panel.
#define OPERAND_SCALES(width, is_int8) ((is_int8) ? ((width) / PANEL + 15) / 16 * 16 : 0)
#define OPERAND_LANES(width, per_lane, is_int8)                                                    \
    ((width) / (per_lane) + OPERAND_SCALES(width, is_int8))

// A packed linear layer of n outputs and k inputs, in lanes from its start:
//   bias[n], scale[n]      of each output
//   gain[k], shift[k]      that int8 applies to each input before it is rounded
//   start[k / PANEL][n]    first value of each int8 sum; cancels the offset of unsigned inputs
//   weights                as [n / strip][k / per_lane][strip]
#define PACKED_BIAS(n, k) 0
#define PACKED_SCALE(n, k) (n)
#define PACKED_GAIN(n, k) (2 * (n))
#define PACKED_SHIFT(n, k) (2 * (n) + (k))
#define PACKED_START(n, k) (2 * (n) + 2 * (k))
#define PACKED_WEIGHTS(n, k) (PACKED_START(n, k) + (k) / PANEL * (n))

// What a product does with its rows.
#define ROWS_SET 0
#define ROWS_ADD 1
#define ROWS_RELU 2

// Counters that different threads write lie this many words apart.
#define COUNTER_STRIDE 32

// The most units that a GRU has in one direction.
#define GRU_MAX_UNITS 512
