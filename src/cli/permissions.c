#include "cli/permissions.h"

#include <errno.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACL "system.posix_acl_access"

enum { GROUP_SHIFT = 3 };

static bool has_acl(int fd) {
    return fgetxattr(fd, ACL, NULL, 0) > 0;
}

/* The group's bits are also an ACL's mask, so this limits everyone whom an ACL names as well. */
static mode_t with_group_as_others(mode_t mode, mode_t model) {
    return mode & (S_IRWXU | S_IRWXO | (model & S_IRWXO) << GROUP_SHIFT);
}

static void set_mode(int fd, mode_t mode, const cli_input *input) {
    struct stat file;
    if (S_ISREG(input->file.st_mode)) {
        mode &= input->file.st_mode | S_IRWXU;
        bool is_same_group = fstat(fd, &file) == 0 && file.st_gid == input->file.st_gid &&
                             !has_acl(fd) && !has_acl(input->fd);
        if (!is_same_group)
            mode = with_group_as_others(mode, input->file.st_mode);
    }
    /* If the file system has no modes, it stays as private as it was made. */
    (void)fchmod(fd, mode & ACCESSPERMS);
}

void narrow_permissions(struct stat *all, const cli_input *input) {
    if (!S_ISREG(input->file.st_mode))
        return;
    if (!S_ISREG(all->st_mode))
        *all = input->file;
    all->st_mode &= input->file.st_mode;
    if (all->st_gid != input->file.st_gid || has_acl(input->fd))
        all->st_mode = S_IFREG | with_group_as_others(all->st_mode, all->st_mode);
}

void permit_as_new(int fd, mode_t usual, const cli_input *input) {
    if (S_ISREG(input->file.st_mode) && fchown(fd, (uid_t)-1, input->file.st_gid) != 0)
        usual = with_group_as_others(usual, input->file.st_mode);
    set_mode(fd, usual, input);
}

static bool means_no_acl(int error) {
    return error == ENODATA || error == ENOTSUP;
}

/* An ACL that came from the folder goes, even if the old file has none. */
static bool copy_acl(int fd, const char *path) {
    char acl[XATTR_SIZE_MAX];
    ssize_t size = getxattr(path, ACL, acl, sizeof acl);
    if (size > 0)
        return fsetxattr(fd, ACL, acl, (size_t)size, 0) == 0;
    return means_no_acl(errno) && (fremovexattr(fd, ACL) == 0 || means_no_acl(errno));
}

void permit_as_old(int fd, const char *path, const struct stat *old, const cli_input *input) {
    mode_t mode = old->st_mode;
    if (fchown(fd, geteuid() == 0 ? old->st_uid : (uid_t)-1, old->st_gid) != 0)
        mode = with_group_as_others(mode, mode);
    if (!copy_acl(fd, path))
        mode &= S_IRWXU;
    set_mode(fd, mode, input);
}
