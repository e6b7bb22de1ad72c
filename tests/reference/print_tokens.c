// Prints the token ids of each line of standard input, for check_tokens.py.
#include "host/text/tokenizer.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(qed_tokenizer) tokenizer = argc == 2 ? qed_tokenizer_open(argv[1], &error) : NULL;
    if (!tokenizer) {
        g_printerr("%s\n", error ? error->message : "usage: print_tokens MODEL < TEXT");
        return 1;
    }
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stdin)) > 0; putchar('\n')) {
        g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int32_t));
        qed_tokenizer_encode(tokenizer, line, (size_t)length - (line[length - 1] == '\n'), ids);
        for (guint i = 0; i < ids->len; i++)
            printf("%d ", g_array_index(ids, int32_t, i));
    }
    free(line);
    return 0;
}
