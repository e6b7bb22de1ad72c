#include "host/align/links.h"

typedef struct {
    int src_count, target_count;
    bool *linked; // [source word][target word]
    bool *src_linked, *target_linked;
} grid;

static bool is_linked(const grid *links, int src, int target)
{
    return src >= 0 && src < links->src_count && target >= 0 && target < links->target_count &&
           links->linked[src * links->target_count + target];
}

static void add_link(grid *links, int src, int target)
{
    links->linked[src * links->target_count + target] = true;
    links->src_linked[src] = links->target_linked[target] = true;
}

// Adds a link that touches another and gives some word its first one.
static bool grow(grid *links, int src, int target)
{
    if (links->src_linked[src] && links->target_linked[target])
        return false;
    for (int i = src - 1; i <= src + 1; i++) {
        for (int j = target - 1; j <= target + 1; j++) {
            if (is_linked(links, i, j)) {
                add_link(links, src, target);
                return true;
            }
        }
    }
    return false;
}

static bool join_lone_words(grid *links, int src, int target)
{
    if (links->src_linked[src] || links->target_linked[target])
        return false;
    add_link(links, src, target);
    return true;
}

// Offers every link of either direction to `rule`, and returns whether it took any.
static bool offer(grid *links, const int *target_of_src, const int *src_of_target,
                  bool (*rule)(grid *, int, int))
{
    bool taken = false;
    for (int target = 0; target < links->target_count; target++)
        taken |= src_of_target[target] >= 0 && rule(links, src_of_target[target], target);
    for (int src = 0; src < links->src_count; src++)
        taken |= target_of_src[src] >= 0 && rule(links, src, target_of_src[src]);
    return taken;
}

GArray *qed_join_directions(const int *target_of_src, int src_count, const int *src_of_target,
                            int target_count)
{
    const size_t cells = (size_t)src_count * target_count;
    g_autofree bool *flags = g_new0(bool, cells + src_count + target_count + 1);
    grid links = {src_count, target_count, flags, flags + cells, flags + cells + src_count};
    for (int src = 0; src < src_count; src++)
        if (target_of_src[src] >= 0 && src_of_target[target_of_src[src]] == src)
            add_link(&links, src, target_of_src[src]);
    while (offer(&links, target_of_src, src_of_target, grow))
        continue;
    offer(&links, target_of_src, src_of_target, join_lone_words);

    GArray *joined = g_array_new(false, false, sizeof(qed_link));
    for (int src = 0; src < src_count; src++) {
        for (int target = 0; target < target_count; target++) {
            const qed_link link = {src, target};
            if (is_linked(&links, src, target))
                g_array_append_val(joined, link);
        }
    }
    return joined;
}
