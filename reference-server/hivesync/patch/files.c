/* NOLINTNEXTLINE(bugprone-reserved-identifier): for Linux's leases. */
#define _GNU_SOURCE
#include "patch/files.h"

#include "user_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef F_SETLEASE
#include <sys/vfs.h>

/* Those of NFS and SMB, which refuse a lease in the same way when their server grants none. */
static bool is_on_a_network(int file) {
    struct statfs system;
    uint32_t type = fstatfs(file, &system) == 0 ? (uint32_t)system.f_type : 0;
    return type == 0x6969 || type == 0xFF534D42 || type == 0xFE534D42;
}
#endif

#define MOST_COPIES 100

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

/* Both are real paths, and the top folder is the empty one. */
static bool lies_in(const char *path, const char *folder) {
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (path[size] == '/' || !path[size]);
}

/* Takes the real path `at` one part further. How a link fails depends on what is outside. */
static bool step(char *at, bool *is_folder, plw_str part) {
    char next[PATH_MAX];
    struct stat status;
    if (!*is_folder)
        return fail(ENOTDIR);
    if (plw_str_equal(part, PLW_STR("..")) && at[0])
        *strrchr(at, '/') = '\0';
    if (!part.size || plw_str_equal(part, PLW_STR(".")) || plw_str_equal(part, PLW_STR("..")))
        return true;
    if ((size_t)snprintf(next, sizeof next, "%s/%.*s", at, (int)part.size, part.data) >=
        sizeof next)
        return fail(ENAMETOOLONG);
    if (lstat(next, &status) != 0)
        return false;
    if (!S_ISLNK(status.st_mode))
        memcpy(at, next, strlen(next) + 1);
    else if (!realpath(next, at) || stat(at, &status) != 0)
        return fail(EXDEV);
    if (!at[1])
        at[0] = '\0';
    *is_folder = S_ISDIR(status.st_mode);
    return true;
}

char *files_locate(const char *root, plw_str name) {
    char at[PATH_MAX];
    bool is_folder = true;
    root = root[1] ? root : "";
    errno = memchr(name.data, '\0', name.size) ? ENOENT : 0;
    if (strlen(root) + 1 + name.size >= sizeof at)
        errno = ENAMETOOLONG;
    if (errno)
        return NULL;
    snprintf(at, sizeof at, "%s", name.size && name.data[0] == '/' ? "" : root);
    for (bool is_last = false; !is_last;) {
        is_last = !memchr(name.data, '/', name.size);
        plw_str part = plw_take_until(&name, '/');
        bool was_inside = lies_in(at, root);
        /* Coming back from a folder outside would show that it exists. */
        bool strays = !was_inside && !lies_in(root, at) && plw_str_equal(part, PLW_STR(".."));
        if (strays || !step(at, &is_folder, part)) {
            errno = was_inside ? errno : EXDEV;
            return NULL;
        }
    }
    const char *rest = at + strlen(root);
    if (lies_in(at, root))
        return strdup(*rest ? rest + 1 : "");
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

bool files_create(int folder, const char *name, plw_str content, const char *model) {
    int error = plw_user_file_draft(folder, name, content, model);
    return !error || fail(error);
}

bool files_set_aside(int folder, const char *name, const char *wanted) {
    char unused[128];
    snprintf(unused, sizeof unused, "%s", wanted);
    for (int copy = 2; files_exist(folder, unused); copy++) {
        if (copy > MOST_COPIES)
            return fail(EEXIST);
        snprintf(unused, sizeof unused, "%s.%d", wanted, copy);
    }
    return renameat(folder, name, folder, unused) == 0;
}

/* Linux refuses a lease for reading on such a file. Should somebody break the lease in its short
 * life, the signal is one that is ignored. */
bool files_is_open_for_writing(int folder, const char *name) {
#ifdef F_SETLEASE
    int file = openat(folder, name, FOR_READING);
    bool is_open = file >= 0 && fcntl(file, F_SETSIG, SIGURG) == 0 &&
                   fcntl(file, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN &&
                   !is_on_a_network(file);
    if (file >= 0)
        fcntl(file, F_SETLEASE, F_UNLCK);
    files_close(file);
    return is_open;
#else
    (void)folder, (void)name;
    return false;
#endif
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
