// Prints each line of standard input as blank-separated words, for the check_*.py scripts.
#include "host/text/words.h"

#include <stdio.h>

int main(void)
{
    g_autoptr(qed_splitter) splitter = qed_splitter_new(false, NULL);
    if (!splitter)
        return 1;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) >= 0; putchar('\n')) {
        g_autoptr(GArray) words = qed_split_words(splitter, line);
        for (guint i = 0; i < words->len; i++) {
            const qed_word word = g_array_index(words, qed_word, i);
            printf("%s%.*s", i ? " " : "", (int)(word.byte_end - word.byte_start),
                   line + word.byte_start);
        }
    }
    free(line);
    return 0;
}
