#include "patch/repository.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static bool is_named_git(plw_str name) {
    return name.size == 4 && strncasecmp(name.data, ".git", 4) == 0;
}

static bool find(plw_str folder, const char *name, struct stat *status) {
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%.*s/%s", (int)folder.size, folder.data, name);
    return stat(path, status) == 0;
}

/* The file system knows best which spellings are one name, and where a link leads. */
static bool is_git_of(plw_str folder, const struct stat *status) {
    struct stat git;
    return find(folder, ".git", &git) && git.st_dev == status->st_dev &&
           git.st_ino == status->st_ino;
}

bool repository_is(const char *path) {
    const char *leaf = strrchr(path, '/') + 1;
    plw_str whole = plw_str_from(path);
    struct stat status;
    if (is_named_git(plw_str_from(leaf)))
        return true;
    if (stat(path, &status) != 0)
        return false;
    /* Git itself knows a bare or separate repository by these three. */
    return is_git_of((plw_str){path, (size_t)(leaf - path) - 1}, &status) ||
           (S_ISDIR(status.st_mode) && find(whole, "HEAD", &status) &&
            find(whole, "objects", &status) && find(whole, "refs", &status));
}

bool repository_holds(const char *root, plw_str named, const char *found) {
    char path[2 * PATH_MAX];
    size_t prefix = strlen(root);
    struct stat status;
    /* A link in .git may lead back out of it. */
    if (named.size > prefix && memcmp(named.data, root, prefix) == 0)
        named = (plw_str){named.data + prefix, named.size - prefix};
    while (named.size)
        if (is_named_git(plw_take_until(&named, '/')))
            return true;
    snprintf(path, sizeof path, "%s/%s", root, found);
    for (char *end = path + strlen(path); end && end >= path + prefix; end = strrchr(path, '/')) {
        *end = '\0';
        if (repository_is(path) ||
            (stat(path, &status) == 0 && is_git_of(plw_str_from(root), &status)))
            return true;
    }
    return false;
}
