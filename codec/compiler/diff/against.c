#include "diff/against.h"

#include "commands/commands.h"
#include "diff/pairs.h"
#include "diff/revision.h"

#include <string.h>

/* One operand, and the old state of its repository. */
typedef struct past {
    const char *given;
    const char *inside; /* The operand from the repository's top; empty for the top itself. */
    git_call git;
    revision *files;
} past;

/* The absolute form of a path that need not exist. *folder is the nearest one that does. */
static const char *absolute(const char *path, const char **folder) {
    const char *rest = "";
    for (; path[0] && !store_find(NULL, path).is_folder; path = path_folder(path))
        rest = path_joined(path_name(path), rest);
    *folder = store_find(NULL, path[0] ? path : ".").real_path;
    return path_joined(*folder, rest);
}

/* An operand in a submodule is judged by the commits of the repository that the user is in. */
static bool find_repository(past *old) {
    const char *path = absolute(old->given, &old->git.folder);
    const char *current = store_find(NULL, ".").real_path;
    git_result top = GIT(old->git, "rev-parse", "--show-toplevel");
    for (git_result outer = top; outer.succeeded && outer.output.size;) {
        top = outer;
        old->git.folder = top.output.data;
        if (path_below(old->git.folder, current))
            break;
        outer = GIT(old->git, "rev-parse", "--show-superproject-working-tree");
    }
    old->inside = top.succeeded ? path_below(top.output.data, path) : NULL;
    if (!old->inside && !machine_has_failed())
        usage_error("%s is not in a git working tree (%s)", old->given, top.complaint);
    return old->inside != NULL;
}

static bool is_commit(const past *old, const char *ref) {
    return GIT(old->git, "rev-parse", "--verify", "--end-of-options", format("%s^{commit}", ref))
        .succeeded;
}

static bool is_unborn(const past *old, const char *ref) {
    git_result branch = GIT(old->git, "symbolic-ref", "--quiet", "HEAD");
    return branch.succeeded &&
           (strcmp(ref, "HEAD") == 0 || is_word(branch.output, format("refs/heads/%s", ref))) &&
           !GIT(old->git, "rev-parse", "--verify", "--quiet", "HEAD").succeeded;
}

static void explain_missing_base(const past *old, const char *ref) {
    bool is_known = is_commit(old, ref);
    const char *problem = is_known ? format("%s and HEAD have no commit in common", ref)
                                   : format("git does not know a commit or branch named %s", ref);
    if (is_word(GIT(old->git, "rev-parse", "--is-shallow-repository").output, "true"))
        usage_error("%s, but this clone is shallow. Run `git fetch --unshallow origin "
                    "'+refs/heads/*:refs/remotes/origin/*'`; in GitHub Actions, give "
                    "actions/checkout `fetch-depth: 0`",
                    problem);
    else if (!machine_has_failed())
        usage_error("%s%s", problem,
                    is_known ? "" : "; fetch it, or choose one from `git branch --all`");
}

static bool find_revision(past *old, const char *ref) {
    static plw_map *known;
    pool_cache(&known);
    old->files = plw_map_get(known, plw_str_from(old->git.folder));
    if (old->files)
        return true;
    git_result base = GIT(old->git, "merge-base", "--", ref, "HEAD");
    if (!base.succeeded && !is_unborn(old, ref)) {
        explain_missing_base(old, ref);
        return false;
    }
    old->files = revision_open(old->git.folder, base.succeeded ? base.output.data : NULL);
    pool_map_put(known, plw_str_from(old->git.folder), old->files);
    return !old->files->has_failed;
}

/* Where git sees that a file was, before it was renamed. The lines are a status and two paths. */
static const char *former_path(const past *old, const char *path) {
    path_list lines = git_lines(GIT(old->git, "diff-index", "-z", "--name-status", "--find-renames",
                                    "--diff-filter=R", old->files->commit, "--"));
    for (size_t i = 0; i + 2 < lines.count; i += 3)
        if (strcmp(lines.items[i + 2], path) == 0)
            return path_joined(old->git.folder, lines.items[i + 1]);
    return NULL;
}

static const char *main_file(const past *old, version side) {
    return store_find(side.loading->store, side.path).is_folder ? path_joined(old->inside, MANIFEST)
                                                                : old->inside;
}

/* A source that the commit lacks under its name may be reached by a new link, or be renamed. */
static version old_version(const past *old, version_pair pair) {
    version behind_links = {store_find(NULL, old->given).real_path, pair.old.loading};
    if (!store_find(&old->files->store, old->given).error)
        return pair.old;
    if (!store_find(&old->files->store, behind_links.path).error)
        return behind_links;
    const char *former = old->files->commit && is_source(pair.new)
                             ? former_path(old, main_file(old, pair.new))
                             : NULL;
    return former ? (version){former, pair.old.loading} : pair.old;
}

