#include "host/net/arena.h"

#include <stdalign.h>
#include <stddef.h>

enum { FIRST_BLOCK = 1 << 9, LARGEST_BLOCK = 1 << 16, ALIGNMENT = alignof(max_align_t) };

typedef struct block {
    struct block *previous;
    max_align_t data[];
} block;

struct qed_arena {
    block *last;
    char *next;
    size_t left, used;
};

qed_arena *qed_arena_new(void)
{
    return g_atomic_rc_box_new0(qed_arena);
}

qed_arena *qed_arena_ref(qed_arena *arena)
{
    return g_atomic_rc_box_acquire(arena);
}

static void free_blocks(void *data)
{
    const qed_arena *arena = data;
    for (block *each = arena->last, *previous; each; each = previous) {
        previous = each->previous;
        g_free(each);
    }
}

void qed_arena_unref(qed_arena *arena)
{
    if (arena)
        g_atomic_rc_box_release_full(arena, free_blocks);
}

void *qed_arena_alloc(qed_arena *arena, size_t size)
{
    size = (MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > arena->left) {
        const size_t usual = CLAMP(arena->used, FIRST_BLOCK, LARGEST_BLOCK);
        arena->left = MAX(size, usual);
        block *fresh = g_malloc(sizeof *fresh + arena->left);
        fresh->previous = arena->last;
        arena->last = fresh;
        arena->next = (char *)fresh->data;
    }
    void *taken = arena->next;
    arena->next += size;
    arena->left -= size;
    arena->used += size;
    return taken;
}

size_t qed_arena_used(const qed_arena *arena)
{
    return arena->used;
}
