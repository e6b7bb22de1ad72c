// Arithmetic on 16 floats at a time. The compiler splits the type where registers are narrower.

#pragma OPENCL FP_CONTRACT ON

// On a CPU a work-item is a whole thread's share of work, and must not be vectorised again.
#ifdef ON_CPU
#define KERNEL __attribute__((reqd_work_group_size(1, 1, 1), min_vector_width(512))) kernel void
#else
#define KERNEL kernel void
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR _Pragma("unroll") for

#ifdef ON_CPU
#define PREFETCH(address) __builtin_prefetch((const void *)(size_t)(address), 0, 2)
#else
#define PREFETCH(address)
#endif

// Unlike fmax, this is one instruction.
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

// Adding this to a small float rounds it, and leaves the integer in the low bits of the result.
#define ROUNDER 12582912.0f

INLINE float16 magnitude(float16 x)
{
    return as_float16(as_int16(x) & 0x7fffffff);
}

#define LANES (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

// The `v`th vector of a row, with zeros from the row's `count`th value on.
INLINE float16 within(int v, int count, float16 x)
{
    return LANES + 16 * v < count ? x : 0;
}

INLINE float sum_of(float16 x)
{
    const float8 eight = x.lo + x.hi;
    const float4 four = eight.lo + eight.hi;
    const float2 two = four.lo + four.hi;
    return two.x + two.y;
}

INLINE float largest_of(float16 x)
{
    const float8 eight = LARGER(x.lo, x.hi);
    const float4 four = LARGER(eight.lo, eight.hi);
    const float2 two = LARGER(four.lo, four.hi);
    return LARGER(two.x, two.y);
}

INLINE void transpose(float16 *rows)
{
    UNROLLED_FOR (int round = 0; round < 4; round++) {
        float16 mixed[16];
        UNROLLED_FOR (int i = 0; i < 8; i++) {
            mixed[i] = (float16)(rows[2 * i].even, rows[2 * i + 1].even);
            mixed[i + 8] = (float16)(rows[2 * i].odd, rows[2 * i + 1].odd);
        }
        UNROLLED_FOR (int i = 0; i < 16; i++)
            rows[i] = mixed[i];
    }
}

// The polynomials below are minimax fits. f32 gets them to 1e-6; bf16 and int8 round their
// results to about 4e-3 next, and get shorter ones, good to 1e-4.
#if defined(BF16) || defined(INT8)
#define COARSE
#endif

// 2^x for x <= 0. Results stay far above the denormals, which some processors are slow on.
INLINE float16 power_of_two(float16 x)
{
    x = LARGER((float16)(-80.0f), x);
    const float16 whole = x + ROUNDER;
    const float16 f = x - (whole - ROUNDER);
#ifdef COARSE
    const float16 p = ((0.0551717673f * f + 0.242611579f) * f + 0.693261009f) * f + 0.999928047f;
#else
    float16 p = (0.00132764872f * f + 0.00967554668f) * f + 0.0555071328f;
    p = ((p * f + 0.240221196f) * f + 0.693146967f) * f + 1.00000007f;
#endif
    return as_float16(as_uint16(p) + (as_uint16(whole) << 23));
}

// The normal distribution's tail, Phi(-a) for a >= 0, by a polynomial for its logarithm.
INLINE float16 normal_tail(float16 a)
{
#ifdef COARSE
    return power_of_two(((-0.0269577222f * a - 0.490766485f) * a - 1.13826921f) * a - 1.00074317f);
#else
    const float16 p = (-0.000487612552f * a + 0.00719428529f) * a - 0.0521314589f;
    return power_of_two(((p * a - 0.459620258f) * a - 1.1509822f) * a - 1.0000051f);
#endif
}

// The erf form, x Phi(x).
INLINE float16 gelu(float16 x)
{
    return LARGER(x, (float16)(0.0f)) - magnitude(x) * normal_tail(magnitude(x));
}
