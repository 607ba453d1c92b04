#include "cli/loader.h"

#include <dlfcn.h>
#include <string.h>

bool load_library(const char *library, const char *const *names, size_t count, void *table) {
#ifdef NORMCLOCK_STATIC
    (void)library, (void)names, (void)count, (void)table;
    return false;
#else
    void *handle = dlopen(library, RTLD_LAZY);
    for (size_t i = 0; handle && i < count; i++) {
        void *function = dlsym(handle, names[i]);
        if (!function)
            return false;
        memcpy((void **)table + i, &function, sizeof function);
    }
    return handle;
#endif
}
