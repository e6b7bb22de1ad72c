// Prints the name of a kernel that differs from plain C, if there is one.
#include "tests/firmware/bare/bare.h"
#include "tests/support/chip_trials.h"

int bare_main(void)
{
    const char *wrong = find_wrong_chip_kernel();
    bare_print(wrong ? wrong : "all agree");
    return wrong != NULL;
}
