#include "roo/files.h"

#include "net/bytes.h"
#include "program/saved_text.h"
#include "roo/json_syntax.h"

#include "plugwire/internal/text.h"
#include "plugwire/value.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

void errand_begin(errand *work) {
    work->error = NULL;
    plw_arena_init(&work->arena);
    work->arena.max_size = SIZE_MAX / 4;
}

void errand_end(errand *work) {
    plw_arena_free(&work->arena);
}

void *errand_alloc(errand *work, size_t size) {
    void *memory = plw_arena_alloc(&work->arena, size);
    if (!memory) {
        fputs("plugwire-server: out of memory\n", stderr);
        _exit(3);
    }
    return memset(memory, 0, size);
}

static char *format_list(errand *work, const char *pattern, va_list values) {
    va_list again;
    va_copy(again, values);
    size_t size = (size_t)vsnprintf(NULL, 0, pattern, again) + 1;
    va_end(again);
    char *text = errand_alloc(work, size);
    vsnprintf(text, size, pattern, values);
    return text;
}

char *errand_format(errand *work, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    char *text = format_list(work, pattern, values);
    va_end(values);
    return text;
}

bool errand_fail(errand *work, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    if (!work->error)
        work->error = roo_harmless(work, plw_str_from(format_list(work, pattern, values)));
    va_end(values);
    return false;
}

bool errand_cannot(errand *work, const char *verb, const char *path) {
    return errand_fail(work, "cannot %s %s: %s", verb, path, strerror(errno));
}

/* A refusal that the schema does not express has only a pointer, whose names need no escapes. */
static size_t offset_of(errand *work, plw_str text, const char *pointer) {
    plw_value root;
    const plw_value *at =
        plw_value_decode(&root, text, &work->arena, NULL) == PLW_OK ? &root : NULL;
    while (at && *pointer++ == '/') {
        plw_str step = {pointer, strcspn(pointer, "/")};
        size_t index = strtoul(pointer, NULL, 10);
        at = at->kind == PLW_ARRAY && index < at->count ? &at->items[index]
                                                        : plw_value_member(at, step);
        pointer += step.size;
    }
    return at ? at->offset : 0;
}

bool errand_blame(errand *work, const char *path, plw_str text, const plw_error *err) {
    size_t offset =
        err->offset == PLW_NO_OFFSET ? offset_of(work, text, err->pointer) : err->offset;
    const char *reason = err->reason;
    syntax_fault fault;
    if (err->code == PLW_ERR_SYNTAX && plw_roo_find_syntax_fault(&fault, text, &work->arena) &&
        fault.reason)
        reason = fault.reason;
    plw_saved_place at = plw_saved_text_place(text, offset);
    return errand_fail(work, "%s:%zu:%zu: %s%s%s", path, at.line, at.column, err->pointer,
                       err->pointer[0] ? ": " : "", reason);
}

const char *roo_harmless(errand *work, plw_str text) {
    char *clean = errand_alloc(work, text.size + 1);
    char *out = clean;
    for (size_t i = 0; i < text.size;) {
        uint32_t code = 0;
        size_t size = plw_utf8_decode(text.data + i, text.data + text.size, &code);
        if (size && code >= ' ' && (code < 0x7F || code > 0x9F))
            out += plw_utf8_encode(out, code);
        else
            *out++ = code == '\n' || code == '\t' ? ' ' : '?';
        i += size ? size : 1;
    }
    return clean;
}

plw_raw roo_quote(errand *work, const char *text) {
    plw_value value = {.kind = PLW_STRING, .text = plw_str_from(text)};
    plw_raw quoted;
    return plw_value_encode(&quoted, &value, &work->arena, NULL) == PLW_OK ? quoted
                                                                           : PLW_STR("null");
}

bool roo_exists(const char *path) {
    return access(path, F_OK) == 0;
}

const char *roo_resolve(errand *work, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? errand_format(work, "%s", resolved) : NULL;
}

bool roo_is_within(const char *path, const char *folder) {
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && (size == 1 || !path[size] || path[size] == '/');
}

const char **roo_names_in(errand *work, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0 && errno != ENOENT)
        errand_cannot(work, "read", folder);
    const char **names = errand_alloc(work, (count > 0 ? (size_t)count + 1 : 1) * sizeof *names);
    for (int i = 0, kept = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            names[kept++] = errand_format(work, "%s", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

bool roo_read_text(errand *work, plw_str *text, const char *path, size_t most) {
    char block[16384];
    plw_bytes raw = {0};
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errand_cannot(work, "read", path);
    bool is_read = true;
    while (is_read && raw.size <= most && !feof(file)) {
        size_t size = fread(block, 1, sizeof block, file);
        is_read = !ferror(file) && plw_bytes_add(&raw, (plw_str){block, size});
    }
    *text = plw_bytes_str(&raw);
    if (!is_read)
        errand_cannot(work, "read", path);
    else if (raw.size > most)
        is_read = errand_fail(work, "%s is larger than %zu MiB", path, most >> 20);
    else if (!plw_saved_text_convert(text, &work->arena) || !plw_utf8_valid(*text))
        is_read = errand_fail(work, "%s is neither UTF-8 nor UTF-16", path);
    fclose(file);
    plw_bytes_clear(&raw);
    return is_read;
}

bool roo_write_atomically(errand *work, const char *path, plw_str content) {
    char *draft = errand_format(work, "%s.XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return errand_cannot(work, "write", path);
    ssize_t size = 0;
    while (content.size && (size = write(descriptor, content.data, content.size)) > 0)
        content = (plw_str){content.data + size, content.size - (size_t)size};
    bool is_written = (!content.size && fsync(descriptor) == 0 && rename(draft, path) == 0) ||
                      errand_cannot(work, "write", path);
    close(descriptor);
    if (!is_written)
        unlink(draft);
    return is_written;
}

bool roo_make_folders(errand *work, const char *path) {
    char *copy = errand_format(work, "%s/", path);
    for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(copy, 0700) != 0 && errno != EEXIST)
            return errand_cannot(work, "make", copy);
        *slash = '/';
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

bool roo_remove_tree(errand *work, const char *path) {
    return !roo_exists(path) || nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 ||
           errand_cannot(work, "remove", path);
}

int roo_lock(errand *work, const char *folder) {
    if (!roo_make_folders(work, folder))
        return -1;
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0 && flock(descriptor, LOCK_EX) == 0)
        return descriptor;
    errand_cannot(work, "lock", folder);
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}
