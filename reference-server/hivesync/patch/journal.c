#include "patch/journal.h"

#include "patch/files.h"

#include <cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT 1
#define DRAFT_NAME JOURNAL_NAME ".draft"
#define DONE_NAME JOURNAL_NAME ".done"

uint64_t journal_digest(plw_str content) {
    uint64_t digest = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < content.size; i++)
        digest = (digest ^ (unsigned char)content.data[i]) * UINT64_C(0x100000001b3);
    return digest;
}

bool journal_open_entry(const journal *record, size_t index, neighbours *at) {
    snprintf(at->new_name, sizeof at->new_name, JOURNAL_NAME ".%s.%zu.new", record->id, index);
    snprintf(at->old_name, sizeof at->old_name, JOURNAL_NAME ".%s.%zu.old", record->id, index);
    at->folder = files_open_folder(record->root, record->entries[index].path, &at->leaf);
    return at->folder >= 0;
}

static bool add_digest(cJSON *file, const char *name, uint64_t digest) {
    char text[JOURNAL_ID_SIZE + 1];
    snprintf(text, sizeof text, "%016" PRIx64, digest);
    return cJSON_AddStringToObject(file, name, text);
}

static char *print(const journal *record) {
    cJSON *tree = cJSON_CreateObject();
    bool whole = cJSON_AddNumberToObject(tree, "format", FORMAT) &&
                 cJSON_AddStringToObject(tree, "id", record->id);
    cJSON *files = cJSON_AddArrayToObject(tree, "files");
    for (size_t i = 0; whole && files && i < record->count; i++) {
        cJSON *file = cJSON_CreateObject();
        whole = cJSON_AddItemToArray(files, file) &&
                cJSON_AddStringToObject(file, "path", record->entries[i].path) &&
                add_digest(file, "before", record->entries[i].before) &&
                add_digest(file, "after", record->entries[i].after);
    }
    char *text = whole && files ? cJSON_Print(tree) : NULL;
    cJSON_Delete(tree);
    return text;
}

bool journal_begin(const journal *record) {
    char *text = print(record);
    errno = ENOMEM;
    bool done = text && files_create(record->root, DRAFT_NAME, plw_str_from(text), NULL) &&
                renameat(record->root, DRAFT_NAME, record->root, JOURNAL_NAME) == 0 &&
                files_sync_folder(record->root);
    int reason = errno;
    cJSON_free(text);
    errno = reason;
    return done;
}

static bool shares_folder(const char *path, const char *other) {
    const char *end = strrchr(path, '/');
    size_t size = end ? (size_t)(end - path) + 1 : 0;
    return strncmp(path, other, size) == 0 && !strchr(other + size, '/');
}

/* A folder that is gone, or has become something else, took our files with it. */
static bool is_gone(void) {
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
}

bool journal_sync(const journal *record) {
    for (size_t i = 0; i < record->count; i++) {
        neighbours at;
        if (i > 0 && shares_folder(record->entries[i].path, record->entries[i - 1].path))
            continue;
        bool done = journal_open_entry(record, i, &at) ? files_sync_folder(at.folder) : is_gone();
        files_close(at.folder);
        if (!done)
            return false;
    }
    return true;
}

bool journal_commit(const journal *record) {
    return journal_sync(record) &&
           renameat(record->root, JOURNAL_NAME, record->root, DONE_NAME) == 0;
}

bool journal_tidy(const journal *record) {
    /* The commit must last before the way back is removed. */
    bool done = files_sync_folder(record->root);
    for (size_t i = 0; done && i < record->count; i++) {
        neighbours at;
        done =
            journal_open_entry(record, i, &at) ? files_remove(at.folder, at.old_name) : is_gone();
        files_close(at.folder);
    }
    return done && files_remove(record->root, DONE_NAME);
}

