/* The linker sends each of the engine's writing calls through here. So every step of a change can
 * be the one at which the process dies, the disk is full, or somebody else edits a file. */
#include "check.h"
#include "patch/patch.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum mishap {
    NONE,
    KILL,
    FAIL_ONCE,
    FAIL_FROM_THEN_ON,
    DISK_FULL, /* From then on nothing can grow, but renaming and removing work. */
    EDIT
} mishap;

static const char *const names[] = {"a.txt", "src/b.txt", "src/c.txt", "d.txt"};
static char root[PATH_MAX];
static mishap planned;
static int planned_step;
static int steps;
static bool has_hard_links = true;

static const char *path_of(const char *name) {
    static char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    return path;
}

static void put(const char *name, const char *mode, const char *text) {
    FILE *file = fopen(path_of(name), mode);
    CU_ASSERT(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static const char *content(const char *name) {
    static char text[64];
    FILE *file = fopen(path_of(name), "r");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return text;
}

static bool goes_wrong(bool needs_room) {
    int step = steps++;
    if (planned == KILL && step == planned_step)
        raise(SIGKILL);
    if (planned == EDIT && step == planned_step)
        put(names[2], "a", " edited");
    errno = ENOSPC;
    return (planned == FAIL_ONCE && step == planned_step) ||
           (step >= planned_step &&
            (planned == FAIL_FROM_THEN_ON || (planned == DISK_FULL && needs_room)));
}

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names. */
#define WRAP(type, name, parameters, arguments, fails)                                             \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return (fails) ? -1 : __real_##name arguments;                                             \
    }
/* Writes are short, so that a file can be left half written. */
WRAP(ssize_t, write, (int file, const void *data, size_t size),
     (file, data, size / 2 + 1 < size && size > 100 ? size / 2 + 1 : size), goes_wrong(true))
WRAP(int, fchmod, (int file, mode_t mode), (file, mode), goes_wrong(false))
WRAP(int, linkat, (int a, const char *b, int c, const char *d, int e), (a, b, c, d, e),
     goes_wrong(true) || !has_hard_links)
WRAP(int, renameat, (int a, const char *b, int c, const char *d), (a, b, c, d), goes_wrong(false))
WRAP(int, unlinkat, (int a, const char *b, int c), (a, b, c), goes_wrong(false))

/* Only the process dies here, so a real one would add nothing but time. */
int __wrap_fsync(int file);
int __wrap_fsync(int file) {
    struct stat status;
    return goes_wrong(fstat(file, &status) == 0 && S_ISREG(status.st_mode)) ? -1 : 0;
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

static void plan(mishap kind, int step) {
    planned = kind;
    planned_step = step;
    steps = 0;
}

static int file_count;

static int count_file(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)path, (void)status, (void)place;
    file_count += kind == FTW_F;
    return 0;
}

static int remove_any(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int count_files(void) {
    file_count = 0;
    nftw(root, count_file, 8, FTW_PHYS);
    return file_count;
}

static void remove_project(void) {
    if (root[0])
        nftw(root, remove_any, 8, FTW_DEPTH | FTW_PHYS);
    root[0] = '\0';
}

static void make_project(void) {
    char made[] = "/tmp/plugwire-patch-test-XXXXXX";
    remove_project();
    CU_ASSERT(mkdtemp(made) && realpath(made, root) && mkdir(path_of("src"), 0700) == 0);
    for (size_t i = 0; i < COUNT(names); i++)
        put(names[i], "w", "old text");
    chmod(path_of(names[1]), 0751);
    plan(NONE, 0);
}

static patch_outcome apply(void) {
    hivesync_v1_change changes[COUNT(names)];
    for (size_t i = 0; i < COUNT(names); i++)
        changes[i] = (hivesync_v1_change){
            .file = plw_str_from(names[i]), .range.end = 3, .replacement = PLW_STR("new")};
    patch_result result = patch_apply(root, changes, COUNT(changes));
    free(result.firsts);
    return result.outcome;
}

static patch_outcome recover(void) {
    return patch_recover(root).outcome;
}

static bool is_killed(patch_outcome (*work)(void), int step) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        plan(KILL, step);
        _exit((int)work());
    }
    CU_ASSERT(waitpid(child, &status, 0) == child);
    return WIFSIGNALED(status);
}

static size_t count_holding(const char *text) {
    size_t count = 0;
    for (size_t i = 0; i < COUNT(names); i++)
        count += strcmp(content(names[i]), text) == 0;
    return count;
}

/* True if the files are new. */
static bool check_whole(void) {
    struct stat status;
    plan(NONE, 0);
    CU_ASSERT(recover() == PATCH_APPLIED);
    CU_ASSERT(count_holding("old text") == COUNT(names) ||
              count_holding("new text") == COUNT(names));
    CU_ASSERT(count_files() == COUNT(names));
    CU_ASSERT(stat(path_of(names[1]), &status) == 0 && (status.st_mode & 07777) == 0751);
    return count_holding("new text") > 0;
}

