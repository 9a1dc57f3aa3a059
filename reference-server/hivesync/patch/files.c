#include "patch/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

/* O_NONBLOCK, because opening a named pipe would wait for its writer. */
#define FOR_READING (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

static bool fail(int reason) {
    errno = reason;
    return false;
}

void files_close(int descriptor) {
    int reason = errno;
    if (descriptor >= 0)
        close(descriptor);
    errno = reason;
}

char *files_locate(const char *root, plw_str name) {
    char path[PATH_MAX];
    char real[PATH_MAX];
    size_t prefix = root[1] ? strlen(root) : 0;
    bool is_absolute = name.size && name.data[0] == '/';
    errno = memchr(name.data, '\0', name.size) ? ENOENT : 0;
    if (prefix + 1 + name.size >= sizeof path)
        errno = ENAMETOOLONG;
    if (errno)
        return NULL;
    snprintf(path, sizeof path, "%s/%.*s", is_absolute ? "" : root, (int)name.size, name.data);
    if (!realpath(path, real))
        return NULL;
    if (strncmp(real, root, prefix) == 0 && (real[prefix] == '/' || !real[prefix]))
        return strdup(real[prefix] ? real + prefix + 1 : "");
    errno = EXDEV;
    return NULL;
}

int files_open_folder(int root, const char *path, const char **leaf) {
    int folder = fcntl(root, F_DUPFD_CLOEXEC, 0);
    for (const char *end; folder >= 0 && (end = strchr(path, '/')); path = end + 1) {
        char part[PATH_MAX];
        snprintf(part, sizeof part, "%.*s", (int)(end - path), path);
        errno = EXDEV;
        int inner = strcmp(part, "..") == 0 ? -1 : openat(folder, part, FOR_READING | O_DIRECTORY);
        files_close(folder);
        folder = inner;
    }
    *leaf = path;
    return folder;
}

static bool read_all(int file, plw_bytes *content) {
    char buffer[65536];
    for (;;) {
        ssize_t size = read(file, buffer, sizeof buffer);
        if (size == 0 || (size < 0 && errno != EINTR))
            return size == 0;
        if (size > 0 && !plw_bytes_add(content, (plw_str){buffer, (size_t)size}))
            return fail(ENOMEM);
        if (content->size > FILES_LARGEST)
            return fail(EFBIG);
    }
}

bool files_read(int folder, const char *name, plw_bytes *content, struct stat *status) {
    /* Looked at first, since merely opening a device can have effects. */
    if (fstatat(folder, name[0] ? name : ".", status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (!S_ISREG(status->st_mode) || (uint64_t)status->st_size > FILES_LARGEST)
        return fail(S_ISREG(status->st_mode) ? EFBIG : EINVAL);
    int file = openat(folder, name, FOR_READING);
    bool done = file >= 0 && read_all(file, content);
    files_close(file);
    return done;
}

static bool write_all(int file, plw_str content) {
    while (content.size) {
        ssize_t size = write(file, content.data, content.size);
        if (size < 0 && errno != EINTR)
            return false;
        if (size > 0)
            content = (plw_str){content.data + size, content.size - (size_t)size};
    }
    return true;
}

/* Access lists and security labels are among them. */
static void copy_attributes(int from, int to) {
#ifdef __linux__
    enum {
        LARGEST = 65536
    };
    char names[LARGEST];
    char value[LARGEST];
    ssize_t total = flistxattr(from, names, sizeof names);
    for (ssize_t at = 0; at < total; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t size = fgetxattr(from, names + at, value, sizeof value);
        if (size >= 0)
            fsetxattr(to, names + at, value, (size_t)size, 0);
    }
#else
    (void)from;
    (void)to;
#endif
}

static bool take_after(int file, int folder, const char *model) {
    struct stat status;
    int original = openat(folder, model, FOR_READING);
    bool done = original >= 0 && fstat(original, &status) == 0;
    if (done) {
        /* With another owner, these two bits would grant that owner's rights. */
        if (fchown(file, status.st_uid, status.st_gid) != 0)
            status.st_mode &=
                ~(mode_t)(fchown(file, (uid_t)-1, status.st_gid) ? S_ISUID | S_ISGID : S_ISUID);
        copy_attributes(original, file);
        done = fchmod(file, status.st_mode & 07777) == 0;
    }
    files_close(original);
    return done;
}

bool files_create(int folder, const char *name, plw_str content, const char *model) {
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool done = file >= 0 && write_all(file, content) &&
                (!model || take_after(file, folder, model)) && fsync(file) == 0;
    files_close(file);
    return done;
}

bool files_exist(int folder, const char *name) {
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT;
}

bool files_remove(int folder, const char *name) {
    return !files_exist(folder, name) || unlinkat(folder, name, 0) == 0;
}

bool files_sync_folder(int folder) {
    /* Some file systems cannot, and have no need to. */
    return fsync(folder) == 0 || errno == EINVAL || errno == ENOTSUP;
}
