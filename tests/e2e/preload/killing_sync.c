// Kills the process at its KILL_AT_SYNCth fsync(), which is how a test places a kill without a
// clock.
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// No test cuts the power, so there is no need to wait for the disk.
int fsync(int fd)
{
    static long calls;
    const char *fatal = getenv("KILL_AT_SYNC");
    (void)fd;
    return fatal && ++calls == strtol(fatal, NULL, 10) ? raise(SIGKILL) : 0;
}
