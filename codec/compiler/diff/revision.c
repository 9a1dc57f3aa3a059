#include "diff/revision.h"

#include "commands/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define SHORT_ID 10
#define MOST_LINKS 40

/* The repository, or one of its submodules. */
typedef struct repository {
    git_call git;
    const char *prefix; /* Its path from the top. */
} repository;

typedef struct tree_entry {
    enum {
        ABSENT, /* It is only in the index. */
        REGULAR,
        FOLDER,
        LINK,
        SUBMODULE, /* It becomes a folder once it is read. */
        UNREADABLE
    } kind;
    const char *id;
    const repository *owner;
    bool has_changed;  /* It, or something below it. */
    bool is_unwatched; /* Git does not look at the disk for it. */
    bool is_left_out;
} tree_entry;

static tree_entry *entry_for(revision *old, const char *path) {
    tree_entry *found = plw_map_get(old->entries, plw_str_from(path));
    if (!found) {
        found = NEW(tree_entry);
        map_put(old->entries, plw_str_from(path), found);
    }
    return found;
}

static bool did(revision *old, git_result result) {
    if (!result.succeeded && !machine_has_failed())
        usage_error("cannot read commit %s: %s", old->label, result.complaint);
    old->has_failed |= !result.succeeded;
    return result.succeeded;
}

static void read_changes(revision *old, const repository *owner, const char *commit) {
    git_result changes = GIT(owner->git, "diff-index", "-z", "--name-only", "--no-renames",
                             "--ignore-submodules=dirty", commit, "--");
    git_result index = GIT(owner->git, "ls-files", "-z", "-v");
    if (!did(old, changes) || !did(old, index))
        return;
    path_list lines = git_lines(changes);
    for (size_t i = 0; i < lines.count; i++)
        for (const char *path = path_joined(owner->prefix, lines.items[i]);
             !entry_for(old, path)->has_changed; path = path_folder(path))
            entry_for(old, path)->has_changed = true;
    lines = git_lines(index);
    for (const char **line = lines.items; line < lines.items + lines.count; line++) {
        if (**line == 'H')
            continue;
        const char *path = path_joined(owner->prefix, *line + 2);
        entry_for(old, path)->is_unwatched = true;
        entry_for(old, path)->is_left_out =
            strchr("Ss", **line) && store_find(NULL, path_joined(old->top, path)).error;
    }
}

/* Each line is "MODE TYPE ID\tPATH". */
static git_result read_tree(revision *old, const repository *owner, const char *commit) {
    git_result tree = GIT(owner->git, "ls-tree", "-r", "-t", "-z", commit);
    path_list lines = git_lines(tree);
    for (size_t i = 0; tree.succeeded && i < lines.count; i++) {
        plw_str line = plw_str_from(lines.items[i]);
        const char *id = strchr(strchr(line.data, ' ') + 1, ' ') + 1;
        const char *path = path_joined(owner->prefix, strchr(id, '\t') + 1);
        tree_entry *added = entry_for(old, path);
        added->kind = take_prefix(&line, "04")   ? FOLDER
                      : take_prefix(&line, "12") ? LINK
                      : take_prefix(&line, "16") ? SUBMODULE
                                                 : REGULAR;
        added->id = format("%.*s", (int)strcspn(id, "\t"), id);
        added->owner = owner;
        added->is_unwatched |= owner->git.is_bare;
        PUSH(old->paths, path);
    }
    if (tree.succeeded && !owner->git.is_bare)
        read_changes(old, owner, commit);
    return tree;
}

static bool is_checked_out(const revision *old, const char *submodule) {
    return !store_find(NULL, path_joined(path_joined(old->top, submodule), ".git")).error;
}

/* One that the branch has removed or moved elsewhere is still where git keeps submodules. */
static void read_submodule(revision *old, const char *path, tree_entry *pin) {
    repository *inner = NEW(repository);
    git_call outer = pin->owner->git;
    *inner = (repository){{.folder = path_joined(old->top, path)}, path};
    if (!is_checked_out(old, path)) {
        const char *kept = GIT(outer, "rev-parse", "--absolute-git-dir").output.data;
        inner->git.folder = format("%s/modules/%s", kept, path_below(pin->owner->prefix, path));
        inner->git.is_bare = true;
    }
    pin->kind = read_tree(old, inner, pin->id).succeeded ? FOLDER : UNREADABLE;
    old->has_failed |= pin->kind == UNREADABLE;
    if (pin->kind == UNREADABLE && !machine_has_failed())
        usage_error("commit %s has the submodule %s at %s, which is not here. Run `git submodule "
                    "update --init --recursive` and `git -C %s fetch origin %s`",
                    old->label, path, pin->id, path, pin->id);
}

static tree_entry *look_up(revision *old, const char *path) {
    if (path[0])
        look_up(old, path_folder(path));
    tree_entry *found = entry_for(old, path);
    if (found->kind == SUBMODULE)
        read_submodule(old, path, found);
    return found;
}

static bool is_borrowed(const revision *old, const char *path) {
    for (size_t i = 0; i < old->borrowed.count; i++)
        if (path_below(old->borrowed.items[i], path))
            return true;
    return false;
}

/* What git ignores, such as an installed package, has no other state than today's. */
static bool is_ignored(revision *old, const char *path) {
    return !store_find(NULL, path_joined(old->top, path)).error &&
           GIT((git_call){.folder = old->top}, "check-ignore", "--quiet", "--",
               path_joined(".", path))
               .succeeded;
}

