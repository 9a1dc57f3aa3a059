/* What a workspace permission does not give. */
#include "roo/session.h"

#include "program/secret_files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define IS_AMONG(names, name) roo_lists(names, PLW_COUNT_OF(names), plw_str_from(name))

/* Git, editors and shells run what these name, with all the user's rights and without being asked.
 */
static const plw_str self_running[] = {
    PLW_STR_INIT(".git"),       PLW_STR_INIT(".githooks"),
    PLW_STR_INIT(".husky"),     PLW_STR_INIT(".pre-commit-config.yaml"),
    PLW_STR_INIT(".gitconfig"), PLW_STR_INIT(".hg"),
    PLW_STR_INIT(".idea"),      PLW_STR_INIT(".vscode"),
    PLW_STR_INIT(".profile"),   PLW_STR_INIT(".bash_profile"),
    PLW_STR_INIT(".bashrc"),    PLW_STR_INIT(".zshrc")};
/* These are large, and no place for the user's own secrets. */
static const plw_str unsearched[] = {PLW_STR_INIT("node_modules"), PLW_STR_INIT("site-packages")};
static const plw_str unsearched_in_git[] = {PLW_STR_INIT("objects"), PLW_STR_INIT("refs"),
                                            PLW_STR_INIT("logs")};

/* Most of a workspace is such files, and looking into each for a key would take far too long. */
static bool is_code_or_media(const struct dirent *entry) {
    static const char endings[] = ".a.c.cc.cjs.class.cpp.cs.css.d.gif.go.gz.h.hpp.html.jar.java.jpg"
                                  ".js.jsx.kt.map.md.mjs.mo.o.php.png.py.pyc.rb.rlib.rmeta.rs.so"
                                  ".svg.swift.ts.tsx.";
    const char *name = entry->d_name;
    const char *ending = strrchr(name, '.');
    /* As in .env.js and id_rsa.gz. */
    if (entry->d_type != DT_REG || !ending || name[0] == '.' || strncasecmp(name, "id_", 3) == 0)
        return false;
    char sought[sizeof entry->d_name + 1];
    snprintf(sought, sizeof sought, "%s.", ending);
    return strstr(endings, sought);
}

static int by_path(const void *one, const void *other) {
    return strcmp(((const roo_cover *)one)->path, ((const roo_cover *)other)->path);
}

/* A mount lands where a link leads. */
static bool cover(roo_covers *self, const char *path, bool hides) {
    const char *workspace = self->session->workspace;
    const char *real = roo_resolve(&self->work, path);
    struct stat status;
    if (!real || !roo_is_within(real, workspace) || roo_is_within(real, self->session->home) ||
        strcmp(real, workspace) == 0 || stat(real, &status) != 0)
        return true;
    if (self->count == ROO_MOST_COVERS)
        return errand_fail(&self->work,
                           "the workspace has more than %d files that must be kept from an "
                           "extension; give a narrower --root",
                           ROO_MOST_COVERS);
    self->items[self->count++] =
        (roo_cover){.path = real, .hides = hides, .is_folder = S_ISDIR(status.st_mode)};
    return true;
}

static bool search_folder(roo_covers *self, const char *prefix, bool is_in_git);

static bool search_entry(roo_covers *self, const char *name, const char *last, bool is_in_git) {
    const char *workspace = self->session->workspace;
    const char *path = errand_format(&self->work, "%s/%s", workspace[1] ? workspace : "", name);
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    bool is_folder = S_ISDIR(status.st_mode);
    bool is_channel = !is_folder && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode);
    /* The address of a remote may hold a token. */
    if (is_channel || (is_in_git ? !is_folder && strncmp(last, "config", 6) == 0
                                 : plw_usually_holds_secrets(workspace, name)))
        return cover(self, path, true);
    if (self->package->granted & PLW_ROO_WORKSPACE_WRITE && IS_AMONG(self_running, last) &&
        !cover(self, path, false))
        return false;
    if (!is_folder || strcmp(path, self->session->home) == 0 ||
        (is_in_git ? IS_AMONG(unsearched_in_git, last) : IS_AMONG(unsearched, last)))
        return true;
    return search_folder(self, errand_format(&self->work, "%s/", name),
                         is_in_git || strcmp(last, ".git") == 0);
}

/* `prefix` is empty, or ends in a slash. */
static bool search_folder(roo_covers *self, const char *prefix, bool is_in_git) {
    const char *path = errand_format(&self->work, "%s/%s", self->session->workspace, prefix);
    DIR *folder = opendir(path);
    /* One that cannot be listed may still be entered. */
    if (!folder)
        return prefix[0] && (errno == EACCES || errno == ENOENT)
                   ? cover(self, path, true)
                   : errand_cannot(&self->work, "read", path);
    bool is_fine = true;
    for (const struct dirent *each; is_fine && !self->is_given_up && (each = readdir(folder));)
        if (strcmp(each->d_name, ".") != 0 && strcmp(each->d_name, "..") != 0 &&
            !is_code_or_media(each))
            is_fine = search_entry(self, errand_format(&self->work, "%s%s", prefix, each->d_name),
                                   each->d_name, is_in_git);
    closedir(folder);
    return is_fine;
}

void roo_find_covers(roo_covers *covers) {
    search_folder(covers, "", false);
    /* A folder comes before what it holds, since a link may lead into one that is hidden. */
    qsort(covers->items, covers->count, sizeof *covers->items, by_path);
}
