/* A user's text with any line ends, of which LF comes out. */
#ifndef PLUGWIREC_TEXT_FILE_H
#define PLUGWIREC_TEXT_FILE_H

#include "saved_text.h"
#include "support/text.h"

#include <stdio.h>

typedef struct text_file {
    const char *path;
    plw_text_stream stream;
    plw_str ahead;
    char line_end; /* 0 until the first line has ended. */
} text_file;

/* "-" is standard input. Each prints a message before it returns false. */
bool text_file_open(text_file *file, const char *path);
bool text_file_adopt(text_file *file, const char *path, int descriptor);
bool text_file_close(text_file *file);

/* Each replaces the content of `out`, and keeps at most `limit` + 1 bytes, so that a caller can
 * tell that the limit was passed. False means that nothing is left, or that reading has failed,
 * which text_file_close then reports. A line comes without its end. */
bool text_file_line(text_file *file, buffer *out, size_t limit);
bool text_file_whole(text_file *file, buffer *out, size_t limit);

#endif
