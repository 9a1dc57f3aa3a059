/* The reader's tokens. Each plw_scan_ function starts at its token and leaves the text as it is. */
#ifndef PLUGWIRE_RUNTIME_SCAN_H
#define PLUGWIRE_RUNTIME_SCAN_H

#include "plugwire/internal/read_inline.h"

PLW_INLINE char plw_scan_space(plw_reader *reader) {
    reader->at = (char *)plw_skip_space(reader->at);
    return *reader->at;
}

/* The plw_kind of the value that starts so, or -1. */
PLW_INLINE int plw_kind_of_first(char first) {
    switch (first) {
    case '"':
        return PLW_STRING;
    case '{':
        return PLW_OBJECT;
    case '[':
        return PLW_ARRAY;
    case 't':
    case 'f':
        return PLW_BOOLEAN;
    case 'n':
        return PLW_NULL;
    default:
        return first == '-' || (first >= '0' && first <= '9') ? PLW_NUMBER : -1;
    }
}

/* From here on strings are read byte by byte, and the text is as it was received. */
void plw_scan_carefully(plw_reader *reader);

/* A syntax error here. `expected` is the reason, unless the text suggests a better one. */
bool plw_scan_unexpected(plw_reader *reader, const char *expected);
bool plw_scan_out_of_memory(plw_reader *reader);

/* *body is the text between the quotes, still escaped. */
bool plw_scan_string(plw_reader *reader, plw_str *body, bool *escaped);
bool plw_scan_number(plw_reader *reader, plw_str *number);
/* Passes the colon too. The name may be a copy, of which PLW_SHORT_NAME bytes can be read. */
bool plw_scan_name(plw_reader *reader, plw_str *name, plw_raw *spelling);
/* The error at a closing bracket that follows a comma. */
bool plw_scan_trailing_comma(plw_reader *reader);

/* Unescapes a scanned body, and adds a NUL. `out` may be the body itself. */
plw_str plw_unescape(char *out, plw_str body);

/* For the rare comparisons that need a tree. Errors are recorded in the reader. */
bool plw_scan_tree(plw_reader *reader, plw_raw text, plw_value *tree);
bool plw_same_container(plw_reader *reader, plw_raw a, plw_raw b);

extern const plw_fault plw_fault_too_nested;
extern const plw_fault plw_fault_const;
extern const plw_fault plw_fault_enum;
extern const plw_fault plw_fault_closed;
extern const char plw_reason_too_large[];
extern const char plw_reason_too_deep[];
extern const char plw_reason_repeated[];
extern const char plw_reason_memory[];

#endif
