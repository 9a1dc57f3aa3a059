/* The one way in which our programs read a user's text. It may be UTF-8, UTF-16 or UTF-32, and
 * comes out as UTF-8 without a byte order mark. Broken UTF-8 is passed on, so that whoever parses
 * it can name the place. Link plugwire_files. */
#ifndef PLUGWIRE_SAVED_TEXT_H
#define PLUGWIRE_SAVED_TEXT_H

#include "plugwire/arena.h"

/* For a file that need not fit in memory, or that is still being written. */
typedef struct plw_text_stream {
    int descriptor;
    int failure; /* An errno, or 0. */
    bool has_ended;
    struct UConverter *decoder; /* NULL for UTF-8. */
    struct UConverter *encoder;
    size_t waiting; /* Bytes in `raw`. */
    char raw[1 << 14];
    char decoded[1 << 15];
} plw_text_stream;

/* Takes over what open() has returned, even a failure. */
void plw_text_open(plw_text_stream *stream, int descriptor);
/* The next part, which lives until the next call. It is empty at the end and after a failure. */
plw_str plw_text_next(plw_text_stream *stream);
/* Returns 0 or an errno. */
int plw_text_close(plw_text_stream *stream);

/* Reads a whole file into `arena`, and puts a NUL behind it. Returns 0 or an errno. It stops soon
 * after `most` bytes, so a size above that means that the file is too large. */
int plw_text_read(plw_str *text, const char *path, size_t most, plw_arena *arena);

/* strerror, but with the meaning that EILSEQ has here. */
const char *plw_text_reason(int error);

/* Lines and columns count from 1, and columns count code points. Start with all zeros. */
typedef struct plw_position {
    size_t offset;
    size_t line;
    size_t column;
    char line_end; /* If you leave it 0, it becomes LF, or CR for a text that has no LF. */
} plw_position;

/* Ascending offsets take one pass in all. */
void plw_position_move(plw_position *place, plw_str text, size_t offset);

#endif
