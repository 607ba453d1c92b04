#include "cli/io.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20 };

static bool should_retry(int fd, short event) {
    if (errno != EAGAIN)
        return errno == EINTR;
    struct pollfd ready = {.fd = fd, .events = event};
    return poll(&ready, 1, -1) >= 0 || errno == EINTR;
}

ssize_t read_some(int fd, void *data, size_t size, off_t offset) {
    for (;;) {
        ssize_t got = offset < 0 ? read(fd, data, size) : pread(fd, data, size, offset);
        if (got >= 0 || !should_retry(fd, POLLIN))
            return got;
    }
}

bool write_all(int fd, const void *data, size_t size, off_t offset) {
    for (size_t done = 0; done < size;) {
        const char *rest = (const char *)data + done;
        ssize_t put = offset < 0 ? write(fd, rest, size - done)
                                 : pwrite(fd, rest, size - done, offset + (off_t)done);
        if (put == 0)
            errno = ENOSPC;
        if (put <= 0 && !should_retry(fd, POLLOUT))
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

void widen_pipe(int fd) {
#ifdef F_SETPIPE_SZ
    (void)fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
#else
    (void)fd;
#endif
}
