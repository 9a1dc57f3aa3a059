#include "patch/patch.h"

#include "patch/files.h"
#include "patch/journal.h"
#include "patch/repository.h"
#include "patch/splice.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <uv.h>

#define LOCK_PATIENCE_MS 10000
#define LOCK_PAUSE_MS 20

typedef struct target {
    char *path;
    size_t first; /* The index of its first change. */
    const hivesync_v1_change **changes;
    size_t change_count;
    struct stat status;
    plw_bytes before;
    plw_bytes after;
} target;

typedef struct patch {
    patch_result result;
    const char *root;
    const hivesync_v1_change *changes;
    size_t count;
    target **target_of; /* For each change. */
    const hivesync_v1_change **grouped;
    target *targets;
    journal record; /* Its `count` is that of the targets. */
    size_t bytes;
} patch;

static bool stop(patch *self, patch_outcome outcome, const char *reason) {
    self->result.outcome = outcome;
    snprintf(self->result.reason, sizeof self->result.reason, "%s", reason);
    return false;
}

static bool stop_for_errno(patch *self, patch_outcome outcome, const char *what) {
    char cause[128];
    self->result.error = uv_translate_sys_error(errno);
    uv_strerror_r(self->result.error, cause, sizeof cause);
    self->result.outcome = outcome;
    snprintf(self->result.reason, sizeof self->result.reason, "%s: %s.", what, cause);
    return false;
}

static bool refuse_unreadable(patch *self) {
    switch (errno) {
    case ENOENT:
    case ENOTDIR:
        return stop(self, PATCH_REFUSED, "There is no such file.");
    case EXDEV:
        return stop(self, PATCH_REFUSED,
                    "The file is outside the project, or behind a broken link.");
    case EINVAL:
        return stop(self, PATCH_REFUSED, "The path is not a regular file.");
    case EFBIG:
        return stop(self, PATCH_REFUSED, "The file is larger than 64 MiB.");
    default:
        return stop_for_errno(self, PATCH_REFUSED, "The file cannot be read");
    }
}

static void describe_undoing(patch_result *result, const journal *undone) {
    if (undone->lost)
        snprintf(result->reason, sizeof result->reason,
                 "An unfinished change could NOT be undone in %zu of its %zu files, since they or "
                 "their old contents were moved or removed. plugwire-unfinished.%s.json lists all.",
                 undone->lost + undone->kept, undone->count, undone->id);
    else if (undone->kept)
        snprintf(result->reason, sizeof result->reason,
                 "An unfinished change was undone, except in %zu files that were edited since. "
                 "What those held before it is beside them in plugwire-original.*",
                 undone->kept);
    else if (undone->count)
        snprintf(result->reason, sizeof result->reason,
                 "An unfinished change to %zu files was undone.", undone->count);
}

/* The lock keeps a second host from undoing a change that is under way. It ends with its process.
 * A file system without locks goes without. */
