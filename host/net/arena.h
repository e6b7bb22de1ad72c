// Memory for the many small parts of one message, which are all freed together.
#pragma once

#include <glib.h>

typedef struct qed_arena qed_arena;

qed_arena *qed_arena_new(void);
qed_arena *qed_arena_ref(qed_arena *arena);
void qed_arena_unref(qed_arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_arena, qed_arena_unref)

// Not cleared.
void *qed_arena_alloc(qed_arena *arena, size_t size);
#define qed_arena_array(arena, type, count) ((type *)qed_arena_alloc(arena, sizeof(type) * (count)))

size_t qed_arena_used(const qed_arena *arena);
