/* The command line and environment of an extension's process. */
#include "roo/session.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_MOUNTS (64 + ROO_MOST_COVERS)
#define MOST_OWN_WORDS (8 * MOST_MOUNTS)
#define SCRATCH_BYTES "67108864"
#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"
/* The host looks at the memory ten times a second. The kernel's limit is for what happens between
 * two looks, and is wider because it also counts memory that is only reserved. */
#define RESERVE_BYTES ((uint64_t)512 << 20)

#define WITHOUT_SANDBOX "with --no-sandbox the extensions run with all your rights"
#define ISOLATION "--unshare-all", "--new-session", "--die-with-parent", "--cap-drop", "ALL"

typedef enum mount_kind {
    MOUNT_READ,
    MOUNT_WRITE,
    MOUNT_HIDE,
    MOUNT_HIDE_FILE,
    MOUNT_PROC,
    MOUNT_DEV,
    MOUNT_SCRATCH
} mount_kind;

typedef struct mount {
    mount_kind kind;
    const char *path;
} mount;

typedef struct plan {
    errand *work;
    char **words;
    size_t word_count;
    mount mounts[MOST_MOUNTS]; /* Shortest path first, so that a deeper one lies on top. */
    size_t mount_count;
} plan;

static const char *const system_paths[] = {"/usr",
                                           "/bin",
                                           "/sbin",
                                           "/lib",
                                           "/lib32",
                                           "/lib64",
                                           "/etc/ld.so.cache",
                                           "/etc/alternatives",
                                           "/etc/localtime",
                                           NULL};
static const char *const network_paths[] = {
    "/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/pki", NULL};

/* Ended by NULL. */
static void say(plan *self, ...) {
    va_list words;
    va_start(words, self);
    for (char *word; (word = va_arg(words, char *));)
        self->words[self->word_count++] = word;
    va_end(words);
}

static void add_mount(plan *self, mount_kind kind, const char *path) {
    size_t at = self->mount_count++;
    for (; at > 0 && strlen(self->mounts[at - 1].path) > strlen(path); at--)
        self->mounts[at] = self->mounts[at - 1];
    self->mounts[at] = (mount){kind, path};
}

static void show_all(plan *self, const char *const *paths) {
    for (; *paths; paths++)
        add_mount(self, MOUNT_READ, *paths);
}

/* The mount that the path lies in; NULL if the sandbox does not show it. */
static const mount *showing(const plan *self, const char *path) {
    const mount *top = NULL;
    for (size_t i = 0; i < self->mount_count; i++)
        if (roo_is_within(path, self->mounts[i].path))
            top = &self->mounts[i];
    return top && top->kind <= MOUNT_WRITE ? top : NULL;
}

/* It may lie in a folder that is shown, as /usr/src/project does. */
static void hide(plan *self, const char *path) {
    if (showing(self, path) && roo_exists(path))
        add_mount(self, MOUNT_HIDE, path);
}

static void cover_workspace(plan *self, const roo_covers *covers) {
    const char *own = covers->package->folder;
    for (const roo_cover *each = covers->items; each < covers->items + covers->count; each++) {
        const mount *under = showing(self, each->path);
        mount_kind hidden = each->is_folder ? MOUNT_HIDE : MOUNT_HIDE_FILE;
        /* An extension that is run from within the workspace keeps its own folder whole. */
        if (under && (under->path != own || strcmp(own, covers->session->workspace) == 0))
            add_mount(self, each->hides ? hidden : MOUNT_READ, each->path);
    }
}

static const char *find_program(errand *work, const char *name) {
    const char *rest = plw_variable("PATH") ? plw_variable("PATH") : SYSTEM_PATH;
    for (size_t size; *rest; rest += size + (rest[size] == ':')) {
        size = strcspn(rest, ":");
        const char *path = errand_format(work, "%.*s/%s", (int)size, rest, name);
        if (rest[0] == '/' && access(path, X_OK) == 0)
            return roo_resolve(work, path);
    }
    return NULL;
}

static char *beside(errand *work, const char *program, const char *relative) {
    const char *folder = dirname(errand_format(work, "%s", program));
    return (char *)roo_resolve(work, errand_format(work, "%s/%s", folder, relative));
}

