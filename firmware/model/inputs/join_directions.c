#include "firmware/model/inputs/alignment.h"

typedef struct {
    int src_count, target_count;
    bool *linked; // [source word][target word]
    bool *src_linked, *target_linked;
    const qed_choice *of_src, *of_target;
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
static bool offer(grid *links, bool (*rule)(grid *, int, int))
{
    bool taken = false;
    for (int target = 0; target < links->target_count; target++) {
        const int src = links->of_target[target].partner;
        taken |= src >= 0 && rule(links, src, target);
    }
    for (int src = 0; src < links->src_count; src++) {
        const int target = links->of_src[src].partner;
        taken |= target >= 0 && rule(links, src, target);
    }
    return taken;
}

static bool join_agreed(grid *links, int src, int target)
{
    if (links->of_src[src].partner != target || links->of_target[target].partner != src)
        return false;
    add_link(links, src, target);
    return true;
}

int qed_join_directions(qed_choice *const choices[QED_SIDES], const int counts[QED_SIDES],
                        bool *room, qed_link *links)
{
    const int src_count = counts[QED_SOURCE_SIDE], target_count = counts[QED_TARGET_SIDE];
    bool *flags = room + (size_t)src_count * target_count;
    grid joined = {src_count,
                   target_count,
                   room,
                   flags,
                   flags + src_count,
                   choices[QED_SOURCE_SIDE],
                   choices[QED_TARGET_SIDE]};
    for (size_t i = 0; i < QED_CELLS(src_count, target_count); i++)
        room[i] = false;
    offer(&joined, join_agreed);
    while (offer(&joined, grow))
        continue;
    offer(&joined, join_lone_words);

    int count = 0;
    for (int src = 0; src < src_count; src++)
        for (int target = 0; target < target_count; target++)
            if (is_linked(&joined, src, target))
                links[count++] = (qed_link){(uint32_t)src, (uint32_t)target};
    return count;
}