/* The target of the link at an absolute path without other links, or NULL. */
static const char *link_at(revision *old, const char *path) {
    const char *inside = is_borrowed(old, path) ? NULL : path_below(old->top, path);
    const tree_entry *found = inside ? look_up(old, inside) : NULL;
    if (found && found->kind == LINK) {
        git_result target = GIT(found->owner->git, "cat-file", "blob", found->id);
        return did(old, target) ? target.output.data : NULL;
    }
    if (found && (found->kind != ABSENT || !is_ignored(old, inside)))
        return NULL;
    if (found)
        PUSH(old->borrowed, path);
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    return size > 0 ? format("%.*s", (int)size, target) : NULL;
}

/* NULL for links without an end. */
static const char *resolved(revision *old, const char *path) {
    const char *real = path[0] == '/' ? "/" : store_find(NULL, ".").real_path;
    for (unsigned links = 0; *path;) {
        plw_str name = {path, strcspn(path, "/")};
        path += name.size + strspn(path + name.size, "/");
        if (name.size == 0 || is_among(name, ". ..")) {
            real = is_word(name, "..") ? path_folder(real) : real;
            continue;
        }
        const char *next = path_joined(real, format("%.*s", SPAN(name)));
        const char *target = link_at(old, next);
        if (target && ++links > MOST_LINKS)
            return NULL;
        path = target ? path_joined(target, path) : path;
        real = !target ? next : target[0] == '/' ? "/" : real;
    }
    return real;
}

static file_status find(const file_store *self, const char *path) {
    revision *old = (revision *)self;
    const char *real = resolved(old, path);
    if (!real)
        return (file_status){.error = ELOOP, .real_path = path};
    const char *inside = path_below(old->top, real);
    if (!inside || is_borrowed(old, real))
        return store_find(NULL, real);
    const tree_entry *found = look_up(old, inside);
    return (file_status){found->kind == REGULAR || found->kind == FOLDER ? 0 : ENOENT,
                         found->kind == REGULAR,
                         found->kind == FOLDER,
                         real,
                         found->kind == REGULAR && !found->has_changed && !found->is_unwatched,
                         old->label,
                         inside};
}

static int unreadable(file_status file, int error) {
    usage_error("cannot read %s: %s", file.real_path, cause_of(error));
    return -1;
}

static int open_file(const file_store *self, file_status file) {
    revision *old = (revision *)self;
    if (!file.is_file)
        return unreadable(file, file.error ? file.error : EISDIR);
    if (!file.revision && pool_map_add(old->remarks, plw_str_from(file.real_path)))
        print_note("%s is not in any commit, so both versions read it as it is now",
                   file.real_path);
    if (file.is_on_disk) {
        int descriptor = open(file.real_path, O_RDONLY);
        return descriptor >= 0 ? descriptor : unreadable(file, errno);
    }
    const tree_entry *found = look_up(old, file.path_in_revision);
    git_call reading = found->owner->git;
    reading.output = tmpfile();
    if (!reading.output) {
        blame_machine();
        return unreadable(file, errno);
    }
    const char *path = path_below(found->owner->prefix, file.path_in_revision);
    bool is_read =
        did(old, GIT(reading, "cat-file", "--filters", format("--path=%s", path), found->id));
    int descriptor = is_read ? dup(fileno(reading.output)) : -1;
    if (is_read && descriptor < 0)
        unreadable(file, errno);
    fclose(reading.output);
    lseek(descriptor, 0, SEEK_SET);
    return descriptor;
}

revision *revision_open(const char *top, const char *commit) {
    revision *old = NEW(revision);
    repository *whole = NEW(repository);
    *whole = (repository){{.folder = top}, ""};
    *old = (revision){{find, open_file},
                      top,
                      commit,
                      format("%.*s", SHORT_ID, commit ? commit : "HEAD"),
                      .entries = pool_map(),
                      .remarks = pool_map()};
    entry_for(old, "")->kind = FOLDER;
    if (commit)
        did(old, read_tree(old, whole, commit));
    return old;
}

void revision_borrow(revision *old, const char *folder) {
    if (find(&old->store, folder).error)
        PUSH(old->borrowed, store_find(NULL, folder).real_path);
}

path_list revision_files(revision *old, const char *path) {
    path_list files = {0};
    look_up(old, path);
    /* Reading a submodule adds to the paths. */
    for (size_t i = 0; i < old->paths.count; i++) {
        const char *each = old->paths.items[i];
        const tree_entry *found = entry_for(old, each);
        if (!path_below(path, each))
            continue;
        if (found->kind == SUBMODULE && (found->has_changed || is_checked_out(old, each)))
            look_up(old, each);
        if (found->kind == REGULAR || found->kind == LINK)
            PUSH(files, each);
    }
    return files;
}

bool revision_is_left_out(revision *old, const char *path) {
    const tree_entry *found = look_up(old, path);
    if (!found->owner || !found->owner->git.is_bare)
        return found->is_left_out;
    /* The index tells a submodule that is not checked out from one that is gone. */
    const char *submodule = found->owner->prefix;
    plw_str staged = GIT(entry_for(old, submodule)->owner->git, "--literal-pathspecs", "ls-files",
                         "--stage", "--", path_joined(old->top, submodule))
                         .output;
    return take_prefix(&staged, "16");
}

bool revision_has_changed(revision *old, const char *path) {
    const tree_entry *found = look_up(old, path);
    return found->owner && found->owner->git.is_bare
               ? entry_for(old, found->owner->prefix)->has_changed
               : found->has_changed;
}
