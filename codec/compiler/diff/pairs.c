#include "diff/pairs.h"

#include "commands/commands.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static file_status status_of(version side) {
    return store_find(side.loading->store, side.path);
}

static version_pair inside(version_pair pair, const char *rest) {
    pair.old.path = path_joined(pair.old.path, rest);
    pair.new.path = path_joined(pair.new.path, rest);
    return pair;
}

/* What cannot be looked at is not therefore gone. */
bool is_source(version side) {
    if (status_of(side).is_folder)
        side.path = path_joined(side.path, MANIFEST);
    int error = status_of(side).error;
    return error != ENOENT && error != ENOTDIR;
}

bool add_pair(version_pair pair, comparison_list *out) {
    comparison both = {.label = pair.new.path};
    bool was_there = is_source(pair.old);
    bool is_there = is_source(pair.new);
    both.old = was_there ? source_load(pair.old.path, pair.old.loading) : NULL;
    both.new = is_there ? source_load(pair.new.path, pair.new.loading) : NULL;
    if (both.old || both.new)
        PUSH(*out, both);
    return is_there == (both.new != NULL) && was_there == (both.old != NULL);
}

static bool refers_to_other_files(const plw_value *value) {
    if (value->kind == PLW_STRING && is_among(value->name, "$ref $dynamicRef"))
        return value->text.data[0] != '#';
    if (value->kind == PLW_STRING && is_word(value->name, "$schema"))
        return draft_of_uri(value->text) == DRAFT_UNSTATED;
    for (size_t i = 0; i < value->count; i++)
        if (refers_to_other_files(&value->items[i]))
            return true;
    return false;
}

/* NULL, without a message, if it is absent or malformed. */
static const document *peek(const file_store *store, const char *path) {
    library *files = NEW(library);
    *files = (library){store, true, .by_real_path = pool_map(), .messages = pool_map()};
    return store_find(store, path).is_file ? document_open(files, path, PLW_STR("")) : NULL;
}

static const library *files_behind(version side) {
    load_options *quietly = NEW(load_options);
    *quietly = *side.loading;
    quietly->is_quiet = true;
    return &source_try(side.path, quietly)->schemas->files;
}

static bool is_as_on_disk(const library *files) {
    for (size_t i = 0; i < files->documents.count; i++) {
        const document *file = files->documents.items[i];
        if (!file->status.is_on_disk ||
            strcmp(file->status.real_path, store_find(NULL, file->path).real_path) != 0)
            return false;
    }
    return files->errors == 0;
}

/* What is the same on both sides cannot break, even if it cannot be loaded. */
static bool reads_the_same_files(version_pair pair) {
    const library *old = files_behind(pair.old);
    if (pair.old.loading->store && is_as_on_disk(old))
        return true;
    const library *new = files_behind(pair.new);
    bool is_same = old->documents.count == new->documents.count && old->errors == new->errors;
    for (size_t i = 0; is_same && i < old->documents.count; i++)
        is_same = plw_str_equal(old->documents.items[i]->text, new->documents.items[i]->text);
    return is_same;
}

typedef enum fate {
    NO_SCHEMA,
    UNCHANGED,
    CHANGED
} fate;

/* A folder may hold thousands of files, so none is kept. */
static fate fate_of(version_pair pair, bool follows_references) {
    file_status then = status_of(pair.old);
    const document *old = then.is_on_disk ? NULL : peek(pair.old.loading->store, pair.old.path);
    pool_mark before = pool_here();
    const document *new = peek(NULL, pair.new.path);
    if (then.is_on_disk)
        old = new &&strcmp(new->status.real_path, then.real_path) == 0 ? new
                                                                       : peek(NULL, then.real_path);
    bool is_one =
        (old && looks_like_a_schema(&old->root)) || (new &&looks_like_a_schema(&new->root));
    bool is_same = old && new &&plw_str_equal(old->text, new->text);
    bool has_others = follows_references && is_one && is_same && refers_to_other_files(&new->root);
    pool_rewind(&before);
    if (follows_references && !is_one && !is_same && !then.error &&
        !(then.revision && then.is_on_disk))
        print_note("%s is not compared, since it does not read as a schema", pair.new.path);
    if (!is_one)
        return NO_SCHEMA;
    return is_same && (!has_others || reads_the_same_files(pair)) ? UNCHANGED : CHANGED;
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static path_list sorted(path_list files) {
    path_list distinct = {0};
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, by_text);
    for (size_t i = 0; i < files.count; i++)
        if (i == 0 || strcmp(files.items[i], files.items[i - 1]) != 0)
            PUSH(distinct, files.items[i]);
    return distinct;
}

