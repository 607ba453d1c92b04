#include "cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/messages.h"
#include "normclock.h"

enum { MOST_LINKS = 40 };

typedef struct {
    int fd;
    char *path, *temporary; /* No temporary for a device, or once it has been renamed. */
    char *backup;           /* The file that it replaces, until all are in place. */
} pending_file;

/* The signal handler reads these, so they change only while signals are blocked. */
static pending_file pending[NORMCLOCK_MAX_PIECES];
static size_t pending_count;

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGALRM};

static void remove_and_die(int number) {
    for (size_t i = 0; i < pending_count; i++)
        if (pending[i].temporary)
            unlink(pending[i].temporary);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void catch_signals(void) {
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        struct sigaction action;
        /* One that is ignored, as under nohup, stays so. */
        if (sigaction(fatal_signals[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue;
        action.sa_handler = remove_and_die;
        sigfillset(&action.sa_mask);
        sigaction(fatal_signals[i], &action, NULL);
    }
}

static void block_signals(int how) {
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        sigaddset(&signals, fatal_signals[i]);
    pthread_sigmask(how, &signals, NULL);
}

bool is_same_file(const struct stat *a, const struct stat *b) {
    return (S_ISREG(a->st_mode) || S_ISBLK(a->st_mode) || S_ISFIFO(a->st_mode)) &&
           a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static char *beside(const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    char *joined;
    int folder = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    return asprintf(&joined, "%.*s%s", folder, path, name) < 0 ? NULL : joined;
}

/* The file that a symbolic link leads to is replaced, not the link. It need not exist yet. */
static char *follow_links(const char *path) {
    char *current = strdup(path), target[PATH_MAX];
    for (int links = 0; current && links < MOST_LINKS; links++) {
        ssize_t size = readlink(current, target, sizeof target - 1);
        if (size < 0)
            break;
        target[size] = '\0';
        char *next = beside(current, target);
        free(current);
        current = next;
    }
    return current;
}

/* No more readable than the input, nor than the file that it replaces. */
static void set_permissions(int fd, const struct stat *input, const struct stat *old) {
    mode_t mask = umask(0);
    umask(mask);
    mode_t mode = old ? old->st_mode & 0777 : 0666 & ~mask;
    bool is_from_file = S_ISREG(input->st_mode);
    if (is_from_file)
        mode &= input->st_mode | 0700;
    const struct stat *model = old ? old : is_from_file ? input : NULL;
    if (model && fchown(fd, old && geteuid() == 0 ? old->st_uid : (uid_t)-1, model->st_gid) != 0)
        mode &= 0707 | (model->st_mode & 07) << 3;
    if (old && is_from_file && old->st_gid != input->st_gid)
        mode &= 0707 | (input->st_mode & 07) << 3;
    (void)fchmod(fd,
                 mode); /* If the file system has no modes, it stays as private as it was made. */
}

static int open_temporary(pending_file *file, const struct stat *input, const struct stat *old) {
    if (old && access(file->path, W_OK) != 0)
        return -1;
    char *name = beside(file->path, ".normclock-XXXXXX");
    int fd = name ? mkstemp(name) : -1;
    if (fd < 0) {
        free(name);
        return -1;
    }
    file->temporary = name;
    set_permissions(fd, input, old);
    return fd;
}

int files_create(const char *path, const struct stat *input) {
    struct stat old, standard;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT) {
        say("%s: %s", path, strerror(errno));
        return -1;
    }
    if (exists && is_same_file(&old, input)) {
        say("%s is the input; write to another file, then rename it", path);
        return -1;
    }
    if (exists && fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(&old, &standard))
        return STDOUT_FILENO;
    if (pending_count == 0)
        catch_signals();

    pending_file file = {.fd = -1, .path = follow_links(path)};
    bool is_device = exists && !S_ISREG(old.st_mode);
    if (file.path && is_device)
        file.fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    block_signals(SIG_BLOCK);
    if (file.path && !is_device)
        file.fd = open_temporary(&file, input, exists ? &old : NULL);
    pending[pending_count++] = file;
    block_signals(SIG_UNBLOCK);
    if (file.fd < 0)
        say("%s: %s", path, strerror(errno));
    return file.fd;
}

static bool put_in_place(pending_file *file, bool keeps_backup) {
    if (!file->temporary)
        return true;
    if (keeps_backup && asprintf(&file->backup, "%s.old", file->temporary) < 0) {
        file->backup = NULL;
        return false;
    }
    if ((keeps_backup && rename(file->path, file->backup) != 0 && errno != ENOENT) ||
        rename(file->temporary, file->path) != 0)
        return false;
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

static void roll_back(const pending_file *file) {
    if (file->backup && rename(file->backup, file->path) != 0 && errno == ENOENT &&
        !file->temporary)
        unlink(file->path);
}

bool files_commit(void) {
    const pending_file *failed = NULL;
    for (pending_file *file = pending; file < pending + pending_count && !failed; file++) {
        /* Network file systems report a full disk only now. */
        if (close(file->fd) != 0 && errno != EINTR)
            failed = file;
        file->fd = -1;
    }
    block_signals(SIG_BLOCK);
    for (size_t i = 0; i < pending_count && !failed; i++)
        if (!put_in_place(&pending[i], i + 1 < pending_count))
            failed = &pending[i];
    if (failed)
        say("%s: %s", failed->path, strerror(errno));
    for (size_t i = pending_count; i-- > 0;) {
        if (failed)
            roll_back(&pending[i]);
        else if (pending[i].backup)
            unlink(pending[i].backup);
    }
    files_discard();
    return !failed;
}

void files_discard(void) {
    if (pending_count > 0)
        block_signals(SIG_BLOCK);
    for (; pending_count > 0; pending_count--) {
        pending_file *file = &pending[pending_count - 1];
        if (file->fd >= 0)
            close(file->fd);
        if (file->temporary)
            unlink(file->temporary);
        free(file->temporary);
        free(file->backup);
        free(file->path);
    }
}
