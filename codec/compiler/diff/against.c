#include "diff/against.h"

#include "commands/commands.h"
#include "diff/git.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define OPEN_FOLDERS 16
#define SHORT_ID 10

static const char manifest[] = "protocol.json";

typedef LIST(const char *) path_list;

/* One operand, and the old state of its repository. */
typedef struct past {
    const char *given;
    const char *inside; /* The operand from the repository's top; empty for the top itself. */
    git_call git;
    const char *commit;
    const char *scratch;
    const char *folder; /* Where the commit's files are copied. */
    path_list files;    /* Those at or below the operand. */
    const load_options *loading;
    load_options old_loading;
} past;

static bool exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static const char *joined(const char *folder, const char *name) {
    bool needs_slash = folder[0] && name[0] && folder[strlen(folder) - 1] != '/';
    return format("%s%s%s", folder, needs_slash ? "/" : "", name);
}

static bool is_source(const char *path) {
    return exists(is_folder(path) ? joined(path, manifest) : path);
}

/* What follows `folder` in `path`; NULL if that is neither the folder nor below it. */
static const char *below(const char *folder, const char *path) {
    size_t size = strlen(folder);
    if (strncmp(folder, path, size) != 0)
        return NULL;
    return path[size] == '/' ? path + size + 1 : size == 0 || !path[size] ? path + size : NULL;
}

static const char *last_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The absolute form of a path that need not exist. *folder is the nearest one that does. */
static const char *absolute(const char *path, const char **folder) {
    const char *rest = "";
    while (path[0] && !is_folder(path)) {
        const char *name = last_name(path);
        rest = joined(name, rest);
        path = format("%.*s", (int)(name - path) - (name > path + 1), path);
    }
    char *real = realpath(path[0] ? path : ".", NULL);
    *folder = format("%s", real ? real : path);
    free(real);
    return joined(*folder, rest);
}

static bool find_repository(past *old) {
    const char *path = absolute(old->given, &old->git.folder);
    git_result top = GIT(old->git, "rev-parse", "--show-toplevel");
    old->inside = top.succeeded ? below(top.output.data, path) : NULL;
    old->git.folder = top.output.data;
    if (!top.ran)
        usage_error("--against needs git, which cannot be run: %s", top.complaint);
    else if (!old->inside)
        usage_error("%s is in no git working tree (%s)", old->given, top.complaint);
    return old->inside != NULL;
}

static bool find_commit(past *old, const char *ref) {
    git_result base = GIT(old->git, "merge-base", "--", ref, "HEAD");
    old->commit = base.output.data;
    if (base.succeeded)
        return true;
    bool is_known =
        GIT(old->git, "rev-parse", "--verify", "--end-of-options", format("%s^{commit}", ref))
            .succeeded;
    const char *problem = is_known ? format("%s and HEAD have no commit in common", ref)
                                   : format("git knows no commit %s", ref);
    if (is_word(GIT(old->git, "rev-parse", "--is-shallow-repository").output, "true"))
        usage_error("%s, but this clone is shallow. Run `git fetch --unshallow origin "
                    "'+refs/heads/*:refs/remotes/origin/*'`; in GitHub Actions, give "
                    "actions/checkout `fetch-depth: 0`",
                    problem);
    else
        usage_error("%s%s", problem,
                    is_known ? "" : "; fetch it, or name a remote's branch, such as origin/main");
    return false;
}

static bool git_did(git_result result, const past *old) {
    if (!result.succeeded)
        usage_error("cannot read %s from git: %s", old->given, result.complaint);
    return result.succeeded;
}

/* References may lead anywhere, so all JSON files and links are copied, not just the operand's. */
static bool copy_commit(past *old) {
    git_result tree = GIT(old->git, "ls-tree", "-r", "-z", old->commit);
    git_call copying = {old->git.folder, joined(old->scratch, "index"), {0}};
    const char *home =
        strcmp(last_name(old->inside), manifest) == 0 || !is_folder(old->given)
            ? format("%.*s", (int)(last_name(old->inside) - old->inside), old->inside)
            : old->inside;
    buffer wanted = {0};
    for (size_t at = 0; at < tree.output.size; at += strlen(tree.output.data + at) + 1) {
        const char *line = tree.output.data + at;
        const char *path = strchr(line, '\t') + 1;
        const char *extension = strrchr(last_name(path), '.');
        bool is_link = strncmp(line, "120000", 6) == 0;
        bool is_near = home[0] && strncmp(path, home, strlen(home)) == 0;
        if (below(old->inside, path))
            PUSH(old->files, path);
        if (is_link || is_near || strcmp(path, old->inside) == 0 ||
            (extension && is_among(plw_str_from(extension), ".json .JSON .schema")))
            buffer_add(&wanted, (plw_str){path, strlen(path) + 1});
    }
    if (!git_did(tree, old) || !git_did(GIT(copying, "read-tree", old->commit), old))
        return false;
    copying.input = buffer_str(&wanted);
    return git_did(
        GIT(copying, "checkout-index", "-z", "--stdin", format("--prefix=%s/", old->folder)), old);
}

