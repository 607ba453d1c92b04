#include "cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/paths.h"
#include "cli/permissions.h"
#include "cli/signals.h"
#include "normclock.h"

typedef struct {
    int fd;
    char *path;
    char *temporary; /* Its name until it is put in place, if it has one. */
    char *backup;    /* The file that it replaces, until all are in place. */
    bool is_nameless;
    off_t kept_size; /* What a failure leaves of a file written in place, or NOT_CUT_BACK. */
} pending_file;

enum { NOT_CUT_BACK = -1, NAME_ROOM = 32, MOST_NAMES_TRIED = 100 };

/* The signal handler reads these, so they change only while signals are blocked. */
static pending_file pending[NORMCLOCK_MAX_PIECES];
static size_t pending_count;

static void undo(const pending_file *file) {
    if (file->temporary)
        unlink(file->temporary);
    if (file->kept_size != NOT_CUT_BACK && ftruncate(file->fd, file->kept_size) != 0)
        return; /* The exit status already says that it is not whole. */
}

static void undo_all(void) {
    for (size_t i = 0; i < pending_count; i++)
        undo(&pending[i]);
}

static const char *link_to(int fd, char link[NAME_ROOM]) {
    (void)snprintf(link, NAME_ROOM, "/proc/self/fd/%d", fd);
    return link;
}

/* Finds an unused name for a nameless file, or else for a new one with this mode. */
static bool take_name(pending_file *file, mode_t mode) {
    for (unsigned tried = 0; tried < MOST_NAMES_TRIED; tried++) {
        char name[NAME_ROOM], link[NAME_ROOM];
        unsigned number;
        if (getrandom(&number, sizeof number, GRND_NONBLOCK) < 0)
            number = (unsigned)getpid() * NORMCLOCK_MAX_PIECES + (unsigned)(file - pending) + tried;
        (void)snprintf(name, sizeof name, ".normclock-%08x", number);
        char *path = beside(file->path, name);
        if (!path)
            return false;
        if (file->is_nameless
                ? linkat(AT_FDCWD, link_to(file->fd, link), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0
                : (file->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) >= 0) {
            file->temporary = path;
            return true;
        }
        free(path);
        if (errno != EEXIST)
            break;
    }
    return false;
}

static void drop_temporary(pending_file *file) {
    undo(file);
    if (file->fd >= 0)
        close(file->fd);
    free(file->temporary);
    file->temporary = NULL;
    file->fd = -1;
}

/* A nameless file outlives not even SIGKILL, but it takes /proc and a file system that has them. */
static bool make_temporary(pending_file *file, mode_t mode) {
    char *folder = beside(file->path, "."), link[NAME_ROOM];
    file->fd = folder ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode) : -1;
    free(folder);
    file->is_nameless = file->fd >= 0 && is_descriptor_link(link_to(file->fd, link));
    if (file->is_nameless)
        return true;
    drop_temporary(file);
    return take_name(file, mode);
}

/* Only the kernel knows what the umask, a default ACL and the mount's options come to. */
static mode_t usual_mode(pending_file *file) {
    struct stat probe;
    bool is_known = make_temporary(file, DEFFILEMODE) && fstat(file->fd, &probe) == 0;
    drop_temporary(file);
    return is_known ? probe.st_mode : S_IRUSR | S_IWUSR;
}

static void open_temporary(pending_file *file, const cli_input *input, const struct stat *old) {
    mode_t usual = old ? 0 : usual_mode(file);
    if ((old && access(file->path, W_OK) != 0) || !make_temporary(file, S_IRUSR | S_IWUSR))
        return;
    if (old)
        permit_as_old(file->fd, file->path, old, input);
    else
        permit_as_new(file->fd, usual, input);
}

/* As the shell's > would, or its >> if that opened the descriptor. */
static void open_descriptor(pending_file *file, const struct stat *old) {
    const char *slash = strrchr(file->path, '/');
    int fd = (int)strtol(slash ? slash + 1 : file->path, NULL, 10);
    struct stat ours;
    bool appends =
        fstat(fd, &ours) == 0 && is_same_file(&ours, old) && fcntl(fd, F_GETFL) & O_APPEND;
    file->fd = open(file->path, O_WRONLY | O_CLOEXEC | (appends ? O_APPEND : O_TRUNC));
    file->kept_size = appends ? old->st_size : 0;
}

int files_create(const char *path, const cli_input *input) {
    struct stat old, standard;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT) {
        say("%s: %s", path, strerror(errno));
        return -1;
    }
    if (exists && input_is_file(input, &old)) {
        say("%s is the input; write to another file, then rename it", path);
        return -1;
    }
    if (exists && fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(&old, &standard))
        return STDOUT_FILENO;
    if (pending_count == 0)
        on_fatal_signal(undo_all);

    pending_file *file = &pending[pending_count];
    *file = (pending_file){.fd = -1, .path = follow_links(path), .kept_size = NOT_CUT_BACK};
    bool is_device = exists && !S_ISREG(old.st_mode);
    if (file->path && is_device)
        file->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    block_signals();
    if (file->path && !is_device) {
        if (exists && is_descriptor_link(file->path))
            open_descriptor(file, &old);
        else
            open_temporary(file, input, exists ? &old : NULL);
    }
    pending_count++;
    unblock_signals();
    if (file->fd < 0)
        say("%s: %s", path, strerror(errno));
    return file->fd;
}

/* Network file systems report a full disk only when a descriptor is closed. */
static bool finish(pending_file *file) {
    if (file->is_nameless && !take_name(file, 0))
        return false;
    int fd = file->fd;
    file->fd = file->kept_size == NOT_CUT_BACK ? -1 : dup(fd);
    return close(fd) == 0 || errno == EINTR;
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
    block_signals();
    for (size_t i = 0; i < pending_count && !failed; i++)
        if (!finish(&pending[i]))
            failed = &pending[i];
    for (size_t i = 0; i < pending_count && !failed; i++)
        if (!put_in_place(&pending[i], i + 1 < pending_count))
            failed = &pending[i];
    if (failed)
        say("%s: %s", failed->path, strerror(errno));
    for (size_t i = pending_count; i-- > 0;) {
        if (failed) {
            roll_back(&pending[i]);
            continue;
        }
        pending[i].kept_size = NOT_CUT_BACK;
        if (pending[i].backup)
            unlink(pending[i].backup);
    }
    files_discard();
    return !failed;
}

void files_discard(void) {
    if (pending_count > 0)
        block_signals();
    for (; pending_count > 0; pending_count--) {
        pending_file *file = &pending[pending_count - 1];
        drop_temporary(file);
        free(file->backup);
        free(file->path);
    }
}
