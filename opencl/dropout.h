// Dropout with no state: whether a value is kept is a hash of its row's seed, the place in the
// network (`site`) and its column. So the backward pass can make the mask again.

#define DROPOUT_PARAMETERS global const uint *seeds, int site, float rate

// Spreads consecutive numbers over all 32 bits.
#define GOLDEN 0x9e3779b9u
#define SITE_STEP 0x632be5abu

// The seeds of 16 rows.
INLINE uint16 site_seeds(global const uint *seeds, int row, int site)
{
    return vload16(0, seeds + row) + site * SITE_STEP;
}

// 0 at the given rate, and otherwise the factor that keeps the mean.
INLINE float16 kept(uint16 key, float rate)
{
    key = (key ^ key >> 16) * 0x7feb352du;
    key = (key ^ key >> 15) * 0x846ca68bu;
    return key >> 8 < (uint)(rate * (1 << 24)) ? (float16)(0) : (float16)(1 / (1 - rate));
}