/* A --ref-root inside the repository has an old state too. */
static void map_ref_roots(past *old) {
    old->old_loading = *old->loading;
    old->old_loading.ref_roots.count = 0;
    for (size_t i = 0; i < old->loading->ref_roots.count; i++) {
        ref_root root = old->loading->ref_roots.items[i];
        const char *existing;
        const char *inside = below(old->git.folder, absolute(root.folder, &existing));
        if (inside && exists(joined(old->folder, inside)))
            root.folder = joined(old->folder, inside);
        PUSH(old->old_loading.ref_roots, root);
    }
}

/* Where a source stood in the commit. A link on the way to it may have led elsewhere then. */
static const char *old_path(const past *old, const char *rest) {
    const char *existing;
    const char *now = joined(old->given, rest);
    const char *spelled =
        below(old->git.folder, now[0] == '/' ? now : joined(absolute(".", &existing), now));
    const char *then = spelled ? absolute(joined(old->folder, spelled), &existing) : NULL;
    return then && below(old->folder, then) && is_source(then)
               ? then
               : joined(joined(old->folder, old->inside), rest);
}

/* Such a source would be new in every run, and so pass whatever is done to it. */
static bool is_ignored(const past *old, const char *rest) {
    const char *path = joined(".", joined(old->inside, rest));
    path = is_folder(joined(old->given, rest)) ? joined(path, manifest) : path;
    return GIT(old->git, "check-ignore", "--quiet", "--", path).succeeded;
}

/* `rest` leads from the operand to a protocol folder. For a schema file it is empty. */
static bool add_comparison(past *old, const char *rest, comparison_list *out) {
    const char *now = joined(old->given, rest);
    const char *then = old_path(old, rest);
    comparison both = {.label = now,
                       .old_folder = old->folder,
                       .old_revision = format("%.*s", SHORT_ID, old->commit)};
    bool is_there = is_source(now);
    bool was_there = is_source(then);
    if (is_there && !was_there && is_ignored(old, rest)) {
        usage_error("git ignores %s, so no commit has its old state; commit it, or build both "
                    "versions and give them as OLD and NEW",
                    now);
        return false;
    }
    both.new = is_there ? source_load(now, old->loading) : NULL;
    both.old = was_there ? source_load(then, &old->old_loading) : NULL;
    if (was_there && !both.old)
        usage_error("%s cannot be read as it was in commit %s, which %s stood for above", now,
                    both.old_revision, old->folder);
    PUSH(*out, both);
    return is_there == (both.new != NULL) && was_there == (both.old != NULL);
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The protocol folders below the operand, then or now. */
static path_list protocols_below(past *old) {
    path_list folders = {0};
    plw_map *seen = pool_map();
    plw_str now = GIT(old->git, "--literal-pathspecs", "ls-files", "-z", "--cached", "--others",
                      "--exclude-standard", "--", joined(".", old->inside))
                      .output;
    for (size_t at = 0; at < now.size; at += strlen(now.data + at) + 1)
        if (exists(joined(old->git.folder, now.data + at)))
            PUSH(old->files, now.data + at);
    for (size_t i = 0; i < old->files.count; i++) {
        const char *rest = below(old->inside, old->files.items[i]);
        if (rest && last_name(rest) > rest && strcmp(last_name(rest), manifest) == 0 &&
            pool_map_add(seen, plw_str_from(rest)))
            PUSH(folders, format("%.*s", (int)(last_name(rest) - rest - 1), rest));
    }
    if (folders.count)
        qsort(folders.items, folders.count, sizeof *folders.items, by_text);
    return folders;
}

static bool add_comparisons(past *old, comparison_list *out) {
    if (is_source(old->given) || is_source(old_path(old, "")))
        return add_comparison(old, "", out);
    path_list folders = protocols_below(old);
    bool loaded = folders.count > 0;
    if (!loaded)
        usage_error("%s is no schema file and holds no protocol.json, now or in commit %.*s",
                    old->given, SHORT_ID, old->commit);
    for (size_t i = 0; i < folders.count; i++)
        loaded &= add_comparison(old, folders.items[i], out);
    return loaded;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

bool load_against(const char *ref, const char *path, const load_options *loading,
                  comparison_list *out) {
    past *old = NEW(past);
    *old = (past){.given = path, .loading = loading};
    if (!find_repository(old) || !find_commit(old, ref))
        return false;
    const char *temporary = getenv("TMPDIR");
    const char *existing;
    temporary = absolute(temporary && temporary[0] ? temporary : "/tmp", &existing);
    old->scratch = mkdtemp((char *)joined(temporary, "plugwirec-XXXXXX"));
    if (!old->scratch) {
        usage_error("cannot make a folder in %s: %s", temporary, strerror(errno));
        return false;
    }
    old->folder = joined(old->scratch, "old");
    bool copied = copy_commit(old);
    map_ref_roots(old);
    bool loaded = copied && add_comparisons(old, out);
    nftw(old->scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    return loaded;
}
