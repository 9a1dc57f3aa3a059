#include "access.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__linux__)
#include <linux/limits.h>
#include <sys/xattr.h>

static bool copy_attributes(int model, int heir) {
    static const char access_list[] = "system.posix_acl_access";
    /* A new file has the folder's default list, which the model may lack. */
    if (fgetxattr(heir, access_list, NULL, 0) >= 0 && fremovexattr(heir, access_list) != 0)
        return false;
    char *names = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
    if (!names)
        return false;
    char *value = names + XATTR_LIST_MAX;
    ssize_t total = flistxattr(model, names, XATTR_LIST_MAX);
    bool is_copied = total >= 0 || errno == ENOTSUP;
    for (ssize_t at = 0; is_copied && at < total; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t size = fgetxattr(model, names + at, value, XATTR_SIZE_MAX);
        /* Only root may set some labels, but without its list the mode would mean more. */
        is_copied = (size >= 0 && fsetxattr(heir, names + at, value, (size_t)size, 0) == 0) ||
                    strcmp(names + at, access_list) != 0;
    }
    int error = errno;
    free(names);
    errno = error;
    return is_copied;
}
#elif defined(__APPLE__)
#include <copyfile.h>

static bool copy_attributes(int model, int heir) {
    return fcopyfile(model, heir, NULL, COPYFILE_ACL | COPYFILE_XATTR) == 0 || errno == ENOTSUP;
}
#else
static bool copy_attributes(int model, int heir) {
    (void)model;
    (void)heir;
    return true;
}
#endif

bool plw_access_copy(int model, int heir) {
    struct stat wanted;
    struct stat now;
    if (fstat(model, &wanted) != 0 || fstat(heir, &now) != 0)
        return false;
    mode_t mode = wanted.st_mode & 07777;
    if (now.st_uid != wanted.st_uid && fchown(heir, wanted.st_uid, (gid_t)-1) != 0)
        mode &= ~(mode_t)S_ISUID;
    /* Another group gets no more than everybody has. */
    if (now.st_gid != wanted.st_gid && fchown(heir, (uid_t)-1, wanted.st_gid) != 0)
        mode &= ~(mode_t)(S_ISGID | (S_IRWXG & ~(mode << 3)));
    if (!copy_attributes(model, heir) || fstat(heir, &now) != 0)
        return false;
    /* File systems without modes refuse even a change that changes nothing. */
    return (now.st_mode & 07777) == mode || fchmod(heir, mode) == 0;
}
