// Weighted sums of chosen rows: embeddings, their contexts, and the gradients of both.
#include "vector.h"

// Places count vectors. A sum's terms end where the next one's begin.
typedef struct {
    int to, first;
} sum;

typedef struct {
    int from;
    float weight;
} term;

// A work-item makes `block` sums, each `vectors` wide, and stores them or adds them to `out`.
KERNEL gather(global const float16 *in, global float16 *out, global const sum *sums,
              global const term *terms, int count, int block, int vectors, int add)
{
    const int first = get_global_id(0) * block;
    for (int s = first; s < min(count, first + block); s++)
        for (int v = 0; v < vectors; v++) {
            float16 total = add ? out[sums[s].to + v] : 0;
            for (int t = sums[s].first; t < sums[s + 1].first; t++)
                total += terms[t].weight * in[terms[t].from + v];
            out[sums[s].to + v] = total;
        }
}
