/* The files of one source, and messages about places in them. */
#ifndef PLUGWIREC_DOCUMENT_H
#define PLUGWIREC_DOCUMENT_H

#include "load/store.h"

#define MANIFEST "protocol.json"

typedef struct library library;

typedef struct document {
    library *library;
    const char *path;
    file_status status;
    plw_str uri; /* The address under which it was first asked for. */
    bool built_in;
    plw_str text;
    plw_value root;
} document;

struct library {
    const file_store *store;
    bool is_quiet;
    LIST(document *) documents; /* Those that are files. */
    plw_map *by_real_path;
    plw_map *messages; /* One place may be read in several dynamic scopes, but is blamed once. */
    size_t bytes;
    size_t errors;
    size_t warnings;
};

/* Reads a file once; NULL after a message. An empty `uri` stands for the file's own. */
const document *document_open(library *files, const char *path, plw_str uri);
/* For well-formed JSON that is not a file. */
const document *document_built_in(library *files, plw_str uri, plw_str text);

/* Its path, or for one from git COMMIT:PATH. */
const char *document_label(const document *file);
/* The path of `relative` as seen from the document's folder. */
const char *document_sibling(const document *file, plw_str relative);
/* The file's name without its folder, and without its extensions too. */
const char *document_name(const document *file);
plw_str document_stem(const document *file);

/* Each prints "FILE:LINE:COLUMN: error: MESSAGE (at POINTER)". An error is counted. */
PRINTF_LIKE(3) void error_at(const document *file, size_t offset, const char *pattern, ...);
PRINTF_LIKE(3) void warning_at(const document *file, size_t offset, const char *pattern, ...);

#endif
