// Preloaded into a worker, this makes its device hang while the file "hang" exists.
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    while (access("hang", F_OK) == 0)
        sleep(1);
    cl_int (*real)(cl_uint, const cl_event *) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "clWaitForEvents");
    return real(num_events, event_list);
}
