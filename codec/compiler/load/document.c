#include "load/document.h"

#include "support/text_file.h"

#include "plugwire/internal/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_MIB 64
#define MAX_MESSAGES 50

static void report(const document *file, size_t offset, const char *level, const char *message) {
    position at = {0};
    plw_error place;
    position_move(&at, file->text, offset);
    plw_error_locate(&place, PLW_OK, NULL, file->text, offset);
    const char *where = place.pointer[0] ? format(" (at %s)", place.pointer) : "";
    const char *line =
        format("%s:%zu:%zu: %s: %s%s", file->path, at.line, at.column, level, message, where);
    fprintf(stderr, "%s\n", printable(plw_str_from(line)));
}

void error_at(const document *file, size_t offset, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    if (++file->library->errors <= MAX_MESSAGES)
        report(file, offset, "error", format_list(pattern, arguments));
    else if (file->library->errors == MAX_MESSAGES + 1)
        fputs("plugwirec: further errors are not shown\n", stderr);
    va_end(arguments);
}

void warning_at(const document *file, size_t offset, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    report(file, offset, "warning", format_list(pattern, arguments));
    va_end(arguments);
}

const document *document_parse(library *files, const char *name, plw_str text) {
    document *file = NEW(document);
    plw_error err;
    *file = (document){.library = files, .path = name, .text = text};
    if (text.size > (size_t)MAX_FILE_MIB << 20) {
        error_at(file, 0, "the file is larger than %d MiB", MAX_FILE_MIB);
        return NULL;
    }
    if (plw_value_decode(&file->root, text, pool_arena(), &err) != PLW_OK) {
        error_at(file, err.offset, "%s", err.reason);
        return NULL;
    }
    PUSH(files->documents, file);
    return file;
}

static const document *read_document(library *files, const char *path) {
    text_file input;
    buffer text = {0};
    if (text_file_open(&input, path)) {
        text_file_whole(&input, &text, (size_t)MAX_FILE_MIB << 20);
        if (text_file_close(&input))
            return document_parse(files, path, buffer_str(&text));
    }
    files->errors++;
    return NULL;
}

const document *document_open(library *files, const char *path, const document *referrer,
                              const plw_value *reference) {
    static const document unreadable;
    char *real_path = realpath(path, NULL);
    if (!real_path && referrer) {
        error_at(referrer, reference->offset, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    plw_str key = plw_str_from(format("%s", real_path ? real_path : path));
    free(real_path);

    const document *file = plw_map_get(files->by_real_path, key);
    if (!file) {
        file = read_document(files, path);
        pool_map_put(files->by_real_path, key, file ? file : &unreadable);
    }
    return file == &unreadable ? NULL : file;
}

static const char *file_name(const document *file) {
    const char *slash = strrchr(file->path, '/');
    return slash ? slash + 1 : file->path;
}

const char *document_sibling(const document *file, plw_str relative) {
    bool absolute = relative.size > 0 && relative.data[0] == '/';
    plw_str folder = {file->path, absolute ? 0 : (size_t)(file_name(file) - file->path)};
    return format("%.*s%s", SPAN(folder), printable(relative));
}

plw_str document_stem(const document *file) {
    const char *name = file_name(file);
    return (plw_str){name, strcspn(name, ".")};
}