static int count_steps(void) {
    make_project();
    CU_ASSERT(apply() == PATCH_APPLIED && count_files() == COUNT(names));
    int total = steps;
    CU_ASSERT(check_whole());
    return total;
}

static void kill_at_every_step(void) {
    int total = count_steps();
    int mixed = 0;
    int ended_new = 0;
    for (int step = 0; step < total; step++) {
        make_project();
        CU_ASSERT(is_killed(apply, step));
        CU_ASSERT(count_holding("old text") + count_holding("new text") == COUNT(names));
        mixed += count_holding("old text") && count_holding("new text");
        /* Each recovery is killed as well, a step later than the last. */
        for (int later = 0; is_killed(recover, later % 3 + later / 3); later++) {
        }
        ended_new += check_whole();
    }
    CU_ASSERT(mixed == COUNT(names) - 1 && ended_new > 0 && ended_new < total);
    remove_project();
}

static void a_kill_at_any_step_leaves_all_or_nothing(void) {
    kill_at_every_step();
}

static void so_it_does_without_hard_links(void) {
    has_hard_links = false;
    kill_at_every_step();
    has_hard_links = true;
}

static int fail_at_every_step(mishap kind) {
    int total = count_steps();
    int stuck = 0;
    for (int step = 0; step < total; step++) {
        make_project();
        plan(kind, step);
        patch_outcome outcome = apply();
        stuck += outcome == PATCH_STUCK;
        if (outcome == PATCH_REFUSED)
            CU_ASSERT(count_holding("old text") == COUNT(names) && count_files() == COUNT(names));
        CU_ASSERT(outcome != PATCH_CONFLICT && check_whole() == (outcome == PATCH_APPLIED));
    }
    remove_project();
    return stuck;
}

static void a_failure_at_any_step_is_undone_at_once(void) {
    CU_ASSERT(fail_at_every_step(FAIL_ONCE) == 0);
    CU_ASSERT(fail_at_every_step(DISK_FULL) == 0);
}

static void what_cannot_be_undone_waits_for_the_next_start(void) {
    CU_ASSERT(fail_at_every_step(FAIL_FROM_THEN_ON) > 0);
}

static void an_edit_at_any_step_is_never_lost(void) {
    int total = count_steps();
    int conflicts = 0;
    for (int step = 0; step < total; step++) {
        make_project();
        plan(EDIT, step);
        bool applied = apply() == PATCH_APPLIED;
        conflicts += !applied;
        CHECK_TEXT(plw_str_from(content(names[2])),
                   applied ? "new text edited" : "old text edited");
        CU_ASSERT(count_holding(applied ? "new text" : "old text") == COUNT(names) - 1);
        CU_ASSERT(count_files() == COUNT(names));
    }
    CU_ASSERT(conflicts > total / 2);
    remove_project();
}

static void kill_halfway(void) {
    for (int step = 0; step == 0 || (count_holding("new text") < 2 && step < 1000); step++) {
        make_project();
        is_killed(apply, step);
    }
}

static void recovery_says_what_it_cannot_undo(void) {
    char moved[2 * PATH_MAX];
    kill_halfway();
    snprintf(moved, sizeof moved, "%s", path_of("lib"));
    CU_ASSERT(rename(path_of("src"), moved) == 0);
    patch_result result = patch_recover(root);
    CU_ASSERT(result.outcome == PATCH_APPLIED &&
              strstr(result.reason, "NOT be undone in 2 of its 4"));
    CHECK_TEXT(plw_str_from(content(names[0])), "old text");
    CU_ASSERT(!patch_recover(root).reason[0]);
    remove_project();
}

static void recovery_spares_a_file_that_was_edited_since(void) {
    kill_halfway();
    put(names[0], "a", " edited");
    patch_result result = patch_recover(root);
    CU_ASSERT(result.outcome == PATCH_APPLIED && strstr(result.reason, "except in 1 files"));
    CHECK_TEXT(plw_str_from(content(names[0])), "new text edited");
    CU_ASSERT(count_holding("old text") == COUNT(names) - 1 && count_files() == COUNT(names) + 1);
    remove_project();
}

CU_TestInfo tests[] = {TEST(a_kill_at_any_step_leaves_all_or_nothing),
                       TEST(so_it_does_without_hard_links),
                       TEST(a_failure_at_any_step_is_undone_at_once),
                       TEST(what_cannot_be_undone_waits_for_the_next_start),
                       TEST(an_edit_at_any_step_is_never_lost),
                       TEST(recovery_spares_a_file_that_was_edited_since),
                       TEST(recovery_says_what_it_cannot_undo),
                       CU_TEST_INFO_NULL};