/* Ubuntu has this on since 24.04. */
static bool apparmor_denies_namespaces(void) {
    FILE *setting = fopen("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "re");
    bool denies = setting && fgetc(setting) == '1';
    if (setting)
        fclose(setting);
    return denies;
}

static void explain_refusal(errand *work, const char *bwrap) {
    work->blames_machine = true;
    if (!apparmor_denies_namespaces()) {
        errand_fail(work, "%s cannot make a sandbox here; " WITHOUT_SANDBOX, bwrap);
        return;
    }
    fputs("Ubuntu has an AppArmor profile that gives /usr/bin/bwrap user namespaces:\n"
          "  sudo apt-get install apparmor-profiles\n"
          "  sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/\n"
          "  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict\n",
          stderr);
    errand_fail(work, "AppArmor denies %s the user namespace that a sandbox needs", bwrap);
}

const char *roo_find_sandbox(errand *work) {
    char *bwrap = (char *)find_program(work, "bwrap");
    char *words[] = {bwrap,    ISOLATION, "--ro-bind", "/",           "/",
                     "--proc", "/proc",   "--size",    SCRATCH_BYTES, "--tmpfs",
                     "/tmp",   "/bin/sh", "-c",        ":",           NULL};
    bool works = bwrap && plw_child_succeeds(words, (char *[]){NULL});
    if (!bwrap)
        errand_fail(work, "install bubblewrap (bwrap); " WITHOUT_SANDBOX);
    else if (!works)
        explain_refusal(work, bwrap);
    return works ? bwrap : NULL;
}

static void choose_mounts(plan *self, const roo_session *session, const roo_package *package,
                          const roo_covers *covers) {
    add_mount(self, MOUNT_PROC, "/proc");
    /* It names the user's keys. */
    if (roo_exists("/proc/keys"))
        add_mount(self, MOUNT_HIDE_FILE, "/proc/keys");
    add_mount(self, MOUNT_DEV, "/dev");
    add_mount(self, MOUNT_SCRATCH, "/tmp");
    show_all(self, system_paths);
    show_all(self, session->options->runtimes);
    if (package->granted & PLW_ROO_NETWORK)
        show_all(self, network_paths);
    if (covers)
        add_mount(self, package->granted & PLW_ROO_WORKSPACE_WRITE ? MOUNT_WRITE : MOUNT_READ,
                  session->workspace);
    add_mount(self, MOUNT_READ, package->folder);
    if (!covers && strcmp(session->workspace, package->folder) != 0)
        hide(self, session->workspace);
    hide(self, session->home);
    if (covers)
        cover_workspace(self, covers);
}

static void say_sandbox(plan *self, const roo_session *session, const roo_package *package) {
    say(self, session->bwrap, ISOLATION, "--seccomp", "3",
        package->granted & PLW_ROO_NETWORK ? "--share-net" : NULL, NULL);
    for (const mount *each = self->mounts; each < self->mounts + self->mount_count; each++)
        if (each->kind <= MOUNT_WRITE)
            say(self, each->kind == MOUNT_READ ? "--ro-bind-try" : "--bind", each->path, each->path,
                NULL);
        /* Such a mount has no devices, so the file cannot even be opened. */
        else if (each->kind == MOUNT_HIDE_FILE)
            say(self, "--ro-bind", "/dev/null", each->path, NULL);
        else if (each->kind == MOUNT_SCRATCH)
            say(self, "--size", SCRATCH_BYTES, "--tmpfs", each->path, NULL);
        else
            say(self,
                each->kind == MOUNT_HIDE   ? "--tmpfs"
                : each->kind == MOUNT_PROC ? "--proc"
                                           : "--dev",
                each->path, NULL);
    /* What could be written there would take memory that no limit sees. */
    for (const mount *each = self->mounts; each < self->mounts + self->mount_count; each++)
        if (each->kind == MOUNT_HIDE || each->kind == MOUNT_DEV || each->kind == MOUNT_PROC)
            say(self, "--remount-ro", each->path, NULL);
    say(self, "--remount-ro", "/", "--chdir", package->folder, "--", NULL);
}

static bool find_node(plan *self, char **node, char **script) {
    char own[PATH_MAX];
    size_t size = sizeof own;
    *node = (char *)find_program(self->work, "node");
    if (!*node)
        return errand_fail(self->work, "there is no `node` on the PATH");
    const char *folder =
        uv_exepath(own, &size) == 0 ? beside(self->work, own, "../share/plugwire/roo") : NULL;
    if (!folder)
        return errand_fail(self->work, "share/plugwire/roo is not installed with this program");
    const char *libraries = beside(self->work, *node, "../lib");
    *script = errand_format(self->work, "%s/main.cjs", folder);
    add_mount(self, MOUNT_READ, folder);
    if (!roo_is_within(*node, "/usr"))
        show_all(self, (const char *[]){*node, libraries, NULL});
    return true;
}

static char **environment_of(errand *work, const roo_session *session) {
    const char *path = session->bwrap || !plw_variable("PATH") ? SYSTEM_PATH : plw_variable("PATH");
    for (const char *const *each = session->options->runtimes; *each; each++)
        path = errand_format(work, "%s/bin:%s", *each, path);
    char *variables[] = {errand_format(work, "PATH=%s", path), "HOME=/tmp", "LANG=C.UTF-8", NULL};
    return memcpy(errand_alloc(work, sizeof variables), variables, sizeof variables);
}

bool roo_plan_launch(errand *work, roo_launch *out, const roo_session *session,
                     const roo_package *package, const roo_covers *covers) {
    const roo_v1_manifest *manifest = &package->manifest;
    plan self = {
        .work = work,
        .words = errand_alloc(work, (MOST_OWN_WORDS + manifest->command.count) * sizeof(char *))};
    char *node = NULL;
    char *script = NULL;
    *out = (roo_launch){.arguments = self.words, .filter = -1};
    if (!package->text.size) {
        say(&self, session->options->plugin, "roo", NULL);
        return true;
    }
    if (manifest->has_main && !find_node(&self, &node, &script))
        return false;
    const char *limit = session->most_memory
                            ? errand_format(work, "ulimit -d %" PRIu64 "; ",
                                            (2 * session->most_memory + RESERVE_BYTES) >> 10)
                            : "";
    say(&self, "/bin/sh", "-c", errand_format(work, "ulimit -c 0; %sexec \"$@\"", limit),
        manifest->name.data, NULL);
    if (session->bwrap) {
        if ((out->filter = roo_open_filter(work)) < 0)
            return false;
        choose_mounts(&self, session, package, covers);
        say_sandbox(&self, session, package);
    }
    say(&self, node, script, NULL);
    for (size_t i = 0; i < manifest->command.count; i++)
        say(&self, manifest->command.items[i].data, NULL);
    out->environment = environment_of(work, session);
    return true;
}
