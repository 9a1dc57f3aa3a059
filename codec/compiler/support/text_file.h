/* Reads text as people save it: UTF-8 or UTF-16, with or without a byte order mark, and with any
 * line ends. What comes out is UTF-8 with LF. */
#ifndef PLUGWIREC_TEXT_FILE_H
#define PLUGWIREC_TEXT_FILE_H

#include "support/text.h"

#include <stdio.h>

typedef struct text_file {
    const char *path;
    int descriptor;
    int failure; /* The errno of a read, or 0. */
    enum {
        UTF_8,
        UTF_16_LE,
        UTF_16_BE
    } encoding;
    unsigned char ahead[1 << 16]; /* Raw bytes. */
    size_t ahead_count;
    size_t ahead_taken;
    char decoded[4]; /* The UTF-8 of the current UTF-16 character. */
    size_t decoded_count;
    size_t decoded_taken;
    int put_back;
    bool ended;
    char line_end; /* 0 until the first line has ended. */
} text_file;

/* "-" is standard input. Each prints a message before it returns false. */
bool text_file_open(text_file *file, const char *path);
bool text_file_adopt(text_file *file, const char *path, int descriptor);
bool text_file_close(text_file *file);

/* Each replaces the content of `out`, and keeps at most `limit` + 1 bytes, so that a caller can
 * tell that the limit was passed. A line comes without its end; false means there is none left. */
bool text_file_line(text_file *file, buffer *out, size_t limit);
void text_file_whole(text_file *file, buffer *out, size_t limit);

/* Turns offsets into lines and columns, both from 1; columns count code points. Ascending
 * offsets take one pass in all. Start with all zeros. */
typedef struct position {
    size_t offset;
    size_t line;
    size_t column;
} position;

void position_move(position *at, plw_str text, size_t offset);

#endif
