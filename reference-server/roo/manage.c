/* The commands that pack extensions, and change or show what is installed. */
#include "roo/session.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *permission_name(size_t bit) {
    return PLW_NAME(roo_v1_permission, bit).data;
}

static const char *const meanings[PLW_ROO_PERMISSION_COUNT] = {
    "read the workspace's files", "read and change the workspace's files, build scripts included",
    "use the network, this computer's own ports and desktop included", "keep secrets of its own"};

static const char *spell_permissions(errand *work, const roo_package *package) {
    const char *text = "";
    for (unsigned i = 0; i < PLW_ROO_PERMISSION_COUNT; i++)
        if (plw_roo_requested(&package->manifest) & 1U << i)
            text = errand_format(work, "%s%s%s%s", text, text[0] ? ", " : "", permission_name(i),
                                 package->granted & 1U << i ? "" : " (not granted)");
    return text[0] ? text : "no permissions";
}

static void show(errand *work, const roo_package *package, const roo_options *options) {
    const roo_v1_manifest *manifest = &package->manifest;
    plw_str requested[PLW_ROO_PERMISSION_COUNT];
    plw_str granted[PLW_ROO_PERMISSION_COUNT];
    roo_stored_listed listed = {
        .name = manifest->name,
        .version = manifest->version,
        .publisher = manifest->publisher,
        .enabled = package->enabled,
        .requested = {requested, plw_roo_name_permissions(requested, plw_roo_requested(manifest))},
        .granted = {granted, plw_roo_name_permissions(granted, package->granted)}};
    plw_str line;
    if (!options->json)
        printf("%s %s by %s: %s; %s\n", manifest->name.data, manifest->version.data,
               roo_harmless(work, manifest->publisher), package->enabled ? "enabled" : "disabled",
               spell_permissions(work, package));
    else if (roo_stored_listed_encode(&line, &listed, &work->arena, NULL) == PLW_OK)
        printf("%.*s\n", (int)line.size, line.data);
}

static void list(errand *work, const roo_options *options, const char *home) {
    roo_package package;
    for (const char **name = roo_names_in(work, errand_format(work, "%s/extensions", home)); *name;
         name++)
        if (roo_read_installed(work, &package, home, *name))
            show(work, &package, options);
}

static void pack(errand *work, const roo_options *options) {
    roo_package package;
    if (!roo_read_package(work, &package, options->pack, options->pack) ||
        !roo_check_package(work, &package, options->pack))
        return;
    const char *archive = options->output
                              ? options->output
                              : errand_format(work, "%s-%s.zip", package.manifest.name.data,
                                              package.manifest.version.data);
    if (roo_pack(work, &package, archive))
        puts(archive);
}

/* Those of `wanted` that the user agrees to. */
static unsigned ask(const roo_package *package, unsigned wanted) {
    unsigned agreed = 0;
    char answer[256];
    for (unsigned i = 0; i < PLW_ROO_PERMISSION_COUNT; i++) {
        if (!(wanted & 1U << i))
            continue;
        fprintf(stderr, "%s asks for %s, to %s. ", package->manifest.name.data, permission_name(i),
                meanings[i]);
        if (!isatty(STDIN_FILENO)) {
            fprintf(stderr, "To agree: --grant %s %s\n", package->manifest.name.data,
                    permission_name(i));
            continue;
        }
        fputs("Agree? [y/N] ", stderr);
        if (fgets(answer, sizeof answer, stdin) && (answer[0] == 'y' || answer[0] == 'Y'))
            agreed |= 1U << i;
    }
    return agreed;
}

static bool stage(errand *work, roo_package *out, const char *source, const char *draft) {
    const char *code = errand_format(work, "%s/code", draft);
    const char *archive = source;
    struct stat status;
    if (stat(source, &status) != 0)
        return errand_cannot(work, "read", source);
    if (!roo_make_folders(work, draft))
        return false;
    /* A folder goes the way of a package, so that the same rules hold for both. */
    if (S_ISDIR(status.st_mode)) {
        archive = errand_format(work, "%s/package.zip", draft);
        if (!roo_read_package(work, out, source, source) || !roo_pack_draft(work, out, archive))
            return false;
    }
    return roo_unpack(work, archive, code) && (archive == source || unlink(archive) == 0) &&
           roo_read_package(work, out, code, source) && roo_check_package(work, out, source);
}

static bool inherit(errand *work, roo_package *package, const roo_options *options,
                    const char *home) {
    const char *name = package->manifest.name.data;
    bool is_update = roo_exists(roo_place_of(work, home, "extensions", name));
    roo_package old = {.enabled = true};
    /* NOLINTNEXTLINE(*NonNullParamChecker): a package that was staged has a name. */
    if (options->replace && strcmp(options->replace, name) != 0)
        return errand_fail(work, "%s holds %s, and not %s", options->install, name,
                           options->replace);
    package->source = roo_source_of(work, options->install, &package->manifest);
    if ((is_update && !roo_read_installed(work, &old, home, name)) ||
        !roo_check_heir(work, package, is_update ? &old : NULL,
                        roo_place_of(work, home, "data", name), options->replace))
        return false;
    package->enabled = old.enabled;
    package->granted = old.granted & plw_roo_requested(&package->manifest);
    return true;
}

static bool take_over_data(errand *work, const roo_package *package, const char *data) {
    if (!roo_has_secrets(work, data))
        return true;
    int lock = roo_lock(work, data);
    if (lock < 0)
        return false;
    bool is_claimed = roo_claim_data(work, data, package);
    close(lock);
    return is_claimed;
}

