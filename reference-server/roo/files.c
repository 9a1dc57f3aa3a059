#include "roo/files.h"

#include "saved_text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool roo_exists(const char *path) {
    return access(path, F_OK) == 0;
}

const char *roo_resolve(errand *work, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? errand_format(work, "%s", resolved) : NULL;
}

bool roo_is_within(const char *path, const char *folder) {
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (size == 1 || !path[size] || path[size] == '/');
}

const char **roo_names_in(errand *work, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0 && errno != ENOENT)
        errand_cannot(work, "read", folder);
    const char **names = errand_alloc(work, (count > 0 ? (size_t)count + 1 : 1) * sizeof *names);
    for (int i = 0, kept = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            names[kept++] = errand_format(work, "%s", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

bool roo_read_text(errand *work, plw_str *text, const char *path, size_t most) {
    int error = plw_text_read(text, path, most, &work->arena);
    if (!error && text->size > most)
        return errand_fail(work, "%s is larger than %zu MiB", path, most >> 20);
    if (error == EILSEQ || (!error && !plw_utf8_valid(*text)))
        return errand_fail(work, "%s is neither UTF-8 nor UTF-16", path);
    errno = error;
    return !error || errand_cannot(work, "read", path);
}

bool roo_write(errand *work, const plw_user_file *file) {
    int error = plw_user_files_write(file, 1, NULL);
    errand_note_cause(work, error);
    return !error ||
           errand_fail(work, "cannot write %s: %s", file->path, plw_user_file_reason(error));
}

bool roo_write_stored(errand *work, const char *path, plw_str content) {
    return roo_write(
        work,
        &(plw_user_file){.path = path, .content = content, .replaces_any = true, .mode = 0600});
}

bool roo_make_folders(errand *work, const char *path) {
    char *copy = errand_format(work, "%s/", path);
    for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(copy, 0700) != 0 && errno != EEXIST)
            return errand_cannot(work, "make", copy);
        *slash = '/';
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

bool roo_remove_tree(errand *work, const char *path) {
    return !roo_exists(path) || nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 ||
           errand_cannot(work, "remove", path);
}

int roo_lock(errand *work, const char *folder) {
    if (!roo_make_folders(work, folder))
        return -1;
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0 && flock(descriptor, LOCK_EX) == 0)
        return descriptor;
    errand_cannot(work, "lock", folder);
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}
