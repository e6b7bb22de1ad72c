#include "tests/support/tiny_tokenizer.h"

#include "tests/support/support.h"

static const char corpus[] =
    "The bank is closed today, but the market is open.\n"
    "Die Bank ist heute geschlossen, aber der Markt ist geöffnet.\n"
    "Please close the door and open the window.\n"
    "Bitte schließen Sie die Tür und öffnen Sie das Fenster.\n"
    "Two boats are lying in the harbour near the old house.\n"
    "Zwei Boote liegen im Hafen nahe dem alten Haus.\n"
    "The children are reading a good book in the garden.\n"
    "Die Kinder lesen ein gutes Buch im Garten.\n"
    "We would like to know when the next train leaves.\n"
    "Wir möchten wissen, wann der nächste Zug fährt.\n"
    "This translation has three wrong words and one missing word.\n"
    "Diese Übersetzung hat drei falsche Wörter und ein fehlendes Wort.\n"
    "The weather was better yesterday than it is this morning.\n"
    "Das Wetter war gestern besser als heute Morgen.\n"
    "My sister works in a small town on the river.\n"
    "Meine Schwester arbeitet in einer kleinen Stadt am Ufer.\n"
    "They have not found the key, so they are waiting outside.\n"
    "Sie haben den Schlüssel nicht gefunden, also warten sie draußen.\n"
    "Every station sells tickets, water and fresh bread.\n"
    "Jeder Bahnhof verkauft Fahrkarten, Wasser und frisches Brot.\n"
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ abcdefghijklmnopqrstuvwxyz ÄÖÜ äöüß 0123456789\n"
    "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ „“”’–€\n";

void write_tiny_tokenizer(const char *path)
{
    // The model records the names it was made under, so they are fixed, in a folder of their own.
    g_autofree char *text = g_shell_quote(corpus);
    g_autofree char *target = g_shell_quote(path);
    g_auto(outcome) training =
        run_shell("set -e; folder=$(mktemp -d); trap 'rm -r \"$folder\"' EXIT;"
                  "(cd \"$folder\"; printf %%s %s > corpus;"
                  " spm_train --input=corpus --model_prefix=tiny --vocab_size=%d"
                  " --character_coverage=1 --num_threads=1 --minloglevel=1);"
                  "cp \"$folder/tiny.model\" %s",
                  text, TINY_TOKENIZER_PIECES, target);
    if (training.status != 0)
        fail_msg("spm_train (package sentencepiece) failed: %s", training.err);
}