/* Code and permissions change in one step. The old ones end up in `draft`. */
static bool put_in_place(errand *work, const char *draft, const char *place) {
#if defined(__linux__)
    int folder = open(draft, O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        syncfs(folder);
        close(folder);
    }
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, place, RENAME_EXCHANGE) == 0)
        return true;
#endif
    if (rename(draft, place) == 0)
        return true;
    return errno == ENOTEMPTY || errno == EEXIST
               ? errand_fail(work,
                             "this file system cannot replace %s in one step; uninstall it "
                             "with --keep-data first",
                             place)
               : errand_cannot(work, "write", place);
}

static void install(errand *work, const roo_options *options, const char *home, const char *draft) {
    roo_package package = {0};
    unsigned allowed = options->yes ? ~0U : 0;
    if ((options->allow && !roo_read_permissions(work, &allowed, options->allow)) ||
        !stage(work, &package, options->install, draft) || !inherit(work, &package, options, home))
        return;
    const char *place = roo_place_of(work, home, "extensions", package.manifest.name.data);
    const char *data = roo_place_of(work, home, "data", package.manifest.name.data);
    unsigned requested = plw_roo_requested(&package.manifest);
    package.granted |= requested & allowed;
    package.granted |= ask(&package, requested & ~package.granted);
    package.place = draft;
    if (roo_write_state(work, &package) &&
        roo_make_folders(work, errand_format(work, "%s/extensions", home)) &&
        put_in_place(work, draft, place) && take_over_data(work, &package, data))
        show(work, &package, options);
}

/* With the drafts that a killed host may have left. */
static int is_stored_data(const struct dirent *entry) {
    static const char *const patterns[] = {"secrets.json", "secrets.json.??????", "counts.json",
                                           "owner.json", ".plugwire-*"};
    for (size_t i = 0; i < PLW_COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], entry->d_name, 0) == 0)
            return true;
    return false;
}

/* The lock waits for a running host's chore. Its later ones find the installation gone. */
static void remove_data(errand *work, const char *data) {
    struct dirent **entries = NULL;
    int lock = roo_lock(work, data);
    if (lock < 0)
        return;
    int count = roo_forget_secrets(work, data) ? scandir(data, &entries, is_stored_data, NULL) : 0;
    if (count < 0)
        errand_cannot(work, "read", data);
    for (int i = 0; i < count; i++) {
        if (unlinkat(lock, entries[i]->d_name, 0) != 0)
            errand_cannot(work, "remove", errand_format(work, "%s/%s", data, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    rmdir(data);
    close(lock);
}

static void uninstall(errand *work, const roo_options *options, const char *home,
                      const char *draft) {
    const char *place = roo_place_of(work, home, "extensions", options->uninstall);
    const char *data = roo_place_of(work, home, "data", options->uninstall);
    /* The home may be a folder in which the user has an `extensions` of their own. */
    bool is_installed = place && (roo_exists(errand_format(work, "%s/state.json", place)) ||
                                  roo_exists(errand_format(work, "%s/code/package.json", place)));
    if (!place || (!is_installed && (options->keep_data || !roo_exists(data)))) {
        errand_fail(work, "no extension named %s is installed", options->uninstall);
        return;
    }
    if (is_installed && rename(place, draft) != 0)
        errand_cannot(work, "remove", place);
    else if (!options->keep_data && roo_exists(data))
        remove_data(work, data);
}

static void change(errand *work, const plw_arguments *arguments, const roo_options *options,
                   const char *home) {
    const char *about_permissions = options->grant ? options->grant : options->revoke;
    const char *about_state = options->enable ? options->enable : options->disable;
    roo_package package;
    unsigned named = 0;
    if (!roo_read_installed(work, &package, home, about_state ? about_state : about_permissions))
        return;
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!roo_read_permissions(work, &named, arguments->operands[i]))
            return;
    unsigned requested = plw_roo_requested(&package.manifest);
    if (named & ~requested) {
        errand_fail(work, "%s does not ask for that; it has %s", about_permissions,
                    spell_permissions(work, &package));
        return;
    }
    if (about_state)
        package.enabled = options->enable;
    else if (options->grant)
        package.granted |= named ? named : requested;
    else
        package.granted &= named ? ~named : 0;
    if (roo_write_state(work, &package))
        show(work, &package, options);
}

/* The home may hold the user's own files, so the draft lies in a folder that is made anew. */
static void install_or_uninstall(errand *work, const roo_options *options, const char *home) {
    char *private = errand_format(work, "%s/.plugwire-draft-XXXXXX", home);
    if (!mkdtemp(private)) {
        errand_cannot(work, "write", home);
        return;
    }
    const char *draft = errand_format(work, "%s/draft", private);
    if (options->install)
        install(work, options, home, draft);
    else
        uninstall(work, options, home, draft);
    roo_remove_tree(work, private);
}

int roo_manage(const plw_arguments *arguments, const roo_options *options, const char *home) {
    errand work;
    int lock;
    errand_begin(&work);
    if (options->pack) {
        pack(&work, options);
    } else if (options->list) {
        list(&work, options, home);
    } else if ((lock = roo_lock(&work, home)) >= 0) {
        if (options->install || options->uninstall)
            install_or_uninstall(&work, options, home);
        else
            change(&work, arguments, options, home);
        close(lock);
    }
    if (fflush(stdout) != 0)
        errand_cannot(&work, "write", "standard output");
    int result = work.error ? errand_report(&work, arguments) : PLW_EXIT_FINE;
    errand_end(&work);
    return result;
}
