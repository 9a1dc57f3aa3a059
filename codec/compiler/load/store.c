#include "load/store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

file_status store_find(const file_store *store, const char *path) {
    struct stat status;
    if (store)
        return store->find(store, path);
    if (stat(path, &status) != 0)
        return (file_status){.error = errno, .real_path = path};
    char *real = realpath(path, NULL);
    if (!real && errno == ENOMEM)
        out_of_memory();
    const char *kept = format("%s", real ? real : path);
    free(real);
    return (file_status){0,   S_ISREG(status.st_mode), S_ISDIR(status.st_mode), kept, true, NULL,
                         NULL};
}

bool store_open(const file_store *store, text_file *file, const char *path) {
    if (!store)
        return text_file_open(file, path);
    int descriptor = store->open(store, store->find(store, path));
    return descriptor >= 0 && text_file_adopt(file, path, descriptor);
}

const char *path_joined(const char *folder, const char *name) {
    bool needs_slash = folder[0] && name[0] && folder[strlen(folder) - 1] != '/';
    return format("%s%s%s", folder, needs_slash ? "/" : "", name);
}

const char *path_below(const char *folder, const char *path) {
    size_t size = strlen(folder);
    if (strncmp(folder, path, size) != 0)
        return NULL;
    bool is_whole = size == 0 || !path[size] || folder[size - 1] == '/';
    return path[size] == '/' ? path + size + 1 : is_whole ? path + size : NULL;
}

const char *path_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

const char *path_folder(const char *path) {
    const char *name = path_name(path);
    return format("%.*s", (int)(name - path) - (name > path + 1), path);
}