static bool undo_entry(journal *record, size_t index, const neighbours *at) {
    if (files_exist(at->folder, at->new_name))
        return files_remove(at->folder, at->old_name) && files_remove(at->folder, at->new_name);
    const journal_entry *entry = &record->entries[index];
    plw_bytes content = {0};
    struct stat status;
    bool readable = files_read(at->folder, at->leaf, &content, &status);
    bool untouched = readable && journal_digest(plw_bytes_str(&content)) == entry->after;
    bool replaced = !readable && (errno == ENOENT || errno == EINVAL || errno == EFBIG);
    int reason = errno;
    plw_bytes_clear(&content);
    if (!files_exist(at->folder, at->old_name)) {
        record->lost += untouched && entry->before != entry->after;
        return true;
    }
    if (!readable && !replaced) {
        errno = reason;
        return false;
    }
    char keepsake[64];
    snprintf(keepsake, sizeof keepsake, "plugwire-original.%s.%zu", record->id, index);
    record->kept += !untouched;
    return untouched ? renameat(at->folder, at->old_name, at->folder, at->leaf) == 0
                     : files_set_aside(at->folder, at->old_name, keepsake);
}

bool journal_undo(journal *record) {
    int reason = 0;
    for (size_t i = 0; i < record->count; i++) {
        neighbours at;
        bool is_open = journal_open_entry(record, i, &at);
        if (!is_open && is_gone())
            record->lost++;
        else if (!is_open || !undo_entry(record, i, &at))
            reason = errno;
        files_close(at.folder);
    }
    errno = reason;
    if (reason || !journal_sync(record))
        return false;
    /* It says which files a person has to look at. */
    char keepsake[64];
    snprintf(keepsake, sizeof keepsake, "plugwire-unfinished.%s.json", record->id);
    if (record->lost && files_exist(record->root, JOURNAL_NAME))
        return files_set_aside(record->root, JOURNAL_NAME, keepsake);
    return files_remove(record->root, JOURNAL_NAME) && files_remove(record->root, DRAFT_NAME);
}

static const char *text_of(const cJSON *object, const char *name) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, name));
}

static bool is_hex(const char *text) {
    return text && strspn(text, "0123456789abcdef") == JOURNAL_ID_SIZE && !text[JOURNAL_ID_SIZE];
}

/* The journal lies in the project, so it may have come with somebody else's checkout. */
static bool understand(journal *record, const cJSON *tree) {
    const cJSON *files = cJSON_GetObjectItemCaseSensitive(tree, "files");
    const cJSON *format = cJSON_GetObjectItemCaseSensitive(tree, "format");
    if (!cJSON_IsNumber(format) || format->valuedouble != FORMAT || !is_hex(text_of(tree, "id")) ||
        !cJSON_IsArray(files))
        return false;
    memcpy(record->id, text_of(tree, "id"), sizeof record->id);
    record->entries = calloc((size_t)cJSON_GetArraySize(files) + 1, sizeof *record->entries);
    for (const cJSON *file = files->child; record->entries && file; file = file->next) {
        if (!text_of(file, "path") || !is_hex(text_of(file, "before")) ||
            !is_hex(text_of(file, "after")))
            return false;
        record->entries[record->count++] =
            (journal_entry){text_of(file, "path"), strtoull(text_of(file, "before"), NULL, 16),
                            strtoull(text_of(file, "after"), NULL, 16)};
    }
    return record->entries;
}

bool journal_recover(journal *record) {
    int root = record->root;
    bool committed = files_exist(root, DONE_NAME);
    plw_bytes text = {0};
    struct stat status;
    if (!committed && !files_exist(root, JOURNAL_NAME))
        return files_remove(root, DRAFT_NAME);
    bool done = files_read(root, committed ? DONE_NAME : JOURNAL_NAME, &text, &status);
    cJSON *tree = done ? cJSON_ParseWithLength(text.data, text.size) : NULL;
    if (done && !understand(record, tree)) {
        done = false;
        errno = EILSEQ;
    }
    done = done && (committed ? journal_tidy(record) : journal_undo(record));
    int reason = errno;
    record->count = committed ? 0 : record->count;
    free(record->entries);
    record->entries = NULL;
    cJSON_Delete(tree);
    plw_bytes_clear(&text);
    errno = reason;
    return done;
}