/* Such a source would be its own old version, and so pass whatever is done to it. */
static bool has_no_history(const past *old, version then) {
    const file_store *store = &old->files->store;
    file_status status = store_find(store, then.path);
    if (status.is_folder && is_source(then))
        status = store_find(store, path_joined(then.path, MANIFEST));
    if (status.error || status.revision)
        return false;
    usage_error("%s %s, so no commit has its old state; commit it, or build both versions and "
                "give them as OLD and NEW",
                path_below(old->git.folder, status.real_path) ? "git ignores"
                                                              : "a link leaves the repository at",
                old->given);
    return true;
}

/* False if it has changed, since then nothing can be said of the change. */
static bool pass_over(const past *old, const char *path) {
    const char *shown = strcmp(path_name(path), MANIFEST) == 0 ? path_folder(path) : path;
    if (!revision_has_changed(old->files, shown)) {
        print_note("%s is unchanged and not checked out, so it is not judged", shown);
        return true;
    }
    usage_error("%s has changed, but is not checked out; add it to the sparse checkout, or run "
                "`git submodule update --init --recursive`",
                shown);
    return false;
}

/* All that git does not ignore, with what is in submodules. */
static void add_present_files(const char *top, const char *rest, path_list *files) {
    git_call call = {.folder = path_joined(top, rest)};
    path_list lines =
        git_lines(GIT(call, "ls-files", "-z", "--cached", "--others", "--exclude-standard"));
    for (size_t i = 0; i < lines.count; i++) {
        const char *path = path_joined(rest, lines.items[i]);
        const char *full = path_joined(top, path);
        if (has_schema_extension(path) && store_find(NULL, full).is_file)
            PUSH(*files, path);
        else if (!store_find(NULL, path_joined(full, ".git")).error &&
                 path[strlen(path) - 1] != '/')
            add_present_files(top, path, files);
    }
}

static bool add_below(const past *old, version_pair pair, comparison_list *out) {
    const char *then = store_find(&old->files->store, pair.old.path).path_in_revision;
    path_list former = then ? revision_files(old->files, then) : (path_list){0};
    path_list files = {0};
    path_list absent = {0};
    size_t count = 0;
    bool has_protocols = false;
    for (size_t i = 0; i < former.count; i++) {
        has_protocols |= strcmp(path_name(former.items[i]), MANIFEST) == 0;
        if (!has_schema_extension(former.items[i]))
            continue;
        if (revision_is_left_out(old->files, former.items[i]))
            PUSH(absent, former.items[i]);
        else
            PUSH(files, path_below(then, former.items[i]));
    }
    if (store_find(NULL, old->given).is_folder)
        add_present_files(old->given, "", &files);
    bool loaded = !old->files->has_failed && add_folder(pair, files, out, &count);
    for (size_t i = 0; i < absent.count; i++)
        if (has_protocols ? strcmp(path_name(absent.items[i]), MANIFEST) == 0
                          : revision_has_changed(old->files, absent.items[i]))
            loaded &= pass_over(old, absent.items[i]);
    if (loaded && count + absent.count == 0)
        usage_error("%s is neither a schema file nor a folder with schemas or a " MANIFEST
                    ", now or in commit %s",
                    old->given, old->files->label);
    return loaded && count + absent.count > 0;
}

bool load_against(const char *ref, const char *path, const load_options *loading,
                  comparison_list *out) {
    past old = {.given = path};
    if (!find_repository(&old) || !find_revision(&old, ref))
        return false;
    load_options *old_loading = NEW(load_options);
    *old_loading = *loading;
    old_loading->store = &old.files->store;
    version_pair pair = {{path, old_loading}, {path, loading}};
    pair.old = old_version(&old, pair);
    if (has_no_history(&old, pair.old))
        return false;
    bool is_one = is_source(pair.old) || is_source(pair.new);
    if (old.files->has_failed)
        return false;
    if (is_one && revision_is_left_out(old.files, main_file(&old, pair.old)))
        return pass_over(&old, main_file(&old, pair.old));
    /* A folder for references may be new, as when the branch is the first to vendor them. */
    for (size_t i = 0; i < loading->ref_roots.count; i++)
        if (!path_below(store_find(NULL, loading->ref_roots.items[i].folder).real_path,
                        store_find(NULL, path).real_path))
            revision_borrow(old.files, loading->ref_roots.items[i].folder);
    bool loaded = is_one ? add_pair(pair, out) : add_below(&old, pair, out);
    return loaded && !old.files->has_failed && !machine_has_failed();
}