static bool enter(patch *self) {
    int root = self->record.root = open(self->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return stop_for_errno(self, PATCH_REFUSED, "The project cannot be opened");
    for (int waited = 0; flock(root, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         waited += LOCK_PAUSE_MS) {
        if (waited >= LOCK_PATIENCE_MS)
            return stop(self, PATCH_REFUSED, "Another program has locked the project.");
        uv_sleep(LOCK_PAUSE_MS);
    }
    journal earlier = {.root = root};
    if (!journal_recover(&earlier))
        return errno == EILSEQ
                   ? stop(self, PATCH_REFUSED,
                          "The project's " JOURNAL_NAME " is damaged, or from a later version.")
                   : stop_for_errno(self, PATCH_REFUSED, "An unfinished change cannot be undone");
    describe_undoing(&self->result, &earlier);
    return true;
}

static int compare_paths(const void *first, const void *second) {
    return strcmp(((const target *)first)->path, ((const target *)second)->path);
}

/* Two names of one file get one target. `by_path` is a tree of tsearch. */
static bool find_target(patch *self, void **by_path, size_t index) {
    char *path = files_locate(self->root, self->changes[index].file);
    if (!path)
        return refuse_unreadable(self);
    if (repository_holds(self->root, self->changes[index].file, path)) {
        free(path);
        return stop(self, PATCH_REFUSED, "The file belongs to a Git repository's own folder.");
    }
    target **node = (target **)tfind(&(target){.path = path}, by_path, compare_paths);
    target *found = node ? *node : NULL;
    if (found || self->record.count == PATCH_MOST_FILES) {
        free(path);
        self->target_of[index] = found;
        return found || stop(self, PATCH_REFUSED, "The change has more than 10,000 files.");
    }
    found = self->target_of[index] = &self->targets[self->record.count++];
    *found = (target){.path = path, .first = index};
    return tsearch(found, by_path, compare_paths) ||
           stop(self, PATCH_REFUSED, "There is not enough memory.");
}

static bool group_changes(patch *self) {
    size_t most = self->count < PATCH_MOST_FILES ? self->count : PATCH_MOST_FILES;
    void *by_path = NULL;
    self->target_of = (target **)calloc(self->count + 1, sizeof(target *));
    self->grouped =
        (const hivesync_v1_change **)calloc(self->count + 1, sizeof(const hivesync_v1_change *));
    self->targets = calloc(most + 1, sizeof *self->targets);
    self->record.entries = calloc(most + 1, sizeof *self->record.entries);
    self->result.firsts = calloc(most + 1, sizeof *self->result.firsts);
    if (!self->target_of || !self->grouped || !self->targets || !self->record.entries ||
        !self->result.firsts)
        return stop(self, PATCH_REFUSED, "There is not enough memory.");
    bool found = true;
    for (size_t i = 0; found && i < self->count; i++) {
        self->result.culprit = i;
        if (i > 0 && plw_str_equal(self->changes[i].file, self->changes[i - 1].file))
            self->target_of[i] = self->target_of[i - 1];
        else
            found = find_target(self, &by_path, i);
        if (found)
            self->target_of[i]->change_count++;
    }
    while (by_path)
        tdelete(*(target **)by_path, &by_path, compare_paths);
    if (!found)
        return false;
    for (size_t i = 0, used = 0; i < self->record.count; i++) {
        target *each = &self->targets[i];
        each->changes = self->grouped + used;
        used += each->change_count;
        each->change_count = 0;
        self->record.entries[i].path = each->path;
        self->result.firsts[i] = each->first;
    }
    for (size_t i = 0; i < self->count; i++)
        self->target_of[i]->changes[self->target_of[i]->change_count++] = &self->changes[i];
    return true;
}

typedef bool step(patch *self, target *file, const neighbours *at);

static bool for_each_target(patch *self, step *take) {
    for (size_t i = 0; i < self->record.count; i++) {
        neighbours at;
        self->result.culprit = self->targets[i].first;
        bool done = journal_open_entry(&self->record, i, &at) ? take(self, &self->targets[i], &at)
                                                              : refuse_unreadable(self);
        files_close(at.folder);
        if (!done)
            return false;
    }
    return true;
}

static bool compute(patch *self, target *file, const neighbours *at) {
    if (strncmp(at->leaf, JOURNAL_NAME, sizeof JOURNAL_NAME - 1) == 0)
        return stop(self, PATCH_REFUSED, "That name is reserved for the host's journal.");
    if (!files_read(at->folder, at->leaf, &file->before, &file->status))
        return refuse_unreadable(self);
    /* Renaming over it would work, and root may write anything, but its owner said no. */
    if (!(file->status.st_mode & 0222) || faccessat(at->folder, at->leaf, W_OK, 0) != 0)
        return stop(self, PATCH_REFUSED, "The file is read-only.");
    const char *fault =
        splice_text(&file->after, plw_bytes_str(&file->before), file->changes, file->change_count);
    self->bytes += file->before.size;
    if (!fault && file->after.size > FILES_LARGEST)
        fault = "The file would be larger than 64 MiB.";
    if (!fault && self->bytes > PATCH_MOST_BYTES)
        fault = "The files are larger than 256 MiB together.";
    journal_entry *entry = &self->record.entries[file - self->targets];
    entry->before = journal_digest(plw_bytes_str(&file->before));
    entry->after = journal_digest(plw_bytes_str(&file->after));
    return !fault || stop(self, PATCH_REFUSED, fault);
}

static bool is_unchanged(patch *self, const target *file, int folder, const char *name) {
    plw_bytes content = {0};
    struct stat status;
    bool same = files_read(folder, name, &content, &status) &&
                status.st_mode == file->status.st_mode &&
                plw_str_equal(plw_bytes_str(&content), plw_bytes_str(&file->before));
    plw_bytes_clear(&content);
    return same || stop(self, PATCH_CONFLICT, "The file was changed by something else meanwhile.");
}

/* Not every file system has hard links, so OLD may be a copy. */
static bool prepare(patch *self, target *file, const neighbours *at) {
    if (files_create(at->folder, at->new_name, plw_bytes_str(&file->after), at->leaf) &&
        (linkat(at->folder, at->leaf, at->folder, at->old_name, 0) == 0 ||
         files_create(at->folder, at->old_name, plw_bytes_str(&file->before), at->leaf)))
        return true;
    stop_for_errno(self, PATCH_REFUSED, "The file cannot be written");
    is_unchanged(self, file, at->folder, at->leaf);
    return false;
}

/* Most conflicts are found here, before any file is touched. */
static bool check(patch *self, target *file, const neighbours *at) {
    return is_unchanged(self, file, at->folder, at->leaf) &&
           is_unchanged(self, file, at->folder, at->old_name);
}

static bool swap(patch *self, target *file, const neighbours *at) {
    return is_unchanged(self, file, at->folder, at->leaf) &&
           (renameat(at->folder, at->new_name, at->folder, at->leaf) == 0 ||
            stop_for_errno(self, PATCH_REFUSED, "The file cannot be replaced"));
}

/* Somebody who had the file open across the swap wrote to OLD, and undoing puts that back. What
 * somebody who still has it open wrote later would be lost. */
static bool check_old(patch *self, target *file, const neighbours *at) {
    if (files_is_open_for_writing(at->folder, at->old_name))
        return stop(self, PATCH_CONFLICT, "Another program has the file open for writing.");
    return is_unchanged(self, file, at->folder, at->old_name);
}

static bool record(patch *self, bool written) {
    return written || stop_for_errno(self, PATCH_REFUSED, "The change cannot be recorded");
}

static void write_targets(patch *self) {
    uint64_t id;
    if (uv_random(NULL, NULL, &id, sizeof id, 0, NULL) != 0)
        id = uv_hrtime();
    snprintf(self->record.id, sizeof self->record.id, "%016" PRIx64, id);
    if (record(self, journal_begin(&self->record)) && for_each_target(self, prepare) &&
        record(self, journal_sync(&self->record)) && for_each_target(self, check) &&
        for_each_target(self, swap) && for_each_target(self, check_old) &&
        record(self, journal_commit(&self->record)))
        /* What this cannot remove, the next recovery will. */
        journal_tidy(&self->record);
    else if (!journal_undo(&self->record))
        stop_for_errno(self, PATCH_STUCK, "A change that failed cannot be undone");
    else if (self->record.kept || self->record.lost) {
        self->result.outcome = PATCH_CONFLICT;
        describe_undoing(&self->result, &self->record);
    }
}

patch_result patch_apply(const char *root, const hivesync_v1_change *changes, size_t count) {
    patch self = {.root = root, .changes = changes, .count = count};
    if (enter(&self) && group_changes(&self) && for_each_target(&self, compute))
        write_targets(&self);
    self.result.file_count = self.result.outcome == PATCH_APPLIED ? self.record.count : 0;
    for (size_t i = 0; i < self.record.count; i++) {
        free(self.targets[i].path);
        plw_bytes_clear(&self.targets[i].before);
        plw_bytes_clear(&self.targets[i].after);
    }
    free((void *)self.target_of);
    free((void *)self.grouped);
    free(self.targets);
    free(self.record.entries);
    files_close(self.record.root);
    return self.result;
}

patch_result patch_recover(const char *root) {
    patch self = {.root = root};
    enter(&self);
    files_close(self.record.root);
    return self.result;
}
