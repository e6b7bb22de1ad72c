// Writes every hidden state for the lines of token ids on standard input as raw floats, for
// check_states.py.
#include "host/base/home.h"
#include "tests/support/open_device.h"
#include "tests/support/states.h"
#include "tests/support/support.h"

int main(int argc, char **argv)
{
    g_setenv("CMOCKA_TEST_ABORT", "1", true); // or a failed assertion would say nothing
    g_autoptr(GError) error = NULL;
    g_autoptr(qed_pretrained) pretrained =
        argc == 2 ? qed_pretrained_open(&(qed_encoder_pin){.name = argv[1]}, &error) : NULL;
    if (!pretrained) {
        g_printerr("%s\n", error ? error->message : "usage: print_states ENCODER < IDS");
        return 1;
    }
    g_autofree char *lines = read_text("/dev/stdin");
    g_autoptr(qed_device) device = open_device(qed_home());
    g_autoptr(GArray) states = hidden_states(device, pretrained, lines);
    return fwrite(states->data, sizeof(float), states->len, stdout) != states->len;
}
