#include "packing.h"

#include "patch/journal.h"
#include "patch/repository.h"
#include "program/secret_files.h"
#include "support/bytes.h"
#include "user_file.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct walk {
    packing *result;
    const char *root;
    size_t root_size;
    char path[PATH_MAX];
    plw_bytes names;
} walk;

/* The host's own files hold copies of the project's, under names that tell nothing. */
static int is_the_projects(const struct dirent *entry) {
    static const char *const others[] = {".", "..", JOURNAL_NAME "*", "plugwire-original.*",
                                         "plugwire-previews-*"};
    for (size_t i = 0; i < PLW_COUNT_OF(others); i++)
        if (fnmatch(others[i], entry->d_name, 0) == 0)
            return false;
    return true;
}

static void note_secret(packing *self, const char *name) {
    size_t used = strlen(self->secrets);
    if (used + strlen(name) + sizeof ", " <= sizeof self->secrets)
        snprintf(self->secrets + used, sizeof self->secrets - used, "%s%s", used ? ", " : "", name);
    for (char *at = self->secrets + used; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    self->secret_count++;
}

/* Adds the walk's path, and all that is below it. Returns 0 or an errno. */
static int add(walk *self) {
    struct dirent **entries;
    struct stat status;
    size_t size = strlen(self->path);
    const char *rest = self->path + self->root_size;
    if (self->result->is_cancelled)
        return ECANCELED;
    if (lstat(self->path, &status) != 0)
        return errno == ENOENT && *rest ? 0 : errno;
    if (*rest && repository_is(self->path))
        return 0;
    if (*rest && plw_usually_holds_secrets(self->root, rest + 1)) {
        note_secret(self->result, rest + 1);
        return 0;
    }
    if (!plw_bytes_add(&self->names, PLW_STR(".")) ||
        !plw_bytes_add(&self->names, (plw_str){rest, strlen(rest) + 1}))
        return ENOMEM;
    if (!S_ISDIR(status.st_mode))
        return 0;
    int count = scandir(self->path, &entries, is_the_projects, alphasort);
    if (count < 0)
        return errno;
    int error = 0;
    for (int i = 0; i < count; i++) {
        size_t room = sizeof self->path - size;
        if (!error)
            error = (size_t)snprintf(self->path + size, room, "/%s", entries[i]->d_name) < room
                        ? add(self)
                        : ENAMETOOLONG;
        free(entries[i]);
    }
    free((void *)entries);
    return error;
}

void packing_list(packing *self, const char *root, const char *list) {
    walk all = {.result = self, .root = root, .root_size = strlen(root)};
    snprintf(all.path, sizeof all.path, "%s", root);
    self->error = add(&all);
    plw_user_file file = {list, plw_bytes_str(&all.names), .mode = 0600, .can_be_remade = true};
    if (!self->error)
        self->error = plw_user_files_write(&file, 1, NULL);
    plw_bytes_clear(&all.names);
}
