#include "load/document.h"

#include "load/uri.h"
#include "support/text_file.h"

#include "plugwire/internal/text.h"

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

static void report_once(const document *file, size_t offset, const char *level, size_t *count,
                        const char *message) {
    if (!pool_map_add(file->library->messages,
                      plw_str_from(format("%s:%zu:%s", file->path, offset, message))))
        return;
    if (++*count <= MAX_MESSAGES)
        report(file, offset, level, message);
    else if (*count == MAX_MESSAGES + 1)
        fprintf(stderr, "plugwirec: further %ss are not shown\n", level);
}

void error_at(const document *file, size_t offset, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    report_once(file, offset, "error", &file->library->errors, format_list(pattern, arguments));
    va_end(arguments);
}

void warning_at(const document *file, size_t offset, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    report_once(file, offset, "warning", &file->library->warnings, format_list(pattern, arguments));
    va_end(arguments);
}

static document *parse(library *files, const char *path, plw_str uri, plw_str text) {
    document *file = NEW(document);
    plw_error err;
    *file = (document){.library = files, .path = path, .uri = uri, .text = text};
    if (text.size > (size_t)MAX_FILE_MIB << 20) {
        error_at(file, 0, "the file is larger than %d MiB", MAX_FILE_MIB);
        return NULL;
    }
    if (plw_value_decode(&file->root, text, pool_arena(), &err) != PLW_OK) {
        error_at(file, err.offset, "%s", err.reason);
        return NULL;
    }
    return file;
}

const document *document_built_in(library *files, plw_str uri, plw_str text) {
    document *file = plw_map_get(files->by_real_path, uri);
    if (!file) {
        file = parse(files, printable(uri), uri, text);
        file->built_in = true;
        pool_map_put(files->by_real_path, uri, file);
    }
    return file;
}

static document *read_document(library *files, const char *path, plw_str uri) {
    text_file input;
    buffer text = {0};
    if (text_file_open(&input, path)) {
        text_file_whole(&input, &text, (size_t)MAX_FILE_MIB << 20);
        if (text_file_close(&input))
            return parse(files, path, uri.size ? uri : uri_of_file(path), buffer_str(&text));
    }
    files->errors++;
    return NULL;
}

const document *document_open(library *files, const char *path, plw_str uri) {
    static const document unreadable;
    char *real_path = realpath(path, NULL);
    plw_str key = plw_str_from(format("%s", real_path ? real_path : path));
    free(real_path);

    document *file = plw_map_get(files->by_real_path, key);
    if (!file) {
        file = read_document(files, path, uri);
        pool_map_put(files->by_real_path, key, file ? file : &unreadable);
        if (file)
            PUSH(files->documents, file);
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
