/* Finds the Content-Length frames of spec/stdio.md in a stream of bytes. After anything that is
 * no frame it goes on from the next Content-Length. */
#ifndef PLUGWIRE_STDIO_FRAMES_H
#define PLUGWIRE_STDIO_FRAMES_H

#include "plugwire/base.h"

#define FRAME_LONGEST_LINE 1024

/* All zeros is the start of a stream. */
typedef struct frame_reader {
    char line[FRAME_LONGEST_LINE];
    size_t line_size;
    bool in_head;
    bool has_length;
    bool in_body;
    bool lost; /* A fault was given, and no frame since. */
    size_t length;
    char *body;
    size_t body_size;
} frame_reader;

typedef enum frame_kind {
    FRAME_NONE,      /* The input is used up. */
    FRAME_BODY,      /* In `text`. */
    FRAME_NOISE,     /* Once for each run of it. `text` says what is wrong. */
    FRAME_TOO_LARGE, /* Its body is skipped. */
    FRAME_NO_MEMORY
} frame_kind;

typedef struct frame {
    frame_kind kind;
    plw_str text;
    char *owned; /* For the caller to free, after which `text` is gone. May be NULL. */
} frame;

/* Takes bytes off *input until something is found. */
frame plw_frames_next(frame_reader *reader, plw_str *input, size_t max_size);
/* Frees what it holds, and starts again. */
void plw_frames_clear(frame_reader *reader);

#endif
