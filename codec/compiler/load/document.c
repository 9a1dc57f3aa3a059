#include "load/document.h"

#include "load/notation.h"
#include "load/uri.h"
#include "support/text_file.h"

#include "plugwire/internal/text.h"

#include <string.h>

/* Of all the files of one source. */
#define MAX_BYTES ((size_t)64 << 20)
#define MAX_MESSAGES 50

static void report(const document *file, size_t offset, const char *level, const char *message) {
    plw_position at = {0};
    plw_position_move(&at, file->text, offset);
    const char *pointer = pointer_at(&file->root, offset);
    const char *where = pointer[0] ? format(" (at %s)", pointer) : "";
    const char *line = format("%s:%zu:%zu: %s: %s%s", document_label(file), at.line, at.column,
                              level, message, where);
    fprintf(stderr, "%s\n", printable(plw_str_from(line)));
}

static void report_once(const document *file, size_t offset, const char *level, size_t *count,
                        const char *message) {
    if (!pool_map_add(file->library->messages,
                      plw_str_from(format("%s:%zu:%s", file->path, offset, message))))
        return;
    ++*count;
    if (file->library->is_quiet)
        return;
    if (*count <= MAX_MESSAGES)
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

static document *parse(document made) {
    document *file = NEW(document);
    library *files = made.library;
    plw_str text = made.text;
    plw_error err;
    *file = made;
    files->bytes += text.size;
    if (files->bytes > MAX_BYTES) {
        error_at(file, 0, "%s larger than %zu MiB",
                 text.size > MAX_BYTES ? "the file is" : "with this one, the files together are",
                 MAX_BYTES >> 20);
        return NULL;
    }
    /* The runner reads a manifest too, and only as JSON. */
    notation usual =
        strcmp(document_name(file), MANIFEST) == 0 ? NOTATION_JSON : NOTATION_COMMENTED;
    if (decode_notation(&file->root, text, notation_of(file->path, usual), pool_arena(), &err) !=
        PLW_OK) {
        error_at(file, err.offset, "%s%s", err.reason,
                 err.pointer[0] ? format(" (at %s)", err.pointer) : "");
        return NULL;
    }
    return file;
}

const document *document_built_in(library *files, plw_str uri, plw_str text) {
    document *file = plw_map_get(files->by_real_path, uri);
    if (!file) {
        file = parse((document){files, printable(uri), .uri = uri, .built_in = true, .text = text});
        pool_map_put(files->by_real_path, uri, file);
    }
    return file;
}

static document *read_document(library *files, const char *path, file_status status, plw_str uri) {
    text_file input;
    buffer text = {0};
    if (files->bytes <= MAX_BYTES && store_open(files->store, &input, path)) {
        text_file_whole(&input, &text, MAX_BYTES);
        if (text_file_close(&input))
            return parse((document){files, path, status, uri.size ? uri : uri_of_file(path),
                                    .text = buffer_str(&text)});
    }
    files->errors++;
    return NULL;
}

const document *document_open(library *files, const char *path, plw_str uri) {
    static const document unreadable;
    file_status status = store_find(files->store, path);
    plw_str key = plw_str_from(status.real_path);

    document *file = plw_map_get(files->by_real_path, key);
    if (!file) {
        file = read_document(files, path, status, uri);
        pool_map_put(files->by_real_path, key, file ? file : &unreadable);
        if (file)
            PUSH(files->documents, file);
    }
    return file == &unreadable ? NULL : file;
}

const char *document_name(const document *file) {
    return path_name(file->path);
}

const char *document_label(const document *file) {
    return file->status.revision
               ? format("%s:%s", file->status.revision, file->status.path_in_revision)
               : file->path;
}

const char *document_sibling(const document *file, plw_str relative) {
    bool absolute = relative.size > 0 && relative.data[0] == '/';
    plw_str folder = {file->path, absolute ? 0 : (size_t)(document_name(file) - file->path)};
    return format("%.*s%s", SPAN(folder), printable(relative));
}

plw_str document_stem(const document *file) {
    const char *name = document_name(file);
    return (plw_str){name, strcspn(name, ".")};
}
