#include "cli/threads.h"

#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

enum { SHARE_OF_ADDRESS_SPACE = 8 };

size_t usable_cores(size_t bytes_for_each) {
    cpu_set_t cpus;
    struct rlimit limit;
    size_t cores = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
    cores = cores < MOST_THREADS ? cores : MOST_THREADS;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        while (cores > 1 &&
               (rlim_t)cores * bytes_for_each > limit.rlim_cur / SHARE_OF_ADDRESS_SPACE)
            cores--;
    return cores;
}

bool start_thread(pthread_t *thread, void *(*run)(void *), void *context) {
    pthread_attr_t attributes;
    sigset_t all, before;
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1); /* Or glibc reserves 64 MiB for each thread. */
#endif
    sigfillset(&all);
    sigdelset(&all, SIGPIPE);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool has_started = pthread_create(thread, &attributes, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return has_started;
}