static bool is_read_by(const source *input, version side) {
    return input &&
           plw_map_get(input->schemas->files.by_real_path, plw_str_from(status_of(side).real_path));
}

/* Beside protocols, nobody knows who sends what a schema describes, or whether anybody does. */
static void note_loose_schema(version_pair pair, const comparison *first, const comparison *end) {
    for (const comparison *both = first; both < end; both++)
        if (is_read_by(both->old, pair.old) || is_read_by(both->new, pair.new))
            return;
    if (is_source(pair.old) && fate_of(pair, false) == CHANGED)
        print_note("%s is part of no protocol, and is compared only if you name it", pair.new.path);
}

bool add_folder(version_pair pair, path_list files, comparison_list *out, size_t *count) {
    size_t first = out->count;
    size_t protocols = 0;
    bool loaded = true;
    files = sorted(files);
    for (size_t i = 0; i < files.count; i++) {
        if (strcmp(path_name(files.items[i]), MANIFEST) == 0) {
            loaded &= add_pair(inside(pair, path_folder(files.items[i])), out);
            protocols++;
        }
    }
    *count = protocols;
    size_t unchanged = 0;
    for (size_t i = 0; i < files.count && (loaded || !protocols); i++) {
        if (!has_schema_extension(files.items[i]))
            continue;
        version_pair file = inside(pair, files.items[i]);
        if (protocols) {
            note_loose_schema(file, out->items + first, out->items + out->count);
            continue;
        }
        fate found = fate_of(file, true);
        *count += found != NO_SCHEMA;
        unchanged += found == UNCHANGED;
        loaded &= found != CHANGED || add_pair(file, out);
    }
    if (unchanged)
        PUSH(*out, ((comparison){.label = pair.new.path, .unchanged = unchanged}));
    return loaded;
}

static bool list_files(const char *top, const char *rest, path_list *files) {
    const char *folder = path_joined(top, rest);
    DIR *listing = opendir(folder);
    path_list folders = {0};
    if (!listing) {
        usage_error("cannot read %s: %s", folder, cause_of(errno));
        return false;
    }
    for (const struct dirent *each; (each = readdir(listing));) {
        struct stat status;
        if (each->d_name[0] == '.' || strcmp(each->d_name, "node_modules") == 0)
            continue;
        if (lstat(path_joined(folder, each->d_name), &status) == 0 && S_ISDIR(status.st_mode))
            PUSH(folders, path_joined(rest, each->d_name));
        else
            PUSH(*files, path_joined(rest, each->d_name));
    }
    closedir(listing);
    for (size_t i = 0; i < folders.count; i++)
        if (!list_files(top, folders.items[i], files))
            return false;
    return true;
}

static const char *home_of(version side) {
    return status_of(side).is_folder           ? side.path
           : path_name(side.path) == side.path ? "."
                                               : path_folder(side.path);
}

/* A --ref-root in the folder of one side stands for its counterpart on the other, or else both
 * would read the same files. */
static version with_own_roots(version side, version other) {
    load_options *own = NEW(load_options);
    *own = *side.loading;
    own->ref_roots.count = 0;
    for (size_t i = 0; i < side.loading->ref_roots.count; i++) {
        ref_root root = side.loading->ref_roots.items[i];
        const char *real = store_find(NULL, root.folder).real_path;
        const char *rest = path_below(store_find(NULL, home_of(other)).real_path, real);
        const char *in_own = path_below(store_find(NULL, home_of(side)).real_path, real);
        if (rest && (!in_own || strlen(rest) < strlen(in_own)) &&
            !store_find(NULL, path_joined(home_of(side), rest)).error)
            root.folder = path_joined(home_of(side), rest);
        PUSH(own->ref_roots, root);
    }
    return (version){side.path, own};
}

bool add_operands(version_pair pair, comparison_list *out) {
    pair = (version_pair){with_own_roots(pair.old, pair.new), with_own_roots(pair.new, pair.old)};
    path_list files = {0};
    size_t count = 0;
    if (is_source(pair.old) || is_source(pair.new) || !status_of(pair.old).is_folder ||
        !status_of(pair.new).is_folder) {
        comparison both = {pair.new.path, .old = source_load(pair.old.path, pair.old.loading)};
        both.new = source_load(pair.new.path, pair.new.loading);
        PUSH(*out, both);
        return both.old && both.new;
    }
    if (!list_files(pair.old.path, "", &files) || !list_files(pair.new.path, "", &files) ||
        !add_folder(pair, files, out, &count))
        return false;
    if (count == 0)
        usage_error("%s and %s hold no " MANIFEST " and no schema", pair.old.path, pair.new.path);
    return count > 0;
}
